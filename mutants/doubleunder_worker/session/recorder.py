"""Turns a pytest session into events, and ends it as soon as the trial is decided."""

import errno
import functools
import linecache
import traceback
from collections import defaultdict
from collections.abc import Generator, Sequence
from itertools import zip_longest
from typing import Any, NoReturn

import pytest

from ..protocol import (
    SHUTDOWN,
    STARTUP,
    ChosenTests,
    DiskFull,
    Failure,
    FailureRepeated,
    MutantTrial,
    ReorderedSession,
    RestOfSession,
    ServeForks,
    Session,
    StepBegan,
    StepFailed,
    StepSkipped,
    Trial,
    TrialBegan,
    TrialEnded,
    UnmutatedTrial,
    WorkerError,
    function_of,
)
from ..system.log import Log
from ..system.originals import os, time
from ..system.usage import children_mark
from .calls import CAN_NAME_FUNCTIONS, MAX_TRACED_CALLS, CallLog
from .chance import random_states, shuffle_memory
from .fixtures import Fixtures
from .hooks import wrapper
from .lookups import LookupLog
from .names import NodeNames, is_test_file, nothing_collected

DETAIL_WIDTH = 200
GREEN = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)  # skipping every test is not a failure
MAX_REPEATS = 3
REPEAT_WITHIN_SECONDS = 0.01  # the first repeat is made however long it takes

Raised = tuple[str, int]  # an exception's type, and the depth of the stack where it was raised
NOTHING_RAISED: Raised = ("failed", 0)


class _EndOfTests(BaseException):
    """Leaves pytest's loop over the tests. `pytest.exit` would too, but formats a traceback, which takes 0.1 s."""


class Recorder:
    """This pytest plugin runs a trial's tests and logs what they do."""

    def __init__(self, session: Session, log: Log, lookups: LookupLog) -> None:
        self.places = session.places
        self.stops_at_failure = session.stops_at_failure
        self.log = log
        self.lookups = lookups
        self.names = NodeNames(session.places.root)
        self.fixtures = Fixtures()
        self.trial = session.trial
        mapped_steps = session.job.steps if isinstance(session.job, ServeForks) else ()
        self.mapped = {name for name, _ in mapped_steps}
        self.is_fork_server = bool(mapped_steps)
        logs_calls = self.is_fork_server and session.independent and CAN_NAME_FUNCTIONS
        self.calls = CallLog(session.places.root) if logs_calls else None
        self.calls_at_failure: frozenset[str] | None = None

        self.pytest_session: pytest.Session | None = None
        self.step = STARTUP
        self.tests_run = 0
        self.raised = NOTHING_RAISED  # in the current test
        self.is_assertion = True
        self.failures: list[Raised] = []
        self.is_driving = False  # we, and not pytest's own loop, are running the tests
        self.has_forgiven = self.has_warned = False
        self.is_complete = False  # every test that the trial wanted has run
        self.is_cut_short = False

    # The trial as a whole

    def begin_trial(self, trial: Trial) -> None:
        """Count everything from here on as the trial's doing."""
        self.trial = trial
        self.log.owner = os.getpid()
        self.random_states_at_start = random_states()
        self.children_at_start = children_mark()
        self.has_warned = False
        for file in trial.edited:
            linecache.cache.pop(os.path.join(self.places.root, file), None)
        if not isinstance(trial, MutantTrial) or trial.shuffles_memory:
            shuffle_memory()
        self.log.emit(TrialBegan(os.getpid()))

    def leave_snapshot(self) -> None:
        """Forget, in a new fork, what was noted of the session that it was forked from."""
        self.lookups.clear()
        if self.calls and isinstance(self.trial, MutantTrial) and isinstance(self.trial.tests, ChosenTests):
            self.calls.calls_left = MAX_TRACED_CALLS
        elif self.calls:  # an unmutated run isn't stored, and a whole session calls most functions anyway
            self.calls.stop_if_slow()

    def finish(self, status: int) -> None:
        """End the trial, now that pytest has returned this status."""
        expected = (*GREEN, pytest.ExitCode.TESTS_FAILED) if self.has_forgiven else GREEN
        if not self.failures and not self.is_complete:
            self._fail(f"pytest stopped early, with status {int(status)}", "crash")
        elif not self.failures and not self.is_cut_short and status not in expected:
            self._fail(f"pytest ended with status {int(status)}", "crash")
        self._log_end()

    def crash(self, error: Exception) -> NoReturn:
        """End the trial, now that pytest has let an exception out."""
        self._blame(error)
        traceback.print_exception(error)
        self._log_end()
        raise SystemExit(1)

    def _blame(self, error: BaseException) -> None:
        """Log an exception as the suite's failure if it came through the project's code, or else as our error."""
        frames = traceback.walk_tb(error.__traceback__)
        if any(frame.f_code.co_filename.startswith(self.places.top) for frame, _ in frames):
            self._fail(type(error).__name__, "exception")
        else:
            self.log.emit(WorkerError("".join(traceback.format_exception(error))))

    def _fail(self, detail: str, how: Failure, collector: str = "") -> None:
        if not self.failures or not self.stops_at_failure:
            detail = detail.replace(self.places.root, ".")[:DETAIL_WIDTH]
            self.log.emit(StepFailed(self.step, detail, "import" if self.step == STARTUP else how, collector))
        self.failures.append(self.raised)

    def _log_end(self) -> None:
        self.log.emit(
            TrialEnded(
                drew=random_states() != self.random_states_at_start,
                spawned=children_mark() != self.children_at_start,
                calls=self.calls_at_failure or (self.calls.so_far() if self.calls else None),
                lookups=self.lookups.so_far(),
            )
        )

    def _cut_short(self) -> NoReturn:
        """End the session now that its outcome is settled. Fixtures still clean up after themselves."""
        self.is_complete = self.is_cut_short = True
        if self.trial.cleans_up and not self.fixtures.is_borrowing:
            pytest.exit("the trial is decided", returncode=0)
        try:
            self.fixtures.tear_down_own()
        finally:
            self._log_end()
            os._exit(0)

    def _begin_shutdown(self) -> None:
        self.is_complete = True
        self.step = SHUTDOWN
        self.log.emit(StepBegan(SHUTDOWN))

    # Running tests

    @functools.cached_property
    def items_by_name(self) -> dict[str, list[pytest.Item]]:
        """Return the session's tests, each under its own name and under its function's."""
        items = defaultdict(list)
        for item in self._items:
            name = self.names.of(item)
            for key in {name, function_of(name)}:
                items[key].append(item)
        return items

    @functools.cached_property
    def unmapped(self) -> list[str]:
        """Return the tests that a fork server's map lacks, such as cases that a mutant has added."""
        names = map(self.names.of, self._items if self.mapped else ())
        return [name for name in names if name not in self.mapped and function_of(name) not in self.mapped]

    @property
    def _items(self) -> list[pytest.Item]:
        return self.pytest_session.items if self.pytest_session else []

    def run_all_in_reverse(self) -> None:
        """Run every test again, in reverse order."""
        items = self._items[::-1]
        for item, next_item in zip_longest(items, items[1:]):
            self._run(item, next_item)

    def _named(self, names: Sequence[str]) -> list[pytest.Item]:
        """Return these tests, and then the unmapped ones. A case that isn't found stands for its function."""
        items: list[pytest.Item] = []
        for name in (*names, *self.unmapped):
            items += self.items_by_name.get(name) or self.items_by_name.get(function_of(name), [])
        return list(dict.fromkeys(items))

    def _run(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        self.is_driving = True
        item.config.hook.pytest_runtest_protocol(
            item=item, nextitem=next_item or self.fixtures.after_last_test()
        )

    def _run_chosen(self, chosen: list[pytest.Item], config: pytest.Config) -> NoReturn:
        """Run these tests in place of the rest of pytest's loop."""
        self.fixtures.tear_down_before(chosen[0] if chosen else None)
        for item, next_item in zip_longest(chosen, chosen[1:]):
            self._run(item, next_item)
            self._end_if_decided(item, next_item)
        if not isinstance(self.trial, MutantTrial) or self.fixtures.is_borrowing:
            self._cut_short()
        # pytest, a plugin or a conftest.py may yet fail the session for what the tests have left.
        self._begin_shutdown()
        # Only the whole session can say whether the warnings are too many.
        if self.has_warned and _limits_warnings(config):
            self._fail("it gave a warning, and pytest limits their number", "crash")
        raise _EndOfTests

    def _end_if_decided(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        """End the session if the test that has just run was the first to fail, or the last that was wanted."""
        self.tests_run += 1
        tests = self.trial.tests if isinstance(self.trial.tests, RestOfSession) else RestOfSession()
        first, last = tests.span
        if first <= self.tests_run < last:  # a later test may clear up after this one
            return
        if self.failures and self.stops_at_failure:
            # Don't repeat the last test of the span, since the failure may have been an earlier test's.
            if self.tests_run != last:
                self._repeat(item, next_item)
            self._cut_short()
        if tests.stop_after is not None and self.tests_run >= tests.stop_after:
            self._cut_short()

    def _repeat(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        """Run a failed test again at once, which is far cheaper than another trial, and log if it fails alike."""
        if self.calls:
            self.calls_at_failure = self.calls.so_far()
            self.calls.stop_if_slow()
        if not (isinstance(self.trial, MutantTrial) and self.trial.repeats):
            return
        first_failures = list(self.failures)
        deadline = time.perf_counter() + REPEAT_WITHIN_SECONDS
        for _ in range(MAX_REPEATS):
            shuffle_memory()
            self._run(item, next_item)
            failed_alike = self.failures[len(first_failures) :] == first_failures
            self.failures = list(first_failures)
            self.log.emit(FailureRepeated(failed_alike))
            if not failed_alike or time.perf_counter() > deadline:
                break

    # pytest's hooks

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.pytest_session = session
        self.names.pytests_root = str(session.config.rootpath)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        """Leave a file unread if none of the chosen tests is in it."""
        if isinstance(self.trial.tests, ChosenTests) and is_test_file(collector):
            file = self.names.of(collector) + "::"
            if not any(f"{name}::".startswith(file) for name in self.trial.tests.names):
                return nothing_collected(collector)
        return None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._fail(f"{report.nodeid} can't be collected", "import", self.names.of(report))
            if self.stops_at_failure:
                self._cut_short()

    @wrapper(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if self.is_fork_server and isinstance(self.trial, UnmutatedTrial):
            _ = self.items_by_name, self.unmapped  # once, rather than in every fork
        match self.trial.tests:
            case ReorderedSession(names):
                session.items[:] = self._named(names)
            case RestOfSession(stop_after=0):
                self._cut_short()
        try:
            result = yield
        except _EndOfTests:
            return True
        self._begin_shutdown()
        return result

    @wrapper(tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        if isinstance(self.trial.tests, ChosenTests) and not self.is_driving:
            self._run_chosen(self._named(self.trial.tests.names), item.config)
        if nextitem is None and self.fixtures.is_borrowing:  # pytest's loop would tear everything down
            self._run_chosen([item], item.config)
        self.step = self.names.of(item)
        self.raised, self.is_assertion = NOTHING_RAISED, True
        self.log.emit(StepBegan(self.step))
        namespace = item.dtest.globs if isinstance(item, pytest.DoctestItem) else {}
        kept = dict(namespace)
        result = yield
        namespace.update(kept)  # a doctest empties its namespace, and couldn't be run again
        if not self.is_driving:
            self._end_if_decided(item, nextitem)
        return result

    @wrapper()
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[Any]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        options = item.config.option
        style = getattr(options, "tbstyle", None)
        may_be_read = call.excinfo and _is_in_conftest(item.ihook.pytest_runtest_makereport)
        if self.stops_at_failure and not may_be_read:
            options.tbstyle = "no"  # quoting the source takes longer than most tests
        try:
            report = yield  # a unittest case's exception is only filled in here
        finally:
            options.tbstyle = style
        if call.excinfo:
            error = call.excinfo.value
            self.raised = call.excinfo.typename, len(call.excinfo.traceback)
            self.is_assertion = _is_assertion(error)
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                self.log.emit(DiskFull(self.step))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Log a failure or a skip. A subtest's report comes here too, but its skip is not its test's."""
        is_expected_failure = hasattr(report, "wasxfail") and report.when == "call"
        if report.failed and self.step in self.trial.forgiven:
            self.has_forgiven = True
        elif report.failed:
            self._fail(self.raised[0], "assertion" if self.is_assertion else "exception")
        elif report.skipped and type(report) is pytest.TestReport and not is_expected_failure:
            self.log.emit(StepSkipped(self.step))

    def pytest_warning_recorded(self) -> None:
        self.has_warned = True

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._blame(excinfo.value)


def _is_assertion(error: BaseException) -> bool:
    """Say whether a test looked at a result and objected, rather than the code raising under it."""
    kind = type(error).__name__
    inner = getattr(error, "failures" if kind == "MultipleDoctestFailures" else "exceptions", None)
    if inner:
        return isinstance(inner, list | tuple) and any(map(_is_assertion, inner))
    return isinstance(error, AssertionError | pytest.fail.Exception) or kind == "DocTestFailure"


def _is_in_conftest(hook: Any) -> bool:
    return any(implementation.plugin_name.endswith("conftest.py") for implementation in hook.get_hookimpls())


def _limits_warnings(config: pytest.Config) -> bool:
    """Say whether --max-warnings, or the setting of that name, applies. Older pytests have neither."""
    if not hasattr(config.option, "max_warnings"):
        return False
    return config.option.max_warnings is not None or config.getini("max_warnings") not in (None, "")
