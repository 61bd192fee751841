"""Holds the rules that keep a mutant from running because no maintainer would write a test for it."""
