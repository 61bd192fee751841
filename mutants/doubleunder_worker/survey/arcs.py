"""Measures which lines and branches of the source run, as arcs: moves from one line to another.

coverage.py's C tracer is the quickest way, and is used if the tests' Python has it or can borrow the controller's.
Its releases soon drop old Pythons, so for those there is a small tracer here. Either way the controller's coverage.py
turns the arcs into the reports' figures.
"""

import contextlib
import importlib
import sys
import threading
from collections.abc import Callable, Collection, Iterable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from types import FrameType
from typing import Any

from ..system.originals import os

Arc = tuple[int, int]  # a negative number stands for entering or leaving the code that starts on that line
OLDEST_COVERAGE = (7, 10)
QUIET = ["no-data-collected", "trace-changed", "no-ctracer", "module-not-measured"]
CONCURRENCY = ("greenlet", "gevent", "eventlet")  # coverage.py must be told of these, or it loses its place


class CoverageTracer:
    """Traces with coverage.py, deaf to the project's settings for it, except those on concurrency."""

    def __init__(self, coverage: Any, root: str) -> None:
        libraries = []
        with contextlib.suppress(
            Exception
        ):  # the project's own runs will say what is wrong with its settings
            libraries = coverage.Coverage(data_file=None).get_option("run:concurrency")
        wanted = [name for name in libraries if name in CONCURRENCY and PathFinder.find_spec(name)]
        self.coverage = coverage.Coverage(
            data_file=None,
            config_file=False,
            branch=True,
            source_dirs=[root],
            concurrency=["thread", *wanted[:1]],
        )
        self.coverage.set_option("run:disable_warnings", QUIET)
        self.coverage.set_option("run:core", "ctrace")
        self.coverage.start()

    def stop(self, paths: Iterable[str]) -> dict[str, tuple[Arc, ...]]:
        self.coverage.stop()
        data = self.coverage.get_data()
        return {path: tuple(data.arcs(path) or ()) for path in paths}


class PythonTracer:
    """Traces with `sys.settrace`. Each frame keeps its own place, so threads and greenlets can't confuse it."""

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


def start_tracing(root: str, paths: Collection[str], lent: str | None) -> CoverageTracer | PythonTracer:
    """Start the best tracer that there is. `lent` is the folder that holds the controller's coverage.py."""
    installed = [folder for folder in sys.path if "-packages" in folder]
    for folders in (installed, [lent] if lent else []):
        with contextlib.suppress(ImportError):
            tracer = CoverageTracer(_import_coverage(folders), root)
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
    importlib.import_module("coverage.tracer")  # the part that is written in C
    return sys.modules["coverage"]


def _forget_coverage() -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] == "coverage"]:
        del sys.modules[name]
