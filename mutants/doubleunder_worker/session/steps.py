"""Divides a session into steps. A snapshot can be taken before any of them.

A step begins with pytest itself, with each import of a project's module and each file's collection until the tests
start, with each test, and with the shutdown.
"""

import contextlib
import sys
from collections.abc import Generator

import pytest

from ..protocol import COLLECTING, SHUTDOWN, StepKind
from .hooks import wrapper
from .names import is_test_file
from .run import JobPlugin, SessionContext


class StepPlugin(JobPlugin):
    """Calls `begin` before each step. To hear of imports, it is also an import finder that finds nothing."""

    def __init__(self, context: SessionContext) -> None:
        self.session = context.session
        self.places = context.session.places
        self.recorder = context.recorder
        self.unimported = set(context.session.modules)

    def begin(self, kind: StepKind, name: str, item: pytest.Item | None = None) -> None:
        """Do the job's work between two steps."""
        raise NotImplementedError

    def start(self) -> None:
        sys.meta_path.insert(0, self)
        self.begin("startup", "pytest's start")

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.unimported:
            self.unimported.remove(name)
            self.begin("startup", f"the import of {name}")

    def stop_hearing_imports(self) -> None:
        with contextlib.suppress(ValueError):
            sys.meta_path.remove(self)
        self.unimported.clear()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if is_test_file(collector):
            self.begin("startup", COLLECTING + self.recorder.names.of(collector))

    @wrapper(tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        self.stop_hearing_imports()
        result = yield
        self.begin("shutdown", SHUTDOWN)
        return result

    @wrapper(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.begin("test", self.recorder.names.of(item), item)
        return (yield)
