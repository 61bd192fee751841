"""Puts round a run of glances what pytest puts round each test: warning filters, capture and log handlers."""

import contextlib
import logging
import os
import sys
import warnings
from typing import Any

WRAPPERS = {
    "pytest_runtest_protocol": ("_pytest.warnings",),
    "pytest_runtest_setup": ("_pytest.capture", "_pytest.logging"),
}
CURRENT_TEST = "PYTEST_CURRENT_TEST"


class Surroundings:
    """They are pytest's own wrappers, entered once and again only after a test has disturbed them."""

    def __init__(self) -> None:
        self.entered = contextlib.ExitStack()
        self.current: str | None = None
        self.intact: tuple[object, ...] | None = None

    def enter(self, item: Any) -> None:
        if self.intact == _disturbable():
            return
        self.leave()
        for hook, modules in WRAPPERS.items():
            for each in reversed(getattr(item.ihook, hook).get_hookimpls()):
                if each.function.__module__ in modules:
                    self.entered.enter_context(contextlib.contextmanager(each.function)(item))
        self.intact = _disturbable()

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
        return warnings.catch_warnings(record=True)


def _disturbable() -> tuple[object, ...]:
    root = logging.root
    return sys.stdin, sys.stdout, sys.stderr, root.level, len(root.manager.loggerDict), *root.handlers
