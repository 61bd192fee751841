"""Measures the unmutated run: its coverage, its pace and its size."""

import contextlib
import gc
import os
import sys
from os import read  # bound now, as a test may replace it
from time import perf_counter
from typing import Any

import coverage
import pytest

from ..protocol import Spec, StepKind, function_of
from ..session.determinism import random_states
from ..session.recorder import Recorder
from ..session.steps import Steps

QUIET = ["no-data-collected", "trace-changed", "no-ctracer", "module-not-measured"]


class Plugin(Steps):
    def __init__(self, spec: Spec, recorder: Recorder) -> None:
        super().__init__(spec, recorder)
        self.steps: list[list[Any]] = [["", "startup", (), perf_counter()]]  # the time becomes its seconds
        self.deselected = self.skipped_files = 0
        self.uncollected: dict[str, None] = {}  # as --ignore takes them
        self.failed: dict[str, None] = {}  # by the names that --deselect takes
        self.paths = {file: os.path.join(spec["root"], *file.split("/")) for file in spec["sources"]}
        # Deaf to the project's own settings.
        self.coverage = coverage.Coverage(
            data_file=None, config_file=False, branch=True, source_dirs=[spec["root"]]
        )
        self.coverage.set_option("run:disable_warnings", QUIET)
        self.coverage.set_option("run:core", "ctrace")
        gc.freeze()  # pytest ends with several collections, and none need walk pytest itself
        self.coverage.start()

    def begin(self, kind: StepKind, name: str, item: pytest.Item | None = None) -> None:
        self._end_step()
        if self.spec["channel"] is not None:
            read(self.spec["channel"], 1)
        self.steps.append([name, kind, random_states(), perf_counter()])

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self.deselected += len(items)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.skipped_files += report.skipped
        if report.failed:
            self.uncollected[self.recorder.name(report).partition("::")[0]] = None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:  # a case that is named after a path has another name in each copy
            names_copy = self.spec["scratch"] in report.nodeid
            self.failed[function_of(report.nodeid) + "[" if names_copy else report.nodeid] = None

    def _end_step(self) -> None:
        self.steps[-1][-1] = perf_counter() - self.steps[-1][-1]

    def finish(self) -> None:
        self._end_step()
        self.coverage.stop()
        files = {name: _file_of(module) for name, module in list(sys.modules.items())}
        facts = {
            "steps": self.steps,
            "deselected": self.deselected,
            "skipped_files": self.skipped_files,
            "failed": list(self.failed),
            "uncollected": list(self.uncollected),
            "modules": {name: file for name, file in files.items() if isinstance(file, str)},
            "memory": _peak_memory(),
            "written": _bytes_written(),
            "files": {file: self._measure(path) for file, path in self.paths.items()},
        }
        self.recorder.log.emit("facts", facts)

    def _measure(self, path: str) -> dict[str, Any]:
        analysis = self.coverage._analyze(path)  # once, where the public calls would parse the file twice
        branches = analysis.branch_stats().values()
        return {
            "run": sorted(self.coverage.get_data().lines(path) or ()),
            "counts": [
                len(analysis.statements),
                len(analysis.statements) - len(analysis.missing),
                sum(exits for exits, _ in branches),
                sum(taken for _, taken in branches),
            ],
        }


def _file_of(module: object) -> object:
    """Without waking a lazy module."""
    with contextlib.suppress(AttributeError):
        return object.__getattribute__(module, "__dict__").get("__file__")
    return None


def _bytes_written() -> int:
    with contextlib.suppress(OSError), open("/proc/self/io") as counters:
        return sum(int(line.split()[1]) for line in counters if line.startswith("wchar"))
    return 0


def _peak_memory() -> int:
    try:
        import resource
    except ImportError:  # Windows
        return 0

    peak = sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return peak if sys.platform == "darwin" else peak * 1024
