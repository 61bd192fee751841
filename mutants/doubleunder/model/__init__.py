"""The pure core: plain data and the decisions made over it. No I/O."""
