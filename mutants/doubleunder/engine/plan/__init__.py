"""This package chooses where each mutant's trials start, and which tests they run."""
