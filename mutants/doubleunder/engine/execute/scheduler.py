"""This module shares batches of work among workers, in the order of their snapshots.

A worker's turn at a batch is a generator, and all the turns advance on the thread that reads `Scheduler.run`.
A turn hands each slow call, such as a trial, to `in_background`, and is resumed when that has ended. So only
waiting is done in parallel, and whatever the turns share needs no lock.
"""

import contextlib
import queue
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from doubleunder.engine.execute.limits import CancelledError
from doubleunder.engine.execute.runner import Runner
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.survey.baseline import Baseline

TICK_SECONDS = 1

T = TypeVar("T")
Work = Generator[Callable[[], Any], Future[Any], T]  # it yields slow calls, and in the end returns a T


def in_background(call: Callable[[], T]) -> Work[T]:
    """Make a slow call on another thread, and return its result. Use it with `yield from`, inside a turn."""
    future: Future[T] = yield call
    return future.result()


class Batch(Protocol):
    """This is work that starts from one snapshot of one suite."""

    snapshot: int

    @property
    def baseline(self) -> Baseline: ...

    def left(self) -> int:
        """Return how many more mutants can be started now."""

    def take_turn(self, runner: Runner) -> Work[None]:
        """Do some of the work."""


@dataclass(eq=False)
class _Shift:
    """This is a worker in the middle of a turn."""

    runner: Runner
    batch: Batch
    turn: Work[None]
    is_blocked: bool = False  # its trial is waiting for something, and so needs no processor


class Scheduler:
    """This keeps `workers` busy until the batches are done. While a worker is blocked, a spare one takes its place."""

    def __init__(
        self, workspace: Workspace, batches: Sequence[Batch], workers: int, workers_with_spares: int
    ) -> None:
        self._workspace, self._batches = workspace, batches
        self._workers, self._workers_with_spares = workers, workers_with_spares
        self._threads = ThreadPoolExecutor(workers_with_spares)
        self._inbox = queue.SimpleQueue[Callable[[], None]]()  # what other threads want done on this one
        self._shifts: list[_Shift] = []
        self._runners: list[Runner] = []

    def run(self) -> Generator[None, None, None]:
        """Do all the work. It yields after each trial and at least each second. Closing it ends the trials."""
        cancelled = self._workspace.cancelled
        try:
            self._hire()
            while self._shifts and not cancelled.is_set():
                yield
                try:
                    handle = self._inbox.get(timeout=TICK_SECONDS)
                except queue.Empty:
                    continue
                handle()
            if cancelled.is_set():
                raise CancelledError
            yield
        except BaseException:
            cancelled.set()
            raise
        finally:
            self._threads.shutdown()
            with contextlib.ExitStack() as closing:
                for runner in self._runners:
                    closing.callback(runner.close)

    def _hire(self) -> None:
        """Start workers until there are enough, or no batch needs another."""
        while len(self._shifts) < self._workers_with_spares and (
            batch := self._choose(self._suits_new_worker)
        ):
            self._start(self._idle_runner(batch), batch)

    def _suits_new_worker(self, batch: Batch) -> bool:
        """Say whether a new worker should prefer this batch.

        Every second worker prefers a batch whose snapshot is at a test rather than in the startup, so that the estimate
        of the time left soon has timings of both kinds.
        """
        return len(self._shifts) % 2 == 0 or batch.snapshot >= batch.baseline.coverage_map.tests.first

    def _idle_runner(self, batch: Batch) -> Runner:
        """Return a runner that is not in use, if possible one whose server can go on to the batch's snapshot."""
        in_use = [shift.runner for shift in self._shifts]
        idle = [runner for runner in self._runners if runner not in in_use]
        if not idle:
            self._runners.append(Runner(self._workspace))
            return self._runners[-1]
        return max(idle, key=lambda runner: runner.can_reach(batch.baseline, batch.snapshot))

    def _choose(self, is_preferred: Callable[[Batch], bool]) -> Batch | None:
        """Return the batch that a free worker should take, or None if it isn't needed.

        Workers share a batch only when no other is left, because each needs an unmutated run of its own.
        """
        working_on = Counter(shift.batch for shift in self._shifts if not shift.is_blocked)
        if working_on.total() >= self._workers:
            return None
        unfinished = [batch for batch in self._batches if batch.left() > working_on[batch]]
        return min(unfinished, key=lambda batch: (working_on[batch], not is_preferred(batch)), default=None)

    def _start(self, runner: Runner, batch: Batch) -> None:
        shift = _Shift(runner, batch, batch.take_turn(runner))
        self._shifts.append(shift)
        runner.on_blocked = partial(self._inbox.put, partial(self._replace_blocked, shift))
        self._resume(shift, None)

    def _resume(self, shift: _Shift, ended: Future[Any] | None) -> None:
        """Let a turn go on to its next slow call. If the turn is over, give its worker another."""
        shift.is_blocked = False
        try:
            call = shift.turn.send(ended) if ended else next(shift.turn)
        except StopIteration:
            self._shifts.remove(shift)
            runner = shift.runner
            if batch := self._choose(lambda batch: runner.can_reach(batch.baseline, batch.snapshot)):
                self._start(runner, batch)
            return
        future = self._threads.submit(call)
        future.add_done_callback(lambda ended: self._inbox.put(partial(self._resume, shift, ended)))

    def _replace_blocked(self, shift: _Shift) -> None:
        shift.is_blocked = True
        self._hire()
