"""Proves that code the tracer never saw is really not reached: the suite must pass with that code booby-trapped."""

import ast
from collections.abc import Iterable, Mapping
from pathlib import Path

from doubleunder.mutant import Site, Source
from doubleunder.mutate.syntax import FILENAME, first_line


def trapped_files(sources: Mapping[str, Source], sites: Iterable[Site], mark: Path) -> dict[str, bytes]:
    """A trap also leaves the mark, since a test may expect a child process to fail."""
    code = f"__import__('io').FileIO({str(mark)!r}, 'w') and __import__('os')._exit(1)"
    trip = ast.parse(code, mode="eval").body
    by_file: dict[str, list[Site]] = {}
    for site in sites:
        by_file.setdefault(site.file, []).append(site)
    return {file: _trap(sources[file], own, trip).encode() for file, own in by_file.items()}


def _trap(source: Source, sites: list[Site], trip: ast.expr) -> str:
    tree = ast.parse(source.text, FILENAME)
    lines = {line for site in sites if not site.in_lambda for line in site.lines}
    lambda_lines = {line for site in sites if site.in_lambda for line in site.lines}
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Lambda):
            if node.lineno in lambda_lines:
                node.body = ast.BoolOp(ast.Or(), [trip, node.body])
            continue
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                block[:] = [part for statement in block for part in _guarded(statement, lines, trip)]
    return ast.unparse(tree)


def _guarded(statement: ast.stmt, lines: set[int], trip: ast.expr) -> list[ast.stmt]:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    if first_line(statement) in lines and not is_docstring and not is_future:
        return [ast.Expr(trip), statement]
    return [statement]
