"""Jump Rope: IJRU speed and multiples events, jumped over a simulated cord. Start at `heat`."""
