"""Starts sessions for code outside the engine that has a job of its own to do in them, as `explain` has."""

import contextlib
import socket
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from doubleunder.engine.execute import resources
from doubleunder.engine.execute.fresh_process import run_session
from doubleunder.engine.execute.limits import GIB, Limits, Watchdog
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.process import Worker
from doubleunder.engine.execute.workdir import Workdir
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.project.config import Suite
from doubleunder_worker.protocol import GuardRules, Job, Listening, Session, Trial, UnmutatedTrial
from doubleunder_worker.wire import Channel, decode_all

TICK_SECONDS = 0.25


@dataclass(frozen=True)
class SuiteRun:
    """Describes one run of a suite in a new process. It goes on after a test fails."""

    suite: Suite
    # Given the path of a file, this returns a job that writes its messages there.
    make_job: Callable[[str], Job] | None = None
    trial: Trial = field(default_factory=UnmutatedTrial)
    edited: Mapping[str, bytes] = field(default_factory=dict)
    rules: GuardRules | None = None  # only a run with no edits may go without
    listening: Listening | None = None
    step_seconds: float | None = None  # the limit on processor time; with None, there are no limits at all
    only: tuple[str, ...] = ()  # if not empty, the only tests to keep


def run_suite(workspace: Workspace, run: SuiteRun) -> tuple[Outcome, tuple[Any, ...]]:
    """Run the suite to its end, and return how it ended and the messages that its job wrote."""
    assert run.rules is not None or not run.edited
    limits = None
    if run.step_seconds is not None:
        limits = Limits({}, run.step_seconds, resources.memory() // 2, GIB, TICK_SECONDS)
    with _borrowed_workdir(workspace) as workdir:
        messages = workdir.home / "messages"
        messages.write_bytes(b"")
        session = replace(
            _session(workspace, run.suite, workdir),
            job=run.make_job(str(messages)) if run.make_job else None,
            trial=run.trial,
            only=run.only,
            listening=run.listening,
            stops_at_failure=False,
        )
        watchdog = Watchdog(limits, workspace.cancelled)
        outcome = run_session(workspace, workdir, session, run.edited, watchdog, rules=run.rules)
        return outcome, decode_all(messages.read_bytes())


@contextlib.contextmanager
def serve_job(
    workspace: Workspace, suite: Suite, job: Job, variables: Mapping[str, str]
) -> Iterator[Channel]:
    """Start a session under the listener, and yield a channel to its job.

    Before the job runs any mutant, it must put guard rules in its log and call `begin_trial`. `variables` are added
    to its environment. It ends with the block, and so does all that it has started.
    """
    our_end, their_end = socket.socketpair()
    channel = Channel(our_end.detach())
    with contextlib.closing(channel), _borrowed_workdir(workspace) as workdir:
        session = _session(workspace, suite, workdir)
        session = replace(session, job=job, listening="changes", channel=their_end.fileno())
        workdir.start_log(None)
        with their_end, workdir.output.open("wb") as output:
            worker = Worker(workspace, session, output, keeps_stdout=True, extra_variables=variables)
        with contextlib.closing(worker):
            try:
                yield channel
            except Exception:
                workspace.log.info("a session for %s:\n%s", type(job).__name__, workdir.end_of_output())
                raise


def _session(workspace: Workspace, suite: Suite, workdir: Workdir) -> Session:
    return workspace.session(Target(suite, files=(), independent=False), workdir)


@contextlib.contextmanager
def _borrowed_workdir(workspace: Workspace) -> Iterator[Workdir]:
    workdir = workspace.take_workdir()
    try:
        yield workdir
    finally:
        workspace.give_back(workdir)
