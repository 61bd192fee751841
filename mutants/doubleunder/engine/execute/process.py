"""Starts workers, and holds them to limits that load can't trip."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

import doubleunder_worker as worker
from doubleunder.engine.execute.outcome import Overrun
from doubleunder_worker.protocol import STARTUP, Spec, function_of
from doubleunder_worker.system.supervisor import adopt_orphans

MAIN = Path(worker.__file__).with_name("main.py")
WAIT_SECONDS = 60  # that any step may be blocked for, on top of its limit
BLOCKED_AFTER_SECONDS = 0.5
LOG_TAIL_BYTES = 65536
BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
BACKSTOP = 50  # times the limit on waiting, for a process that is stuck in the kernel


class CancelledError(Exception):
    """The run is ending, so this worker gives up."""


@dataclass(frozen=True)
class Limits:
    seconds: Mapping[str, float]  # of processor time, for the startup and for any case of each test function
    other_seconds: float
    memory: int
    output: int  # bytes written in one step, to files or pipes
    tick: float  # how often they are checked


class Worker:
    """A process that runs one session. It and all that it starts end on `close`, or when this process ends."""

    def __init__(self, spec: Spec, env: Mapping[str, str], output: IO[bytes], *, keeps_stdout: bool) -> None:
        spec_file = Path(spec["log"]).with_name("spec.json")
        spec_file.write_text(json.dumps(spec))
        fds = [] if spec["channel"] is None else [spec["channel"]]
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(MAIN), str(spec_file), *map(str, fds)],
            stdin=subprocess.PIPE,
            stdout=output if keeps_stdout else subprocess.DEVNULL,
            stderr=output,
            env=env,
            pass_fds=fds,
            start_new_session=True,  # Ctrl-C must not look like a failing test
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        )
        self.waiter = threading.Thread(target=self.process.wait, daemon=True)  # a timed `wait` only polls
        self.waiter.start()

    def has_ended(self, seconds: float) -> bool:
        self.waiter.join(seconds)
        return self.process.returncode is not None

    def close(self) -> int:
        assert self.process.stdin
        self.process.stdin.close()
        if not hasattr(os, "fork") and not self.has_ended(0):  # it has no supervisor
            end_descendants(self.process.pid)
            self.process.kill()
        return self.process.wait()


@contextlib.contextmanager
def no_strays() -> Iterator[None]:
    """If a supervisor is itself killed, what it supervised comes to this process, and is ended here."""
    inherited = family(os.getpid())  # such as a shell's `tee`, which is not ours to end
    adopt_orphans()
    try:
        yield
    finally:
        while strays := set(filter(_is_alive, psutil.Process().children())) - set(inherited):
            end_all(process for stray in strays for process in family(stray.pid, whole=True))
            time.sleep(0.001)


def family(pid: int, *, whole: bool = False) -> list[psutil.Process]:
    """The process's descendants, and if `whole`, itself."""
    try:
        return [*([psutil.Process(pid)] if whole else []), *psutil.Process(pid).children(recursive=True)]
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


@dataclass(frozen=True)
class Watchdog:
    limits: Limits | None
    cancelled: threading.Event
    on_blocked: Callable[[], None] = lambda: None

    def wait(self, has_ended: Callable[[float], bool], pid: int, log: Path) -> Overrun | None:
        """For the end, or until `pid` and its descendants pass a limit. The clocks start again with each event.

        Time spent waiting for a processor counts towards no limit.
        """
        log_size, step, limits = -1, STARTUP, self.limits
        meter, since = _Meter(), _Use()
        while not self.cancelled.is_set():
            if has_ended(limits.tick if limits else 0.25):
                return None
            if limits is None:
                continue
            memory = meter.sample(pid, limits.tick, since)
            if (size := log.stat().st_size) != log_size:
                log_size, step, since = size, _latest_step(log) or step, _Use()
            limit = limits.seconds.get(function_of(step), limits.other_seconds)
            if memory > limits.memory:
                return "memory"
            if since.written > limits.output:
                return "output"
            if since.cpu > limit:
                return "cpu"
            if since.idle > WAIT_SECONDS + limit or since.wall > (WAIT_SECONDS + limit) * BACKSTOP:
                return "idle"
            if since.idle >= BLOCKED_AFTER_SECONDS:
                self.on_blocked()
        raise CancelledError


def _latest_step(log: Path) -> str | None:
    with log.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - LOG_TAIL_BYTES, 0))
        lines = file.read().split(b"\n")[:-1]
    return next((json.loads(line)[1] for line in reversed(lines) if line.startswith(b'["began"')), None)


@dataclass
class _Use:
    cpu: float = 0
    idle: float = 0
    wall: float = 0
    written: int = 0


class _Meter:
    def __init__(self) -> None:
        self.totals: dict[int, tuple[float, int]] = {}

    def sample(self, pid: int, tick: float, use: _Use) -> int:
        """Adds one tick to `use`, and returns the memory in use now."""
        before, busy, memory = use.cpu, False, 0
        for process in family(pid, whole=True):
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu = sum(process.cpu_times()[:4])  # with that of the children it has waited for
                # A fork server has a past, so a process's first sample only sets its starting point.
                earlier_cpu, earlier_written = self.totals.get(process.pid, (max(cpu - tick, 0), 0))
                self.totals[process.pid] = cpu, (written := _written(process) or earlier_written)
                use.cpu += cpu - earlier_cpu
                use.written += written - earlier_written
                # Other systems call a sleeping process running.
                busy |= process.status() in BUSY if sys.platform == "linux" else cpu > earlier_cpu
                memory += process.memory_info().rss
        use.idle += 0 if busy else max(tick - (use.cpu - before), 0)
        use.wall += tick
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
