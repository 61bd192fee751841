"""Rope Jump in a window."""
