"""This module predicts how long each cell will take, and from that how long the rest of a run will."""

import time
from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass

from doubleunder.engine.fill.column import Column
from doubleunder.engine.plan.planner import FRESH, Plan
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.model.mutant import Mutant
from doubleunder_worker.protocol import SHUTDOWN

FORK_SECONDS = 0.015
PROCESS_SECONDS = 0.3
# On average, a trial runs this share of the tests after the first that may notice its mutant.
SHARE_RUN = 0.2
SHARE_HANGING = 0.005  # this share of mutants run until their time limit
TRUST_IN_TRIALS = 10  # the predictions weigh as much as this many timed trials

Plans = Mapping[Column, Mapping[str, Plan]]  # for each column, the plans of the mutants to be tested, by id


def predicted_seconds(surveyed: SurveyedSuite, mutant: Mutant, plan: Plan) -> float:
    """Return how long a mutant's trials should take, if it doesn't hang."""
    if not plan:
        return 0
    steps, attempt = surveyed.map, plan[0]
    to_start = PROCESS_SECONDS if attempt.snapshot == FRESH else FORK_SECONDS
    if attempt.borrows:
        return to_start + SHARE_RUN * (
            steps.seconds(attempt.snapshot, steps.tests.last) + steps.seconds(FRESH, steps.tests.last)
        )
    if attempt.is_scout:
        return to_start + predicted_seconds(surveyed, mutant, plan[1:])
    if attempt.is_guess:
        return 3 * to_start + SHARE_RUN * predicted_seconds(surveyed, mutant, plan[1:])
    if attempt.tests is not None:
        share_chosen = len(attempt.tests) / len(steps.steps)
        return to_start + SHARE_RUN * share_chosen * steps.seconds(steps.tests.first, steps.tests.last)
    first = max((surveyed.steps_noticing(mutant) & steps.tests).first, steps.tests.first, attempt.snapshot)
    rest = steps.seconds(first, len(steps.steps) - 1)
    return to_start + steps.seconds(attempt.snapshot, first) + SHARE_RUN * rest


@dataclass(frozen=True)
class _Prediction:
    column: Column
    mutant: str
    seconds: float
    is_static: bool  # its trial starts before the first test


@dataclass
class _Totals:
    """These are sums over the cells of one kind, whose predictions are taken to be off by the same factor."""

    trials: int = 0
    spent: float = 0  # the real seconds of the cells that have been timed
    predicted: float = 0  # the seconds that were predicted for those
    to_come: float = 0  # the seconds that are predicted for the others

    @property
    def trust(self) -> float:
        """Return the weight of the predictions, in seconds."""
        return TRUST_IN_TRIALS * (self.predicted + self.to_come) / self.trials


class Estimate:
    """This estimates the time left: the predictions for the remaining cells, corrected by how the others went."""

    def __init__(self, plans: Plans, jobs: int) -> None:
        self._jobs, self._began = jobs, time.monotonic()
        self._predictions = [
            _predict(column, column.mutants[mutant], plan)
            for column, by_mutant in plans.items()
            for mutant, plan in by_mutant.items()
        ]
        self.cells = len(self._predictions)
        self.whole_seconds = sum(prediction.seconds for prediction in self._predictions)  # for one worker
        self.expected_seconds = sum(
            prediction.seconds / prediction.column.workers for prediction in self._predictions
        )

    def seconds_spent(self) -> float:
        """Return the time so far, over all workers."""
        return (time.monotonic() - self._began) * self._jobs

    def keep_only(self, wanted: Mapping[Column, Container[str]]) -> None:
        """Count as done the undecided cells that are no longer wanted, because another suite caught the mutant."""
        self._predictions = [
            prediction
            for prediction in self._predictions
            if prediction.mutant in wanted[prediction.column] or prediction.mutant in prediction.column.cells
        ]

    def done(self) -> int:
        """Return how many of the cells need no more work."""
        return self.cells - sum(
            prediction.mutant not in prediction.column.cells for prediction in self._predictions
        )

    def seconds_left(self) -> float | None:
        """Return the time left on the clock, or None until a trial has been timed.

        A few slow trials take most of a run's time, so the first few times must not outweigh the predictions.
        """
        kinds = self._totals()
        spent = sum(kind.spent for kind in kinds)
        predicted = sum(kind.predicted for kind in kinds)
        if not predicted:
            return None
        trust = max(kind.trust for kind in kinds)
        overall_factor = (spent + trust) / (predicted + trust)
        work_left = 0.0
        for kind in kinds:
            factor = (kind.spent + kind.trust * overall_factor) / (kind.predicted + kind.trust)
            work_left += factor * kind.to_come
        clock_per_work = (time.monotonic() - self._began + trust / self._jobs) / (spent + trust)
        return work_left * clock_per_work

    def _totals(self) -> list[_Totals]:
        by_kind: dict[tuple[Column, bool], _Totals] = defaultdict(_Totals)
        for prediction in self._predictions:
            if not prediction.seconds:
                continue
            column = prediction.column
            totals = by_kind[column, prediction.is_static]
            totals.trials += 1
            if prediction.mutant in column.accounts.seconds:
                totals.spent += column.accounts.seconds[prediction.mutant]
                totals.predicted += prediction.seconds
                if prediction.mutant not in column.cells:  # it must be confirmed, or tried another way
                    totals.to_come += SHARE_RUN * prediction.seconds
            elif prediction.mutant not in column.cells:
                totals.to_come += prediction.seconds
        return [totals for totals in by_kind.values() if totals.trust]


def _predict(column: Column, mutant: Mutant, plan: Plan) -> _Prediction:
    if not plan:
        return _Prediction(column, mutant.id, 0, is_static=False)
    surveyed = column.surveyed
    hanging = SHARE_HANGING * surveyed.baseline.limits.seconds[SHUTDOWN]
    seconds = predicted_seconds(surveyed, mutant, plan) + hanging
    start = next(attempt.snapshot for attempt in plan if not attempt.is_scout)
    return _Prediction(column, mutant.id, seconds, is_static=start < surveyed.map.tests.first)
