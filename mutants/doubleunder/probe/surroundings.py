"""Puts round a run of glances what pytest puts round each test: warning filters, capture and log handlers."""

import contextlib
import logging
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

CURRENT_TEST = "PYTEST_CURRENT_TEST"


class Surroundings:
    """They are pytest's own wrappers, entered once and again only after a test has left its mark on them."""

    def __init__(self) -> None:
        self.entered = contextlib.ExitStack()
        self.intact: tuple[object, ...] | None = None
        self.current: str | None = None
        self.filters_warnings = False
        self.stray_errors = 0  # in finalizers and threads, which pytest may or may not fail a test for

    def enter(self, item: Any) -> None:
        if self.intact == renewed() and not _has_records():
            return
        self.leave()
        self.filters_warnings = item.config.pluginmanager.has_plugin("warnings")
        self.entered.enter_context(self._counting_stray_errors())
        self.entered.enter_context(_wrappers(item, "protocol", "_pytest.warnings"))
        self.entered.callback(_drop_records, item)
        self.entered.enter_context(_wrappers(item, "setup", "_pytest.capture", "_pytest.logging"))
        self.intact = renewed()

    def leave(self) -> None:
        self.entered.close()
        self.intact = None
        if self.current:
            self.current = None
            os.environ.pop(CURRENT_TEST, None)

    def of(self, item: Any, nodeid: str) -> contextlib.AbstractContextManager[object]:
        self.enter(item)
        if nodeid != self.current:
            self.current, os.environ[CURRENT_TEST] = nodeid, f"{nodeid} (call)"
            self.intact = renewed()
        return warnings.catch_warnings(record=True) if self.filters_warnings else contextlib.nullcontext()

    @contextlib.contextmanager
    def _counting_stray_errors(self) -> Iterator[None]:
        def count(_: object) -> None:
            self.stray_errors += 1

        hooks = sys.unraisablehook, threading.excepthook
        sys.unraisablehook = threading.excepthook = count
        yield
        if sys.unraisablehook is count:  # or a fixture has put its own there
            sys.unraisablehook = hooks[0]
        if threading.excepthook is count:
            threading.excepthook = hooks[1]


def renewed() -> tuple[object, ...]:
    """What pytest sets anew before a test's setup, its call and its teardown."""
    root = logging.root
    loggers = root.level, len(root.manager.loggerDict), *root.handlers
    return sys.stdin, sys.stdout, sys.stderr, os.environ.get(CURRENT_TEST), *loggers


def renewed_with_descriptors() -> tuple[object, ...]:
    """Slower, and only a fixture with a teardown would redirect them."""
    with contextlib.suppress(OSError):
        return *renewed(), os.fstat(1).st_ino, os.fstat(2).st_ino
    return ()


@contextlib.contextmanager
def _wrappers(item: Any, phase: str, *plugins: str) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for each in reversed(getattr(item.ihook, f"pytest_runtest_{phase}").get_hookimpls()):
            if each.function.__module__ in plugins:
                stack.enter_context(contextlib.contextmanager(each.function)(item))
        yield


def _has_records() -> bool:
    return any(getattr(handler, "records", None) for handler in logging.root.handlers)


def _drop_records(item: Any) -> None:
    """They would keep their arguments alive."""
    with _wrappers(item, "teardown", "_pytest.logging"):
        pass
