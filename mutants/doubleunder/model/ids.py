"""Names for mutants that hold no position, and fingerprints of the code around them.

Users store both, so every recipe here is a file format.
"""

import ast
import hashlib
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from itertools import filterfalse
from typing import Any

ID_LENGTH = 10
NESTED_STATEMENTS = ("body", "orelse", "finalbody", "handlers", "cases")


def digest(*parts: object) -> str:
    """The start of the SHA-256 of the parts in UTF-8, each ended by a NUL."""
    return _finish(hashlib.sha256(), *parts)


def catalog_id(name: str) -> str:
    return digest("catalog", name)


def generated_id(file: str, scope: str, statement: str, before: str, after: str, twin: int) -> str:
    """`statement` is a `heading`, and `twin` counts the earlier mutants that share all the rest."""
    return _finish(_begin(file, scope, statement).copy(), squeeze(before), squeeze(after), twin)


def squeeze(code: str) -> str:
    return "".join(code.split())


def heading(statement: ast.AST) -> str:
    """The shape of a statement without the statements inside it."""
    return shape(statement, without=NESTED_STATEMENTS)


def shape(value: object, without: Container[str] = ()) -> str:
    """Code without its layout, comments or docstrings. Unlike `ast.dump`, the same on every Python version.

    A node is its type's name, then `(field value)` for each field that holds something. A list is its items
    with commas between, and anything else is its `ascii`.
    """
    # No helper or comprehension recurses: with their frames, a long `elif` chain would overflow the stack.
    if isinstance(value, list):
        return ",".join(map(shape, filterfalse(_says_nothing, value)))
    if not isinstance(value, ast.AST):
        return ascii(value)
    text = type(value).__name__
    for name, field in _fields(value):
        # Newer versions add fields that are empty in older code.
        if name not in without and field not in (None, []):
            text += f"({name} {shape(field)})"
    return text


@lru_cache
def _begin(*parts: str) -> "hashlib._Hash":
    """Hashed once for all the mutants of a statement, which may be a table of thousands of rows."""
    return hashlib.sha256(_encode(parts))


def _finish(begun: "hashlib._Hash", *parts: object) -> str:
    begun.update(_encode(parts))
    return begun.hexdigest()[:ID_LENGTH]


def _encode(parts: Iterable[object]) -> bytes:
    return "".join(f"{part}\0" for part in parts).encode(errors="surrogatepass")  # a path need not be UTF-8


def _fields(node: ast.AST) -> Iterator[tuple[str, object]]:
    """Versions disagree on which pieces of an f-string have a `u` prefix, and some add empty pieces.

    From 3.15, an ordinary import has `is_lazy=0`.
    """
    if isinstance(node, ast.Constant):
        yield "value", node.value
    elif isinstance(node, ast.JoinedStr):
        pieces: list[Any] = node.values  # each has a value: a text, or an expression
        yield "values", [piece for piece in pieces if piece.value]
    else:
        yield from (field for field in ast.iter_fields(node) if field != ("is_lazy", 0))


def _says_nothing(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
