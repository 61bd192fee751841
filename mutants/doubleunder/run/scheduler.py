"""Hands the trials of all suites to workers, in the order of their snapshots, until every cell is filled."""

import contextlib
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from doubleunder.mutant import Mutant
from doubleunder.run import confirm, diagnosis, resources
from doubleunder.run.column import Cause, Column, Finding
from doubleunder.run.outcome import Outcome, inconclusive
from doubleunder.run.planner import FRESH, Attempt, StepSet
from doubleunder.run.process import CancelledError
from doubleunder.run.runner import DoubtError, Runner
from doubleunder.run.workspace import Workspace
from doubleunder.worker.protocol import Trial

MAX_TURN = 100  # mutants that a worker tries before their catches are confirmed
MAX_SPARE_WORKERS = 14
MAX_STRIKES = 4
TICK_SECONDS = 1


@dataclass(eq=False)
class Batch:
    """Mutants that start from one snapshot. Those of one worker's turn share the runs that confirm their catches."""

    column: Column
    snapshot: int
    mutants: deque[Mutant]
    workers: int = 0  # that are at it, and not blocked


class Scheduler:
    def __init__(self, workspace: Workspace, on_tick: Callable[[], None]) -> None:
        self.workspace, self.on_tick = workspace, on_tick
        self.allowance = confirm.Allowance()
        self.engines = Counter[str]()  # how many cells each decided
        self.lock = threading.Condition()
        self.queue: list[Batch] = []
        self.idle: list[Runner] = []
        self.workers = self.usual = self.most = 0
        self.doubts: dict[Column, tuple[DoubtError, list[tuple[Mutant, Attempt]]]] = {}
        self.error: BaseException | None = None

    def fill(self, columns: Sequence[Column], wanted: Callable[[Column], list[Mutant]]) -> None:
        """A fork server can't go back, so a mutant that needs an earlier snapshot after all waits for a new round."""
        try:
            while busy := [column for column in columns if wanted(column)]:
                together = [column for column in busy if not column.runs_alone]
                with contextlib.nullcontext() if together else self.workspace.alone():
                    self._round([(column, wanted(column)) for column in together or busy[:1]])
                for column in together:
                    if column.clashing and not wanted(column):
                        column.go_on_alone()
        except BaseException:
            self.workspace.cancelled.set()
            raise
        finally:
            with self.lock:
                self.lock.wait_for(lambda: not self.workers)
            self._dismiss()

    def _round(self, work: list[tuple[Column, list[Mutant]]]) -> None:
        columns = [column for column, _ in work]
        fit = max(resources.memory() // (2 * max(column.baseline.memory for column in columns) + 1), 1)
        self.usual = 1 if columns[0].runs_alone else min(self.workspace.jobs, fit)
        self.most = 1 if columns[0].runs_alone else min(self.usual + MAX_SPARE_WORKERS, fit)
        self.queue = [batch for column, mutants in work for batch in self._batches(column, mutants)]
        with self.lock:
            self._hire()
            while not self.lock.wait_for(lambda: not self.workers, TICK_SECONDS):
                self.on_tick()
        if self.error or self.workspace.cancelled.is_set():
            raise self.error or CancelledError
        self._dismiss()
        with contextlib.closing(Runner(self.workspace)) as runner:
            for column in columns:
                if column.outside and not column.runs_alone and column not in self.doubts:
                    self._check_world(runner, column)
                if column in self.doubts:
                    self._resolve(runner, column, *self.doubts.pop(column))

    def _batches(self, column: Column, mutants: list[Mutant]) -> list[Batch]:
        by_snapshot: dict[int, deque[Mutant]] = defaultdict(deque)
        for mutant in mutants:
            if plan := column.plan(mutant):
                by_snapshot[plan[0].snapshot].append(mutant)
            else:
                self._settle(column, mutant, None)
        return [Batch(column, *each) for each in sorted(by_snapshot.items())]

    def _take(self, is_preferred: Callable[[Batch], bool]) -> Batch | None:
        """With the lock held. Workers share a batch only when no other is left, as each confirms its own catches."""
        open_ = [
            each for each in self.queue if len(each.mutants) > each.workers and each.column not in self.doubts
        ]
        if not open_ or sum(each.workers for each in self.queue) >= self.usual:
            return None
        batch = min(open_, key=lambda each: (each.workers, not is_preferred(each)))
        batch.workers += 1
        return batch

    def _hire(self) -> None:
        """With the lock held. Every other worker starts among the tests, so that both kinds of trial are soon timed."""
        while self.workers < self.most and (
            batch := self._take(
                lambda each: self.workers % 2 == 0 or each.snapshot >= each.column.map.tests.first
            )
        ):
            runner = next((each for each in self.idle if each.can_reach(batch.column, batch.snapshot)), None)
            runner = runner or (self.idle[0] if self.idle else Runner(self.workspace))
            self.idle = [each for each in self.idle if each is not runner]
            self.workers += 1
            threading.Thread(target=self._work, args=(runner, batch), daemon=True).start()

    def _work(self, runner: Runner, batch: Batch | None) -> None:
        try:
            while batch and not self.workspace.cancelled.is_set():
                self._take_turn(runner, batch)
                with self.lock:
                    batch.workers -= 1
                    batch = self._take(lambda each: runner.can_reach(each.column, each.snapshot))
        except BaseException as error:
            self.error = self.error or (None if isinstance(error, CancelledError) else error)
            self.workspace.cancelled.set()
        with self.lock:
            self.workers -= 1
            self.idle.append(runner)
            self.lock.notify_all()

    def _dismiss(self) -> None:
        while self.idle:
            self.idle.pop().close()

    @contextlib.contextmanager
    def _replaced_if_blocked(self, runner: Runner, batch: Batch) -> Iterator[None]:
        """A worker whose trial is blocked needs no processor, so a spare one takes its place."""
        is_blocked = False

        def on_blocked() -> None:
            nonlocal is_blocked
            with self.lock:
                batch.workers, is_blocked = batch.workers - (not is_blocked), True
                self._hire()

        runner.on_blocked = on_blocked
        try:
            yield
        finally:
            with self.lock:
                batch.workers, runner.on_blocked = batch.workers + is_blocked, lambda: None

    def _take_turn(self, runner: Runner, batch: Batch) -> None:
        column, held, trying = batch.column, list[Finding](), list[tuple[Mutant, Attempt]]()
        if (
            runner.is_old()
        ):  # only between turns, as a new server's control couldn't show that the old one was stale
            runner.close()
        try:
            for _ in range(MAX_TURN):
                with self.lock:
                    if not batch.mutants or column in self.doubts or self.workspace.cancelled.is_set():
                        break
                    mutant, began = batch.mutants.popleft(), time.monotonic()
                with self._replaced_if_blocked(runner, batch):
                    for attempt in column.plan(mutant):
                        trying = [(mutant, attempt)]
                        if attempt.snapshot != batch.snapshot or not self._attempt(
                            runner, column, mutant, attempt, held
                        ):
                            break
                    trying = []
                    # The first verdict shouldn't wait, and nor should a look at a world that may have been spoilt.
                    if held and (confirm.is_exposed(column, held[-1]) or not self.engines):
                        self._confirm(runner, column, held)
                column.seconds[mutant.id] = column.seconds.get(mutant.id, 0) + time.monotonic() - began
                if runner.is_old():
                    break
            with self._replaced_if_blocked(runner, batch):
                self._confirm(runner, column, held)
        except DoubtError as doubt:
            self.doubts.setdefault(column, (doubt, trying + [(each.mutant, each.attempt) for each in held]))

    def _attempt(
        self, runner: Runner, column: Column, mutant: Mutant, attempt: Attempt, held: list[Finding]
    ) -> bool:
        """True if the plan's next attempt must follow."""
        finding = confirm.examine(runner, column, mutant, attempt, self.allowance)
        outcome, is_outside = finding.outcome, bool(finding.steps & column.map.external)
        if outcome.kind == "inconclusive":
            self._give_up(column, mutant, attempt, Cause(mutant.file, outcome.detail))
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
            self._settle(column, mutant, finding)
        return False

    def _confirm(self, runner: Runner, column: Column, held: list[Finding]) -> None:
        """Empties `held`, but for the findings that a DoubtError is about."""
        for trial, findings in list(confirm.controls(column, held)):
            snapshot, cleared = findings[0].attempt.snapshot, list(column.suspects)
            replays = any(confirm.owed_luck(column, each) for each in findings)
            outcome = runner.run_unmutated(column, snapshot, trial | Trial(replays=replays))
            if "tests" in trial and outcome.kind != "passed":  # the others will be tried again
                findings = [each for each in findings if each.outcome.step == outcome.step] or findings
            is_known = outcome.kind == "inconclusive" or (
                outcome.step in column.unfaithful and findings[0].attempt != Attempt(FRESH)
            )
            if outcome.kind != "passed" and not is_known:
                held[:] = findings
                raise DoubtError(outcome, snapshot, trial)
            for each in findings:
                if outcome.kind == "passed" and confirm.owed_luck(column, each) - outcome.luck:
                    column.shifting.add(each.mutant.id)  # the next round repeats it
                elif outcome.kind == "passed":
                    self._settle(column, each.mutant, each)
                else:
                    cause = Cause(outcome.step, column.unfaithful.get(outcome.step, outcome.detail))
                    self._give_up(column, each.mutant, each.attempt, cause)
            if outcome.kind == "passed" and not column.map.external - findings[0].steps:
                for mutant in cleared:
                    with contextlib.suppress(ValueError):
                        column.suspects.remove(mutant)
        held.clear()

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
        runner.close()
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
            outcome: Outcome = inconclusive(cause.reason)
            self._settle(column, mutant, Finding(mutant, attempt, Trial(), outcome, StepSet()))

    def _settle(self, column: Column, mutant: Mutant, finding: Finding | None) -> None:
        with self.lock:
            if not self.engines:
                self.workspace.log.info("first verdict")
            self.engines["plain" if finding and finding.attempt.snapshot == FRESH else "fast"] += 1
            column.settle(mutant, finding)
