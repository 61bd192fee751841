"""How long trials should take, and how long the rest of a run will. No verdict rests on these."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from doubleunder.engine.judge.column import Column
from doubleunder.engine.plan.planner import FRESH, Plan, noticed_in
from doubleunder.model.mutant import Mutant
from doubleunder_worker.protocol import SHUTDOWN

FORK_SECONDS = 0.015
PROCESS_SECONDS = 0.3
LATE_SHARE = 0.2  # of the tests after the first that may notice a mutant, it runs this much on average
HANGING_SHARE = 0.005  # of mutants run to their time limit
PRIOR_TRIALS = 10  # how much the model counts for, against the trials that have been timed


class Expected(NamedTuple):
    seconds: float
    kind: object  # trials of one kind are taken to be off by one factor


def expected(column: Column, mutant: Mutant, plan: Plan) -> Expected:
    is_static = bool(plan) and plan[0].snapshot < column.map.tests.first
    hanging = HANGING_SHARE * column.baseline.limits.seconds[SHUTDOWN] if plan else 0
    return Expected(expected_seconds(column, mutant, plan) + hanging, (column, is_static))


def expected_seconds(column: Column, mutant: Mutant, plan: Plan) -> float:
    if not plan:
        return 0
    steps, attempt = column.map, plan[0]
    start = PROCESS_SECONDS if attempt.snapshot == FRESH else FORK_SECONDS
    first = max((noticed_in(column.reaches(mutant)) & steps.tests).first, steps.tests.first, attempt.snapshot)
    if attempt.tests is None:
        rest = steps.seconds(first, len(steps.steps) - 1)
        return start + steps.seconds(attempt.snapshot, first) + LATE_SHARE * rest
    if attempt.is_guess:
        return 3 * start + LATE_SHARE * expected_seconds(column, mutant, plan[1:])
    share = len(attempt.tests) / len(steps.steps)
    return start + LATE_SHARE * share * steps.seconds(steps.tests.first, steps.tests.last)


class Estimate:
    """Of the time left: what the remaining cells should cost, corrected by what the others of their kind did."""

    def __init__(self, cells: Mapping[tuple[Column, str], Expected], jobs: int) -> None:
        self.cells, self.jobs, self.began = dict(cells), jobs, time.monotonic()

    def keep_only(self, wanted: set[tuple[Column, str]]) -> None:
        self.cells = {
            key: each for key, each in self.cells.items() if key in wanted or key[1] in key[0].cells
        }

    def undecided(self) -> int:
        return sum(mutant not in column.cells for column, mutant in self.cells)

    def seconds_left(self) -> float | None:
        """A few slow trials take most of the time, so the first few that are timed mustn't outweigh the model."""
        timed, modelled, left = (defaultdict[object, float](float) for _ in range(3))
        trials = Counter[object]()
        for (column, mutant), (seconds, kind) in self.cells.items():
            trials[kind] += seconds > 0
            if mutant in column.seconds:
                timed[kind] += column.seconds[mutant]
                modelled[kind] += seconds
            elif mutant not in column.cells:
                left[kind] += seconds
        if not any(modelled.values()):
            return None
        priors = {kind: PRIOR_TRIALS * (modelled[kind] + left[kind]) / trials[kind] for kind in +trials}
        prior, all_timed = max(priors.values()), sum(timed.values())
        overall = (all_timed + prior) / (sum(modelled.values()) + prior)
        work = sum(
            left[kind] * (timed[kind] + own * overall) / (modelled[kind] + own)
            for kind, own in priors.items()
            if own
        )
        return work * (time.monotonic() - self.began + prior / self.jobs) / (all_timed + prior)
