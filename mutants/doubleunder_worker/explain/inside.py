"""Finds the subject's objects inside a result, such as the nodes of a parse tree, and writes the way to each."""

import enum
from collections.abc import Iterator
from typing import Any

from .expressions import Expr, argument, literal
from .introspect import SCALARS, attributes, is_a
from .names import SubjectNames
from .protocol import Steps

ITEM_OF_A_LIST = "builtins:list.__getitem__"
MAX_STEPS = 5
MAX_VISITED = 60  # objects and containers
MAX_ITEMS = 16  # of one container


def objects_inside(result: object, names: SubjectNames) -> Iterator[tuple[Steps, object]]:
    """Yield the objects that indexes and public attributes lead to, the nearest first. None of their code is run."""
    visited: list[tuple[Steps, object]] = [((), result)]
    seen = {id(result)}
    for steps, holder in visited:
        for step, value in _parts_of(holder, names) if len(steps) < MAX_STEPS else ():
            is_object = _is_subject_object(value, names)
            if id(value) in seen or not (is_object or type(value) in (list, tuple)):
                continue
            if len(visited) == MAX_VISITED:
                return
            seen.add(id(value))
            visited.append(((*steps, step), value))
            if is_object:
                yield visited[-1]


def following(start: Expr, steps: Steps, type_name: str) -> Expr:
    """Return the expression for the object that the steps lead to, as in `parse("a")[0].tokens[1]`."""
    for step in steps:
        if isinstance(step, int):
            start = Expr("method", ITEM_OF_A_LIST, (start, argument("positional", "index", literal(step))))
        else:
            start = Expr("property", f"builtins:object.{step}", (start,))
    return start._replace(type_name=type_name)


def _parts_of(holder: Any, names: SubjectNames) -> list[tuple[int | str, object]]:
    if type(holder) in (list, tuple):
        return list(enumerate(holder[:MAX_ITEMS]))
    if _is_subject_object(holder, names):
        return [
            (name, value)
            for name, value in attributes(holder).items()
            if name.isidentifier() and name[0] != "_"
        ]
    return []


def _is_subject_object(value: object, names: SubjectNames) -> bool:
    return type(value) not in SCALARS and names.owns(type(value)) and not is_a(value, (enum.Enum, type))
