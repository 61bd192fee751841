"""Follows a name through imports, to the project's module that defines it. Nothing is run."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from doubleunder.analysis.names import MAX_ALIASES, Names
from doubleunder.analysis.syntax import FILENAME, UNCOMPILABLE, read_source
from doubleunder.errors import InputError
from doubleunder.model.ids import digest
from doubleunder.model.mutant import Source


class Definition(NamedTuple):
    names: Names  # of its module
    bindings: tuple[ast.AST, ...]


class Modules:
    """The project's Python files, by the names that they can be imported under."""

    def __init__(self, root: Path = Path(), files: Iterable[str] = ()) -> None:
        self.root = root
        self._files = _by_module({file for file in files if file.endswith(".py")})
        self._sources: dict[str, Source | None] = {}

    def __getstate__(self) -> dict[str, object]:
        """Another process reads again what it needs."""
        return vars(self) | {"_sources": {}}

    def source(self, module: str) -> Source | None:
        if module in self._files and module not in self._sources:
            try:
                self._sources[module] = read_source(self.root, self._files[module])
            except InputError:
                self._sources[module] = None
        return self._sources.get(module)

    def digest(self, module: str) -> str:
        source = self.source(module)
        return digest(source.file, source.text) if source else ""


class Imports:
    """One file's view of the project."""

    def __init__(self, modules: Modules, own: Names) -> None:
        self.modules, self.own = modules, own
        self.consulted: dict[str, str] = {}  # the digest of each module that an answer rests on

    def definition(self, names: Names, node: ast.AST, at: ast.AST | None = None) -> Definition | None:
        """Of a variable, function or class that a name or a module's attribute refers to."""
        if isinstance(node, ast.Name):
            bindings = names.bindings(node.id, at or node)
            if bindings and not isinstance(bindings[0], ast.alias):
                return Definition(names, tuple(bindings))
            if not bindings:
                return self._starred(names, node.id, 0)
        return self._exported(names.qualified(node, at), 0)

    def _exported(self, qualified: str, depth: int) -> Definition | None:
        module, _, name = qualified.rpartition(".")
        if depth > MAX_ALIASES or not module or not (names := self._module(module)):
            return None
        match bindings := names.bound_in(names.tree, name):
            case []:
                return self._starred(names, name, depth + 1)
            case [ast.alias() as alias, *_]:
                return self._exported(names.imported(alias), depth + 1)
        return Definition(names, tuple(bindings))

    def _starred(self, names: Names, name: str, depth: int) -> Definition | None:
        stars = (each for each in names.bound_in(names.tree, "*") if isinstance(each, ast.alias))
        found = (self._exported(names.imported(star).removesuffix("*") + name, depth) for star in stars)
        return next(filter(None, found), None)

    def _module(self, module: str) -> Names | None:
        if module not in self.consulted:
            self.consulted[module] = self.modules.digest(module)
        source = self.modules.source(module)
        if source and source.file == self.own.file:
            return self.own
        return _parsed(source) if source else None


@lru_cache(maxsize=256)
def _parsed(source: Source) -> Names | None:
    try:
        return Names(source.file, ast.parse(source.text, FILENAME))
    except UNCOMPILABLE:
        return None


def _by_module(files: set[str]) -> dict[str, str]:
    """Any folder but a package may be on the import path. Between namesakes, only the root's counts."""
    from_root, from_folders = {}, defaultdict(list)
    for file in sorted(files):
        parts = file.removesuffix(".py").removesuffix("/__init__").split("/")
        from_root[".".join(parts)] = file
        for depth in range(1, len(parts)):
            if "/".join([*parts[:depth], "__init__.py"]) in files:
                break
            from_folders[".".join(parts[depth:])].append(file)
    return {module: found[0] for module, found in from_folders.items() if len(found) == 1} | from_root
