"""Starts workers under a guard, and holds them to limits that load can't trip."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from doubleunder import probe
from doubleunder.engine.outcome import Overrun
from doubleunder.probe.system import adopt_orphans

PROBE = Path(probe.__file__).parent
TICK_SECONDS = 0.25
BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
BACKSTOP = 50  # times the idle limit, for a process that is stuck in the kernel


class CancelledError(Exception):
    """The run is ending, so this worker gives up."""


@dataclass(frozen=True)
class Limits:
    """Seconds of processor time for one step. It may also be blocked for twice as long."""

    startup: float
    test: float
    memory: int
    output: int  # bytes written in one step, to files or pipes


class Guarded:
    """A probe process. It and all that it starts end on `close`, or when this process ends in any way."""

    def __init__(
        self,
        arguments: Sequence[str],
        env: Mapping[str, str],
        output: IO[bytes] | None = None,
        fds: Sequence[int] = (),
    ) -> None:
        python = [sys.executable, "-P"]
        self.guard = subprocess.Popen(
            [*python, str(PROBE / "guard.py"), *python, str(PROBE / "launch.py"), *arguments],
            stdin=subprocess.PIPE,
            stdout=output or subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            env=env,
            pass_fds=fds,
            start_new_session=True,  # Ctrl-C must not look like a failing test
        )
        self.waiter = threading.Thread(target=self.guard.wait, daemon=True)  # a timed `wait` only polls
        self.waiter.start()

    def has_ended(self, seconds: float) -> bool:
        self.waiter.join(seconds)
        return self.guard.returncode is not None

    def close(self) -> int:
        assert self.guard.stdin
        self.guard.stdin.close()
        return self.guard.wait()


@contextlib.contextmanager
def no_strays() -> Iterator[None]:
    """If a guard is itself killed, what it guarded comes to this process, and is ended here."""
    inherited = family(os.getpid())  # such as a shell's `tee`, which is not ours to end
    adopt_orphans()
    try:
        yield
    finally:
        for child in set(psutil.Process().children()) - set(inherited):
            end_descendants(child.pid)
            end_all([child])


def end_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def family(pid: int) -> list[psutil.Process]:
    """The process's descendants."""
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return []


def end_all(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def end_descendants(pid: int) -> None:
    while living := [process for process in family(pid) if _is_alive(process)]:
        end_all(living)
        time.sleep(0.001)


def supervise(
    has_ended: Callable[[float], bool],
    members: Callable[[], list[psutil.Process]],
    log: Path,
    limits: Limits | None,
    cancelled: threading.Event,
) -> Overrun | None:
    """Wait for the end, or say which limit was passed. The clocks start again with each event in the log.

    Time spent waiting for a processor counts towards neither limit.
    """
    log_size, in_tests = -1, False
    meter, since = _Meter(), _Use()
    while not cancelled.is_set():
        if has_ended(TICK_SECONDS):
            return None
        if limits is None:
            continue
        memory = meter.sample(members(), since)
        if (size := log.stat().st_size) != log_size:
            log_size, in_tests, since = size, in_tests or b'["began"' in log.read_bytes(), _Use()
        limit = limits.test if in_tests else limits.startup
        if memory > limits.memory:
            return "memory"
        if since.written > limits.output:
            return "output"
        if since.cpu > limit:
            return "cpu"
        if since.idle > 2 * limit or since.wall > 2 * limit * BACKSTOP:
            return "idle"
    raise CancelledError


@dataclass
class _Use:
    cpu: float = 0
    idle: float = 0
    wall: float = 0
    written: int = 0


class _Meter:
    def __init__(self) -> None:
        self.totals: dict[int, tuple[float, int]] = {}

    def sample(self, processes: list[psutil.Process], use: _Use) -> int:
        """Adds one tick to `use`, and returns the memory in use now."""
        before, busy, memory = use.cpu, False, 0
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu = sum(process.cpu_times()[:4])  # with that of the children it has waited for
                earlier_cpu, earlier_written = self.totals.get(process.pid, (0, 0))
                self.totals[process.pid] = cpu, (written := _written(process) or earlier_written)
                use.cpu += cpu - earlier_cpu
                use.written += written - earlier_written
                busy |= process.status() in BUSY
                memory += process.memory_info().rss
        use.idle += 0 if busy else max(TICK_SECONDS - (use.cpu - before), 0)
        use.wall += TICK_SECONDS
        return memory


def _written(process: psutil.Process) -> int:
    """Zero where the system doesn't say."""
    with contextlib.suppress(psutil.Error, AttributeError):
        return process.io_counters().write_chars
    return 0


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
