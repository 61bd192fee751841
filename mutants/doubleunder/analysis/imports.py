"""Follows a name through imports to the project's module that defines it, without running any code."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from doubleunder.analysis.fields import is_in_a_field
from doubleunder.analysis.names import MAX_ALIASES, Names
from doubleunder.analysis.parsing import beyond_our_python, read_source
from doubleunder.errors import InputError
from doubleunder.model.ids import digest
from doubleunder.project.interpreter import Interpreter
from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, compile_error
from doubleunder_worker.source.text import Source

IN_A_FIELD = "field:"  # marks an alias, among the names of the modules that a file's mutants depend on


class Definition(NamedTuple):
    """Says where a variable, function or class of the project is defined."""

    names: Names  # those of the module that defines it
    bindings: tuple[ast.AST, ...]  # every node that gives it a value


class Modules:
    """Finds the project's Python files by the names that they can be imported under."""

    def __init__(self, root: Path = Path(), files: Iterable[str] = ()) -> None:
        self.root = root
        self._files = _by_module({file for file in files if file.endswith(".py")})
        self._sources: dict[str, Source | None] = {}

    def __getstate__(self) -> dict[str, object]:
        """Leave out the texts when this is sent to another process, which can read the few that it needs."""
        return vars(self) | {"_sources": {}}

    def source(self, module: str) -> Source | None:
        """Return a module's file, or None if the project has no readable module of that name."""
        if module in self._files and module not in self._sources:
            try:
                self._sources[module] = read_source(self.root, self._files[module])
            except InputError:
                self._sources[module] = None
        return self._sources.get(module)

    def digest(self, module: str) -> str:
        """Return a digest of a module's path and text, which is empty if there is no such module.

        For `FILE:ALIAS`, marked with IN_A_FIELD, it is empty unless some class's field uses that alias.
        """
        if module.startswith(IN_A_FIELD):
            return "used" if self._is_in_a_field(*module.removeprefix(IN_A_FIELD).rsplit(":", 1)) else ""
        source = self.source(module)
        return digest(source.file, source.text) if source else ""

    def _is_in_a_field(self, file: str, alias: str) -> bool:
        sources = list(
            filter(None, map(self.source, {file: name for name, file in self._files.items()}.values()))
        )
        return is_in_a_field(file, alias, sources)


class Imports:
    """Looks up definitions for one file, and records which other modules the answers depend on."""

    def __init__(self, modules: Modules, own: Names, python: Interpreter) -> None:
        self.modules, self.own, self.python = modules, own, python
        self.consulted: dict[str, str] = {}  # the digest of each module that was looked for

    def definition(self, names: Names, node: ast.AST, at: ast.AST | None = None) -> Definition | None:
        """Return what a name, or an attribute of a module, refers to. `at` is as for `Names.qualified`."""
        if isinstance(node, ast.Name):
            bindings = names.bindings(node.id, at or node)
            if not bindings:
                return self._star_imported(names, node.id, 0)
            if not isinstance(bindings[0], ast.alias):
                return Definition(names, tuple(bindings))
        return self._exported(names.qualified(node, at), 0)

    def is_in_a_field(self, alias: str) -> bool:
        """Say whether a field that may be acted on, anywhere in the project, uses this alias of the file."""
        key = f"{IN_A_FIELD}{self.own.file}:{alias}"
        if key not in self.consulted:
            self.consulted[key] = self.modules.digest(key)
        return bool(self.consulted[key])

    def _exported(self, qualified: str, depth: int) -> Definition | None:
        """Return the definition behind a name such as `shop.cart.Cart`. `depth` counts the imports followed."""
        module, _, name = qualified.rpartition(".")
        if depth > MAX_ALIASES or not module:
            return None
        names = self._names_of(module)
        if not names:
            return None
        bindings = names.bound_in(names.tree, name)
        if not bindings:
            return self._star_imported(names, name, depth + 1)
        if isinstance(bindings[0], ast.alias):
            return self._exported(names.imported(bindings[0]), depth + 1)
        return Definition(names, tuple(bindings))

    def _star_imported(self, names: Names, name: str, depth: int) -> Definition | None:
        """Look for the name in each module that this one imports `*` from."""
        for star in names.bound_in(names.tree, "*"):
            assert isinstance(star, ast.alias)
            if found := self._exported(names.imported(star).removesuffix("*") + name, depth):
                return found
        return None

    def _names_of(self, module: str) -> Names | None:
        if module not in self.consulted:
            self.consulted[module] = self.modules.digest(module)
        source = self.modules.source(module)
        if not source:
            return None
        return self.own if source.file == self.own.file else _parsed(source, self.python)


@lru_cache(maxsize=256)
def _parsed(source: Source, python: Interpreter) -> Names | None:
    """Return the names of an imported module, or None if it isn't valid Python."""
    try:
        return Names(source.file, ast.parse(source.text, FILENAME))
    except UNCOMPILABLE as error:
        if python.call(compile_error, source):
            return None
        # Going on without the module would make the mutants depend on which Python runs doubleunder.
        raise beyond_our_python(source, python) from error


def _by_module(files: set[str]) -> dict[str, str]:
    """Map each name that a file may be imported under to that file.

    Any folder that isn't a package may be on the import path. Where several files could have one name, it goes to
    the one that has it from the project's root, or else to none.
    """
    from_root, from_folders = {}, defaultdict(list)
    for file in sorted(files):
        parts = file.removesuffix(".py").removesuffix("/__init__").split("/")
        from_root[".".join(parts)] = file
        for depth in range(1, len(parts)):
            if "/".join([*parts[:depth], "__init__.py"]) in files:
                break
            from_folders[".".join(parts[depth:])].append(file)
    return {module: found[0] for module, found in from_folders.items() if len(found) == 1} | from_root
