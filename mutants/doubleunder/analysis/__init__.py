"""Answers questions about source code without running it."""
