"""This module runs a session in a new process, with the edit on disk.

Such a run, in a fresh copy of the project, gives the verdict that every faster way must agree with.
"""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import IO

from doubleunder.engine.execute import resources
from doubleunder.engine.execute.limits import Watchdog
from doubleunder.engine.execute.outcome import Outcome, inconclusive, read_outcome, remove_what_it_made
from doubleunder.engine.execute.process import Worker
from doubleunder.engine.execute.workdir import Workdir
from doubleunder.engine.execute.workspace import Workspace
from doubleunder_worker.protocol import GuardRules, Session


def run_session(
    workspace: Workspace,
    workdir: Workdir,
    session: Session,
    files: Mapping[str, bytes],
    watchdog: Watchdog,
    *,
    rules: GuardRules | None,
    pipe: IO[bytes] | None = None,
) -> Outcome:
    """Run the session to its end with these files edited, and wind the copy back.

    Only a session with no mutant may go without `rules`. `pipe` is our end of the session's channel.
    """
    workdir.start_log(rules)
    began, oom_kills = time.monotonic(), resources.oom_kills()
    with workdir.edited(files), workdir.output.open("wb") as output:
        # A plain trial's standard output is thrown away, since nobody reads it.
        is_trial = session.job is None and session.stops_at_failure
        worker = Worker(workspace, session, output, keeps_stdout=not is_trial)
        try:
            # Close our copy of the pipe, so that its other end sees it close when the worker ends.
            if pipe:
                pipe.close()
            overrun = watchdog.wait(worker.has_ended, worker.interrupt, worker.process.pid, workdir.log)
        finally:
            status = worker.close()
            remove_what_it_made(workdir.log)
        outcome = read_outcome(workdir.log, status, overrun, was_oom=resources.oom_kills() != oom_kills)
    if status < 0 and not overrun:
        outcome = inconclusive("its worker was killed")
    if outcome.kind == "inconclusive" or outcome.error:
        workspace.log.info("a worker: %s\n%s", outcome.detail, outcome.error or workdir.end_of_output())
    return replace(outcome, opened=workdir.opened, seconds=time.monotonic() - began)
