"""These are the events that the engine yields.

A run yields `TestCount` and then `Surveyed` for each suite, then `Started`, then the events about cells,
and `Finished` last. A `Notice` can come at any time. A *cell* is the result of one mutant against one suite.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from doubleunder.engine.judge.case import Finding
from doubleunder.engine.survey.counting import TestCount
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell
from doubleunder.project.config import Suite


@dataclass(frozen=True)
class Surveyed:
    """A suite has passed on the unmutated code, and what its tests reach is now known."""

    surveyed: SurveyedSuite


@dataclass(frozen=True)
class Started:
    """Every suite has been surveyed, and the first mutant is about to run."""

    suites: tuple[SurveyedSuite, ...]
    reused: Mapping[Suite, Mapping[str, Cell]]  # the cells that came from stored results, by mutant id
    to_run: int  # the number of other cells
    expected_seconds: float  # by the clock; a rough guess, since no trial has been timed yet


@dataclass(frozen=True)
class Decided:
    """A cell has its result."""

    suite: Suite
    mutant: Mutant
    cell: Cell
    finding: Finding | None  # the trial that decided it, or None if no trial did


@dataclass(frozen=True)
class TakenBack:
    """A cell's result can no longer be trusted, as when its test proves flaky. It will be decided again."""

    suite: Suite
    mutant: Mutant


@dataclass(frozen=True)
class FoundUnreliable:
    """Another of a suite's tests has both passed and failed on the same code. These are all such tests so far."""

    suite: Suite
    flaky: frozenset[str]  # they did so without a mutant
    unsteady: frozenset[str]  # they did so with one mutant


@dataclass(frozen=True)
class Advanced:
    """This tells how far the run has come. It is yielded about once a second."""

    done: int  # out of `Started.to_run`
    seconds_left: float | None


@dataclass(frozen=True)
class Notice:
    """This is a sentence for the user."""

    text: str


@dataclass(frozen=True)
class Matrix:
    """This holds the result of each chosen mutant against each suite."""

    suites: tuple[SurveyedSuite, ...]
    cells: dict[str, dict[str, Cell]]  # by mutant id, then by suite name
    flaky: dict[Suite, tuple[str, ...]]  # the tests that both passed and failed on the same code


@dataclass(frozen=True)
class Finished:
    """Every cell has its final result."""

    matrix: Matrix
    trial_seconds: float  # by the clock, how long the mutants' own trials kept the workers busy


Event = TestCount | Surveyed | Started | Decided | TakenBack | FoundUnreliable | Advanced | Notice | Finished
