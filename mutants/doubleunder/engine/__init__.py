"""Runs suites against mutants, in copies of the project. Never imports pytest or the subject."""
