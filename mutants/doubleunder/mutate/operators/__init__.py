"""Proposes the edits from which mutants are generated."""
