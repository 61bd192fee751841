"""Names for mutants that hold no position, and fingerprints of the code around them."""

import ast
import hashlib
from collections.abc import Iterator

ID_LENGTH = 10
NESTED_STATEMENTS = ("body", "orelse", "finalbody", "handlers", "cases")


def digest(*parts: object) -> str:
    """The start of the SHA-256 of the parts, each ended by a NUL."""
    return hashlib.sha256("".join(f"{part}\0" for part in parts).encode()).hexdigest()[:ID_LENGTH]


def catalog_id(name: str) -> str:
    return digest("catalog", name)


def generated_id(file: str, scope: str, statement: str, before: str, after: str, twin: int) -> str:
    """`statement` is a `heading`, and `twin` counts the earlier mutants that share all the rest."""
    return digest(file, scope, statement, squeeze(before), squeeze(after), twin)


def squeeze(code: str) -> str:
    return "".join(code.split())


def heading(statement: ast.AST) -> str:
    """The shape of a statement without the statements inside it."""
    return _render(
        statement, ((name, value) for name, value in _fields(statement) if name not in NESTED_STATEMENTS)
    )


def shape(value: object) -> str:
    """Code without its layout, comments or docstrings. Unlike `ast.dump`, the same on every Python version."""
    if isinstance(value, ast.AST):
        return _render(value, _fields(value))
    if isinstance(value, list):
        return ",".join(shape(item) for item in value if not _says_nothing(item))
    return ascii(value)


def _fields(node: ast.AST) -> Iterator[tuple[str, object]]:
    # Newer versions add fields that are empty in older code.
    return ((name, value) for name, value in ast.iter_fields(node) if value not in (None, []))


def _render(node: ast.AST, fields: Iterator[tuple[str, object]]) -> str:
    return type(node).__name__ + "".join(f"({name} {shape(value)})" for name, value in fields)


def _says_nothing(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
