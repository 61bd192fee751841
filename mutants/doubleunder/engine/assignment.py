"""These are the choices that a caller of the engine can make, and the earlier results that it can supply."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from doubleunder.engine.plan.planner import StepSet
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell

EngineName = Literal["fast", "plain"]
DEFAULT_ENGINE: EngineName = "fast" if hasattr(os, "fork") else "plain"


@dataclass(frozen=True)
class Stored:
    """This holds what earlier runs of one suite found, as far as it is still valid. Each key is a mutant's id."""

    cells: Mapping[str, Cell] = field(default_factory=dict)
    # For a mutant that has no cell, the independent tests that have already passed with it.
    passed: Mapping[str, StepSet] = field(default_factory=dict)
    # The test that last caught each mutant, even if that result is out of date. It is tried first.
    last_caught_by: Mapping[str, str] = field(default_factory=dict)
    flaky: frozenset[str] = frozenset()  # tests that have both passed and failed without a mutant
    unsteady: frozenset[str] = frozenset()  # tests that have both passed and failed with one mutant


@dataclass(frozen=True)
class Assignment:
    """This says how to test an inventory's mutants. By default each runs against all of its subject's suites."""

    engine: EngineName = DEFAULT_ENGINE
    independent_tests: bool = False  # treat every subject as if it declared `independent-tests`
    isolated_services: bool = False  # the same for `isolated-services`
    first_catch: bool = False  # once a suite has caught a mutant, don't run the later suites against it

    # These narrow every suite. A suite that is left with no test is dropped.
    only: tuple[str, ...] = ()  # if not empty, the tests, classes, files and folders/ to keep
    without: tuple[str, ...] = ()  # the tests to leave out

    urgent: Collection[str] = ()  # the ids of the mutants to test first

    # Each of these is called once for each suite, in order, after all the suites have been surveyed.
    choose: Callable[[SurveyedSuite], Iterable[Mutant]] = lambda surveyed: surveyed.mutants
    recall: Callable[[SurveyedSuite], Stored] = lambda _: Stored()
