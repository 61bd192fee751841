"""What becomes of each trial's finding: it is held until it is confirmed, and then settled, or else given up."""

import contextlib
import itertools
import threading
import time
from collections import Counter

from doubleunder.engine.execute.outcome import inconclusive
from doubleunder.engine.execute.runner import DoubtError, Runner
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.judge import confirm, diagnosis
from doubleunder.engine.judge.column import Cause, Column, Engine, Finding
from doubleunder.engine.plan.planner import FRESH, Attempt, StepSet
from doubleunder.model.mutant import Mutant
from doubleunder_worker.protocol import Trial

MAX_STRIKES = 4


class Findings:
    """Shared by all workers. Each keeps its own list of `held` findings, which are all from one snapshot."""

    def __init__(self, workspace: Workspace, lock: threading.Condition) -> None:
        self.workspace, self.lock = workspace, lock
        self.allowance = confirm.Allowance()
        self.engines = Counter[Engine]()  # how many cells each decided
        self.doubts: dict[
            Column, tuple[DoubtError, list[tuple[Mutant, Attempt]]]
        ] = {}  # each stops its suite

    def try_mutant(
        self, runner: Runner, column: Column, mutant: Mutant, snapshot: int, held: list[Finding]
    ) -> None:
        """Makes those of its attempts that start from this snapshot."""
        for attempt in itertools.takewhile(lambda each: each.snapshot == snapshot, column.plan(mutant)):
            try:
                if not self._attempt(runner, column, mutant, attempt, held):
                    break
            except DoubtError as doubt:
                self._put_off(column, doubt, held, (mutant, attempt))
                break
        # The first verdict shouldn't wait, and nor should a look at a world that may have been spoilt.
        if held and (confirm.is_exposed(column, held[-1]) or not self.engines):
            self.confirm(runner, column, held)

    def confirm(self, runner: Runner, column: Column, held: list[Finding]) -> None:
        """Empties `held`."""
        for trial, findings in list(confirm.controls(column, held)):
            try:
                self._control(runner, column, trial, findings)
            except DoubtError as doubt:
                self._put_off(column, doubt, findings)
                break
        held.clear()

    def resolve_doubts(self, column: Column) -> None:
        """While nothing else runs."""
        with contextlib.closing(Runner(self.workspace)) as runner:
            if column.outside and not column.runs_alone and column not in self.doubts:
                self._check_world(runner, column)
            if column in self.doubts:
                self._resolve(runner, column, *self.doubts.pop(column))

    def _put_off(
        self, column: Column, doubt: DoubtError, held: list[Finding], *more: tuple[Mutant, Attempt]
    ) -> None:
        self.doubts.setdefault(column, (doubt, [*more, *((each.mutant, each.attempt) for each in held)]))
        held.clear()

    def _attempt(
        self, runner: Runner, column: Column, mutant: Mutant, attempt: Attempt, held: list[Finding]
    ) -> bool:
        """True if the plan's next attempt must follow."""
        finding = confirm.examine(runner, column, mutant, attempt, self.allowance)
        outcome, is_outside = finding.outcome, bool(finding.steps & column.map.external)
        if outcome.kind == "inconclusive":
            self._give_up(column, mutant, attempt, Cause(mutant.file, outcome.detail))
            return True
        if outcome.kind != "passed" and "tests" in finding.trial and outcome.step in column.unfaithful:
            self._give_up(column, mutant, attempt, Cause(outcome.step, column.unfaithful[outcome.step]))
            return True
        if is_outside and outcome.kind == "passed":
            column.suspects.clear()  # the world was still in order
        if is_outside or not column.map.external:
            column.suspects.append(mutant)
        if outcome.kind == "passed" and attempt.is_guess:
            column.spent.add((mutant.id, attempt))
            return True
        if outcome.kind == "failed":
            column.ordering.remember_catch(mutant, outcome.step)
        if outcome.kind != "passed" or (is_outside and column.runs_alone):
            held.append(finding)
        else:
            self.settle(column, mutant, finding)
        return False

    def _control(self, runner: Runner, column: Column, trial: Trial, findings: list[Finding]) -> None:
        """Raises DoubtError, and leaves in `findings` those that it is about."""
        snapshot, cleared = findings[0].attempt.snapshot, list(column.suspects)
        replays = any(confirm.owed_luck(column, each) for each in findings)
        outcome = runner.run_unmutated(column, snapshot, trial | Trial(replays=replays))
        if outcome.kind == "passed":
            for each in findings:
                if confirm.owed_luck(column, each) - outcome.luck:
                    column.shifting.add(each.mutant.id)  # the next round repeats it
                else:
                    self.settle(column, each.mutant, each)
            for mutant in () if column.map.external - findings[0].steps else cleared:
                with contextlib.suppress(ValueError):
                    column.suspects.remove(mutant)
            return
        if "tests" in trial:  # the others will be tried again
            findings[:] = [each for each in findings if each.outcome.step == outcome.step] or findings
        is_known = outcome.step in column.unfaithful and findings[0].attempt != Attempt(FRESH)
        if outcome.kind != "inconclusive" and not is_known:
            raise DoubtError(outcome, snapshot, trial)
        cause = Cause(outcome.step, column.unfaithful.get(outcome.step, outcome.detail))
        for each in findings:
            self._give_up(column, each.mutant, each.attempt, cause)

    def _check_world(self, runner: Runner, column: Column) -> None:
        """A mutant that survived may have spoilt it, or have survived because it was spoilt."""
        trial = column.unmutated() | confirm.until(column, column.map.external.last)
        if (outcome := runner.run_unmutated(column, FRESH, trial)).kind != "passed":
            self.doubts[column] = DoubtError(outcome, FRESH, trial), []

    def _resolve(
        self, runner: Runner, column: Column, doubt: DoubtError, tried: list[tuple[Mutant, Attempt]]
    ) -> None:
        self.workspace.log.info("%s: doubt at %s: %s", column.suite, doubt.outcome.step, doubt.outcome.detail)
        began, before = time.monotonic(), (len(column.flaky), column.has_clashed)
        reason = diagnosis.diagnose(runner, column, doubt)
        column.diagnoses.append((Cause(f"suite {column.suite}", reason), time.monotonic() - began))
        if before == (len(column.flaky), column.has_clashed):  # or the same attempts will now go better
            for mutant, attempt in tried:
                self._give_up(column, mutant, attempt, Cause(doubt.outcome.step, reason))

    def _give_up(self, column: Column, mutant: Mutant, attempt: Attempt, cause: Cause) -> None:
        """Moves on to the plan's next attempt. The last is made a few times, and then the cell is an error."""
        self.workspace.log.info(
            "%s: %s from step %d: %s: %s", column.suite, mutant.id, attempt.snapshot, *cause
        )
        if attempt != Attempt(FRESH):
            column.spent.add((mutant.id, attempt))
            column.setbacks.setdefault(mutant.id, cause)
            return
        column.strikes[mutant.id] += 1
        if column.strikes[mutant.id] == MAX_STRIKES:
            self.settle(
                column, mutant, Finding(mutant, attempt, Trial(), inconclusive(cause.reason), StepSet())
            )

    def settle(self, column: Column, mutant: Mutant, finding: Finding | None) -> None:
        with self.lock:
            if not self.engines:
                self.workspace.log.info("first verdict")
            self.engines["plain" if finding and finding.attempt.snapshot == FRESH else "fast"] += 1
            column.settle(mutant, finding)
