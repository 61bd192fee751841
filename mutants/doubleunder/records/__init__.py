"""Reads and writes what users keep in mutants/: catalogues, equivalents and known survivors."""
