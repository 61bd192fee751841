"""Reads a test function's cases from its marks, where they are plain tables: names, and a list of values."""

import itertools
import operator
from collections.abc import Sequence
from types import FunctionType
from typing import Any

import pytest
from _pytest.mark import ParameterSet

from .supply import SUSPENDS, Values

TABLES = (list, tuple, set, frozenset, range)  # reading one runs no code, and doesn't use it up


def of(function: Any) -> list[Values]:
    """Empty unless it is a bare function that takes each parameter by name. With no marks, it has one case."""
    if not is_bare(function, but="pytestmark"):
        return []
    marks = getattr(function, "pytestmark", [])
    if type(marks) is not list or not all(map(_is_table, marks)):
        return []
    tables = (_rows(*mark.args) for mark in marks)
    cases = [dict(itertools.chain(*rows)) for rows in itertools.product(*tables)]
    return cases if cases and cases[0].keys() <= set(arguments(function)) else []


def is_bare(function: Any, but: str = "") -> bool:
    """No decorator has touched it, and pytest would fill every one of its arguments."""
    return (
        type(function) is FunctionType
        and vars(function).keys() <= {but}
        and not function.__defaults__
        and not (code := function.__code__).co_flags & SUSPENDS
        and code.co_posonlyargcount == code.co_kwonlyargcount == 0
    )


def arguments(function: FunctionType) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def match(items: Sequence[Any], cases: list[Values]) -> bool:
    """By identity, as comparing values would run the project's code."""
    given: list[Values] = [item.callspec.params if hasattr(item, "callspec") else {} for item in items]
    return len(given) == len(cases) and all(
        list(one) == list(other) and all(map(operator.is_, one.values(), other.values()))
        for one, other in zip(given, cases, strict=True)
    )


def _is_table(mark: object) -> bool:
    return (
        type(mark) is pytest.Mark and mark.name == "parametrize" and not mark.kwargs and len(mark.args) == 2
    )


def _rows(names: Any, values: Any) -> list[list[tuple[str, object]]]:
    if type(values) not in TABLES or any(type(row) is ParameterSet for row in values):
        return []
    if isinstance(names, str):
        if "," not in names:
            values = [(value,) for value in values]
        names = names.replace(",", " ").split()
    if any(type(row) not in (list, tuple) or len(row) != len(names) for row in values):
        return []
    return [list(zip(names, row, strict=True)) for row in values]
