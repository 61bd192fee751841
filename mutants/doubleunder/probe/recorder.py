"""Turns a pytest session into events."""

import errno
import os
import random
from collections.abc import Generator, Iterable
from typing import Any, NoReturn

import pytest

from .protocol import SHUTDOWN, STARTUP, Log, Spec

DETAIL_WIDTH = 200
GREEN = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)  # skipping every test is not a failure


class Recorder:
    def __init__(self, spec: Spec, log: Log) -> None:
        self.root = spec["root"]
        self.log = log
        self.forgiven = set(spec["forgiven"])
        self.stops_at_failure = spec["mode"] not in ("baseline", "survey")
        self.session: pytest.Session | None = None
        self.step = STARTUP
        self.cause = "failed"
        self.read_chance = random.getstate  # bound now, as a test may replace it
        self.chance: object = None
        self.expected: str | None = None  # what a glance at this test raised
        self.is_repeating = False  # the next test to begin is the one that was just glanced at
        self.failed = self.forgave = self.ran_every_test = False

    def name(self, nodeid: str) -> str:
        return nodeid.replace(self.root, ".")

    def fail(self, detail: str) -> None:
        if self.step in self.forgiven:
            self.forgave = True
            return
        if self.expected not in (None, detail):
            self.give_up()
        self.failed, self.expected = True, None
        self.log.emit("failed", self.step, detail.replace(self.root, ".")[:DETAIL_WIDTH])
        if self.session and self.stops_at_failure:
            self.session.shouldfail = "the first failure decides"

    def give_up(self) -> NoReturn:
        """This trial can't decide."""
        self.log.emit("undecided")
        os._exit(0)

    def leave(self) -> NoReturn:
        """The outcome is settled, but fixtures still clean up after themselves."""
        try:
            if self.session:
                self.session._setupstate.teardown_exact(None)
        finally:
            os._exit(1)

    def finish(self, status: int) -> None:
        expected: Iterable[int] = (*GREEN, pytest.ExitCode.TESTS_FAILED) if self.forgave else GREEN
        if not self.failed and not self.ran_every_test:
            self.fail(f"pytest stopped early, with status {int(status)}")
        elif not self.failed and status not in expected:
            self.fail(f"pytest ended with status {int(status)}")
        self.log.emit("finished")

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.session = session

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.fail(f"{report.nodeid} can't be collected")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        result = yield
        self.ran_every_test = True
        self.begin(SHUTDOWN)
        return result

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.note_draws()
        self.begin(self.name(nodeid))

    def pytest_runtest_logfinish(self) -> None:
        self.note_draws()

    def note_draws(self) -> None:
        """Say if the `random` module has been drawn on since the last call."""
        earlier, self.chance = self.chance, self.read_chance()
        if earlier not in (None, self.chance):
            self.log.emit("drew", self.step)

    def begin(self, step: str) -> None:
        if not self.is_repeating:
            self.log.emit("began", step)
        self.step, self.cause, self.is_repeating = step, "failed", False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[Any]) -> Generator[None, object, object]:
        report = yield  # a unittest case's exception is only filled in here
        if call.excinfo:
            self.cause, error = call.excinfo.typename, call.excinfo.value
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                self.log.emit("disk-full")
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:  # a subtest's report comes here too, apart from its test's
            self.fail(self.cause)
