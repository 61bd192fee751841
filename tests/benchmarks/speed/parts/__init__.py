"""The measures. Each module's `run` takes a plan and prints a table."""
