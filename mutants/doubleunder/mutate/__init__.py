"""Turns a project's source into mutants, and selects those that a run is about."""
