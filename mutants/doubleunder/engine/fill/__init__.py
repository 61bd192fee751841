"""This package fills the mutant × suite matrix, by doing what the judge says.

All of it runs on one thread, so it needs no locks. Other threads only wait for trials to end.
"""
