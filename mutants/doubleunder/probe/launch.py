"""Run as a script: `launch.py run SPEC_FILE`, or `launch.py serve FD [MODULE ...]`."""

import importlib
import importlib.util
import sys
from pathlib import Path

ALIAS = "_doubleunder_probe"

if __name__ == "__main__":
    package = importlib.util.spec_from_file_location(ALIAS, Path(__file__).with_name("__init__.py"))
    assert package
    sys.modules[ALIAS] = importlib.util.module_from_spec(package)
    importlib.import_module(f"{ALIAS}.system").die_with_parent()
    importlib.import_module(f"{ALIAS}.{sys.argv[1]}").main(*sys.argv[2:])
