"""From a project folder to its mutants."""
