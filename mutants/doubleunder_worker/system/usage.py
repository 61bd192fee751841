"""Asks the system what this process and its children have used."""

import contextlib
import sys

try:
    from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

    HAS_USAGE = True
except ImportError:  # Windows
    HAS_USAGE = False


def children_mark() -> object:
    """Return a value that changes whenever a child process has ended and been waited for."""
    return getrusage(RUSAGE_CHILDREN).ru_minflt if HAS_USAGE else None


def children_seconds() -> float:
    """Return the processor time of all the children that have been waited for.

    `os.wait4` would give one child's, but it imports `resource`, which may be a module of the project's.
    """
    used = getrusage(RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def switching_mark() -> object:
    """Return a value that changes whenever this process has given up its core, even to a process that it woke."""
    used = getrusage(RUSAGE_SELF) if HAS_USAGE else None
    return used.ru_nvcsw + used.ru_nivcsw if used else object()


def waiting_mark() -> object:
    """Return a value that changes whenever this process has blocked. Where that isn't known, it always changes."""
    return getrusage(RUSAGE_SELF).ru_nvcsw if HAS_USAGE else object()


def peak_memory() -> int:
    """Return the most bytes that this process has held, plus the most that any one child has. Zero if unknown."""
    if not HAS_USAGE:
        return 0
    peak = getrusage(RUSAGE_SELF).ru_maxrss + getrusage(RUSAGE_CHILDREN).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def bytes_written() -> int:
    """Return how much this process has written to files and pipes. Zero if unknown."""
    with contextlib.suppress(OSError), open("/proc/self/io") as counters:
        return sum(int(line.split()[1]) for line in counters if line.startswith("wchar"))
    return 0
