"""Whether a fork would be a true copy of this process, sharing nothing with it that a test could change."""

import contextlib
import inspect
import os
import stat
import sys
import threading
import time
import unittest
from collections.abc import Generator
from typing import Any

import pytest

THREAD_EXIT_MS = 200


class Forkable:
    def __init__(self) -> None:
        self.own_files: set[tuple[int, int]] | None = None
        self.had_threads = False
        self.captures: list[int] = []
        self.wide_fixtures: dict[Any, bool] = {}  # and whether each has a teardown

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        """Capture has begun, and nothing of the project's has run."""
        files = _open_files()
        self.own_files = {(status.st_dev, status.st_ino) for status in files.values()}
        self.captures = [
            fd
            for fd, status in files.items()
            if fd > 2 and stat.S_ISREG(status.st_mode) and not status.st_nlink
        ]

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, object, object]:
        finalizers = len(fixturedef._finalizers)
        try:
            return (yield)
        finally:
            if fixturedef.scope != "function":
                tears_down = len(fixturedef._finalizers) > finalizers and not _is_idle_unittest(
                    fixturedef, request
                )
                self.wide_fixtures[fixturedef] = tears_down

    def live_fixtures(self) -> dict[Any, bool]:
        self.wide_fixtures = {each: ends for each, ends in self.wide_fixtures.items() if each.cached_result}
        return self.wide_fixtures

    def fixture_values(self) -> list[object]:
        return [fixture.cached_result[0] for fixture in self.live_fixtures()]

    def __bool__(self) -> bool:
        """A fork's teardown would destroy what this process still needs, so a pending one rules it out."""
        if (
            self.own_files is None
            or self.has_threads()
            or has_children()
            or any(self.live_fixtures().values())
        ):
            return False
        return all(
            stat.S_ISCHR(status.st_mode) or (status.st_dev, status.st_ino) in self.own_files
            for status in _open_files().values()
        )

    def has_threads(self, _sleep: Any = time.sleep) -> bool:
        """A thread outlives its `join` by a moment, so any that are new get that long to go."""
        patience = 0 if self.had_threads or threading.active_count() > 1 else THREAD_EXIT_MS
        while (count := _thread_count()) > 1 and (patience := patience - 1) > 0:
            _sleep(0.001)
        self.had_threads = count > 1
        return self.had_threads

    def discard_output(self) -> None:
        """A fork that was killed leaves its captured output in files that we share."""
        for fd in self.captures:
            os.ftruncate(fd, 0)
            os.lseek(fd, 0, os.SEEK_SET)


def _thread_count() -> int:
    return len(os.listdir("/proc/self/task")) if sys.platform == "linux" else threading.active_count()


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    except AttributeError:  # this system can't say
        return True
    return True


def _open_files() -> dict[int, os.stat_result]:
    files = {}
    with contextlib.suppress(FileNotFoundError):
        for fd in map(int, os.listdir("/dev/fd")):
            with contextlib.suppress(OSError):  # the listing's own
                files[fd] = os.fstat(fd)
    return files


def _is_idle_unittest(fixturedef: Any, request: Any) -> bool:
    """pytest gives every TestCase class a fixture with a teardown, whether it needs one or not."""
    if not fixturedef.argname.startswith("_unittest_setUpClass_fixture"):
        return False
    default = inspect.getattr_static(unittest.TestCase, "tearDownClass")
    return inspect.getattr_static(request.cls, "tearDownClass") is default and not request.cls._class_cleanups
