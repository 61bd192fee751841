"""Runs one pytest session, and reports what happens in it."""
