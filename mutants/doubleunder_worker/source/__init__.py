"""Compiles source and edits, which only the tests' own Python can do faithfully."""
