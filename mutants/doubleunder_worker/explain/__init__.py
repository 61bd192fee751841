"""Holds the half of `explain` that runs in the tests' Python.

It has two pytest plugins. `watch` records the calls that the tests make, and `server` runs made-up calls.
The controller also imports the pure modules: `expressions`, `mentions`, `protocol`, `source` and `values`.
"""
