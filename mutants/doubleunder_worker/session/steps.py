"""Divides a session into steps. A snapshot can be taken before any of them.

A step begins with pytest itself, with each import of a project's module and each collector until the tests are
collected, with each test, and with the shutdown.
"""

import contextlib
import sys
from collections.abc import Generator

import pytest

from ..protocol import COLLECTING, SHUTDOWN, Spec, StepKind
from .recorder import Recorder


class Steps:
    """A pytest plugin, and a finder that finds nothing. Subclasses say what happens between two steps."""

    def __init__(self, spec: Spec, recorder: Recorder) -> None:
        self.spec = spec
        self.recorder = recorder
        self.unimported = set(spec["modules"])

    def begin(self, kind: StepKind, name: str, item: pytest.Item | None = None) -> None:
        raise NotImplementedError

    def start(self) -> None:
        sys.meta_path.insert(0, self)
        self.begin("startup", "pytest's start")

    def finish(self) -> None:
        """Nothing more of the project's will run."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.unimported:
            self.unimported.remove(name)
            self.begin("startup", f"the import of {name}")

    def stop_finding(self) -> None:
        with contextlib.suppress(ValueError):
            sys.meta_path.remove(self)
        self.unimported.clear()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File):
            self.begin("startup", COLLECTING + self.recorder.name(collector))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        self.stop_finding()
        result = yield
        self.begin("shutdown", SHUTDOWN)
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.begin("test", self.recorder.name(item), item)
        return (yield)
