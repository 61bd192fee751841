"""Stops code in a sandbox that runs too long or takes too much memory."""

import contextlib
import resource
import signal
import sys
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import Any, NoReturn

from .protocol import line_id

WALL_CLOCK_FACTOR = 10  # code that waits may take this many times its processor time
EXTRA_MEMORY = 2**30  # bytes of address space, on top of what the process has once the subject is imported


class OverrunError(BaseException):
    """Stops code that has used up its time or its lines. It is no `Exception`, so that the subject won't catch it."""


def _raise_overrun(*_: object) -> NoReturn:
    raise OverrunError


def handle_timer_signals() -> None:
    """Prepare the process for `time_limit`."""
    signal.signal(signal.SIGPROF, _raise_overrun)
    signal.signal(signal.SIGALRM, _raise_overrun)


@contextlib.contextmanager
def time_limit(processor_seconds: float) -> Iterator[None]:
    """Raise OverrunError in the block once the time is up, and again at intervals in case it is swallowed."""
    signal.setitimer(signal.ITIMER_PROF, processor_seconds, processor_seconds)
    signal.setitimer(signal.ITIMER_REAL, WALL_CLOCK_FACTOR * processor_seconds, processor_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)


@contextlib.contextmanager
def tracing_lines(file_numbers: Mapping[str, int], lines: list[int], max_lines: float) -> Iterator[None]:
    """Append the id of each line that runs in these files to `lines`, and raise OverrunError at `max_lines`."""

    def line_tracer(first_id: int) -> Any:
        def trace_line(frame: FrameType, event: str, argument: object) -> Any:
            lines.append(first_id + (frame.f_lineno or 0))
            if len(lines) >= max_lines:
                raise OverrunError
            return trace_line

        return trace_line

    tracers = {file: line_tracer(line_id(number, 0)) for file, number in file_numbers.items()}

    def trace_call(frame: FrameType, event: str, argument: object) -> Any:
        # Reading `f_code` raises an audit event, which is slow, so most frames are ruled out without it.
        if frame.f_globals.get("__file__") not in tracers:
            return None
        return tracers.get(frame.f_code.co_filename)

    sys.settrace(trace_call)
    try:
        yield
    finally:
        sys.settrace(None)


def limit_memory() -> None:
    """Let the process grow by EXTRA_MEMORY at most. This does nothing without /proc, or under a lower limit."""
    with contextlib.suppress(ValueError, OSError), open("/proc/self/statm") as sizes:
        size = int(sizes.read().split()[0]) * resource.getpagesize()
        _, hard_limit = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (size + EXTRA_MEMORY, hard_limit))
