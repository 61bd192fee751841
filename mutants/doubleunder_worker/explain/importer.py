"""Imports the subject with an edit that is only in memory, so that forks in one copy can run different versions."""

import importlib
import importlib.machinery
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from types import CodeType

from .guard import CallGuard
from .limits import OverrunError, time_limit
from .names import SubjectNames
from .protocol import TOO_LONG
from .set_order import with_either_order

MAX_IMPORT_SECONDS = 20


class ImportRootFinder:
    """Looks in the folders that hold the subject's top-level modules, as the last finder on `sys.meta_path`.

    A sandbox collects no tests, so it lacks any folder that pytest or a test file adds to `sys.path` meanwhile.
    """

    def __init__(self, names: SubjectNames) -> None:
        roots = set()
        for file, module in names.module_of_file.items():
            top = file.removesuffix(".py").removesuffix("/__init__").removesuffix(module.replace(".", "/"))
            roots.add(os.path.normpath(names.absolute(top)))
        self._roots = sorted(roots)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.PathFinder.find_spec(name, self._roots) if path is None else None


class SubjectImporter:
    """Supplies the code of the subject's modules, as the first finder on `sys.meta_path`."""

    def __init__(self, names: SubjectNames, guard: CallGuard, *, varies_set_order: bool) -> None:
        self._varies_set_order = varies_set_order
        self._names = names
        self._guard = guard
        self._edited: dict[str, bytes] = {}
        self._compiled: dict[str, CodeType] = {}

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        sys.meta_path.append(ImportRootFinder(self._names))

    def use_edits(self, edited: Mapping[str, bytes]) -> None:
        self._edited = {self._names.absolute(file): text for file, text in edited.items()}

    def import_files(self, files: Iterable[str]) -> dict[str, str]:
        """Import the files, and return the reason for each that can't be imported."""
        failures = {}
        for file in files:
            self._guard.take_refusal()
            try:
                if not self._runs_a_program(file):
                    with time_limit(MAX_IMPORT_SECONDS):
                        importlib.import_module(self._names.module_of_file[file])
            except OverrunError:
                failures[file] = TOO_LONG
            except (Exception, SystemExit) as error:
                failures[file] = self._guard.take_refusal() or f"{type(error).__name__}: {error}"
        return failures

    def unload_project(self) -> None:
        """Forget all of the project's modules, since any of them may hold on to one of the subject's."""
        for name, module in list(sys.modules.items()):
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            if file.startswith(self._names.root + os.sep) and file.endswith(".py"):
                del sys.modules[name]
                # A namespace package has no file, so it stays, and must not offer the old module.
                package, _, attribute = name.rpartition(".")
                getattr(sys.modules.get(package), "__dict__", {}).pop(attribute, None)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        """Find one of the subject's modules as the other finders would, and have its loader take our code."""
        if name not in self._names.module_of_file.values():
            return None
        specs = (finder.find_spec(name, path) for finder in sys.meta_path if self._can_ask(finder))
        spec = next(filter(None, specs), None)
        if spec and spec.origin in self._names.file_numbers:
            file = spec.origin
            spec.loader = importlib.machinery.SourceFileLoader(name, file)
            vars(spec.loader)["get_code"] = lambda _: self._code(file)
        return spec

    def _can_ask(self, finder: object) -> bool:
        return finder is not self and hasattr(finder, "find_spec")

    def _code(self, file: str) -> CodeType:
        if file in self._edited:
            return self._compile(self._edited[file], file)
        if file not in self._compiled:
            with open(file, "rb") as source:
                self._compiled[file] = self._compile(source.read(), file)
        return self._compiled[file]

    def _compile(self, source: bytes, file: str) -> CodeType:
        code = with_either_order(source, file) if self._varies_set_order else source
        return compile(code, file, "exec", dont_inherit=True)

    def _runs_a_program(self, file: str) -> bool:
        """Tell whether this is a `__main__.py` that doesn't check `__name__` first."""
        if os.path.basename(file) != "__main__.py":
            return False
        with open(self._names.absolute(file), "rb") as source:
            return b"__name__" not in source.read()
