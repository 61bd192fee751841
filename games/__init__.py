"""The three games that the gate guards."""
