"""Compares an expression with its edited form, to find the smallest part of it that the edit changes."""

import ast
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from .syntax import dump

Role = Literal["value", "condition"]  # of a condition, only the truth counts
HARMLESS = (ast.Constant, ast.BoolOp, ast.UnaryOp, ast.BinOp, ast.Compare, ast.IfExp, ast.Tuple)
F_STRINGS = ("JoinedStr", "TemplateStr")


class ChangedExpression(NamedTuple):
    """Holds the old and new forms of an expression that contains all that an edit changes."""

    old: ast.expr
    new: ast.expr
    role: Role


def changed_expressions(old: Any, new: Any, role: Role) -> Iterator[ChangedExpression]:
    """Yield each expression that holds the whole difference between two trees, outermost first.

    It stops at the first that a trap can't be wrapped around.
    """
    while True:
        if isinstance(old, ast.expr) and isinstance(new, ast.expr):
            if not _can_be_wrapped(old):
                return
            yield ChangedExpression(old, new, role)
        if type(old) is not type(new) or type(old).__name__ in F_STRINGS:
            return
        differing = [pair for pair in _paired_fields(old, new) if _dumped(pair[0]) != _dumped(pair[1])]
        if len(differing) != 1 or not all(isinstance(side, ast.AST) for side in differing[0]):
            return
        [(old_part, new_part)] = differing
        role = _role_of(old_part, old, role)
        old, new = old_part, new_part


def is_harmless(node: ast.AST) -> bool:
    """Say whether evaluating an expression on plain values has no side effect and takes no time."""
    match node:
        case ast.Name(name):
            return not name.startswith("__")
        case ast.Attribute(value, name):
            return not name.startswith("__") and is_harmless(value)
        case ast.Call(ast.Name("len" | "isinstance"), arguments, []):
            return all(map(is_harmless, arguments))
        case ast.BinOp(op=ast.Pow() | ast.LShift()):
            return False
    operands = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return isinstance(node, HARMLESS) and all(map(is_harmless, operands))


def depth(node: ast.AST) -> int:
    """Count the levels of a tree."""
    levels, nodes = 0, [node]
    while nodes:
        levels += 1
        nodes = [child for parent in nodes for child in ast.iter_child_nodes(parent)]
    return levels


def _can_be_wrapped(node: ast.expr) -> bool:
    """Say whether the node is a value in its own right, and not a target, a `*rest` or part of a subscript."""
    if isinstance(node, ast.Starred | ast.Slice):
        return False
    if isinstance(node, ast.Tuple) and any(isinstance(item, ast.Slice) for item in node.elts):
        return False
    return not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)


def _role_of(part: ast.AST, whole: ast.AST, role_of_whole: Role) -> Role:
    is_tested = (
        part is getattr(whole, "test", None)
        or part in getattr(whole, "ifs", ())
        or isinstance(getattr(whole, "op", None), ast.Not)
        or (isinstance(whole, ast.BoolOp) and role_of_whole == "condition")
    )
    return "condition" if is_tested else "value"


def _paired_fields(old: ast.AST, new: ast.AST) -> Iterator[tuple[Any, Any]]:
    """Pair the fields of two nodes of one type. Lists of the same length are paired item by item."""
    for (_, old_field), (_, new_field) in zip(ast.iter_fields(old), ast.iter_fields(new), strict=True):
        if isinstance(old_field, list) and len(old_field) == len(new_field):
            yield from zip(old_field, new_field, strict=True)
        else:
            yield old_field, new_field


def _dumped(value: object) -> object:
    if isinstance(value, list):
        return [_dumped(item) for item in value]
    return dump(value) if isinstance(value, ast.AST) else repr(value)
