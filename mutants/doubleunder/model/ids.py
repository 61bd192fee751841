"""Makes the ids of mutants, which don't change when code moves, and fingerprints of the code around them.

Users store both in their records, so no function here may ever give another result for the same input.
"""

import ast
import hashlib
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from typing import Any

ID_LENGTH = 10
NESTED_STATEMENTS = ("body", "orelse", "finalbody", "handlers", "cases")


def digest(*parts: object) -> str:
    """Return the start of the SHA-256 of the parts in UTF-8, each ended by a NUL."""
    return _finish(hashlib.sha256(), *parts)


def catalog_id(name: str) -> str:
    """Return the id of a hand-written mutant."""
    return digest("catalog", name)


def generated_id(file: str, scope: str, statement: str, before: str, after: str, twin: int) -> str:
    """Return the id of a generated mutant.

    `statement` is the `heading` of the edited statement. `twin` counts the earlier mutants that have all the other
    arguments in common with this one.
    """
    return _finish(_begin(file, scope, statement).copy(), squeeze(before), squeeze(after), twin)


def squeeze(code: str) -> str:
    """Remove all whitespace, so that a formatter can't change the text."""
    return "".join(code.split())


def heading(statement: ast.AST) -> str:
    """Return the shape of a statement without the statements inside it."""
    return shape(statement, without=NESTED_STATEMENTS)


def shape(node: ast.AST, without: Container[str] = ()) -> str:
    """Describe code without its layout, comments or docstrings, and without the named fields of the node itself.

    A node is its type's name, then `(field value)` for each field that holds something. A list is its items with
    commas between, and anything else is its `ascii`. Unlike `ast.dump`, this is the same on every Python version,
    and doesn't recurse, so it takes a sum or an `elif` chain of any length.
    """
    text: list[str] = []
    pending = _parts(node, without)[::-1]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            text.append(part)
        else:
            pending += _parts(part, ())[::-1]
    return "".join(text)


def _parts(node: ast.AST, without: Container[str]) -> list[str | ast.AST]:
    """Return the pieces of a node's shape, with each child node standing for its own shape."""
    parts: list[str | ast.AST] = [type(node).__name__]
    for name, field in _fields(node):
        # Newer versions add fields that are empty in older code.
        if name not in without and field not in (None, []):
            parts.append(f"({name} ")
            items = field if isinstance(field, list) else [field]
            separator = ""
            for item in items:
                if not _is_bare_constant(item):
                    parts += separator, item if isinstance(item, ast.AST) else ascii(item)
                    separator = ","
            parts.append(")")
    return parts


@lru_cache
def _begin(*parts: str) -> "hashlib._Hash":
    """Start a hash. It is kept for the other mutants of the statement, which may be a table of thousands of rows."""
    return hashlib.sha256(_encode(parts))


def _finish(begun: "hashlib._Hash", *parts: object) -> str:
    begun.update(_encode(parts))
    return begun.hexdigest()[:ID_LENGTH]


def _encode(parts: Iterable[object]) -> bytes:
    return "".join(f"{part}\0" for part in parts).encode(errors="surrogatepass")  # a path need not be UTF-8


def _fields(node: ast.AST) -> Iterator[tuple[str, object]]:
    """Yield a node's fields, without those on which Python versions disagree.

    They differ in which pieces of an f-string have a `u` prefix, and some add empty pieces. From 3.15, an ordinary
    import has `is_lazy=0`.
    """
    if isinstance(node, ast.Constant):
        yield "value", node.value
    elif isinstance(node, ast.JoinedStr):
        pieces: list[Any] = node.values  # each has a value: a text, or an expression
        yield "values", [piece for piece in pieces if piece.value]
    else:
        yield from (field for field in ast.iter_fields(node) if field != ("is_lazy", 0))


def _is_bare_constant(node: object) -> bool:
    """Say whether the node is a statement such as a docstring or `...`, which does nothing."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
