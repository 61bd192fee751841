"""Finds the tests that capture logs, by what they and their fixtures and helpers mention.

It goes by spelling, and so errs towards too many tests. That can only give more logging calls their mutants.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from doubleunder_worker.source.syntax import FILENAME, UNCOMPILABLE, Function, is_docstring

LOGGER = r"\b(?:\w*_|get)?(?i:log|logger|logging)\b"
CAPTURES = re.compile(
    r"\b(caplog|capture_logs|log_capture|assert(No)?Logs|LogCapture|CapturingLogger|addHandler|StreamHandler)\b"
    r"|\blogger\.add\("  # loguru
    rf"|\b(patch|patch\.object|patch\.multiple|setattr|spy)\([^()]*{LOGGER}"
    rf"|{LOGGER}(\.\w+)?\s*=[^=\n]*Mock\("
)
WORD = re.compile(r"\w+")
FIXTURE_NAME = re.compile(r"\bname='(\w+)'")  # as `ast.unparse` writes it
IMPORTS_A_TEST_LIBRARY = re.compile(r"^\s*(import|from) +(pytest|unittest)\b", re.MULTILINE)
RUNS_FOR_EVERY_TEST = re.compile(
    r"(async)?(set_?up|tear_?down)_?(class|method|function|module)?", re.IGNORECASE
)


@dataclass(frozen=True)
class LogCapture:
    """Says which tests capture logs."""

    places: tuple[
        str, ...
    ] = ()  # the files and folders/ that hold any of them; an empty name means everywhere
    whole_places: tuple[str, ...] = ()  # those in which every test does
    functions: frozenset[str] = frozenset()
    classes: frozenset[str] = frozenset()  # every test of these does

    def includes(self, test: str) -> bool:
        """Say whether the test with this node id captures logs."""
        file, *classes, function = test.partition("[")[0].split("::") if "::" in test else (test, "")
        is_named = function in self.functions or not self.classes.isdisjoint(classes)
        return is_named or file.startswith(self.whole_places)


class _Piece(NamedTuple):
    """Holds one function, another name for one, or one other statement, of a test file's module or classes."""

    file: str
    owner: str | None  # the class that it is in
    function: str | None
    is_for_all: bool  # it bears on every test of its class or file
    code: str
    words: frozenset[str]


def find(texts: Mapping[str, str]) -> LogCapture:
    """Return the tests that capture logs, given the text of each test file and helper by its path."""
    if not any(map(CAPTURES.search, texts.values())):
        return LogCapture()
    pieces = [piece for file, text in texts.items() for piece in _pieces_of(file, text)]
    capturing = {piece for piece in pieces if CAPTURES.search(piece.code)}
    helpers: set[str] = set()
    while new_helpers := {name for piece in capturing if (name := _name_for_users(piece))} - helpers:
        helpers |= new_helpers
        capturing |= {piece for piece in pieces if not piece.words.isdisjoint(new_helpers)}

    for_all = [piece for piece in capturing if piece.is_for_all]
    whole_places = {_place(piece.file) for piece in for_all if not piece.owner}
    owners = {piece.owner for piece in capturing if piece.owner}
    heirs = {piece.file for piece in pieces if not piece.words.isdisjoint(owners)}
    return LogCapture(
        places=tuple(sorted(whole_places | heirs | {piece.file for piece in capturing})),
        whole_places=tuple(sorted(whole_places)),
        functions=frozenset(piece.function for piece in capturing if piece.function),
        classes=frozenset(piece.owner for piece in for_all if piece.owner),
    )


def _name_for_users(piece: _Piece) -> str | None:
    """Return the name by which other code comes to use this piece."""
    return piece.owner if piece.is_for_all else piece.function


def _pieces_of(file: str, text: str) -> list[_Piece]:
    with suppress(*UNCOMPILABLE):
        return list(_pieces_in(file, None, ast.parse(text, FILENAME).body))
    # Only the tests' Python may be new enough to parse it, so the whole file counts as one piece.
    return [_piece(file, None, None, text, is_for_all=True)]


def _pieces_in(file: str, owner: str | None, block: list[ast.stmt]) -> Iterator[_Piece]:
    for statement in block:
        if isinstance(statement, ast.ClassDef):
            header = " ".join(map(ast.unparse, [*statement.decorator_list, *statement.bases]))
            yield _piece(file, statement.name, None, header, is_for_all=True)
            yield from _pieces_in(file, statement.name, statement.body)
        elif isinstance(statement, Function):
            code = ast.unparse(statement)
            is_for_all = "autouse=True" in code or bool(RUNS_FOR_EVERY_TEST.fullmatch(statement.name))
            yield _piece(file, owner, statement.name, code, is_for_all=is_for_all)
            for fixture_name in FIXTURE_NAME.findall(" ".join(map(ast.unparse, statement.decorator_list))):
                yield _piece(file, owner, fixture_name, statement.name, is_for_all=False)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            renamed = (alias for alias in statement.names if alias.asname)
            yield from (_piece(file, owner, alias.asname, alias.name, is_for_all=False) for alias in renamed)
        elif isinstance(statement, ast.If | ast.Try):
            children = (child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.stmt))
            yield from _pieces_in(file, owner, list(children))
        elif not is_docstring(statement):
            yield _piece(file, owner, None, ast.unparse(statement), is_for_all=True)


def _piece(file: str, owner: str | None, function: str | None, code: str, *, is_for_all: bool) -> _Piece:
    return _Piece(file, owner, function, is_for_all, code, frozenset(WORD.findall(code)))


def _place(file: str) -> str:
    """Return the tests that a file's fixtures apply to: its own, or for a conftest.py all in its folder."""
    return file.removesuffix("conftest.py") if PurePosixPath(file).name == "conftest.py" else file
