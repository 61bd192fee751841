"""Runs in the tests' Python, and is the only code that imports pytest or the project.

It needs nothing but Python 3.10 and pytest, so nothing has to be installed beside the tests. A worker loads it under
another name (see `main.py`), which lets doubleunder test itself.
"""
