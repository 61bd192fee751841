"""Turns a pytest session into events, and ends it as soon as the trial is decided."""

import errno
import functools
import linecache
import math
import os
import traceback
from collections import defaultdict
from collections.abc import Generator
from itertools import zip_longest
from os.path import join, relpath
from time import perf_counter
from typing import Any, NoReturn

import pytest

from ..protocol import SHUTDOWN, STARTUP, Log, Spec, Trial, function_of
from ..survey.side_effects import children_time
from ..system.outside import guard
from .calls import MAX_TRACED_CALLS, Calls
from .determinism import random_states, shuffle_memory
from .import_paths import tell_children

DETAIL_WIDTH = 200
GREEN = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)  # skipping every test is not a failure
MAX_REPEATS = 3
REPEAT_WITHIN_SECONDS = 0.01  # the first repeat is made however long it takes


class Recorder:
    def __init__(self, spec: Spec, log: Log) -> None:
        self.spec, self.root = spec, spec["root"]
        self.log = log
        self.stops_at_failure = spec["mode"] in ("plain", "server")
        self.calls = Calls(self.root) if spec["independent"] and spec["mode"] == "server" else None
        self.trial = spec["trial"]
        self.session: pytest.Session | None = None
        self.step = STARTUP
        self.tests_run = 0
        self.cause: tuple[str, int] = ("failed", 0)  # the latest exception's type, and how deep it was raised
        self.is_assertion = True
        self.failures: list[tuple[str, int]] = []
        self.is_driving = self.forgave = self.is_complete = self.has_left = False

    def start(self, trial: Trial) -> None:
        """Everything from here on belongs to the trial."""
        self.trial, self.log.owner = trial, os.getpid()
        self.began_with = random_states(), children_time()
        for file in trial.get("edited", ()):
            linecache.cache.pop(os.path.join(self.root, file), None)
        if "guard" in trial:
            arguments = self.spec["log"], self.spec["scratch"], self.spec["original"], *trial["guard"]
            guard(*arguments)
            if trial["guards_children"]:
                tell_children(self.spec, guard, *arguments)
        if trial.get("shuffles_memory"):
            shuffle_memory()
        self.called: list[str] | None = None
        is_narrow = "mutant" in trial and "tests" in trial and not trial.get("keeps_rest")
        if self.calls and "guard" in trial and not is_narrow:
            self.calls.stop_if_slow()  # a control isn't stored, and a whole session calls most functions anyway
        elif self.calls and is_narrow:
            self.calls.allowance = MAX_TRACED_CALLS
        self.log.emit("ready")

    def finish(self, status: int) -> None:
        expected = (*GREEN, pytest.ExitCode.TESTS_FAILED) if self.forgave else GREEN
        if not self.failures and not self.is_complete:
            self._fail(f"pytest stopped early, with status {int(status)}", "crash")
        elif not self.failures and not self.has_left and status not in expected:
            self._fail(f"pytest ended with status {int(status)}", "crash")
        self._sum_up()

    def crash(self, error: Exception) -> NoReturn:
        """pytest has let an exception out."""
        self._blame(error)
        traceback.print_exception(error)
        self._sum_up()
        raise SystemExit(1)

    def _blame(self, error: BaseException) -> None:
        """It is the suite's failure if it came out of the project's code. Otherwise it may be our doing."""
        frames = traceback.walk_tb(error.__traceback__)
        if any(frame.f_code.co_filename.startswith(self.spec["top"]) for frame, _ in frames):
            self._fail(type(error).__name__, "exception")
        else:
            self.log.emit("error", "".join(traceback.format_exception(error)))

    def name(self, node: pytest.Item | pytest.Collector | pytest.CollectReport) -> str:
        """From the project's root, wherever pytest's own is."""
        file, separator, rest = node.nodeid.replace(self.root, ".").partition("::")
        if self.session and (base := str(self.session.config.rootpath)) != self.root:
            file = _moved(file, base, self.root)
        return file + separator + rest

    def _fail(self, detail: str, how: str, collector: str = "") -> None:
        if not self.failures or not self.stops_at_failure:
            detail = detail.replace(self.root, ".")[:DETAIL_WIDTH]
            self.log.emit("failed", self.step, detail, "import" if self.step == STARTUP else how, collector)
            self._note_luck()
        self.failures.append(self.cause)

    def _note_luck(self) -> None:
        if self.trial.get("replays"):
            self.log.emit("luck", self.step, hash(random_states()))

    def _sum_up(self) -> None:
        drew, spawned = random_states() != self.began_with[0], children_time() != self.began_with[1]
        self.log.emit("finished", drew, spawned, self.called or (self.calls and self.calls.so_far()))

    def _leave(self) -> NoReturn:
        """The outcome is settled. Fixtures still clean up after themselves."""
        self.is_complete = self.has_left = True
        if self.trial.get("cleans_up"):
            pytest.exit("the trial is decided", returncode=0)
        try:
            self._tear_down(None)
        finally:
            self._sum_up()
            os._exit(0)

    def _tear_down(self, next_item: pytest.Item | None) -> None:
        """Ends the fixtures that the next test doesn't share. pytest has no public way to."""
        if self.session:
            self.session._setupstate.teardown_exact(next_item)

    def _run(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        self.is_driving = True
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)

    def _after(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        self.tests_run += 1
        first, last = self.trial.get("span", (0, 0))
        if first <= self.tests_run < last:  # a later test may clear up after this one
            return
        if self.failures and self.stops_at_failure:
            if self.tests_run != last:
                self._repeat(item, next_item)
            self._leave()
        if self.tests_run >= self.trial.get("until", math.inf):
            self._leave()

    def _repeat(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        """Far cheaper than another trial. It decides nothing: a test that fails otherwise gets more trials."""
        if self.calls:
            self.called = self.calls.so_far()
            self.calls.stop_if_slow()
        first, deadline = list(self.failures), perf_counter() + REPEAT_WITHIN_SECONDS
        for _ in range(MAX_REPEATS if self.trial.get("repeats") else 0):
            shuffle_memory()
            self._run(item, next_item)
            again, self.failures = self.failures[len(first) :], list(first)
            self.log.emit("repeated", again == first)
            if again != first or perf_counter() > deadline:
                break

    def run_all_again(self) -> None:
        """Backwards."""
        items = self.session.items[::-1] if self.session else []
        for item, next_item in zip_longest(items, items[1:]):
            self._run(item, next_item)

    @functools.cached_property
    def by_name(self) -> dict[str, list[pytest.Item]]:
        """The session's tests, each by its own name and by its function's."""
        items = defaultdict(list)
        for item in self.session.items if self.session else ():
            for name in {self.name(item), function_of(self.name(item))}:
                items[name].append(item)
        return items

    @functools.cached_property
    def unmapped(self) -> list[str]:
        """Such as the cases that a mutant has added."""
        known = {name for name, _ in self.spec["steps"]}
        names = map(self.name, self.session.items if self.session else ())
        return [name for name in names if name not in known and function_of(name) not in known]

    def _choose(self, names: list[str]) -> list[pytest.Item]:
        self.trial.pop("span", None)  # it counts tests in their own order
        names = [*names, *self.unmapped]
        found = (self.by_name.get(name) or self.by_name.get(function_of(name), []) for name in names)
        return list(dict.fromkeys(item for items in found for item in items))

    def _run_chosen(self, chosen: list[pytest.Item]) -> NoReturn:
        self._tear_down(next(iter(chosen), None))
        for item, next_item in zip_longest(chosen, chosen[1:]):
            self._run(item, next_item)
            self._after(item, next_item)
        hook = self.session.config.hook.pytest_sessionfinish if self.session else None
        if "mutant" in self.trial and _is_in_conftest(hook):  # it may judge what the tests have left
            self._shut_down()
            pytest.exit("the chosen tests have passed", returncode=0)
        self._leave()

    def _shut_down(self) -> None:
        self.is_complete, self.step = True, SHUTDOWN
        self.log.emit("began", SHUTDOWN)

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.session = session

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        """Leaves a file unread if none of the chosen tests is in it."""
        if "tests" in self.trial and not self.trial.get("keeps_rest") and isinstance(collector, pytest.File):
            prefix = self.name(collector) + "::"
            if not any(f"{name}::".startswith(prefix) for name in self.trial["tests"]):
                return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._fail(f"{report.nodeid} can't be collected", "import", self.name(report))
            if self.stops_at_failure:
                self._leave()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        # The children until now were plugins', or are in the map.
        self.began_with = self.began_with[0], children_time()
        if self.calls:
            _ = self.by_name, self.unmapped  # once, rather than in every fork
        if self.trial.get("keeps_rest"):
            session.items[:] = self._choose(self.trial.pop("tests"))
        if self.trial.get("until") == 0:
            self._leave()
        result = yield
        self._shut_down()
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        if "tests" in self.trial and not self.is_driving:
            self._run_chosen(self._choose(self.trial["tests"]))
        self.step, self.cause, self.is_assertion = self.name(item), ("failed", 0), True
        self.log.emit("began", self.step)
        self._note_luck()
        names = item.dtest.globs if isinstance(item, pytest.DoctestItem) else {}
        kept = dict(names)
        result = yield
        names.update(kept)  # a doctest empties its namespace, and couldn't be run again
        if not self.is_driving:
            self._after(item, nextitem)
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[Any]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        options = item.config.option
        style = getattr(options, "tbstyle", None)
        if self.stops_at_failure and not (
            call.excinfo and _is_in_conftest(item.ihook.pytest_runtest_makereport)
        ):
            options.tbstyle = "no"  # quoting the source takes longer than most tests
        try:
            report = yield  # a unittest case's exception is only filled in here
        finally:
            options.tbstyle = style
        if call.excinfo:
            self.cause, error = (call.excinfo.typename, len(call.excinfo.traceback)), call.excinfo.value
            self.is_assertion = _is_assertion(error)
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                self.log.emit("disk-full")
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A subtest's report comes here too, apart from its test's."""
        if report.failed and self.step in self.trial.get("forgiven", ()):
            self.forgave = True
        elif report.failed:
            self._fail(self.cause[0], "assertion" if self.is_assertion else "exception")
        elif report.skipped and type(report) is pytest.TestReport:
            is_expected_failure = hasattr(report, "wasxfail") and report.when == "call"
            self.log.emit("xfailed" if is_expected_failure else "skipped", self.step)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._blame(excinfo.value)


@functools.cache
def _moved(file: str, base: str, root: str) -> str:
    return relpath(join(base, file), root).replace(os.sep, "/")


def _is_assertion(error: BaseException) -> bool:
    """Whether a test looked and objected, rather than the code raising under it."""
    if inner := getattr(
        error, "failures" if type(error).__name__ == "MultipleDoctestFailures" else "exceptions", None
    ):
        return isinstance(inner, list | tuple) and any(map(_is_assertion, inner))
    return (
        isinstance(error, AssertionError | pytest.fail.Exception) or type(error).__name__ == "DocTestFailure"
    )


def _is_in_conftest(hook: Any) -> bool:
    return any(each.plugin_name.endswith("conftest.py") for each in hook.get_hookimpls())
