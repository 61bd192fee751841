"""This package tells the user how long a run will take, and what makes it slow. No result depends on it."""
