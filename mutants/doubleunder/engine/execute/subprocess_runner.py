"""Runs a session in a new process, with the edit on disk. In a fresh copy, this defines what a verdict is."""

import contextlib
import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import IO

from doubleunder.engine.execute import resources
from doubleunder.engine.execute.outcome import Outcome, inconclusive, read_outcome
from doubleunder.engine.execute.process import Watchdog, Worker
from doubleunder.engine.execute.workdir import Workdir
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder_worker.protocol import Spec, Trial

OUTPUT_TAIL_BYTES = 6000


def run_fresh(
    workspace: Workspace, target: Target, trial: Trial, files: Mapping[str, bytes], watchdog: Watchdog
) -> Outcome:
    with contextlib.closing(workspace.new_workdir()) as workdir:
        return run(workspace, workdir, workspace.spec("plain", target, workdir, trial), files, watchdog)


def run(
    workspace: Workspace,
    workdir: Workdir,
    spec: Spec,
    files: Mapping[str, bytes],
    watchdog: Watchdog,
    pipe: IO[bytes] | None = None,
) -> Outcome:
    workdir.clear_log()
    began, oom_kills = time.monotonic(), resources.oom_kills()
    with workdir.edited(files), workdir.output.open("wb") as output:
        worker = Worker(spec, workspace.environment, output, keeps_stdout=spec["mode"] != "plain")
        with contextlib.closing(worker):
            if pipe:  # the worker has its own, and the other end must see that close
                pipe.close()
            overrun = watchdog.wait(worker.has_ended, worker.process.pid, workdir.log)
        status = worker.process.returncode
        outcome = read_outcome(workdir.log, status, overrun, was_oom=resources.oom_kills() != oom_kills)
    if status < 0 and not overrun:
        outcome = inconclusive("its worker was killed")
    if outcome.kind == "inconclusive" or outcome.error:
        workspace.log.info("a worker: %s\n%s", outcome.detail, outcome.error or output_of(workdir))
    return replace(outcome, opened=workdir.opened, seconds=time.monotonic() - began)


def output_of(workdir: Workdir) -> str:
    """The end of what its latest process printed."""
    with workdir.output.open("rb") as output:
        output.seek(max(output.seek(0, os.SEEK_END) - OUTPUT_TAIL_BYTES, 0))
        return output.read().decode(errors="replace")
