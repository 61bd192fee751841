"""Reads from the source which variables of modules and classes each statement sets and uses. It is pure.

Variables are matched by name alone, across all of the subject's files. That finds too many uses, but never too few.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from doubleunder.analysis.mentions import mentions
from doubleunder_worker.source.syntax import Function, Outline

MUTATING_METHOD = re.compile(
    r"(append|extend|pop)(left)?|add|insert|update|setdefault|remove|discard|clear|sort"
)


class VariableUse(NamedTuple):
    file: str
    unit: ast.stmt  # the function or statement that it is in
    line: int


class VariableIndex:
    """Knows where each variable is assigned and used, and which others are computed from it."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self.assignments: dict[str, list[ast.stmt]] = defaultdict(list)
        self.uses: dict[str, list[VariableUse]] = defaultdict(list)
        self.class_variables: set[str] = set()
        self._computed_from: dict[str, set[str]] = defaultdict(set)
        for file, outline in outlines.items():
            for unit in units(outline.tree.body):
                assigned = assigned_by(unit)
                if unit not in outline.tree.body:
                    self.class_variables |= assigned
                for name in assigned:
                    self.assignments[name].append(unit)
                for name, line in mentions(unit):
                    self._computed_from[name] |= assigned
                    self.uses[name].append(VariableUse(file, unit, line))

    def with_dependants(self, names: Iterable[str]) -> set[str]:
        """Return the variables, and all that are computed from them, directly or not."""
        found = set(names)
        unvisited = list(found)
        while unvisited:
            new = self._computed_from.get(unvisited.pop(), set()) - found
            found |= new
            unvisited += new
        return found


def units(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield a module's functions and other statements. A class is replaced by what is in it."""
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            yield from units(statement.body)
        else:
            yield statement


def assigned_by(unit: ast.stmt) -> set[str]:
    """Return the variables that a unit sets. One with no assignment, like `table.update(x)`, may fill any it names."""
    if isinstance(unit, Function):
        return set()
    names = [node for node in ast.walk(unit) if isinstance(node, ast.Name)]
    stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return stored or {name.id for name in names}


def changed_globals(module: ast.Module) -> dict[str, set[str]]:
    """Return, for each function's name, the module's variables that it sets or changes in place."""
    variables: set[str] = set()
    for statement in module.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            variables |= assigned_by(statement)
    changed: dict[str, set[str]] = defaultdict(set)
    for unit in units(module.body):
        if isinstance(unit, Function):
            for name in _globals_changed_in(unit, variables):
                changed[unit.name].add(name)
    return changed


def _globals_changed_in(function: Function, variables: set[str]) -> Iterator[str]:
    for node in ast.walk(function):
        match node:
            case ast.Global(names):
                yield from names
            case ast.Attribute(ast.Name(name)) | ast.Subscript(ast.Name(name)) if name in variables:
                is_assigned_to = not isinstance(node.ctx, ast.Load)
                if is_assigned_to or MUTATING_METHOD.fullmatch(getattr(node, "attr", "")):
                    yield name
