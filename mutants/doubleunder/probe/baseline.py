"""Measures the unmutated run: its coverage, its pace, and what it depends on beyond the project."""

import contextlib
import gc
import os
import sys
import time
from collections import Counter
from typing import Any

import pytest

from . import patterns, trim, watching
from .lines import measurer
from .protocol import Spec
from .recorder import Recorder

CHANGE_EVENTS = frozenset({"os.mkdir", "os.rename", "os.remove", "sqlite3.connect"})
EVENTS = {"open", "import", "socket.bind", "socket.connect"} | CHANGE_EVENTS | watching.SPAWN_EVENTS
WRITING = os.O_WRONLY | os.O_RDWR


class Baseline:
    def __init__(self, spec: Spec, recorder: Recorder) -> None:
        with contextlib.suppress(AttributeError):  # a pytest that has renamed something is only slower
            trim.trim_inspection()
        self.spec = spec
        self.log = recorder.log
        self.sources = watching.Sources(spec)
        self.outcomes = Counter[str]()
        self.seconds: list[float] = []
        self.inspected: set[str] = set()
        self.outside_files: set[str] = set()
        self.variables: set[str] = set()
        self.spawns = self.shares = self.listens = False
        self.coverage = measurer(spec["root"])
        gc.freeze()  # pytest ends with several collections, and none need walk pytest itself
        self.coverage.start()
        self._note_variables()
        self.is_listening = True
        sys.addaudithook(self._hear)
        self.clock = time.perf_counter
        self.began = self.clock()

    def _note_variables(self) -> None:
        read = type(os.environ).__getitem__

        def noting(environ: Any, name: str) -> Any:
            self.variables.add(os.fsdecode(name))
            return read(environ, name)

        type(os.environ).__getitem__ = noting  # type: ignore[method-assign]

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS or not self.is_listening:
            return
        if event == "open":
            if (file := self.sources.find(arguments[0])) and watching.is_inspection(sys._getframe()):
                self.inspected.add(file)
            self._note_path(arguments[0], changes=bool(arguments[2] & WRITING))
        elif event in CHANGE_EVENTS:
            self._note_path(arguments[0], changes=not (event == "os.mkdir" and os.path.isdir(arguments[0])))
        elif event in watching.SPAWN_EVENTS or (
            event == "import" and "multiprocessing.popen" in arguments[0]
        ):
            self.spawns |= not watching.is_library_import(sys._getframe(), self.spec["root"])
        elif event in ("socket.bind", "socket.connect"):
            self._note_address(arguments[1], binds=event == "socket.bind")

    def _note_path(self, path: object, *, changes: bool) -> None:
        if name := watching.outside_path(path, self.spec["scratch"]):
            if changes:
                self.shares |= not watching.is_library_import(sys._getframe(), self.spec["root"])
            else:
                self.outside_files.add(name)

    def _note_address(self, address: object, *, binds: bool) -> None:
        """A fixed port is shared between workers, and so is a server that the suite didn't start."""
        if isinstance(address, tuple):
            self.shares |= address[1] != 0 if binds else not self.listens
            self.listens |= binds
        else:
            self._note_path(address, changes=True)

    def _lap(self) -> None:
        now = self.clock()
        self.seconds.append(now - self.began)
        self.began = now

    def pytest_runtest_logstart(self) -> None:
        self._lap()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if type(report) is pytest.TestReport and (report.when == "call" or report.skipped):
            self.outcomes[report.outcome] += 1

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self._lap()
        self.is_listening = False
        self.coverage.stop()
        files = {
            name: getattr(module, "__dict__", {}).get("__file__")
            for name, module in list(sys.modules.items())
        }
        facts = {
            "passed": self.outcomes["passed"],
            "skipped": self.outcomes["skipped"],
            "seconds": self.seconds,
            "modules": {name: file for name, file in files.items() if isinstance(file, str)},
            "inspected": sorted(self.inspected),
            "outside_files": sorted(self.outside_files),
            "variables": sorted(self.variables),
            "patterns": patterns.compiled(),
            "memory": _peak_memory(),
            "written": _bytes_written(),
            "spawns": self.spawns,
            "shares": self.shares,
            "files": {file: self._measure(path) for path, file in self.sources.by_path.items()},
        }
        self.log.emit("facts", facts)

    def _measure(self, path: str) -> dict[str, object]:
        analysis = self.coverage._analyze(path)  # once, where the public calls would parse the file twice
        statements, missing, branches = (
            analysis.statements,
            analysis.missing,
            analysis.branch_stats().values(),
        )
        return {
            "run": sorted(self.coverage.get_data().lines(path) or ()),
            "counts": [
                len(statements),
                len(statements) - len(missing),
                sum(exits for exits, _ in branches),
                sum(taken for _, taken in branches),
            ],
        }


def _bytes_written() -> int:
    with contextlib.suppress(OSError), open("/proc/self/io") as counters:
        return sum(int(line.split()[1]) for line in counters if line.startswith("wchar"))
    return 0


def _peak_memory() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    peak = sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return peak if sys.platform == "darwin" else peak * 1024
