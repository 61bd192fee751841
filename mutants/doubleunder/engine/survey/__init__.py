"""Runs each suite without a mutant, to show that it passes and to map what it reaches."""
