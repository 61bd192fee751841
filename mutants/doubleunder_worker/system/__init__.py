"""Deals with the operating system: processes, and the files outside the copy."""
