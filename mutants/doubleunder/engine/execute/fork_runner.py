"""The controller's end of a fork server."""

import select
import socket
import time
from collections.abc import Collection, Mapping
from dataclasses import replace

from doubleunder.engine.execute import process, resources
from doubleunder.engine.execute.outcome import Outcome, inconclusive, read_outcome
from doubleunder.engine.execute.process import Watchdog, Worker
from doubleunder.engine.execute.subprocess_runner import output_of
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.survey.baseline import Baseline
from doubleunder_worker.protocol import Trial, receive, send
from doubleunder_worker.system.supervisor import end_group

LOST = (EOFError, ConnectionError)
MAX_AGE_SECONDS = 45


class ServerLostError(Exception):
    """The unmutated session did not get as far as the snapshot."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class ForkServer:
    """Runs the unmutated suite in a copy of its own. It can only move forward, and is no use once it is lost."""

    def __init__(self, workspace: Workspace, baseline: Baseline, forgiven: Collection[str]) -> None:
        self.workspace, self.baseline = workspace, baseline
        self.workdir = workspace.take_workdir()
        self.snapshot, self.pid, self.born = 0, 0, time.monotonic()
        self.obstacle: str | None = None
        self.is_lost = False
        self.channel, theirs = socket.socketpair()
        steps = baseline.coverage_map.steps
        spec = workspace.spec("server", baseline.target, self.workdir, {"forgiven": sorted(forgiven)})
        spec["steps"] = [
            (baseline.coverage_map.name(n), step["random_states"]) for n, step in enumerate(steps)
        ]
        spec["channel"] = theirs.fileno()
        self.workdir.clear_log()
        with theirs, self.workdir.output.open("wb") as output:
            self.worker = Worker(spec, workspace.environment, output, keeps_stdout=False)

    def can_reach(self, snapshot: int) -> bool:
        return self.snapshot <= snapshot and not self.is_lost

    def is_old(self) -> bool:
        """Time doesn't stop for a snapshot, so it is given up before what it has cached is likely to expire."""
        steps = self.baseline.coverage_map
        return time.monotonic() - self.born > max(MAX_AGE_SECONDS, 10 * steps.seconds(0, steps.tests.last))

    def _advance(self, snapshot: int, watchdog: Watchdog) -> None:
        log, overrun, oom_kills = self.workdir.log, None, resources.oom_kills()
        try:
            if self.pid:
                self.workdir.clear_log()
            send(self.channel.fileno(), ("advance", snapshot))
            if not (overrun := watchdog.wait(self._has_answered, self.worker.process.pid, log)):
                self.snapshot, (self.pid, self.obstacle) = snapshot, receive(self.channel.fileno())
                if not self.workdir.mark():
                    self.obstacle = "the tests have written too much to put back after each trial"
                return
        except LOST:
            pass
        self.is_lost = True
        outcome = read_outcome(log, 1, overrun, was_oom=resources.oom_kills() != oom_kills)
        said = outcome.error or output_of(self.workdir)
        self.workspace.log.info("a fork server ended at %s: %s\n%s", outcome.step, outcome.detail, said)
        raise ServerLostError(outcome)

    def run(self, snapshot: int, trial: Trial, files: Mapping[str, bytes], watchdog: Watchdog) -> Outcome:
        """Raises ServerLostError."""
        if self.snapshot != snapshot:
            self._advance(snapshot, watchdog)
        if self.obstacle:
            return inconclusive(self.obstacle)
        self.workdir.clear_log()
        with self.workdir.edited(files):
            try:
                outcome = self._fork(trial, watchdog)
            except LOST:
                self.is_lost = True
                self.workspace.log.info("a fork server was lost:\n%s", output_of(self.workdir))
                outcome = inconclusive("its fork server was lost")
        if outcome.error:  # it may be our doing, so a fresh process must say
            self.workspace.log.info("an error in a fork:\n%s", outcome.error)
            return inconclusive("pytest had an internal error")
        return replace(outcome, opened=self.workdir.opened)

    def close(self) -> None:
        self.worker.close()
        self.channel.close()
        self.workspace.give_back(self.workdir)

    def _fork(self, trial: Trial, watchdog: Watchdog) -> Outcome:
        oom_kills = resources.oom_kills()
        send(self.channel.fileno(), ("fork", trial))
        if isinstance(child := receive(self.channel.fileno()), str):
            return inconclusive(child)
        try:
            if overrun := watchdog.wait(self._has_answered, self.pid, self.workdir.log):
                process.end_descendants(self.pid)
            status, seconds, left_processes = receive(self.channel.fileno())
        except LOST:
            end_group(child)
            raise
        if left_processes:
            process.end_descendants(self.pid)
        was_oom = resources.oom_kills() != oom_kills
        return replace(read_outcome(self.workdir.log, status, overrun, was_oom=was_oom), seconds=seconds)

    def _has_answered(self, seconds: float) -> bool:
        poller = select.poll()
        poller.register(self.channel, select.POLLIN)
        return bool(poller.poll(seconds * 1000))
