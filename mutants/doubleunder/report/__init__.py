"""Every report, drawn from the results alone."""
