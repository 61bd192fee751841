"""Decides when a failure is a catch."""
