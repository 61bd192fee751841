"""Knows which loaded code is the subject's, and the name by which a test would import an object."""

import inspect
import os
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from .introspect import cached_per_class, clock_class, is_a, type_name_of
from .mentions import is_public
from .protocol import SubjectFiles

SCRIPT_MODULE = "test_witness"  # the `__name__` under which a script runs


def exports(module: ModuleType) -> Iterator[tuple[str, Any]]:
    """Yield the names and values that `from module import *` would import, except the private ones."""
    listed = vars(module).get("__all__")
    for name, value in list(vars(module).items()):
        if not name.startswith("_") and (not isinstance(listed, list | tuple) or name in listed):
            yield name, value


class SubjectNames:
    """Answers questions about the subject's files, and about the modules of it that are loaded just now."""

    def __init__(self, root: str, files: SubjectFiles, temporary_folders: tuple[str, ...] = ()) -> None:
        self.root = root
        self._temporary_folders = temporary_folders
        self.module_of_file = files.modules
        # For the absolute path of each source file, the number that `line_id` takes.
        self.file_numbers = {self.absolute(file): number for number, file in enumerate(files.modules)}
        self.owns = cached_per_class(self._owns)
        self._modules = frozenset(files.modules.values())
        self._test_files = {self.absolute(file) for file in files.tests}
        # For each module, how many variables it had when it was last read, and its exports by id.
        self._exports: dict[str, tuple[int, dict[int, tuple[str, object]]]] = {}

    def absolute(self, file: str) -> str:
        return os.path.join(self.root, file)

    def loaded_modules(self) -> list[ModuleType]:
        """Return the subject's modules that have been imported, each package before its modules."""
        names = sorted(self._modules & sys.modules.keys(), key=lambda name: (name.count("."), name))
        return [sys.modules[name] for name in names if is_a(sys.modules[name], ModuleType)]

    def count_loaded(self) -> int:
        return sum(name in sys.modules for name in self._modules)

    def names_a_temporary_file(self, text: object) -> bool:
        """Tell whether the text has a path that exists only during this run, such as one in the project's copy."""
        return type(text) is str and any(folder in text for folder in self._temporary_folders)

    def is_subject_function(self, function: object) -> bool:
        return type(function) is FunctionType and function.__code__.co_filename in self.file_numbers

    def is_defined_in_tests(self, definition: Any) -> bool:
        return getattr(sys.modules.get(definition.__module__), "__file__", None) in self._test_files

    def foreign_clock_class(self, value: object) -> type | None:
        """Return the `datetime` class of a date or time, unless the value's own class is the subject's.

        So a fake date from a test library counts as a real one, while the subject's subclasses keep their names.
        """
        cls = clock_class(value)
        return None if cls is None or self.owns(type(value)) else cls

    def type_name(self, value: object) -> str:
        """Name the value's class. An instance of a test's own class counts as one of the class that it extends."""
        return next(
            type_name_of(cls)
            for cls in type(value).__mro__
            if cls.__module__ != SCRIPT_MODULE and not self.is_defined_in_tests(cls)
        )

    def key_of(self, value: Any) -> str | None:
        """Return the shortest public key that imports the value, or else the key that it was defined under."""
        is_definition = is_a(value, type) or inspect.isroutine(value)
        definition = value if is_definition else type(value)
        home = getattr(definition, "__module__", None)
        if not isinstance(home, str) or self.is_defined_in_tests(definition):
            return None
        if not is_definition and home not in self._modules and not callable(value):
            return None
        for module in self._modules_to_search(home, is_definition):
            if is_public(module) and (name := self._exported_name(module, value)):
                return f"{module}:{name}"
        qualified_name = getattr(definition, "__qualname__", "<none>")
        found: Any = sys.modules.get(home)
        for word in qualified_name.split("."):
            found = inspect.getattr_static(found, word, None)
        if found is not value:
            return None
        outer_name, dot, rest = qualified_name.partition(".")
        outer_key = self.key_of(vars(sys.modules[home])[outer_name]) if dot else None  # it may be exported
        return f"{outer_key}.{rest}" if outer_key else f"{home}:{qualified_name}"

    def has_public_key(self, value: object) -> bool:
        key = self.key_of(value)
        return key is not None and is_public(key)

    def _owns(self, cls: type) -> bool:
        """Tell whether the subject defines the class, or one of its bases."""
        return any(base.__module__ in self._modules for base in cls.__mro__)

    def _modules_to_search(self, home: str, is_definition: bool) -> list[str]:
        """List the modules that may export something whose definition is in `home`, the best first."""
        words = home.split(".")
        packages_and_home = [".".join(words[: count + 1]) for count in range(len(words))]
        if is_definition and home not in self._modules:
            return packages_and_home
        loaded = [module.__name__ for module in self.loaded_modules()]
        return packages_and_home + loaded if home in self._modules else loaded

    def _exported_name(self, module_name: str, value: object) -> str | None:
        """Return the first name under which the module exports this very object."""
        module = sys.modules.get(module_name)
        if module is None or not is_a(module, ModuleType):
            return None
        size, by_id = self._exports.get(module_name, (None, {}))
        if size != len(vars(module)):  # it may have been only half imported last time
            by_id = {}
            for name, exported in exports(module):
                # Holding on to the object keeps its id from being used again.
                by_id.setdefault(id(exported), (name, exported))
            self._exports[module_name] = len(vars(module)), by_id
        return by_id[id(value)][0] if id(value) in by_id else None
