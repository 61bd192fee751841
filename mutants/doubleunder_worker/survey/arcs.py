"""Measures which lines and branches of the source run, as arcs: moves from one line to another.

coverage.py's C tracer is the quickest way, and is used if the tests' Python has it or can borrow the controller's.
In a narrow run from Python 3.12, its `sysmon` core is far quicker still, though before 3.14 that sees only lines.
Its releases soon drop old Pythons, so for those there is a small tracer here. Either way the controller's coverage.py
turns the arcs into the reports' figures.
"""

import contextlib
import importlib
import re
import sys
import threading
from collections.abc import Callable, Collection, Iterable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from types import FrameType
from typing import Any

from ..protocol import MeasureBaseline
from ..system.originals import os

Arc = tuple[int, int]  # a negative number stands for entering or leaving the code that starts on that line
OLDEST_COVERAGE = (7, 10)
OLDEST_FOR_LENT = (3, 11)  # the oldest Python that the controller, and so its coverage.py, runs on
QUIET = ["no-data-collected", "trace-changed", "no-ctracer", "module-not-measured"]
CONCURRENCY = ("greenlet", "gevent", "eventlet")  # coverage.py must be told of these, or it loses its place


class CoverageTracer:
    """Traces with coverage.py, deaf to the project's settings for it, except those on concurrency."""

    def __init__(self, coverage: Any, root: str, paths: Collection[str], *, prefers_sysmon: bool) -> None:
        """Start tracing. Raises ImportError if that needs the C tracer, and this Python can't load it."""
        libraries = []
        # The project's own runs will say what is wrong with its settings.
        with contextlib.suppress(Exception):
            libraries = coverage.Coverage(data_file=None).get_option("run:concurrency")
        wanted = [name for name in libraries if name in CONCURRENCY and PathFinder.find_spec(name)]
        uses_sysmon = prefers_sysmon and not wanted
        if not uses_sysmon:
            importlib.import_module("coverage.tracer")
        self.has_branches = not uses_sysmon or sys.version_info >= (3, 14)
        # A pattern can't escape these characters, but `?` stands for any one.
        patterns = [re.sub(r"[][*]", "?", path) for path in paths]
        self.coverage = coverage.Coverage(
            data_file=None,
            config_file=False,
            branch=self.has_branches,
            concurrency=["thread", *wanted[:1]],
            **({"include": patterns} if uses_sysmon and paths else {"source_dirs": [root]}),
        )
        self.coverage.set_option("run:disable_warnings", QUIET)
        self.coverage.set_option("run:core", "sysmon" if uses_sysmon else "ctrace")
        self.coverage.start()

    def stop(self, paths: Iterable[str]) -> dict[str, tuple[Arc, ...]]:
        self.coverage.stop()
        data = self.coverage.get_data()
        if self.has_branches:
            return {path: tuple(data.arcs(path) or ()) for path in paths}
        return {path: tuple((line, line) for line in data.lines(path) or ()) for path in paths}


class PythonTracer:
    """Traces with `sys.settrace`. Each frame keeps its own place, so threads and greenlets can't confuse it."""

    has_branches = True

    def __init__(self, paths: Iterable[str]) -> None:
        self.arcs: dict[str, set[Arc]] = {path: set() for path in paths}
        self.by_imported_path: dict[str, set[Arc] | None] = {}  # None for a file that isn't measured
        threading.settrace(self._called)
        sys.settrace(self._called)

    def stop(self, paths: Iterable[str]) -> dict[str, tuple[Arc, ...]]:
        sys.settrace(None)
        return {path: tuple(self.arcs[path]) for path in paths}

    def _called(self, frame: FrameType, event: str, argument: object) -> Callable[..., Any] | None:
        path = frame.f_code.co_filename
        if path not in self.by_imported_path:
            self.by_imported_path[path] = self.arcs.get(os.path.realpath(path))
        arcs = self.by_imported_path[path]
        if arcs is None:
            return None
        if frame.f_trace:  # a generator or coroutine is going on
            return frame.f_trace(frame, event, argument)  # type: ignore[no-any-return]
        return _frame_tracer(arcs, -frame.f_code.co_firstlineno)


def _frame_tracer(arcs: set[Arc], outside: int) -> Callable[..., Any]:
    """Return the trace function for one frame. `outside` stands for entering or leaving its code."""
    last, added_exit = outside, False

    def trace(frame: FrameType, event: str, argument: object) -> Callable[..., Any]:
        nonlocal last, added_exit
        if event == "line":
            arcs.add((last, frame.f_lineno))
            last = frame.f_lineno
        elif event == "return":
            added_exit = (last, outside) not in arcs
            arcs.add((last, outside))
        elif event == "call" and added_exit:  # that was only a `yield` or an `await`
            arcs.discard((last, outside))
        return trace

    return trace


def start_tracing(root: str, paths: Collection[str], job: MeasureBaseline) -> CoverageTracer | PythonTracer:
    """Start the best tracer that there is."""
    prefers_sysmon = job.is_narrow and sys.version_info >= (3, 12)
    lent = [job.lent_coverage] if job.lent_coverage and sys.version_info >= OLDEST_FOR_LENT else []
    installed = [folder for folder in sys.path if "-packages" in folder]
    for folders in (installed, lent):
        with contextlib.suppress(ImportError):
            tracer = CoverageTracer(_import_coverage(folders), root, paths, prefers_sysmon=prefers_sysmon)
            expected = PathFinder.find_spec("coverage")
            if not expected or expected.origin != sys.modules["coverage"].__file__:
                _forget_coverage()  # under plain pytest, the name would mean another module, or none
            return tracer
        _forget_coverage()
    return PythonTracer(paths)


def _import_coverage(folders: list[str]) -> Any:
    """Import coverage.py from these folders. Raises ImportError if they lack one that will do."""
    spec = PathFinder.find_spec("coverage", folders)
    if not spec or not spec.loader:
        raise ImportError
    loaded = sys.modules.get("coverage")
    if not loaded or loaded.__file__ != spec.origin:
        _forget_coverage()
        sys.modules["coverage"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["coverage"])
    if getattr(sys.modules["coverage"], "version_info", ()) < OLDEST_COVERAGE:
        raise ImportError
    return sys.modules["coverage"]


def _forget_coverage() -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] == "coverage"]:
        del sys.modules[name]
