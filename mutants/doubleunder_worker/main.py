"""Starts a worker. It is run as a script, by whichever Python runs the tests.

    main.py answer                 calls functions of this package for the controller
    main.py session FILE [FD]      runs the pytest session that FILE describes

The Pythons that tests start run this file too, for its `load`, so it imports next to nothing.
"""

import builtins
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

ALIAS = "_doubleunder_worker"
FOLDER = os.path.dirname(os.path.abspath(__file__))
ORIGINAL_BUILTINS = dict(vars(builtins))


class MockProofLoader(SourceFileLoader):
    """Finds and loads this package's modules, each with built-in functions that no test can patch."""

    @classmethod
    def find_spec(cls, name: str, path: list[str] | None = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{ALIAS}.") else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = ORIGINAL_BUILTINS
        super().exec_module(module)


def load(name: str) -> ModuleType:
    """Import a module of this package, under an alias, since the project may be doubleunder itself.

    Meanwhile only the standard library is on the path, so that no module of the project can stand in for one of it.
    """
    if ALIAS not in sys.modules:
        sys.modules[ALIAS] = ModuleType(ALIAS)
        sys.modules[ALIAS].__path__ = [FOLDER]
    whole_path = sys.path
    homes = (sys.base_prefix, sys.base_exec_prefix)
    standard = os.path.dirname(os.__file__)
    extensions = [
        path for path in whole_path if path.startswith(homes) and path.endswith(("lib-dynload", "DLLs"))
    ]
    sys.path = [standard, *extensions]
    sys.meta_path.insert(0, MockProofLoader)  # type: ignore[arg-type]
    try:
        __import__(f"{ALIAS}.{name}")
    finally:
        sys.meta_path.remove(MockProofLoader)  # type: ignore[arg-type]
        sys.path = whole_path
    return sys.modules[f"{ALIAS}.{name}"]


def main(command: str, *arguments: str) -> None:
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]  # Python has put this script's folder there
    if command == "answer":
        load("answer").serve()
    else:
        loaded_by_python = set(sys.modules)
        load("start").run_session(load, loaded_by_python, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
