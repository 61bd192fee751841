"""What both games draw with."""
