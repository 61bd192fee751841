"""Chooses which tests of a long suite to record, since recording is far slower than running."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from doubleunder.cache import history
from doubleunder.cache.history import StepsReaching
from doubleunder.model.mutant import Mutant
from doubleunder.project.config import Suite

MOST_TESTS = (
    1000  # a suite with no more is recorded whole, since the other tests are worth having for their values
)
FEWEST_TESTS_FOR_ONE = 100  # if so many reach it


def tests_to_record(root: Path, suite: Suite, mutants: Sequence[Mutant]) -> tuple[str, ...]:
    """Return tests that reached these mutants in the latest run, or nothing for the whole suite."""
    ids = [mutant.id for mutant in mutants]
    reach = history.latest_reach(root, suite, set(ids))
    return () if reach is None or len(reach.names) <= MOST_TESTS else choose_tests(reach, ids)


def choose_tests(reach: StepsReaching, mutant_ids: Sequence[str]) -> tuple[str, ...]:
    """Return the tests that reach each mutant, or an even sample of them if they are very many.

    Any test may depend on a mutant that runs at import. The likeliest are those that reach the run's other mutants.
    """
    all_tests = _only_tests(reach.names)
    neighbours = _only_tests(reach.tests_reaching(reach.steps)) or all_tests
    groups = set()
    for mutant_id in mutant_ids:
        steps = reach.tests_reaching([mutant_id])
        tests = _only_tests(steps)
        groups |= {tests, neighbours} if len(tests) < len(steps) else {tests}
    share = max(MOST_TESTS // len(groups), FEWEST_TESTS_FOR_ONE)
    chosen = {test for tests in groups for test in tests[:: math.ceil(len(tests) / share) or 1]}
    # If no test reaches them, one is still recorded, to have pytest import what the suite does.
    return tuple(test for test in all_tests if test in chosen) or all_tests[-1:]


def _only_tests(steps: Iterable[str]) -> tuple[str, ...]:
    """Leave out pytest's start and end, the imports, and the collection of files."""
    return tuple(step for step in steps if "::" in step)
