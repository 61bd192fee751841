"""Jump Rope in a window."""
