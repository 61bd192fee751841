"""Watches the unmutated sessions: their coverage, their traps and their effects."""
