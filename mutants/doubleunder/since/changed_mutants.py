"""Which mutants a change to the source, the catalogue, the equivalents or the known survivors bears on."""

import ast
import contextlib
import tomllib
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from doubleunder.model.ids import catalog_id
from doubleunder.model.mutant import Mutant
from doubleunder.records import catalog, equivalents_file, known
from doubleunder.since.git_diff import Changes
from doubleunder_worker.source.syntax import UNCOMPILABLE, Outline, first_line, last_line
from doubleunder_worker.source.text import Source

PROSE = ("why", "reason", "edit", "function")  # rewording these changes no verdict


class ChangedMutants:
    def __init__(self, changes: Changes, outline: Callable[[str], Outline]) -> None:
        self.changes, self.outline = changes, outline
        self._lines = cache(self._gated_lines)
        records = [file for file in changes.files if file in (equivalents_file.FILE, known.FILE)]
        self.recorded = {str(row.get("id")): str(row.get("file")) for row in self._differing_rows(records)}
        catalogs = [file for file in changes.files if file.startswith(f"{catalog.FOLDER}/")]
        self.written = {catalog_id(str(row.get("name"))) for row in self._differing_rows(catalogs)}

    def reach_into(self, file: str) -> bool:
        return self.changes.touch(file) or file in self.recorded.values()

    def include(self, mutant: Mutant, sources: Mapping[str, Source]) -> bool:
        return (
            mutant.id in self.recorded
            or mutant.id in self.written
            or any(
                not self._lines(edit.file).isdisjoint(sources[edit.file].lines_of(edit))
                for edit in mutant.edits
            )
        )

    def _gated_lines(self, file: str) -> set[int]:
        """The changed ones, and all those of a function that has lost some."""
        lines = self.changes.lines(file)
        if lost := self.changes.lost_lines(file):
            with contextlib.suppress(*UNCOMPILABLE):
                for name in set(
                    _functions_that_lost(ast.parse(self.changes.before(file)), "", lost, self.outline(file))
                ):
                    for node in self.outline(file).definitions(name):
                        lines.update(range(first_line(node), last_line(node) + 1))
        return lines

    def _differing_rows(self, files: list[str]) -> list[dict[str, Any]]:
        """The entries that are new, changed or gone. Moving one to another file is no change."""
        old, new = (
            {repr(sorted(row.items())): row for file in files for row in _rows(read(file))}
            for read in (self.changes.at_ref, self.changes.now)
        )
        return [(old | new)[key] for key in old.keys() ^ new.keys()]


def _rows(text: bytes | None) -> Iterator[dict[str, Any]]:
    with contextlib.suppress(ValueError):  # then every entry of the other version differs
        for rows in tomllib.loads((text or b"").decode("utf-8-sig")).values():
            for row in rows if isinstance(rows, list) else ():
                if isinstance(row, dict):
                    yield {key: value for key, value in row.items() if key not in PROSE}


def _functions_that_lost(node: ast.AST, prefix: str, lost: set[int], now: Outline) -> Iterator[str]:
    """The outermost ones that held such a line, and have less code than they had. Reformatting loses none."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            size = min((_size(each) for each in now.definitions(prefix + child.name)), default=0)
            if not lost.isdisjoint(range(first_line(child), last_line(child) + 1)) and size < _size(child):
                yield prefix + child.name
        else:
            inner = f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
            yield from _functions_that_lost(child, inner, lost, now)


def _size(node: ast.AST) -> int:
    return sum(1 for _ in ast.walk(node))
