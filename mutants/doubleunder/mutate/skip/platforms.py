"""Tests of the platform or the Python version, and the code that they keep this interpreter from."""

import ast
import importlib
import importlib.util
import operator
import os
import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from doubleunder.analysis.imports import Definition, Imports
from doubleunder.analysis.names import Names
from doubleunder.analysis.syntax import Outline, Span, blocks

FACTS: dict[str, object] = {
    "os.name": os.name,
    "sys.platform": sys.platform,
    "sys.byteorder": sys.byteorder,
    "sys.hexversion": sys.hexversion,
    "sys.implementation.name": sys.implementation.name,
    "sys.version_info": sys.version_info,
    **{f"sys.version_info.{part}": getattr(sys.version_info, part) for part in ("major", "minor", "micro")},
}
QUERIES = {
    "platform.system": platform.system,
    "platform.python_implementation": platform.python_implementation,
}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, group: item in group,
    ast.NotIn: lambda item, group: item not in group,
}
# Shims commonly import newer names from these, and importing them here to look has no effect.
SAFE_TO_IMPORT = (
    "collections",
    "collections.abc",
    "contextlib",
    "datetime",
    "enum",
    "functools",
    "importlib.metadata",
    "itertools",
    "typing",
    "warnings",
)
IMPORT_ERRORS = ("builtins.ImportError", "builtins.ModuleNotFoundError")


class _Known(NamedTuple):
    """An expression's value, which depends on the platform and on nothing else."""

    value: Any


class Platform:
    def __init__(self, outline: Outline, names: Names, imports: Imports) -> None:
        self.outline, self.names, self.imports = outline, names, imports
        self._values: dict[ast.AST, _Known | None] = {}

    def spans(self) -> Iterator[Span]:
        outline = self.outline
        for node in self.names.nodes:
            match node:
                case ast.If(test, body, otherwise) if (taken := self._truth(self.names, test)) is not None:
                    yield outline.condition_span(node)
                    yield from self._untaken(node, *((body, otherwise) if taken else (otherwise, body)))
                case ast.IfExp(test, one, other) if (taken := self._truth(self.names, test)) is not None:
                    if not self.names.is_interpolated(node):
                        yield from map(outline.span, (test, other if taken else one))
                case ast.Assert(test) if self._truth(self.names, test) is False:
                    yield from self._after(node)
                case ast.Try():
                    yield from map(outline.block_span, self._unused_by_shim(node))
                case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, ast.expr() as value):
                    if self._is_test(value):
                        yield outline.span(node)
                case ast.expr() if self._is_test(node) and not self.names.is_interpolated(node):
                    yield outline.span(node)

    def _untaken(self, statement: ast.If, taken: list[ast.stmt], other: list[ast.stmt]) -> Iterator[Span]:
        if other:
            yield self.outline.block_span(other)
        if taken and isinstance(taken[-1], ast.Return | ast.Raise | ast.Continue | ast.Break):
            yield from self._after(statement)

    def _after(self, statement: ast.stmt) -> Iterator[Span]:
        block = next(each for each in blocks(self.names.parent[statement]) if statement in each)
        if rest := block[block.index(statement) + 1 :]:
            yield self.outline.block_span(rest)

    def _unused_by_shim(self, statement: ast.Try) -> list[list[ast.stmt]]:
        """A `try` of nothing but imports from the standard library is a test of the interpreter too."""
        outcomes = list(map(_would_import, statement.body))
        handlers = [
            each
            for each in statement.handlers
            if each.type and self.names.qualified(each.type) in IMPORT_ERRORS
        ]
        if None in outcomes or not handlers:
            return []
        return [each.body for each in handlers] if all(outcomes) else list(filter(None, [statement.orelse]))

    def _is_test(self, node: ast.expr) -> bool:
        known = self._value(self.names, node)
        return known is not None and isinstance(known.value, bool)

    def _truth(self, names: Names, test: ast.expr) -> bool | None:
        """Also where one operand settles it, as in `WINDOWS and x`, unless work is done on the way there."""
        if isinstance(test, ast.BoolOp):
            settling = isinstance(test.op, ast.Or)
            for operand in test.values:
                if (truth := self._truth(names, operand)) is settling:
                    return settling
                if truth is None and any(
                    isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(operand)
                ):
                    return None
        known = self._value(names, test)
        return None if known is None else bool(known.value)

    def _value(self, names: Names, node: ast.expr) -> _Known | None:
        if node not in self._values:
            self._values[node] = None  # in case it is defined by itself
            with suppress(TypeError, ValueError, LookupError, AttributeError):
                self._values[node] = self._evaluate(names, node)
        return self._values[node]

    def _evaluate(self, names: Names, node: ast.expr) -> _Known | None:
        match node:
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                name = names.qualified(node)
                return (
                    _Known(FACTS[name]) if name in FACTS else self._flag(self.imports.definition(names, node))
                )
            case ast.Call(function, [], []) if (name := names.qualified(function)) in QUERIES:
                return _Known(QUERIES[name]())
            case ast.Call(ast.Attribute(text, "startswith" | "endswith" | "lower" as method), arguments, []):
                known = self._value(names, text)
                return known and _Known(getattr(known.value, method)(*map(ast.literal_eval, arguments)))
            case ast.Subscript(sequence, index):
                known = self._value(names, sequence)
                return known and _Known(known.value[_index(index)])
            case ast.UnaryOp(ast.Not(), operand):
                known = self._value(names, operand)
                return known and _Known(not known.value)
            case ast.BoolOp(kind, operands):
                values = [self._value(names, each) for each in operands]
                truths = [each.value for each in values if each and isinstance(each.value, bool)]
                combine = any if isinstance(kind, ast.Or) else all
                return _Known(combine(truths)) if len(truths) == len(values) else None
            case ast.Compare(left, comparisons, others):
                return self._compare(names, [left, *others], comparisons)
        return None

    def _compare(self, names: Names, sides: list[ast.expr], comparisons: list[ast.cmpop]) -> _Known | None:
        known = [self._value(names, side) for side in sides]
        if not any(known):
            return None
        values = [
            each.value if each else ast.literal_eval(side) for each, side in zip(known, sides, strict=True)
        ]
        steps = zip(comparisons, values, values[1:], strict=False)
        return _Known(all(COMPARISONS[type(kind)](left, right) for kind, left, right in steps))

    def _flag(self, variable: Definition | None) -> _Known | None:
        """A class's attribute may be overridden, so it doesn't count."""
        match variable:
            case Definition(names, (ast.Name() as only,)) if not isinstance(names.scope[only], ast.ClassDef):
                value = names.assigned(only)
                return self._value(names, value) if value else None
        return None


def _index(node: ast.expr) -> Any:
    if isinstance(node, ast.Slice):
        return slice(*(each and ast.literal_eval(each) for each in (node.lower, node.upper, node.step)))
    return ast.literal_eval(node)


def _would_import(statement: ast.stmt) -> bool | None:
    """None if that depends on more than the interpreter."""
    match statement:
        case ast.ImportFrom(str(module), aliases, 0) if module in SAFE_TO_IMPORT:
            return all(hasattr(importlib.import_module(module), alias.name) for alias in aliases)
        case ast.Import([ast.alias(module)]) | ast.ImportFrom(str(module), _, 0):
            if module not in sys.stdlib_module_names:
                return None
            if importlib.util.find_spec(module) is None:
                return False
            # One that is found may still lack a name, or the library that it wraps.
            is_whole = isinstance(statement, ast.Import) and module in (
                *sys.builtin_module_names,
                *SAFE_TO_IMPORT,
                "tomllib",
                "zoneinfo",
            )
            return True if is_whole else None
    return None
