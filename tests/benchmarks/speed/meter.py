"""Runs a command, and measures it together with every process that it starts. Linux only."""

import contextlib
import ctypes
import os
import resource
import select
import subprocess
import tempfile
import time
from dataclasses import dataclass

import psutil

SAMPLE_SECONDS = 1
ORPHAN_SECONDS = 5
PR_SET_CHILD_SUBREAPER = 36


class RunError(Exception):
    """A run gave no figure."""


@dataclass(frozen=True)
class Usage:
    cpu: float
    wall: float
    memory: int  # the peak over all processes, with shared pages counted once
    output: str


def measure(project, module, *arguments, statuses=(0,), **variables):
    """`python -m`, in the project's folder and environment."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # or orphans would not be counted
    command = [project.venv / "bin/python", "-m", module, *arguments]
    env = variables_for(project) | variables
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        cpu, began = _children_cpu(), time.perf_counter()
        process = subprocess.Popen(command, cwd=project.root, env=env, stdout=log, stderr=subprocess.STDOUT)
        memory = _peak_memory_until_exit(process.pid)
        wall, status = time.perf_counter() - began, process.wait()
        psutil.wait_procs(_descendants(), ORPHAN_SECONDS)
        log.seek(0)
        output = log.read()
    if status not in statuses:
        raise RunError(f"{output[-3000:]}\n{project.name}: {module} ended with status {status}.")
    return Usage(_children_cpu() - cpu, wall, memory, output)


def variables_for(project):
    env = os.environ | project.variables
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    return env | {"PATH": os.pathsep.join([str(project.venv / "bin"), env["PATH"]])}


def _peak_memory_until_exit(pid):
    peak = 0
    with open(os.pidfd_open(pid)) as ended:
        while not select.select([ended], [], [], SAMPLE_SECONDS)[0]:
            peak = max(peak, sum(map(_proportional_size, _descendants())))
    return peak


def _descendants():
    return psutil.Process().children(recursive=True)


def _children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _proportional_size(process):
    with contextlib.suppress(psutil.Error):
        return process.memory_full_info().pss
    return 0
