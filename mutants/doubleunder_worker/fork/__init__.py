"""Forks trials from a snapshot of the unmutated session."""
