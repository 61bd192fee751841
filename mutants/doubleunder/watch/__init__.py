"""`watch` tries a few mutants against a few test files after each save. It stores no verdict and decides no gate."""
