"""Measures the unmutated run: its coverage, its pace and its size."""

import contextlib
import gc
import math
import sys

import pytest

from ..protocol import BaselineFacts, Collected, MeasureBaseline, Step, StepKind, function_of
from ..session.chance import random_states
from ..session.run import SessionContext
from ..session.steps import StepPlugin
from ..system import landlock, stack, usage
from ..system.originals import os, time
from .arcs import start_tracing

PIPE_BYTES = 65536


class BaselinePlugin(StepPlugin):
    """Times each step, and notes what a user would need to know if the suite fails."""

    def __init__(self, context: SessionContext) -> None:
        super().__init__(context)
        assert isinstance(self.session.job, MeasureBaseline)
        self.steps = [Step("Python's start", "startup")]
        self.began = time.perf_counter()
        # How many more steps the map's run has said that this one may take. Once that run has ended, there is no limit.
        self.steps_allowed: float = 0
        self.deselected = self.skipped_files = 0
        self.deselectors: set[str] = set()
        self.uncollected: list[str] = []
        self.failed: list[str] = []
        if context.is_listened_to:
            # Landlock forbids a few things besides writing, such as mounting. If those matter, this run shows it.
            landlock.restrict_to(["/"])
        self.paths = {os.path.join(self.places.root, *file.split("/")): file for file in self.session.sources}
        gc.freeze()  # pytest ends with several collections, and none need walk pytest itself
        self.tracer = start_tracing(self.places.root, self.paths, self.session.job)

    def begin(self, kind: StepKind, name: str, item: pytest.Item | None = None) -> None:
        self._end_step()
        if self.session.channel is not None and not self.steps_allowed:
            # This waits until the map's run has shown that the step is safe beside it.
            self.steps_allowed = len(os.read(self.session.channel, PIPE_BYTES)) or math.inf
        self.steps_allowed -= 1
        self.steps.append(Step(name, kind, random_states()))
        self.began = time.perf_counter()

    def finish(self) -> None:
        self._end_step()
        arcs = self.tracer.stop(self.paths)
        files = {name: _file_of(module) for name, module in list(sys.modules.items())}
        self.recorder.log.emit(
            BaselineFacts(
                steps=self.steps,
                arcs={file: arcs[path] for path, file in self.paths.items()},
                has_branches=self.tracer.has_branches,
                deselected=self.deselected,
                deselectors=frozenset(self.deselectors),
                skipped_files=self.skipped_files,
                failed=list(dict.fromkeys(self.failed)),
                uncollected=list(dict.fromkeys(self.uncollected)),
                modules={name: file for name, file in files.items() if isinstance(file, str)},
                memory=usage.peak_memory(),
                written=usage.bytes_written(),
            )
        )

    def _end_step(self) -> None:
        self.steps[-1].seconds = time.perf_counter() - self.began

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.recorder.log.emit(Collected(len(session.items)))

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self.deselected += len(items)
        frame = sys._getframe().f_back
        while frame and "pluggy" in frame.f_code.co_filename:
            frame = frame.f_back
        if items and frame and not stack.is_tool(frame.f_code.co_filename):
            self.deselectors.add(str(frame.f_globals.get("__name__")).partition(".")[0])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.skipped_files += report.skipped
        if report.failed:
            self.uncollected.append(self.recorder.names.of(report).partition("::")[0])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            # A case that is named after a path has another name in each copy, so all its function's cases must go.
            names_copy = self.places.scratch in report.nodeid
            self.failed.append(function_of(report.nodeid) + "[" if names_copy else report.nodeid)


def _file_of(module: object) -> object:
    """Return a module's `__file__`, without waking a module that loads lazily."""
    with contextlib.suppress(AttributeError):
        return object.__getattribute__(module, "__dict__").get("__file__")
    return None


make_plugin = BaselinePlugin
