"""Parses and compiles source and edits, which only the tests' own Python can do faithfully.

The controller runs these functions through `Interpreter.call`. It also imports the data types and `syntax`.
"""
