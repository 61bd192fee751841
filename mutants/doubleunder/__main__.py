import os
import sys

# `python -m` has put the current folder on the path, where a project's module could stand in for one that we need.
if sys.path[0] == os.getcwd():
    del sys.path[0]

from doubleunder.cli.main import main

main()
