"""This module is the controller's end of a fork server: it starts one, advances it, and asks it for forks."""

import os
import signal
import socket
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from doubleunder.engine.execute import process, resources
from doubleunder.engine.execute.limits import TEARDOWN_SECONDS, Watchdog
from doubleunder.engine.execute.outcome import Outcome, inconclusive, read_outcome, remove_what_it_made
from doubleunder.engine.execute.process import Worker
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.survey.baseline import Baseline
from doubleunder_worker.protocol import (
    Advance,
    AtSnapshot,
    Forked,
    ForkEnded,
    GuardRules,
    ServeForks,
    SwapRefused,
    Trial,
    UnmutatedTrial,
)
from doubleunder_worker.system.supervisor import end_group
from doubleunder_worker.wire import Channel

LOST = (EOFError, ConnectionError)
MAX_AGE_SECONDS = 45
# A server may instead live for this many times the length of the session, if that is longer.
MAX_AGE_IN_SESSIONS = 10


class SnapshotError(Exception):
    """The unmutated session did not get as far as the snapshot. `outcome` says how it ended."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class ForkServer:
    """This drives a worker that runs the unmutated suite in its own copy of the project, and forks trials.

    The server can only move forward through the session. Once it has died or hung it is *lost*, and can't be reused.
    """

    def __init__(self, workspace: Workspace, baseline: Baseline, forgiven: tuple[str, ...]) -> None:
        self.workspace = workspace
        self.baseline = baseline
        self.workdir = workspace.take_workdir()
        self.born = time.monotonic()
        self.snapshot = 0  # the step that it is waiting before
        self.waiting: AtSnapshot | None = None
        self.is_lost = False

        coverage_map = baseline.coverage_map
        steps = (
            (coverage_map.name(number), step.random_states) for number, step in enumerate(coverage_map.steps)
        )
        ours, theirs = socket.socketpair()
        self.channel = Channel(ours.detach())
        session = replace(
            workspace.session(baseline.target, self.workdir),
            trial=UnmutatedTrial(forgiven=forgiven),
            job=ServeForks(tuple(steps), coverage_map.lends_from),
            listening=baseline.listening,
            channel=theirs.fileno(),
        )
        self.workdir.start_log(None)
        with theirs, self.workdir.output.open("wb") as output:
            self.worker = Worker(workspace, session, output, keeps_stdout=False)

    def can_reach(self, snapshot: int) -> bool:
        return self.snapshot <= snapshot and not self.is_lost

    def is_lending(self) -> bool:
        """Say whether it has set up a service, such as a database, which its trials borrow."""
        return self.snapshot >= self.baseline.coverage_map.lends_from

    def is_old(self) -> bool:
        """Say whether the server has lived so long that it should be replaced.

        The clock runs on while a snapshot waits, so something that the session has cached may expire.
        """
        coverage_map = self.baseline.coverage_map
        session_seconds = coverage_map.seconds(0, coverage_map.tests.last)
        return time.monotonic() - self.born > max(MAX_AGE_SECONDS, MAX_AGE_IN_SESSIONS * session_seconds)

    def run(
        self, snapshot: int, trial: Trial, files: Mapping[str, bytes], rules: GuardRules, watchdog: Watchdog
    ) -> Outcome:
        """Run a trial in a fork of this snapshot, with these files edited. Raises SnapshotError."""
        if self.waiting is None or self.snapshot != snapshot:
            self.waiting = self._advance(snapshot, watchdog)
        if self.waiting.obstacle:
            return inconclusive(self.waiting.obstacle)
        self.workdir.start_log(rules)
        with self.workdir.edited(files):
            try:
                outcome = self._fork(self.waiting.pid, trial, watchdog)
            except LOST:
                self.is_lost = True
                self.workspace.log.info("a fork server was lost:\n%s", self.workdir.end_of_output())
                outcome = inconclusive("its fork server was lost")
            except BaseException:
                # The trial must have ended before we clear up after it.
                process.end_descendants(self.waiting.pid)
                raise
            finally:
                remove_what_it_made(self.workdir.log)
        # Forking may itself have caused the error, so leave the verdict to a later attempt.
        if outcome.error:
            self.workspace.log.info("an error in a fork:\n%s", outcome.error)
            return inconclusive("pytest had an internal error")
        return replace(outcome, opened=self.workdir.opened)

    def close(self) -> None:
        """End the server. One that has set up a service first tears that down, which it does once we hang up."""
        self.workdir.start_log(None)
        self.channel.close()
        if self.is_lending():
            self.worker.has_ended(TEARDOWN_SECONDS)
        self.worker.close()
        self.workspace.give_back(self.workdir)

    def _advance(self, snapshot: int, watchdog: Watchdog) -> AtSnapshot:
        """Have the server run on to the snapshot, and remember the state of its copy there."""
        log, overrun, oom_kills = self.workdir.log, None, resources.oom_kills()
        try:
            # Clear the last trial's log. On the first advance there is none, and the server is already writing here.
            if self.waiting:
                self.workdir.start_log(None)
            self.channel.send(Advance(snapshot))
            overrun = watchdog.wait(
                self.channel.has_message, self.worker.interrupt, self.worker.process.pid, log
            )
            if not overrun:
                waiting: AtSnapshot = self.channel.receive()
                self.snapshot = snapshot
                if self.workdir.mark():
                    return waiting
                return waiting._replace(
                    obstacle="the tests have written too much to put back after each trial"
                )
        except LOST:
            pass
        self.is_lost = True
        outcome = read_outcome(log, 1, overrun, was_oom=resources.oom_kills() != oom_kills)
        said = outcome.error or self.workdir.end_of_output()
        self.workspace.log.info("a fork server ended at %s: %s\n%s", outcome.step, outcome.detail, said)
        raise SnapshotError(outcome)

    def _fork(self, server_pid: int, trial: Trial, watchdog: Watchdog) -> Outcome:
        oom_kills = resources.oom_kills()
        self.channel.send(trial)
        answer: Forked | SwapRefused = self.channel.receive()
        if isinstance(answer, SwapRefused):
            return inconclusive(answer.reason)
        try:
            interrupt = partial(os.kill, answer.pid, signal.SIGINT)
            overrun = watchdog.wait(self.channel.has_message, interrupt, server_pid, self.workdir.log)
            if overrun:
                process.end_descendants(server_pid)
            end: ForkEnded = self.channel.receive()
        except LOST:
            end_group(answer.pid)
            raise
        if end.left_processes:
            process.end_descendants(server_pid)
        outcome = read_outcome(
            self.workdir.log, end.status, overrun, was_oom=resources.oom_kills() != oom_kills
        )
        return replace(outcome, seconds=end.seconds)
