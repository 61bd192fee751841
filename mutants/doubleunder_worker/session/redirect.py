"""Makes imports that would find the user's own files, or an installed copy of them, find the worker's copy.

It adds nothing to `sys.path`, since an extra folder there could make up for a mutant that breaks the project's own.
"""

import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import MethodType
from typing import Any

from ..protocol import Places

# The worker's own modules stay where they are even if the project is doubleunder, whose copy has mutants.
NEVER_MOVED = sys.stdlib_module_names | {__name__.partition(".")[0]}
_realpath, _exists = os.path.realpath, os.path.exists  # bound now, as a test may replace them


class Redirection:
    """Moves the imports of one process into a copy."""

    def __init__(self, places: Places, packages: dict[str, str]) -> None:
        """`packages` has the file of each outermost package or module of the source, by its name."""
        self.places = places
        self.packages = packages

    def in_copy(self, path: str) -> str:
        """Return the copy's counterpart of a path in the user's repository. Any other path stays as it is."""
        real = _realpath(path)
        if not (real + os.sep).startswith(self.places.original + os.sep):
            return path
        moved = self.places.top + real.removeprefix(self.places.original)
        return moved if _exists(moved) and "-packages" not in moved else path  # no environment is copied

    def is_needed(self) -> bool:
        """Say whether the project is installed, so that any new Python would find other files than the copy's."""
        if any(self.in_copy(path) != path for path in sys.path):
            return True
        for finder in sys.meta_path:
            if "editable" in getattr(finder, "__module__", ""):  # it may know the project by any name
                return True
            outermost = {name.partition(".")[0] for name in self.packages} - sys.stdlib_module_names
            if hasattr(finder, "find_spec") and any(finder.find_spec(name, None) for name in outermost):
                return True
        return False

    def apply(self) -> None:
        """Move the entries of `sys.path`, and whatever any import finder finds from now on."""
        sys.path[:] = map(self.in_copy, sys.path)
        for finder in sys.meta_path:
            if hasattr(finder, "find_spec"):
                # The finder itself is changed, since pytest and other import hooks ask Python's finders directly.
                # pytest keeps this in a class, where a plain function would become a method. A bound one doesn't.
                finder.find_spec = MethodType(self._find_in_copy, finder.find_spec)  # type: ignore[method-assign]

    def _find_in_copy(
        self, find: Callable[..., ModuleSpec | None], name: str, *arguments: Any, **options: Any
    ) -> ModuleSpec | None:
        spec = find(name, *arguments, **options)
        return self._moved(spec) if spec and name.partition(".")[0] not in NEVER_MOVED else spec

    def _moved(self, spec: ModuleSpec) -> ModuleSpec:
        if not spec.origin or not spec.origin.endswith(".py") or spec.origin.startswith(self.places.scratch):
            return spec
        file = self.in_copy(spec.origin)
        if file == spec.origin and spec.name in self.packages:
            file = os.path.join(self.places.root, *self.packages[spec.name].split("/"))
        if file == spec.origin:
            return spec
        moved = ModuleSpec(spec.name, SourceFileLoader(spec.name, file), origin=file)
        moved.has_location = True
        if os.path.basename(file) == "__init__.py":
            # An installed package may hold built files that the source lacks.
            others = map(self.in_copy, spec.submodule_search_locations or ())
            moved.submodule_search_locations = list(dict.fromkeys([os.path.dirname(file), *others]))
        return moved


def redirect_imports(places: Places, packages: dict[str, str]) -> None:
    """Move this process's imports into the copy. The Pythons that tests start call this."""
    Redirection(places, packages).apply()
