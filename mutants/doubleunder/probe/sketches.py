"""Collects ordinary tests as sketches, since making one of pytest's items takes longer than calling most tests.

A sketch is only glanced at, with the fixtures of a stand-in. For anything more, its real tests are made.
"""

import inspect
import itertools
import unittest
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import pytest
from _pytest.unittest import TestCaseFunction, UnitTestCase

from . import cases, glance, supply, surroundings
from .supply import Values

COLLECTION_HOOKS = (
    "pycollect_makeitem",
    "make_collect_report",
    "generate_tests",
    "make_parametrize_id",
    "itemcollected",
    "collectreport",
    "collection_modifyitems",
    "collection_finish",
    "runtestloop",
)
_can_glance = cache(glance.can_glance)


@dataclass(frozen=True)
class Sketch:
    stand_in: Any  # has the same parent and fixtures
    name: str
    function: Any  # None for a method of a TestCase
    cases: list[Values]

    @cached_property
    def nodeid(self) -> str:
        return f"{self.stand_in.parent.nodeid}::{self.name}"

    @cached_property
    def tests(self) -> list[pytest.Item]:
        """Raises if they aren't the cases that were collected."""
        parent = self.stand_in.parent
        if self.function is None:
            return [TestCaseFunction.from_parent(parent, name=self.name)]
        made = list(parent._genfunctions(self.name, self.function))
        if not cases.match(made, self.cases):
            raise LookupError
        return made

    def call(self, values: Values) -> object:
        if self.function is not None:
            return self.function(**{name: values[name] for name in cases.arguments(self.function)})
        glance.run_case(self.stand_in.cls(self.name))
        return None


class Test(NamedTuple):
    """One of a session's tests, which may not have been made yet."""

    item: Any  # the test, or its stand-in
    sketch: Sketch | None = None
    case: int = 0

    @property
    def nodeid(self) -> str:
        """A sketch's has no parameters."""
        return str((self.sketch or self.item).nodeid)

    def can_glance(self) -> bool:
        """The survey says so, but a mutant that acts during collection may have changed the test."""
        return _can_glance(self.item)

    def glance(self) -> str | None:
        if self.sketch and supply.is_simple(self.item):
            values = supply.called(self.item, self.sketch.cases[self.case])
            return glance.failure(values, self.sketch.call, surroundings.renewed)
        item = self.made()
        call, renewed = partial(glance.call, item), surroundings.renewed_with_descriptors
        raised = glance.failure(supply.fixtures(item), call, renewed)
        glance.release(item)
        return raised

    def made(self) -> Any:
        return self.sketch.tests[self.case] if self.sketch else self.item


class Sketches:
    def __init__(self) -> None:
        self.functions: frozenset[str] = frozenset()  # those to sketch from now on
        self.made: list[Sketch] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str, obj: Any) -> object:
        if type(collector) is not pytest.Module or f"{collector.nodeid}::{name}" not in self.functions:
            return None
        if not (found := cases.of(obj)) or any(collector.iter_markers()):
            return None
        stand_in = _stand_in(collector, tuple(each for each in cases.arguments(obj) if each not in found[0]))
        if not found[0].keys().isdisjoint(stand_in.fixturenames):  # a parameter takes a fixture's place
            return None
        self.made.append(Sketch(stand_in, name, obj, found))
        return []

    def pytest_collectstart(self, collector: Any) -> None:
        if self.functions and type(collector) is UnitTestCase:
            vars(collector)["collect"] = lambda: self._sketch_methods(collector)

    def _sketch_methods(self, collector: Any) -> list[Any]:
        """The first test is made, and stands in for the others."""
        cls, items = collector.obj, iter(UnitTestCase.collect(collector))
        if (first := next(items, None)) is None:
            return []
        names = [name for name in dir(cls) if name.startswith(unittest.TestLoader.testMethodPrefix)]
        if cls.__init__ is not unittest.TestCase.__init__ or not all(
            f"{collector.nodeid}::{name}" in self.functions and cases.is_bare(getattr(cls, name))
            for name in names
        ):
            return [first, *items]
        self.made += [Sketch(first, name, None, [{}]) for name in names[1:]]
        return [first]

    def places(
        self, items: Sequence[pytest.Item], functions: Sequence[str], name: Callable[[str], str]
    ) -> list[list[Test]]:
        """The tests for each of the survey's, or nothing if they aren't of the same functions in the same order.

        Where a mutant has changed how many cases a function has, its last place takes the difference.
        """
        real = (
            (function, list(run))
            for function, run in itertools.groupby(
                map(Test, items), lambda test: name(test.nodeid).partition("[")[0]
            )
        )
        siblings = defaultdict[object, list[Sketch]](list)  # a module's are all made before its classes'
        for each in reversed(self.made):
            siblings[each.stand_in.parent].append(each)
        parents, places = {each.nodeid: each.stand_in.parent for each in self.made}, []
        for function, run in itertools.groupby(functions):
            if queue := siblings.get(parents.get(function)):
                sketch = queue.pop()
                found, tests = (
                    sketch.nodeid,
                    [Test(sketch.stand_in, sketch, n) for n in range(len(sketch.cases))],
                )
            else:
                found, tests = next(real, ("", []))
            if found != function:
                return []
            last = len(list(run)) - 1
            places += [*(tests[case : case + 1] for case in range(last)), tests[last:]]
        return [] if any(real) or any(siblings.values()) else places


def sketchable(items: Sequence[Any]) -> Iterator[str]:
    """The functions whose tests are just what their marks list, in one run, with no plugin having a say."""
    if not items or _has_a_say(items[0].config):
        return
    for function, group in itertools.groupby(items, lambda item: item.nodeid.partition("[")[0]):
        first, *others = group
        if type(first) is TestCaseFunction or (
            type(first) is pytest.Function
            and type(first.parent) is pytest.Module
            and not hasattr(first.module, "pytest_generate_tests")
            and cases.match([first, *others], cases.of(first.obj))
        ):
            yield function


def _has_a_say(config: pytest.Config) -> bool:
    """Where tests are selected by id, a case that the mutant adds or renames may be one that is left out."""
    options = config.option
    return (
        bool(options.keyword)
        or any("::" in argument for argument in config.args)
        or any("[" in test for test in options.deselect or ())
        or not glance.has_only_known_plugins(config.hook, COLLECTION_HOOKS)
    )


@cache
def _stand_in(module: pytest.Module, fixtures: tuple[str, ...]) -> Any:
    def function() -> None:
        raise NotImplementedError

    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in fixtures]
    vars(function)["__signature__"] = inspect.Signature(parameters)
    return pytest.Function.from_parent(module, name="stand_in", callobj=function)
