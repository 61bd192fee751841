"""When a failure counts as a catch: chance can't explain it, and a later run without the mutant passes."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from doubleunder.engine.execute.outcome import Outcome, inconclusive
from doubleunder.engine.execute.runner import DoubtError, Runner
from doubleunder.engine.judge.column import Column, Finding
from doubleunder.engine.plan.planner import Attempt, StepSet
from doubleunder.model.mutant import Mutant
from doubleunder_worker.protocol import SHUTDOWN, STARTUP, Trial, function_of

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

    def run(trial: Trial, *, again: bool = False) -> Finding:
        this = trial | Trial(shuffles_memory=True, repeats=False, replays=False) if again else trial
        outcome = runner.run(column, attempt.snapshot, this, files)
        return Finding(mutant, attempt, this, outcome, column.steps_run(attempt, trial, outcome))

    def reruns(finding: Finding, times: int) -> Iterator[Finding]:
        return (run(finding.trial, again=True) for _ in range(times))

    for _ in range(MAX_UNSTEADY):
        finding = run(trial)
        if _may_be_luck(column, finding):
            unlucky = (each for each in reruns(finding, LUCKY_PASSES - 1) if each.outcome.kind != "passed")
            finding = next(unlucky, finding)
        if _may_be_our_order(column, finding):
            finding = _alone(run, finding)
        if (outcome := finding.outcome).kind == "inconclusive":
            return finding
        is_spare = allowance.covers(column, outcome)
        repeats = reruns(finding, _repeats_needed(column, finding) or is_spare)
        other = next((each for each in repeats if not _is_same_failure(outcome, each.outcome)), None)
        if other is None:
            return finding
        # Go by the run that ended first. A process that died or hung only once may have been unlucky.
        if other.outcome.kind not in ("passed", "inconclusive") and other.steps.last < finding.steps.last:
            finding, other = other, finding
        if finding.outcome.kind == "failed" and other.outcome.kind != "inconclusive":
            _show_steady(runner, column, finding)
            trials = reruns(finding, LUCKY_PASSES)
            alike = (each for each in trials if _is_same_failure(finding.outcome, each.outcome))
            if all(next(alike, None) for _ in range(FAILURES_TO_CONVICT - 1)):
                return replace(finding, trial=finding.trial | Trial(replays=False))
            column.unsteady.add(finding.outcome.step)
            trial = trial | Trial(forgiven=[*trial["forgiven"], finding.outcome.step])
    return replace(finding, outcome=inconclusive("the suite gives a different result each time"))


def controls(column: Column, findings: Sequence[Finding]) -> Iterator[tuple[Trial, list[Finding]]]:
    """The unmutated runs that these findings, all from one snapshot, wait for."""
    control = column.unmutated() | Trial(
        edited=sorted({file for each in findings for file in each.trial["edited"]})
    )
    if in_order := [each for each in findings if "tests" not in each.trial]:
        last = max(
            (each.steps if each.outcome.kind != "passed" else column.map.external).last for each in in_order
        )
        yield control | until(column, last), in_order
    if chosen := [each for each in findings if "tests" in each.trial]:
        failed = (
            [each.outcome.step] if "::" in each.outcome.step else each.trial["tests"] for each in chosen
        )
        # Backwards, so that a test that needs an earlier one after all is found out.
        tests = sorted({test for tests in failed for test in tests}, key=column.map.position, reverse=True)
        yield control | Trial(tests=tests), chosen


def until(column: Column, last: int) -> Trial:
    """Ends a run after that step."""
    return Trial() if last > column.map.tests.last else Trial(until=len(column.map.tests.up_to(last)))


def is_exposed(column: Column, finding: Finding) -> bool:
    """Whether its outcome may have come straight from the world outside the copy."""
    steps = finding.steps if column.runs_alone else StepSet.of(column.map.position(finding.outcome.step))
    return bool(steps & column.map.external)


def owed_luck(column: Column, finding: Finding) -> set[tuple[str, int]]:
    """If only earlier tests drew numbers, a control that draws the same ones takes the place of repeats."""
    outcome = finding.outcome
    luck = {each for each in outcome.luck if each[0] == outcome.step}
    is_replay = finding.trial.get("replays") and finding.steps & column.map.drawing
    return luck if is_replay and outcome.fails_alike and len(luck) == 1 else set()


def _may_be_our_order(column: Column, finding: Finding) -> bool:
    """Even among independent tests, a fixture may not bear being set up twice, nor a hook a partial session."""
    trial, outcome = finding.trial, finding.outcome
    if "tests" not in trial or outcome.kind in ("passed", "inconclusive"):
        return False
    order = column.order_run(trial, outcome)
    is_known = outcome.step == STARTUP or outcome.step in column.baseline.tests
    return trial.get("keeps_rest") or not is_known or order != sorted(order)


def _alone(run: Callable[[Trial], Finding], finding: Finding) -> Finding:
    """Its failure counts only if the test, or the file that can't be collected, fails with no other."""
    outcome = finding.outcome
    if outcome.step != SHUTDOWN:
        tests = [outcome.collector if outcome.step == STARTUP else outcome.step]
        alone = run(finding.trial | Trial(tests=tests, keeps_rest=False))
        if _is_same_failure(outcome, alone.outcome):
            return alone
    return replace(finding, outcome=inconclusive(f"{outcome.step} fails only when the tests are rearranged"))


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
    if outcome.kind == "died" or in_child or finding.steps & column.map.external:
        return 1  # something else may have ended it
    if outcome.kind == "timeout" or outcome.step in (STARTUP, SHUTDOWN):
        return int(bool(finding.steps & column.map.drawing))
    if owed_luck(column, finding) or (outcome.fails_alike and not finding.steps & column.map.drawing):
        return 0
    return 1 if outcome.seconds > SLOW_SECONDS else 2


def _may_be_luck(column: Column, finding: Finding) -> bool:
    """It passed after drawing on a generator that the unmutated steps leave alone."""
    states = (str(column.map.steps[step]["random_states"]) for step in finding.steps)
    return finding.outcome.kind == "passed" and finding.outcome.drew and len(set(states)) == 1


def _is_same_failure(one: Outcome, other: Outcome) -> bool:
    """Parameters are left out, since their names and order can change from one collection to the next."""
    return other.kind not in ("passed", "inconclusive") and function_of(one.step) == function_of(other.step)
