"""Decides which statements are worth deleting: not those whose loss changes nothing, or can only cause a crash."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from doubleunder.analysis.classes import is_self
from doubleunder.analysis.idioms import is_stub, raised_class
from doubleunder.analysis.names import Names, is_none
from doubleunder.model import ids
from doubleunder_worker.source.syntax import Function, blocks

Loop = ast.For | ast.AsyncFor | ast.While
MARK_UNREACHABLE_CODE = ("builtins.AssertionError", "typing.assert_never")


class PlaceInBlock(NamedTuple):
    """Says where a statement stands among its neighbours."""

    block: list[ast.stmt]
    number: int  # from 0


class _ComesLast(NamedTuple):
    """Says whether nothing else runs after a statement, so that leaving early from there changes nothing."""

    in_function: bool = False
    in_loop: bool = False  # in this turn of the loop


def deletable_statements(names: Names) -> dict[ast.stmt, PlaceInBlock]:
    """Return each statement of a module that is worth deleting, with its place."""
    finder = _DeletionFinder(names)
    finder.visit(names.tree.body, set(), _ComesLast())
    return finder.found


class _DeletionFinder:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.found: dict[ast.stmt, PlaceInBlock] = {}
        yields = (node for node in names.nodes if isinstance(node, ast.Yield | ast.YieldFrom))
        self._yields_by_scope = Counter(names.scope[node] for node in yields)

    def visit(self, block: list[ast.stmt], bound: set[str], block_is_last: _ComesLast) -> None:
        """Look at a block and the blocks inside it.

        `bound` has the variables and attributes that are sure to have a value here. It is restored before returning.
        """
        added: set[str] = set()
        for number, statement in enumerate(block):
            last = block_is_last if statement is block[-1] else _ComesLast()
            if self._is_worthwhile(statement, bound, last) and not _repeats_previous(block, number):
                self.found[statement] = PlaceInBlock(block, number)
            newly_bound = set(map(ast.unparse, _targets(statement))) - bound
            bound |= newly_bound
            added |= newly_bound
            opens_scope = isinstance(statement, Function | ast.ClassDef)
            for inner in blocks(statement):
                self.visit(inner, set() if opens_scope else bound, _comes_last(inner, statement, last))
        bound -= added

    def _is_worthwhile(self, statement: ast.stmt, bound: set[str], last: _ComesLast) -> bool:
        match statement:
            case ast.Expr(ast.Constant() | ast.JoinedStr() | ast.Name()) | ast.AnnAssign(value=None):
                return False
            case ast.Expr(ast.Call(function)) if self.names.qualified(function) in MARK_UNREACHABLE_CODE:
                return False
            case ast.Expr() | ast.AugAssign():
                return not self._shapes_its_scope(statement) and not self._only_initialises_object(statement)
            case ast.Assign() | ast.AnnAssign():
                overwrites = all(self._has_value(target, statement, bound) for target in _targets(statement))
                return overwrites and not self._shapes_its_scope(statement)
            case ast.Delete(targets):
                return not all(isinstance(target, ast.Name) for target in targets)
            case ast.Raise():
                is_unreachable = raised_class(self.names, statement) in MARK_UNREACHABLE_CODE
                return not is_unreachable and not is_stub(self.names, self.names.parent[statement])
            case ast.Return(value):
                # Deleting an `if`'s only statement is the same mistake as forcing its condition to False.
                parent = self.names.parent[statement]
                is_whole_branch = isinstance(parent, ast.If) and parent.body == [statement]
                return not last.in_function and (value is None or is_none(value) or not is_whole_branch)
            case ast.Continue():
                return not last.in_loop
            case ast.Break():
                loop = next(node for node in self.names.ancestors(statement) if isinstance(node, Loop))
                is_endless = isinstance(loop, ast.While) and isinstance(loop.test, ast.Constant)
                return not is_endless
        return False

    def _has_value(self, target: ast.expr, statement: ast.stmt, bound: set[str]) -> bool:
        """Say whether the target would still have a value to read if this assignment were deleted."""
        scope = self.names.scope[statement]
        if isinstance(target, ast.Name):
            if not isinstance(scope, Function):
                return False
            owner, _ = self.names.variable(target.id, target)
            is_parameter = isinstance(self.names.bindings(target.id, target)[0], ast.arg)
            is_read_here = any(
                isinstance(node, ast.Name) and node.id == target.id and node is not target
                for node in ast.walk(statement)
            )
            return owner is not scope or is_parameter or target.id in bound or is_read_here
        if isinstance(target, ast.Attribute) and getattr(scope, "name", None) == "__init__":
            has_class_default = bool(self.names.bound_in(self.names.scope[scope], target.attr))
            return has_class_default or not is_self(self.names, target.value) or ast.unparse(target) in bound
        return True

    def _shapes_its_scope(self, statement: ast.stmt) -> bool:
        """Say whether the statement binds a name with `:=`, or has the only `yield` of its function."""
        has_one_yield = self._yields_by_scope[self.names.scope[statement]] == 1
        kinds = (ast.NamedExpr, ast.Yield, ast.YieldFrom) if has_one_yield else ast.NamedExpr
        return any(isinstance(node, kinds) for node in ast.walk(statement))

    def _only_initialises_object(self, statement: ast.stmt) -> bool:
        """Say whether the statement is `super().__init__()` in a class without bases."""
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__"), [], [])):
                method = self.names.scope[statement]
                owner = self.names.scope[method]
                return isinstance(owner, ast.ClassDef) and not owner.bases
        return False


def _repeats_previous(block: list[ast.stmt], number: int) -> bool:
    """Say whether a statement is the same as the one before, in which case deleting either gives the same code."""
    return number > 0 and ids.heading(block[number]) == ids.heading(block[number - 1])


def _targets(statement: ast.stmt) -> Iterator[ast.expr]:
    """Yield each name, attribute and item that a statement assigns to."""
    pending: list[ast.expr] = []
    match statement:
        case ast.Assign(targets):
            pending += targets
        case ast.AnnAssign(target, value=ast.expr()) | ast.For(target) | ast.AsyncFor(target):
            pending.append(target)
        case ast.With(items) | ast.AsyncWith(items):
            pending += [item.optional_vars for item in items if item.optional_vars]
    for node in pending:
        if isinstance(node, ast.Tuple | ast.List):
            pending += node.elts
        elif isinstance(node, ast.Starred):
            pending.append(node.value)
        else:
            yield node


def _comes_last(block: list[ast.stmt], owner: ast.stmt, owner_is_last: _ComesLast) -> _ComesLast:
    """Say whether anything else runs after one of a statement's blocks."""
    if isinstance(owner, Function):
        return _ComesLast(in_function=True)
    if isinstance(owner, Loop) and block is owner.body:
        return _ComesLast(in_loop=True)
    if isinstance(owner, ast.Try | ast.TryStar):
        # Leaving early does make a difference here: it passes over the `else`, or swallows an exception in `finally`.
        is_before_else = block is owner.body and owner.orelse
        if is_before_else or block is owner.finalbody:
            return _ComesLast()
    return owner_is_last
