"""Finds the entries of long literal tables. A test of each row would only repeat the table, so a few stand for all."""

import ast
from collections.abc import Iterator

from doubleunder.analysis.names import Names
from doubleunder_worker.source.syntax import Outline
from doubleunder_worker.source.text import Span

MOST_ENTRIES = 20  # a literal with more is a table


def unsampled_entries(outline: Outline, names: Names) -> Iterator[Span]:
    """Yield the span of each entry of a module's or a class's tables, other than the first, middle and last."""
    for node in names.nodes:
        entries = _entries(node)
        if len(entries) <= MOST_ENTRIES or not isinstance(names.scope[node], ast.Module | ast.ClassDef):
            continue
        sampled = 0, len(entries) // 2, len(entries) - 1
        for number, (first, last) in enumerate(entries):
            if number not in sampled and not names.is_interpolated(first):
                yield outline.span(first)[0], outline.span(last)[1]


def _entries(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """Return the first and the last node of each entry of a literal."""
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [(item, item) for item in items]
        case ast.Dict(keys, values):
            return [(key or value, value) for key, value in zip(keys, values, strict=True)]
    return []
