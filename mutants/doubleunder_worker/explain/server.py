"""Stops a pytest session once it is configured, and turns it into a sandbox that runs scripts under the guard.

The project's conftest.py and plugins have then set it up as they do for a test. The controller has this process
fork once for each version of the code, and has those fork again to run scripts. All of them take the same requests,
each on a socket of its own, and end when that closes.
"""

import gc
import logging
import math
import os
import warnings
from typing import NoReturn

import pytest

from ..protocol import GuardRules
from ..session.run import JobPlugin, SessionContext
from ..system.supervisor import reap
from ..wire import Channel, encode
from . import interface, limits, set_order
from .elsewhere import pretend_to_be_elsewhere
from .evaluate import MAX_LINES, run_script
from .guard import CallGuard
from .importer import SubjectImporter
from .names import SCRIPT_MODULE, SubjectNames
from .protocol import (
    LEAVES_A_THREAD,
    NOT_RUN,
    TOO_LONG,
    DescribeInterface,
    ForkSandbox,
    ImportVersion,
    RunScripts,
    SandboxFailed,
    ScriptResult,
    ServeSandbox,
)
from .state import StateKeeper

MAX_TIMEOUTS = 2  # after so many scripts have run out of time, the rest of their request is given up


def make_plugin(context: SessionContext) -> JobPlugin:
    return SandboxServer(context)


class SandboxServer(JobPlugin):
    def __init__(self, context: SessionContext) -> None:
        session = context.session
        assert isinstance(session.job, ServeSandbox) and session.channel is not None
        self._context = context
        self._is_elsewhere = session.job.is_elsewhere
        self._channel = Channel(session.channel)
        self._names = SubjectNames(session.places.root, session.job.subject, session.places.private)
        self._guard = CallGuard(self._names.file_numbers, session.places.log)
        self._importer = SubjectImporter(self._names, self._guard, varies_set_order=self._is_elsewhere)
        self._state = StateKeeper(self._names)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> NoReturn:
        """Serve requests in place of collecting tests, until the controller closes the channel."""
        try:
            self._prepare()
            self._channel.send(os.getpid())
            while True:
                self._handle(self._channel.receive())
        except EOFError:
            os._exit(0)
        except BaseException as error:
            self._channel.send(SandboxFailed(f"{type(error).__name__}: {error}"))
        finally:
            os._exit(1)

    def _prepare(self) -> None:
        self._forbid_changes_outside_the_copy()
        self._importer.install()
        self._guard.install(kept_descriptor=self._channel.fileno())
        limits.handle_timer_signals()
        # As in a test, log records aren't printed. The project's own handlers still run, so the guard sees them.
        logging.root.addHandler(logging.NullHandler())
        os.environ["PYTEST_CURRENT_TEST"] = f"{SCRIPT_MODULE}.py::{SCRIPT_MODULE} (call)"
        warnings.simplefilter("ignore")
        # We import the subject and forget it, so that each fork finds its libraries loaded and its code compiled.
        self._importer.unload_project()
        self._importer.import_files(self._names.module_of_file)
        self._importer.unload_project()
        if self._is_elsewhere:
            pretend_to_be_elsewhere()
        limits.limit_memory()

    def _forbid_changes_outside_the_copy(self) -> None:
        """Give the engine's guard rules that allow no change outside the copy.

        Until now it had no rules, so that conftest.py could load.
        """
        session = self._context.session
        with open(session.places.log, "wb") as log:
            log.write(encode(GuardRules()))
        self._context.begin_trial(session.trial)

    def _handle(self, request: object) -> None:
        match request:
            case ForkSandbox():
                self._fork()
            case ImportVersion(files, edited):
                self._importer.use_edits(edited)
                self._importer.import_files(files)
                self._state.remember()  # here, so that each fork need not
            case DescribeInterface():
                self._describe_interface()
            case RunScripts():
                self._run_scripts(request)

    def _fork(self) -> None:
        reap()
        gc.freeze()  # otherwise a collection in the fork would copy every page of memory
        with self._guard.suspended():
            forks_channel = Channel(self._channel.take_descriptor())
            is_fork = os.fork() == 0
        if is_fork:
            self._channel.close()
            self._channel = forks_channel
            self._channel.send(os.getpid())
        else:
            forks_channel.close()

    def _describe_interface(self) -> None:
        lines: list[int] = []
        with limits.tracing_lines(self._names.file_numbers, lines, math.inf):
            unimportable = self._importer.import_files(self._names.module_of_file)
        self._channel.send(interface.describe(self._names, frozenset(lines), unimportable))
        self._state.remember()

    def _run_scripts(self, request: RunScripts) -> None:
        timeouts = 0
        unsent = []
        for number, script in enumerate(request.scripts, 1):
            if timeouts < MAX_TIMEOUTS:
                seed = 0 if request.first_seed is None else request.first_seed + number
                set_order.go_backwards(number % 2 == 0)
                result = run_script(script, request, seed, self._names, self._guard, self._state)
            else:
                result = ScriptResult({}, stopped=NOT_RUN)
            # Running out of lines doesn't count, since that takes little time.
            if result.stopped == TOO_LONG and result.line_count < MAX_LINES:
                timeouts += 1
            unsent.append(result)
            if result.stopped == LEAVES_A_THREAD:
                self._channel.send(unsent)
                return
            if len(unsent) == request.results_per_answer or number == len(request.scripts):
                self._channel.send(unsent)
                unsent = []
