"""When a failure counts as a catch: chance can't explain it, and a later run without the mutant passes."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from doubleunder.mutant import Mutant
from doubleunder.run.column import Column, Finding
from doubleunder.run.outcome import Outcome, inconclusive
from doubleunder.run.planner import Attempt, StepSet
from doubleunder.run.runner import DoubtError, Runner
from doubleunder.worker.protocol import SHUTDOWN, STARTUP, Trial, function_of

MAX_UNSTEADY = 5
LUCKY_PASSES = 16  # that a mutant must have if it brings chance into a steady suite
STEADY_PASSES = 30  # that a test must have unmutated, once it has both failed and passed with one mutant
FAILURES_TO_CONVICT = 3  # and then, within LUCKY_PASSES trials
SLOW_SECONDS = 5


class Allowance:
    """Time for repeating catches that nothing casts doubt on: the first few by each test, while it lasts."""

    START_SECONDS, SHARE, EACH_TEST = 1.0, 0.03, 3

    def __init__(self) -> None:
        self.seconds, self.repeated, self.lock = self.START_SECONDS, Counter[object](), threading.Lock()

    def covers(self, column: Column, outcome: Outcome) -> bool:
        with self.lock:
            self.seconds += self.SHARE * outcome.seconds
            key = column, function_of(outcome.step)
            if (
                outcome.kind != "failed"
                or self.repeated[key] == self.EACH_TEST
                or outcome.seconds > self.seconds
            ):
                return False
            self.seconds -= outcome.seconds
            self.repeated[key] += 1
            return True


def examine(
    runner: Runner, column: Column, mutant: Mutant, attempt: Attempt, allowance: Allowance
) -> Finding:
    """Runs the mutant until its outcome can't be put down to chance. Raises DoubtError."""
    trial, files = column.trial(mutant, attempt), column.edits.on_disk(mutant)

    def run(*, again: bool) -> Finding:
        this = trial | Trial(varies=True, repeats=False) if again else trial
        outcome = runner.run(column, attempt.snapshot, this, files)
        return Finding(mutant, attempt, trial, outcome, column.steps_run(attempt, trial, outcome))

    for _ in range(MAX_UNSTEADY):
        finding = run(again=False)
        if _may_be_luck(column, finding):
            reruns = (run(again=True) for _ in range(LUCKY_PASSES - 1))
            finding = next((each for each in reruns if each.outcome.kind != "passed"), finding)
        if finding.outcome.kind == "inconclusive":
            return finding
        is_spare = allowance.covers(column, finding.outcome)
        repeats = (run(again=True) for _ in range(_repeats_needed(column, finding) or is_spare))
        other = next((each for each in repeats if not _is_same_failure(finding.outcome, each.outcome)), None)
        if other is None:
            return finding
        # Go by the run that ended first. A process that died or hung only once may have been unlucky.
        if other.outcome.kind not in ("passed", "inconclusive") and other.steps.last < finding.steps.last:
            finding, other = other, finding
        if finding.outcome.kind == "failed" and other.outcome.kind != "inconclusive":
            _show_steady(runner, column, finding)
            failures = (run(again=True).outcome for _ in range(LUCKY_PASSES))
            alike = (each for each in failures if _is_same_failure(finding.outcome, each))
            if all(next(alike, None) for _ in range(FAILURES_TO_CONVICT - 1)):
                return finding
            column.unsteady.add(finding.outcome.step)
            trial = trial | Trial(forgiven=[*trial["forgiven"], finding.outcome.step])
    return replace(finding, outcome=inconclusive("the suite gives a different result each time"))


def controls(column: Column, findings: Sequence[Finding]) -> Iterator[tuple[Trial, list[Finding]]]:
    """The unmutated runs that these findings, all from one snapshot, wait for."""
    control = column.unmutated() | Trial(
        edited=sorted({file for each in findings for file in each.trial["edited"]})
    )
    steps = column.map
    if in_order := [each for each in findings if "tests" not in each.trial]:
        last = max(
            (each.steps if each.outcome.kind != "passed" else steps.external).last for each in in_order
        )
        yield control | until(column, steps.everything.up_to(last)), in_order
    if reordered := [each for each in findings if each.trial.get("keeps_rest")]:
        ran = reduce(or_, (each.steps for each in reordered))
        yield (
            control | Trial(tests=reordered[0].trial["tests"], keeps_rest=True) | until(column, ran),
            reordered,
        )
    if chosen := [each for each in findings if "tests" in each.trial and not each.trial.get("keeps_rest")]:
        failed = (
            [each.outcome.step] if "::" in each.outcome.step else each.trial["tests"] for each in chosen
        )
        # Backwards, so that a test that needs an earlier one after all is found out.
        tests = sorted({test for tests in failed for test in tests}, key=column.map.position, reverse=True)
        yield control | Trial(tests=tests), chosen


def until(column: Column, steps: StepSet) -> Trial:
    """Ends a run after these steps, which are the first in its order."""
    return Trial() if steps.last > column.map.tests.last else Trial(until=len(steps & column.map.tests))


def is_exposed(column: Column, finding: Finding) -> bool:
    """Whether its outcome may have come straight from the world outside the copy."""
    steps = finding.steps if column.runs_alone else StepSet.of(column.map.position(finding.outcome.step))
    return bool(steps & column.map.external)


def _show_steady(runner: Runner, column: Column, finding: Finding) -> None:
    [(trial, _)] = controls(column, [finding])
    snapshot = finding.attempt.snapshot
    if finding.steps & column.map.external and not column.runs_alone and runner.workspace.jobs > 1:
        raise DoubtError(finding.outcome, snapshot, trial)  # it may have met another worker
    for _ in range(STEADY_PASSES):
        if (outcome := runner.run_unmutated(column, snapshot, trial)).kind != "passed":
            raise DoubtError(outcome, snapshot, trial)


def _repeats_needed(column: Column, finding: Finding) -> int:
    outcome = finding.outcome
    if outcome.kind == "passed":
        return 0
    in_child = StepSet.of(column.map.position(outcome.step)) & column.map.unseen
    if (
        outcome.kind == "died" or in_child or finding.steps & column.map.external
    ):  # something else may have ended it
        return 1
    if outcome.kind == "timeout" or outcome.step in (STARTUP, SHUTDOWN):
        return int(bool(finding.steps & column.map.drawing))
    # The earlier tests have drawn just what they drew in the baseline, and this one nothing. NumPy's can't be replayed.
    states = column.baseline.random_states.get(outcome.step)
    has_baselines_luck = outcome.random_states == states and not states[1]
    if outcome.fails_alike and (has_baselines_luck or not finding.steps & column.map.drawing):
        return 0
    return 1 if outcome.seconds > SLOW_SECONDS else 2


def _may_be_luck(column: Column, finding: Finding) -> bool:
    """It passed after drawing on a generator that the unmutated steps leave alone."""
    states = (
        {str(column.map.steps[step]["random_states"]) for step in finding.steps}
        if finding.outcome.drew
        else ()
    )
    return finding.outcome.kind == "passed" and len(states) == 1


def _is_same_failure(one: Outcome, other: Outcome) -> bool:
    """Parameters are left out, since their names and order can change from one collection to the next."""
    return other.kind not in ("passed", "inconclusive") and function_of(one.step) == function_of(other.step)
