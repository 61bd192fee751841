"""Whether any branch stands between the start of a function, or of a top-level statement, and a place in it."""

import ast
from collections.abc import Iterator
from functools import lru_cache

EXITS = (ast.Return, ast.Raise, ast.Assert, ast.Yield, ast.YieldFrom)
CONDITIONAL = (ast.IfExp, ast.BoolOp, ast.Compare, ast.comprehension, ast.Lambda, ast.Assert)
# Some of their own expressions, apart from their blocks, are only evaluated sometimes.
OPTIONAL_HEADINGS = (ast.Try, ast.TryStar, ast.Match)


@lru_cache(maxsize=8)  # mutants of one line come together
def always_runs(line: int, *chain: ast.stmt) -> bool:
    """`chain` holds the statements that begin a line and enclose this one, outermost first."""
    statements = [each for each in chain if not isinstance(each, ast.ClassDef)]
    match statements:
        case [statement]:
            earlier = []
        case [ast.FunctionDef(body=body) | ast.AsyncFunctionDef(body=body), statement] if statement in body:
            earlier = body[: body.index(statement)]
        case _:
            return False
    return not (
        isinstance(statement, OPTIONAL_HEADINGS)
        or any(_is_on(line, node) and node not in statements for node in ast.walk(statements[0]))  # if a: b
        or any(isinstance(node, CONDITIONAL) for node in _own_nodes(statement))
        or any(isinstance(node, EXITS) for each in earlier for node in ast.walk(each))
    )


def _is_on(line: int, node: ast.AST) -> bool:
    return isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or line)


def _own_nodes(statement: ast.stmt) -> Iterator[ast.AST]:
    yield statement
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt):
            yield from ast.walk(child)
