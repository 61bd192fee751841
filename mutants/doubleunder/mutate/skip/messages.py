"""Tells the text of an exception, a warning or a help page from a string that is data, by where it goes."""

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from doubleunder.analysis.classes import Classes, is_self
from doubleunder.analysis.imports import Definition
from doubleunder.analysis.names import Names, is_none
from doubleunder.model.results import Rule
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.skip.logs import LoggingCalls, is_gettext
from doubleunder.mutate.skip.message_calls import (
    IS_MESSAGE,
    End,
    Key,
    end_of_argument,
    exception_lineage,
    parameter,
)
from doubleunder_worker.source.syntax import Function, Outline

MESSAGE_NAME = re.compile(
    r"message|msg|error|warning|reason|detail|hint|help|usage|description", re.IGNORECASE
)
MESSAGE_TABLES = ("error_messages", "default_error_messages")  # as Django and marshmallow read them
KEEP_TEXT = ("format", "format_map", "strip", "lstrip", "rstrip", "capitalize", "join", "get")
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+#0-9.]*[A-Za-z]|\$\w+")
JOINS = re.compile(r"""[^"']*["']\.join\(""")


class Use(NamedTuple):
    """An expression that has the string in its value."""

    names: Names
    node: ast.AST


class Holder(NamedTuple):
    """A variable, or with no scope, every attribute of this name in the module."""

    names: Names
    scope: ast.AST | None
    name: str
    is_called: bool = False  # it is a function that returns the string


Step = End | Use | Holder


class MessageTexts:
    def __init__(self, outline: Outline, names: Names, classes: Classes, logs: LoggingCalls) -> None:
        self.outline, self.names, self.classes, self.logs = outline, names, classes, logs
        self._ends, self._attributes = cache(self._follow), cache(_attributes)
        self._values = cache(lambda table: set(table.values))

    def rule_for(self, mutation: Mutation) -> Rule | None:
        """For an edit of a string that ends up in a message or a log, and nowhere else that matters."""
        start, end = mutation.target
        if mutation.is_interpolated and not JOINS.match(self.outline.source.text, end):
            return None  # a key or an argument
        place = bisect_right(self._strings, start, key=lambda node: self.outline.span(node)[0]) - 1
        if place < 0 or end > self.outline.span(self._strings[place])[1]:
            return None
        literal = self._strings[place]
        step: Step = Use(self.names, literal)
        while isinstance(step, Use):
            step = self._next(*step)
        ends, text = self._ends(step), str(getattr(literal, "value", " "))
        if End.DATA in ends or (End.TESTED in ends and not text):
            return None
        if End.LOGGED in ends and ends <= {End.LOGGED, End.TESTED}:
            return "logging"
        if PLACEHOLDER.findall(mutation.before) != PLACEHOLDER.findall(mutation.after):
            return None  # formatting it would raise
        is_message = End.MESSAGE in ends or End.MESSAGE_IF_PROSE in ends
        may_be_a_code = End.SHARED in ends or End.MESSAGE_IF_PROSE in ends
        return "wording" if is_message and (" " in text or not may_be_a_code) else None

    @cached_property
    def _strings(self) -> list[ast.AST]:
        """In source order, without the parts of f-strings."""
        found, pending = [], list[ast.AST]([self.names.tree])
        for node in pending:
            if isinstance(node, ast.JoinedStr) or (
                isinstance(node, ast.Constant) and isinstance(node.value, str)
            ):
                found.append(node)
            else:
                pending += ast.iter_child_nodes(node)
        return sorted(found, key=self.outline.span)

    def _follow(self, start: Step) -> set[End]:
        pending, seen = [start], {start}
        for step in pending:
            if step is End.DATA:
                return {End.DATA}
            if not isinstance(step, End):
                new = set([self._next(*step)] if isinstance(step, Use) else self._uses(step)) - seen
                seen |= new
                pending += new
        return {step for step in seen if isinstance(step, End)}

    def _uses(self, holder: Holder) -> Iterator[Step]:
        names, scope, name, is_called = holder
        nodes: list[ast.AST] = [*names.read_in(scope, name)] if scope else []
        if not isinstance(scope, Function):
            # Readers in other modules go unseen, so its name must vouch for it.
            yield End.SHARED if name.startswith("_") or MESSAGE_NAME.search(name) else End.DATA
            nodes += self._attributes(names)[name]
        for node in nodes:
            call = names.parent[node]
            if not is_called:
                yield Use(names, node)
            else:
                yield Use(names, call) if getattr(call, "func", None) is node else End.DATA

    def _next(self, names: Names, node: ast.AST) -> Step:
        parent = names.parent[node]
        onward = Use(names, parent)
        match parent:
            case ast.BinOp(op=ast.Add() | ast.Mod()) | ast.FormattedValue() | ast.JoinedStr():
                return onward
            case ast.List() | ast.Tuple() | ast.BoolOp():
                is_tested = isinstance(parent, ast.BoolOp) and node is not parent.values[-1]
                return End.DATA if is_tested and isinstance(node, ast.Constant) else onward
            case ast.Dict() if node in self._values(parent):
                return onward
            case ast.Subscript(table, ctx=ast.Load()) if table is node:
                return onward
            case ast.If(test) | ast.IfExp(test) if test is node:
                return End.TESTED
            case ast.UnaryOp(ast.Not()):
                return End.TESTED
            case ast.Compare(_, [ast.Is() | ast.IsNot()], [other]) if is_none(other):
                return End.HARMLESS
            case ast.IfExp():
                return onward
            case ast.Attribute(_, method) if getattr(call := names.parent[parent], "func", None) is parent:
                if method in KEEP_TEXT:
                    return Use(names, call)
                return End.HARMLESS if method == "append" else End.DATA
            case ast.Assert(_, message) if message is node:
                return End.MESSAGE
            case ast.Assign([target]) | ast.AnnAssign(target) | ast.AugAssign(target, ast.Add()):
                return self._holder(names, target) if node is parent.value else End.DATA
            case ast.Return():
                return self._result(names, names.scope[parent])
            case ast.keyword(keyword) if keyword and isinstance(call := names.parent[parent], ast.Call):
                return self._argument(names, call, keyword)
            case ast.Call(args=arguments) if node in arguments:
                earlier = arguments[: arguments.index(node)]
                is_placed = not any(isinstance(each, ast.Starred) for each in earlier)
                return self._argument(names, parent, len(earlier)) if is_placed else End.DATA
        return End.DATA

    def _argument(self, names: Names, call: ast.Call, key: Key) -> Step:
        function = call.func
        if names.qualified(function) == "functools.partial" and call.args and isinstance(key, str):
            function = call.args[0]
        if is_gettext(names, function) or names.qualified(function) == "builtins.str":
            return Use(names, call)
        if self.logs.is_logging(names, call):
            return End.LOGGED
        if end := end_of_argument(self.classes, names, call, key):
            return End.DATA if _is_read_back(names, call) else end
        match self.classes.definition(names, function), function:
            case Definition(module, [ast.FunctionDef(decorator_list=[]) as callee]), _:
                name = parameter(callee, key, is_bound=isinstance(module.scope[callee], ast.ClassDef))
                return Holder(module, callee, name) if name else End.DATA
            case None, ast.Attribute(_, "format" | "join"):
                return Use(names, call)
            case None, ast.Attribute(ast.Name() as target, "append") if _is_own_list(names, target):
                return self._holder(names, target)
        return End.DATA

    def _holder(self, names: Names, target: ast.expr) -> Step:
        match target:
            case ast.Name(name):
                owner, _ = names.variable(name, target)
                holder = Holder(names, owner, name)
            case ast.Attribute(receiver, name) if is_self(names, receiver):
                owner, holder = names.scope[names.scope[target]], Holder(names, None, name)
            case _:
                return End.DATA
        is_table = isinstance(owner, ast.ClassDef) and name in MESSAGE_TABLES
        is_own_text = IS_MESSAGE.fullmatch(name) and exception_lineage(self.classes, names, owner)
        return End.MESSAGE_IF_PROSE if is_table or is_own_text else holder

    def _result(self, names: Names, function: ast.AST) -> Step:
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return End.DATA
        name, owner = function.name, names.scope[function]
        if (name == "__str__" or IS_MESSAGE.fullmatch(name)) and exception_lineage(
            self.classes, names, owner
        ):
            return End.MESSAGE
        if name == "__repr__":
            return End.HARMLESS
        is_private = name.startswith("_") and not name.endswith("__")
        return Holder(names, owner, name, is_called=True) if is_private else End.DATA


def _is_read_back(names: Names, call: ast.Call) -> bool:
    """Whether the function that raises this exception also catches one, and returns or stores it."""
    scope, chain = names.scope[call], [call, *names.ancestors(call)]
    handlers = (
        handler
        for inner, outer in pairwise(chain)
        if isinstance(outer, ast.Try) and inner in outer.body and names.scope[outer] is scope
        for handler in outer.handlers
    )
    return any(
        isinstance(node, ast.Name) and node.id == handler.name
        for handler in handlers
        for keeper in ast.walk(handler)
        if isinstance(keeper, ast.Return | ast.Yield | ast.Assign)
        for node in ast.walk(keeper)
    )


def _is_own_list(names: Names, name: ast.Name) -> bool:
    """One that was passed in has other readers."""
    values = [names.assigned(binding) for binding in names.bindings(name.id, name)]
    return bool(values) and all(isinstance(value, ast.List) for value in values)


def _attributes(names: Names) -> dict[str, list[ast.AST]]:
    found = defaultdict[str, list[ast.AST]](list)
    for node in names.nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            found[node.attr].append(node)
    return found
