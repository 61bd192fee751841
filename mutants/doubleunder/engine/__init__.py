"""The engine: decides what to run for each mutant, has workers run it, and confirms what they find."""
