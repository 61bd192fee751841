"""Keeps what doubleunder remembers between runs, in `.doubleunder/`. All of it can be deleted or rebuilt."""
