"""Lists the names that a piece of code mentions, going only by their spelling.

This errs towards too many, since `a.total` and `b.total` both mention `total`. To find out what a name refers to,
use `names` and `imports`.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple


class Mention(NamedTuple):
    """Records one use of a name."""

    name: str
    line: int


def mentions(code: ast.AST) -> Iterator[Mention]:
    """Yield each variable and attribute in the code, and each part of the dotted names that it imports."""
    for node in ast.walk(code):
        match node:
            case ast.Name(name) | ast.Attribute(_, name):
                yield Mention(name, node.lineno)
            case ast.alias(dotted) | ast.ImportFrom(str(dotted)):
                for name in dotted.split("."):
                    yield Mention(name, node.lineno)


def names_in(code: ast.AST) -> set[str]:
    """Return the names that the code mentions."""
    return {mention.name for mention in mentions(code)}
