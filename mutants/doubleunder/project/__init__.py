"""Finds a project's settings, files and interpreter, and copies the project."""
