"""Chooses which tests of a long suite to record, since recording is far slower than running."""

from collections.abc import Sequence
from pathlib import Path

from doubleunder.cache import history
from doubleunder.model.mutant import Mutant
from doubleunder.project.config import Suite
from doubleunder_worker.protocol import SHUTDOWN, STARTUP, function_of

MOST_TESTS_RECORDED_WHOLE = 1000  # in a short suite, the other tests are worth having for their values


def tests_to_record(root: Path, suite: Suite, mutants: Sequence[Mutant]) -> tuple[str, ...]:
    """Return the test functions that reached these mutants in the latest run, or nothing for the whole suite.

    The whole suite is needed for a mutant that runs at import, as any test may depend on it.
    """
    reach = history.latest_reach(root, suite, {mutant.id for mutant in mutants})
    if reach is None or len(reach.names) <= MOST_TESTS_RECORDED_WHOLE:
        return ()
    names = reach.tests_reaching(mutant.id for mutant in mutants)
    if STARTUP in names or SHUTDOWN in names:
        return ()
    # If no test reaches them, one is still recorded, to have pytest import what the suite does.
    return tuple(dict.fromkeys(map(function_of, names or reach.names[-2:-1])))
