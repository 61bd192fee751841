"""Finds how many processors and how much memory there are, within any container's limits."""

import contextlib
import math
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
OOM_KILLS = re.compile(rb"^oom_kill (\d+)", re.MULTILINE)


def cores() -> int:
    """Return how many processors we may use at once."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _groups("cpu"):
        quota = _numbers(folder / "cpu.max") or _numbers(
            folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us"
        )
        if quota and quota[0] > 0:
            counts.append(math.ceil(quota[0] / quota[1]))
    return min(counts)


def memory() -> int:
    """Return how many bytes of memory we may use."""
    files = (
        folder / name for folder in _groups("memory") for name in ("memory.max", "memory.limit_in_bytes")
    )
    return min([psutil.virtual_memory().total, *(limit for file in files for limit in _numbers(file))])


def oom_kills() -> int:
    """Return a count that goes up when the kernel kills a process for memory. It is zero where that isn't known."""
    if counter := _oom_counter():
        with contextlib.suppress(OSError):
            return sum(map(int, OOM_KILLS.findall(counter.read_bytes())))
    return 0


@cache
def _oom_counter() -> Path | None:
    own = (folder / name for folder in _groups("memory") for name in ("memory.events", "memory.oom_control"))
    return next((file for file in (*own, Path("/proc/vmstat")) if os.access(file, os.R_OK)), None)


def _groups(controller: str) -> Iterator[Path]:
    """Yield this process's control groups, innermost first. A limit on any of them applies."""
    with contextlib.suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                yield from (CGROUPS / controllers / folder for folder in (group, *group.parents))


def _numbers(*files: Path) -> list[int]:
    """Return the numbers in these files, or none if a file is missing or says that there is no limit."""
    try:
        return [int(word) for file in files for word in file.read_text().split()]
    except (OSError, ValueError):
        return []
