"""The stages of a run that join the other packages."""
