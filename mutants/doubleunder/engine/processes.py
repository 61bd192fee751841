"""Starts workers under a guard, and holds them to limits that load can't trip."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from doubleunder import probe
from doubleunder.engine.outcome import Overrun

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

    def has_ended(self, seconds: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.guard.wait(seconds)
        return self.guard.returncode is not None

    def close(self) -> int:
        assert self.guard.stdin
        self.guard.stdin.close()
        if self.guard.wait() < 0:  # the guard was killed before it could clear up
            end_group(self.guard.pid)
        return self.guard.returncode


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
    spent: dict[int, float] = {}
    cpu = idle = wall = 0.0
    while not cancelled.is_set():
        if has_ended(TICK_SECONDS):
            return None
        if limits is None:
            continue
        used, busy, memory = _sample(members(), spent)
        cpu, idle, wall = cpu + used, idle + (0 if busy else max(TICK_SECONDS - used, 0)), wall + TICK_SECONDS
        if (size := log.stat().st_size) != log_size:
            log_size, in_tests = size, in_tests or b'["began"' in log.read_bytes()
            cpu = idle = wall = 0
        limit = limits.test if in_tests else limits.startup
        if memory > limits.memory:
            return "memory"
        if cpu > limit:
            return "cpu"
        if idle > 2 * limit or wall > 2 * limit * BACKSTOP:
            return "idle"
    raise CancelledError


def _sample(processes: list[psutil.Process], spent: dict[int, float]) -> tuple[float, bool, int]:
    """Processor time since the last sample, whether any wants a processor now, and the memory in use."""
    used, busy, memory = 0.0, False, 0
    for process in processes:
        with contextlib.suppress(psutil.Error), process.oneshot():
            total = sum(process.cpu_times()[:4])  # with that of the children it has waited for
            used += total - spent.get(process.pid, 0)
            spent[process.pid] = total
            busy |= process.status() in BUSY
            memory += process.memory_info().rss
    return used, busy, memory


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
