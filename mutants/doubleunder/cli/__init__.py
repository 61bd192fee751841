"""Reads the command line and prints the output, with one file for each command."""
