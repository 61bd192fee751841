"""This module works out how much of a finished run `independent-tests` would have saved, and suggests it.

It goes by the trials that were really made. Before they are, nobody knows how soon a mutant's tests will catch it.
"""

import logging
from collections.abc import Iterable, Iterator

from doubleunder.engine.events import Notice
from doubleunder.engine.fill.column import Column
from doubleunder.engine.judge.case import Finding
from doubleunder.engine.plan.ordering import QUICK_SECONDS
from doubleunder.engine.plan.planner import StepSet
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.model.mutant import Mutant

LONG_RUN_SECONDS = 60
NOTABLE_SHARE = 0.4


def advice(columns: Iterable[Column], seconds_spent: float, log: logging.Logger) -> Iterator[Notice]:
    """Suggest the setting if the run was long, and much of it went on tests that couldn't notice their mutant."""
    avoidable = sum(
        _avoidable_seconds(column.surveyed, column.mutants[mutant], finding)
        for column in columns
        if not column.surveyed.is_independent
        for mutant, finding in column.accounts.findings.items()
    )
    share = avoidable / seconds_spent if avoidable else 0
    log.info("independent-tests would save %.0f %% of the trials' time", 100 * share)
    if seconds_spent >= LONG_RUN_SECONDS and share >= NOTABLE_SHARE:
        saving = f"would save about {share:.0%} of the time that the mutants took"
        yield Notice(f"If no test depends on another, `independent-tests = true` {saving}.")


def _avoidable_seconds(surveyed: SurveyedSuite, mutant: Mutant, finding: Finding) -> float:
    """Return the part of a trial's time that went on tests which it could have left out."""
    coverage_map, ran = surveyed.map, finding.steps
    tests = ran & coverage_map.tests
    if not tests:
        return 0
    needed = surveyed.steps_reaching(mutant) | StepSet.of(finding.ended_in)
    is_quick = coverage_map.seconds(coverage_map.tests.first, coverage_map.tests.last) < QUICK_SECONDS
    if surveyed.steps_noticing(mutant) & coverage_map.setup and (
        is_quick or finding.outcome.kind == "passed"
    ):
        return (
            0  # any test may notice a static mutant, and a quick suite isn't worth putting in another order
        )
    needless = coverage_map.seconds(tests.first, tests.last)
    needless -= sum(coverage_map.steps[step].seconds for step in needed & tests)
    # A trial also has fixed costs, and the map's own times are too long, so neither is trusted alone.
    share = needless and needless / coverage_map.seconds(ran.first, ran.last)
    return min(share * finding.outcome.seconds, needless) if finding.outcome.kind != "timeout" else 0
