"""Holds a trial to limits on time, memory and output, in a way that a busy machine can't trip."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import psutil

from doubleunder.engine.execute.deadlock import is_deadlocked
from doubleunder.engine.execute.outcome import Overrun
from doubleunder.engine.execute.process import family
from doubleunder_worker.protocol import STARTUP, StepBegan, function_of
from doubleunder_worker.wire import decode, select_lines

GIB = 2**30
# Any step may be blocked for this long, on top of its limit on processor time.
WAIT_SECONDS = 60
# A session gets this long to tear down, once it has been told to end.
TEARDOWN_SECONDS = 10
BLOCKED_AFTER_SECONDS = 0.5
UNLIMITED_TICK_SECONDS = 0.25
LOG_TAIL_BYTES = 65536
BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
# A step ends after this many times the limit on waiting, even if it looks busy, as it does when stuck in the kernel.
BACKSTOP = 50


class CancelledError(Exception):
    """The run is ending, so this worker gives up."""


@dataclass(frozen=True)
class Limits:
    """Says how much one step of a trial may use."""

    # The processor time allowed for the startup, the shutdown, and each case of a test function, by name.
    seconds: Mapping[str, float]
    other_seconds: float
    memory: int
    output: int  # bytes written, to files or pipes
    tick: float  # how often they are checked


@dataclass
class _Usage:
    """Adds up what the current step has used."""

    cpu: float = 0
    idle: float = 0
    wall: float = 0
    written: int = 0


@dataclass(frozen=True)
class Watchdog:
    """Waits for a trial to end, or to pass a limit."""

    limits: Limits | None
    cancelled: threading.Event
    on_blocked: Callable[[], None] = lambda: None  # called while the trial needs no processor

    def wait(
        self, has_ended: Callable[[float], bool], interrupt: Callable[[], None], pid: int, log: Path
    ) -> Overrun | None:
        """Return None once the trial ends, or else the limit that `pid` and its descendants have passed.

        `pid` is the fork server or the supervisor, so its descendants are the tests' own processes.
        The clocks start again with each event in the log. Time spent waiting for a processor counts towards no limit.
        If the run is cancelled, it interrupts the trial, gives its teardown some time, and raises CancelledError.
        """
        limits, log_size, step = self.limits, -1, STARTUP
        meter, usage = _Meter(), _Usage()
        while not self.cancelled.is_set():
            if has_ended(limits.tick if limits else UNLIMITED_TICK_SECONDS):
                return None
            if limits is None:
                continue
            processes = family(pid, whole=True)
            meter.add_tick(processes, limits.tick, usage)
            if (size := log.stat().st_size) != log_size:
                log_size, step, usage = size, _latest_step(log) or step, _Usage()
            seconds = limits.seconds.get(function_of(step), limits.other_seconds)
            if _holds_more_than(limits.memory, processes):
                return "memory"
            if usage.written > limits.output:
                return "output"
            if usage.cpu > seconds:
                return "cpu"
            if usage.idle > WAIT_SECONDS + seconds or usage.wall > (WAIT_SECONDS + seconds) * BACKSTOP:
                return "idle"
            if usage.idle and is_deadlocked([process.pid for process in processes[1:]]):
                return "deadlock"
            if usage.idle >= BLOCKED_AFTER_SECONDS:
                self.on_blocked()
        with contextlib.suppress(ProcessLookupError):
            interrupt()
        has_ended(TEARDOWN_SECONDS)
        raise CancelledError


class _Meter:
    """Remembers each process's totals, to tell what it has used since the last tick."""

    def __init__(self) -> None:
        self.totals: dict[int, tuple[float, int]] = {}  # processor seconds and bytes written, by pid

    def add_tick(self, processes: list[psutil.Process], tick: float, usage: _Usage) -> None:
        cpu_before, is_busy = usage.cpu, False
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                # This includes the time of the children that it has waited for.
                cpu = sum(process.cpu_times()[:4])
                # A fork server used time before this trial, so a process's first sample counts as one tick at most.
                earlier_cpu, earlier_written = self.totals.get(process.pid, (max(cpu - tick, 0), 0))
                written = _bytes_written(process) or earlier_written
                self.totals[process.pid] = cpu, written
                usage.cpu += cpu - earlier_cpu
                usage.written += written - earlier_written
                # Only Linux's status can be trusted: other systems report a sleeping process as running.
                is_busy |= process.status() in BUSY if sys.platform == "linux" else cpu > earlier_cpu
        if not is_busy:
            usage.idle += max(tick - (usage.cpu - cpu_before), 0)
        usage.wall += tick


def _holds_more_than(limit: int, processes: list[psutil.Process]) -> bool:
    """Say whether the processes hold more memory than the limit, counting once what forks share.

    The system takes a while to work out what is shared, so it is asked only if the plain sum is over the limit.
    """
    return sum(map(_resident, processes)) > limit and sum(map(_own_share, processes)) > limit


def _resident(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def _own_share(process: psutil.Process) -> int:
    """Return the process's private memory, and on Linux its share of what it holds with others."""
    with contextlib.suppress(psutil.Error):
        memory = process.memory_full_info()
        return getattr(memory, "pss", memory.uss)
    return _resident(process)


def _bytes_written(process: psutil.Process) -> int:
    """Return how much the process has written, or zero where the system doesn't say."""
    with contextlib.suppress(psutil.Error, AttributeError):
        return process.io_counters().write_chars
    return 0


def _latest_step(log: Path) -> str | None:
    with log.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - LOG_TAIL_BYTES, 0))
        lines = select_lines(file.read(), StepBegan).splitlines()
    return decode(lines[-1]).step if lines else None
