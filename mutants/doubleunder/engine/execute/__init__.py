"""Runs trials in worker processes, each in its own copy of the project."""
