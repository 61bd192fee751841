"""Draws every report from the results alone."""
