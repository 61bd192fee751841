"""This module tells the user what makes a run slower than it need be, and what that costs."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator

from doubleunder.engine.events import Notice
from doubleunder.engine.fill.column import Column
from doubleunder.engine.judge.actions import Setback
from doubleunder.engine.plan.planner import FRESH, StepSet
from doubleunder.engine.survey.coverage_map import CoverageMap
from doubleunder.engine.timing.costs import PROCESS_SECONDS, Plans

# A slow path that costs less than this share of the whole run is only logged.
NOTABLE_SHARE = 0.05
MOST_NOTICES = 3

Delays = Iterable[tuple[Setback, float]]  # for each delayed trial, the cause and the seconds that it adds


def foreseen(plans: Plans) -> Delays:
    """Yield a delay for each mutant that must start earlier in the session than its own traps would allow."""
    for column, by_mutant in plans.items():
        surveyed, coverage_map = column.surveyed, column.surveyed.map
        for mutant, plan in by_mutant.items():
            if not plan or plan[0].tests is not None or coverage_map.own_services:
                continue
            footprints = surveyed.edits.footprints[mutant]
            fired = [coverage_map.hits.get(footprint.effect, StepSet()) for footprint in footprints]
            ideal = min(steps.first if steps else len(coverage_map.steps) for steps in fired)
            noticed = surveyed.steps_noticing(column.mutants[mutant]).first
            if cause := _cause(coverage_map, noticed, ideal):
                to_start = PROCESS_SECONDS if plan[0].snapshot == FRESH else 0
                yield cause, to_start + coverage_map.seconds(plan[0].snapshot, ideal - 1)


def met(columns: Iterable[Column]) -> Delays:
    """Yield the delays that came up only as the trials ran: diagnoses, and attempts that fell back."""
    for column in columns:
        accounts = column.accounts
        yield from accounts.diagnoses
        for mutant, setback in accounts.setbacks.items():
            yield setback, accounts.seconds.get(mutant, 0)


def notices(delays: Delays, whole_seconds: float, log: logging.Logger) -> Iterator[Notice]:
    """Log every cause of delay, the costliest first, and yield the few that are worth the user's attention."""
    by_cause: dict[Setback, list[float]] = defaultdict(list)
    for cause, seconds in delays:
        by_cause[cause].append(seconds)
    for rank, cause in enumerate(sorted(by_cause, key=lambda cause: -sum(by_cause[cause]))):
        count, seconds = len(by_cause[cause]), sum(by_cause[cause])
        trials = "1 trial" if count == 1 else f"{count:,} trials"
        text = f"Slow path for {trials}, adding about {seconds:,.1f} s: {cause.culprit}: {cause.reason}."
        log.info("%s", text)
        if rank < MOST_NOTICES and seconds >= NOTABLE_SHARE * whole_seconds:
            yield Notice(text)


def _cause(coverage_map: CoverageMap, noticed: int, ideal: int) -> Setback | None:
    """Say why a trial starts before step `ideal`, where its trap first fires. Step `noticed` may first notice it."""
    step = coverage_map.steps[noticed]
    if noticed < ideal:
        if coverage_map.opaque.up_to(noticed):
            return Setback(step.name, "behaves differently when the source is instrumented")
        if child := step.effects.get("child"):
            return Setback(step.name, f"{child}, and reads the source")
        return Setback(step.name, "reads the source")
    snapshot = max(coverage_map.snapshots.up_to(noticed).last, FRESH)
    if snapshot == noticed or step.is_passed_over:
        return None
    culprit = coverage_map.steps[snapshot]  # there is no snapshot from the end of this step until `noticed`
    if step.obstacle:
        return Setback(culprit.name, f"afterwards {step.obstacle}")
    effect = culprit.effects.get("lasting") or culprit.effects.get("shares") or culprit.effects.get("service")
    return Setback(culprit.name, f"{effect}, which later tests may rely on")
