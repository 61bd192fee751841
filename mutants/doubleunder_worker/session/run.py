"""Runs one pytest session, from its start to its end."""

import atexit
import contextlib
import gc
import subprocess
import sys
import threading
from dataclasses import dataclass

import pytest

from ..protocol import Session, Trial
from ..system import guard, landlock
from ..system.log import Log
from ..system.originals import os
from .children import Children
from .determinism import Determinism
from .identity import XdistIdentity
from .lookups import LookupLog
from .recorder import Recorder
from .selection import Selection

ALWAYS_WRITABLE = ("/dev", "/proc", "/sys")  # the guard takes no interest in these


@dataclass(frozen=True)
class SessionContext:
    """Holds what a job's plugin is given to work with."""

    session: Session
    recorder: Recorder
    children: Children
    is_listened_to: bool  # the supervisor hears this process's system calls

    def begin_trial(self, trial: Trial) -> None:
        """Put this process under the guard's rules, if the log has any, and count what follows as the trial's."""
        rules = guard.rules_in(self.session.places.log) if self.is_listened_to else None
        if rules:
            landlock.restrict_to([*self.session.places.private, *ALWAYS_WRITABLE, *rules.folders])
        self.recorder.begin_trial(trial)


class JobPlugin:
    """This is the base of the pytest plugins that do a session's job."""

    def start(self) -> None:
        """Begin the job. pytest is imported, but has not started."""

    def finish(self) -> None:
        """End the job. Nothing more of the project's will run."""


def prepare(
    session: Session, log: Log, children: Children, lookups: LookupLog, *, is_listened_to: bool
) -> SessionContext:
    """Return the session's context, with a new recorder. If children must load our code, patch `Popen` so they do."""
    if children.must_be_reached:
        children.keep_on_path(subprocess.Popen)
    return SessionContext(session, Recorder(session, log, lookups), children, is_listened_to)


def run(context: SessionContext, job_plugin: JobPlugin | None) -> None:
    """Run pytest with our plugins."""
    session, recorder = context.session, context.recorder
    plugins: list[object] = [Determinism(session.places), recorder, recorder.fixtures]
    if session.isolated:
        plugins.append(XdistIdentity())
    if session.only or session.without:
        plugins.append(Selection(session.only, session.without, recorder.names))
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *session.arguments]
    context.begin_trial(session.trial)
    if job_plugin:
        plugins.append(job_plugin)
        job_plugin.start()
    try:
        status = pytest.main(list(session.arguments), plugins)
    except Exception as error:  # such as from a plugin that imports the project
        recorder.crash(error)
    recorder.finish(status)
    if job_plugin:
        _wind_down()
        gc.disable()  # reporting on a long session would otherwise walk all its objects many times
        job_plugin.finish()
        os._exit(0)  # freeing memory takes time, and can't change the status


def _wind_down() -> None:
    """Wait for threads and run the exit handlers, as Python does before it exits."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
