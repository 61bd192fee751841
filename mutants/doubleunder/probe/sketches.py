"""Collects a parametrized function as one stand-in, since making a test for each case takes longer than calling it.

A stand-in is only glanced at. Before pytest runs a case, the function's real tests are made.
"""

import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

import pytest
from _pytest.mark import ParameterSet

from . import glance

Case = dict[str, object]
TABLES = (list, tuple, set, frozenset, range)  # reading one runs no code, and doesn't use it up
COLLECTION_HOOKS = (
    "pycollect_makeitem",
    "generate_tests",
    "make_parametrize_id",
    "itemcollected",
    "collectreport",
    "collection_modifyitems",
    "collection_finish",
)


@dataclass(frozen=True)
class Sketch:
    stand_in: Any
    cases: list[Case]

    @cached_property
    def tests(self) -> list[pytest.Item]:
        """Raises if they aren't the cases that were collected."""
        made = list(self.stand_in.parent._genfunctions(self.stand_in.name, self.stand_in.obj))
        if not _are_the_cases(made, self.cases):
            raise LookupError
        return made


class Test(NamedTuple):
    """One of a session's tests, which may not have been made yet."""

    item: Any  # the test, or its stand-in
    sketch: Sketch | None = None
    case: int = 0

    def glance(self) -> str | None:
        return glance.failure(self.item, self.sketch.cases[self.case] if self.sketch else None)

    def made(self) -> Any:
        return self.sketch.tests[self.case] if self.sketch else self.item


class Sketches:
    def __init__(self) -> None:
        self.functions: frozenset[str] = frozenset()  # those to sketch from now on
        self.by_stand_in: dict[pytest.Item, Sketch] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str, obj: object) -> object:
        if type(obj) is not FunctionType or f"{collector.nodeid}::{name}" not in self.functions:
            return None
        stand_in = pytest.Function.from_parent(collector, name=name)
        if not (cases := _cases(stand_in)):
            return None
        self.by_stand_in[stand_in] = Sketch(stand_in, cases)
        return stand_in

    def tests(self, items: Sequence[pytest.Item]) -> Iterator[Test]:
        for item in items:
            sketch = self.by_stand_in.get(item)
            yield from (Test(item, sketch, case) for case in range(len(sketch.cases) if sketch else 1))


def sketchable(items: Sequence[Any]) -> Iterator[str]:
    """The functions whose tests are just what their marks list, in one run, with no plugin having a say."""
    for function, group in itertools.groupby(items, lambda item: item.nodeid.partition("[")[0]):
        first, *others = group
        if (
            others
            and type(first) is pytest.Function
            and type(first.parent) is pytest.Module
            and not hasattr(first.module, "pytest_generate_tests")
            and not _selects_by_id(first.config.option)
            and glance.has_only_known_plugins(first.config.hook, COLLECTION_HOOKS)
            and _are_the_cases([first, *others], _cases(first))
        ):
            yield function


def _selects_by_id(options: Any) -> bool:
    """Then a case that the mutant adds or renames may be one that pytest leaves out."""
    return bool(options.keyword) or any("[" in test for test in options.deselect or ())


def _cases(item: pytest.Item) -> list[Case]:
    """Empty unless every mark is a plain table: names, and a list of values."""
    tables = []
    for mark in item.iter_markers():
        if mark.name != "parametrize" or mark.kwargs or len(mark.args) != 2:
            return []
        tables.append(_rows(*mark.args))
    return [dict(itertools.chain(*rows)) for rows in itertools.product(*tables)] if tables else []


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


def _are_the_cases(items: Sequence[Any], cases: list[Case]) -> bool:
    """By identity, as comparing values would run the project's code."""
    given: list[Case] = [item.callspec.params if hasattr(item, "callspec") else {} for item in items]
    return len(given) == len(cases) and all(
        list(one) == list(other) and all(map(operator.is_, one.values(), other.values()))
        for one, other in zip(given, cases, strict=True)
    )
