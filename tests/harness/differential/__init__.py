"""Random projects whose tests share state, on which the two engines must agree cell by cell."""
