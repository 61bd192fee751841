"""Which statements are worth deleting: not those whose loss changes nothing, or can only crash."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from doubleunder.analysis.classes import is_self
from doubleunder.analysis.names import Names, is_none
from doubleunder.model import ids
from doubleunder_worker.source.syntax import Function, blocks, is_docstring

Loop = ast.For | ast.AsyncFor | ast.While
NEVER_REACHED = ("builtins.AssertionError", "typing.assert_never")


class Place(NamedTuple):
    block: list[ast.stmt]
    number: int


class _Ends(NamedTuple):
    """Whether control goes from the end of a statement straight to the end of these."""

    function: bool
    loop: bool


class Deletable:
    def __init__(self, names: Names) -> None:
        self.names = names
        yields = (node for node in names.nodes if isinstance(node, ast.Yield | ast.YieldFrom))
        self._yields = Counter(names.scope[node] for node in yields)

    def places(self) -> dict[ast.stmt, Place]:
        found: dict[ast.stmt, Place] = {}
        self._visit(self.names.tree.body, set(), _Ends(function=False, loop=False), found)
        return found

    def _visit(
        self, block: list[ast.stmt], bound: set[str], ends: _Ends, found: dict[ast.stmt, Place]
    ) -> None:
        """`bound` has the variables and attributes that are sure to have a value. It is left as it was."""
        added: set[str] = set()
        for number, statement in enumerate(block):
            own = ends if statement is block[-1] else _Ends(function=False, loop=False)
            # Of two alike in a row, deleting either gives the same code.
            if self._is_worthwhile(statement, bound, own) and not (
                number and ids.heading(statement) == ids.heading(block[number - 1])
            ):
                found[statement] = Place(block, number)
            new = set(map(ast.unparse, _targets(statement))) - bound
            bound |= new
            added |= new
            for inner in blocks(statement):
                is_scope = isinstance(statement, Function | ast.ClassDef)
                self._visit(inner, set() if is_scope else bound, _ends_of(inner, statement, own), found)
        bound -= added

    def _is_worthwhile(self, statement: ast.stmt, bound: set[str], ends: _Ends) -> bool:
        match statement:
            case ast.Expr(ast.Constant() | ast.JoinedStr() | ast.Name()) | ast.AnnAssign(value=None):
                return False
            case ast.Expr(ast.Call(function)) if self.names.qualified(function) in NEVER_REACHED:
                return False
            case ast.Expr() | ast.AugAssign():
                return not self._holds_up_scope(statement) and not self._initialises_object(statement)
            case ast.Assign() | ast.AnnAssign():
                replaces = all(self._has_value(each, statement, bound) for each in _targets(statement))
                return replaces and not self._holds_up_scope(statement)
            case ast.Delete(targets):
                return not all(isinstance(each, ast.Name) for each in targets)
            case ast.Raise(error):
                kind = error and self.names.qualified(getattr(error, "func", error))
                return kind not in NEVER_REACHED and not is_stub(self.names, self.names.parent[statement])
            case ast.Return(value):
                # For the sole statement of a branch, forcing the condition is the same mistake.
                parent = self.names.parent[statement]
                is_branch = isinstance(parent, ast.If) and parent.body == [statement]
                return not ends.function and (value is None or is_none(value) or not is_branch)
            case ast.Continue():
                return not ends.loop
            case ast.Break():
                loop = next(each for each in self.names.ancestors(statement) if isinstance(each, Loop))
                return not isinstance(getattr(loop, "test", None), ast.Constant)
        return False

    def _has_value(self, target: ast.expr, statement: ast.stmt, bound: set[str]) -> bool:
        """Whether there is still something to read if the assignment goes."""
        scope = self.names.scope[statement]
        if isinstance(target, ast.Name):
            if not isinstance(scope, Function):
                return False
            is_outer = self.names.variable(target.id, target)[0] is not scope
            is_parameter = isinstance(self.names.bindings(target.id, target)[0], ast.arg)
            reads = (
                each for each in ast.walk(statement) if isinstance(each, ast.Name) and each is not target
            )
            return (
                is_outer or is_parameter or target.id in bound or any(each.id == target.id for each in reads)
            )
        if isinstance(target, ast.Attribute) and getattr(scope, "name", None) == "__init__":
            has_default = bool(self.names.bound_in(self.names.scope[scope], target.attr))
            return has_default or not is_self(self.names, target.value) or ast.unparse(target) in bound
        return True

    def _holds_up_scope(self, statement: ast.stmt) -> bool:
        """Whether it binds a name in passing, or alone makes its function a generator."""
        is_only_yield = self._yields[self.names.scope[statement]] == 1
        kinds = (ast.NamedExpr, ast.Yield, ast.YieldFrom) if is_only_yield else ast.NamedExpr
        return any(isinstance(each, kinds) for each in ast.walk(statement))

    def _initialises_object(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__"), [], [])):
                return not getattr(self.names.scope[self.names.scope[statement]], "bases", True)
        return False


def is_stub(names: Names, node: ast.AST) -> bool:
    """Whether it is a function that only holds a place."""
    if not isinstance(node, Function):
        return False
    match node.body[is_docstring(node.body[0]) :]:
        case [] | [ast.Pass() | ast.Expr(ast.Constant())]:
            return True
        case [ast.Raise(ast.expr() as error)]:
            return names.qualified(getattr(error, "func", error)) == "builtins.NotImplementedError"
    return False


def _targets(statement: ast.stmt) -> Iterator[ast.expr]:
    pending: list[ast.expr] = []
    match statement:
        case ast.Assign(targets):
            pending += targets
        case ast.AnnAssign(target, value=ast.expr()) | ast.For(target) | ast.AsyncFor(target):
            pending.append(target)
        case ast.With(items) | ast.AsyncWith(items):
            pending += [item.optional_vars for item in items if item.optional_vars]
    for each in pending:
        if isinstance(each, ast.Tuple | ast.List):
            pending += each.elts
        elif isinstance(each, ast.Starred):
            pending.append(each.value)
        else:
            yield each


def _ends_of(block: list[ast.stmt], owner: ast.stmt, ends: _Ends) -> _Ends:
    if isinstance(owner, Function):
        return _Ends(function=True, loop=False)
    if isinstance(owner, Loop) and block is owner.body:
        return _Ends(function=False, loop=True)
    # Leaving early would pass over the `else`, or swallow an exception in `finally`.
    if isinstance(owner, ast.Try | ast.TryStar) and (
        block is owner.finalbody or (block is owner.body and owner.orelse)
    ):
        return _Ends(function=False, loop=False)
    return ends
