"""Hands the trials of all suites to workers, in the order of their snapshots, until every cell is filled."""

import contextlib
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass

from doubleunder.engine.execute import resources
from doubleunder.engine.execute.process import CancelledError
from doubleunder.engine.execute.runner import Runner
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.judge.column import Column, Finding
from doubleunder.engine.judge.findings import Findings
from doubleunder.model.mutant import Mutant

MAX_TURN = 100  # mutants that a worker tries before their catches are confirmed
MAX_SPARE_WORKERS = 14
TICK_SECONDS = 1


@dataclass(eq=False)
class Batch:
    """Mutants that start from one snapshot. Those of one worker's turn share the runs that confirm their catches."""

    column: Column
    snapshot: int
    mutants: deque[Mutant]
    workers: int = 0  # that are at it, and not blocked


class Scheduler:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.lock = threading.Condition()
        self.findings = Findings(workspace, self.lock)
        self.queue: list[Batch] = []
        self.idle: list[Runner] = []
        self.workers = self.usual = self.most = 0
        self.error: BaseException | None = None

    def fill(
        self, columns: Sequence[Column], wanted: Callable[[Column], list[Mutant]]
    ) -> Generator[None, None, None]:
        """A fork server can't go back, so a mutant that needs an earlier snapshot after all waits for a new round."""
        try:
            while busy := [column for column in columns if wanted(column)]:
                together = [column for column in busy if not column.runs_alone]
                with contextlib.nullcontext() if together else self.workspace.alone():
                    yield from self._round([(column, wanted(column)) for column in together or busy[:1]])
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

    def _round(self, work: list[tuple[Column, list[Mutant]]]) -> Iterator[None]:
        columns = [column for column, _ in work]
        fit = max(resources.memory() // (2 * max(column.baseline.memory for column in columns) + 1), 1)
        self.usual = 1 if columns[0].runs_alone else min(self.workspace.jobs, fit)
        self.most = 1 if columns[0].runs_alone else min(self.usual + MAX_SPARE_WORKERS, fit)
        self.queue = [batch for column, mutants in work for batch in self._batches(column, mutants)]
        with self.lock:
            self._hire()
        while self.workers:
            with self.lock:
                self.lock.wait_for(lambda: not self.workers, TICK_SECONDS)
            yield
        if self.error or self.workspace.cancelled.is_set():
            raise self.error or CancelledError
        self._dismiss()
        for column in columns:
            self.findings.resolve_doubts(column)

    def _batches(self, column: Column, mutants: list[Mutant]) -> list[Batch]:
        by_snapshot: dict[int, deque[Mutant]] = defaultdict(deque)
        for mutant in mutants:
            if plan := column.plan(mutant):
                by_snapshot[plan[0].snapshot].append(mutant)
            else:
                self.findings.settle(column, mutant, None)
        return [Batch(column, *each) for each in sorted(by_snapshot.items())]

    def _take(self, is_preferred: Callable[[Batch], bool]) -> Batch | None:
        """With the lock held. Workers share a batch only when no other is left, as each confirms its own catches."""
        doubts = self.findings.doubts
        open_ = [
            each for each in self.queue if len(each.mutants) > each.workers and each.column not in doubts
        ]
        if not open_ or sum(each.workers for each in self.queue) >= self.usual:
            return None
        batch = min(open_, key=lambda each: (each.workers, not is_preferred(each)))
        batch.workers += 1
        return batch

    def _hire(self) -> None:
        """With the lock held. Every other worker starts among the tests, so that both kinds of trial are soon timed."""

        def is_preferred(batch: Batch) -> bool:
            return self.workers % 2 == 0 or batch.snapshot >= batch.column.map.tests.first

        while self.workers < self.most and (batch := self._take(is_preferred)):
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
        """A server is replaced only between turns: a new one's control couldn't show that the old one was stale."""
        column, held = batch.column, list[Finding]()
        if runner.is_old():
            runner.close()
        for _ in range(MAX_TURN):
            with self.lock:
                if not batch.mutants or column in self.findings.doubts or self.workspace.cancelled.is_set():
                    break
                mutant, began = batch.mutants.popleft(), time.monotonic()
            with self._replaced_if_blocked(runner, batch):
                self.findings.try_mutant(runner, column, mutant, batch.snapshot, held)
            column.seconds[mutant.id] = column.seconds.get(mutant.id, 0) + time.monotonic() - began
            if runner.is_old():
                break
        with self._replaced_if_blocked(runner, batch):
            self.findings.confirm(runner, column, held)
