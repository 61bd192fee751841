"""Runs a command, and measures it together with every process that it starts. Linux only."""

import contextlib
import os
import resource
import select
import subprocess
import tempfile
import time
from dataclasses import dataclass

import psutil

from doubleunder.probe.system import adopt_orphans, reap

SAMPLE_SECONDS = 1


@dataclass(frozen=True)
class Usage:
    cpu: float
    wall: float
    memory: int  # the peak over all processes, with shared pages counted once
    own_memory: int  # the peak resident size of the first process
    output: str


def measure(command, cwd, statuses=(0,), **variables):
    adopt_orphans()  # or a child that outlives its parent would not be counted
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env["PATH"] = os.pathsep.join([os.path.dirname(command[0]), env["PATH"]])
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        cpu, began, memory, own_memory = _children_cpu(), time.perf_counter(), 0, 0
        process = psutil.Popen(command, cwd=cwd, env=env | variables, stdout=log, stderr=subprocess.STDOUT)
        ended = os.pidfd_open(process.pid)
        while not _is_readable(ended):
            memory = max(memory, sum(map(_proportional_size, psutil.Process().children(recursive=True))))
            own_memory = max(own_memory, _peak_resident_size(process.pid))
        wall, status = time.perf_counter() - began, process.wait()
        os.close(ended)
        reap()
        log.seek(0)
        output = log.read()
    if status not in statuses:
        raise SystemExit(f"{output[-3000:]}\n{command} ended with status {status}")
    return Usage(_children_cpu() - cpu, wall, memory, own_memory, output)


def _is_readable(fd):
    return bool(select.select([fd], [], [], SAMPLE_SECONDS)[0])


def _children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _proportional_size(process):
    with contextlib.suppress(psutil.Error):
        return process.memory_full_info().pss
    return 0


def _peak_resident_size(pid):
    with open(f"/proc/{pid}/status") as status:
        return sum(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))
