"""Records the project's lines as they run, in every thread.

It uses coverage.py's tracer, as one written in Python makes a busy test thirty times slower, but takes the
lines straight from its collector: going through its database would take longer than a small test does.
"""

import sys
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import coverage

QUIET = ["no-data-collected", "trace-changed", "no-ctracer", "module-not-measured"]


class Run(NamedTuple):
    lines: set[int]
    entries: set[int]  # where a function began or resumed, which tells calling a lambda from making it


def measurer(root: str) -> coverage.Coverage:
    """Deaf to the project's own coverage settings."""
    measuring = coverage.Coverage(data_file=None, config_file=False, branch=True, source_dirs=[root])
    measuring.set_option("run:disable_warnings", QUIET)
    measuring.set_option("run:core", "ctrace")
    return measuring


class Lines:
    def __init__(self, root: str) -> None:
        self.coverage: Any = measurer(root)
        self.tracer: object = None
        self.by_path: dict[str, Run] = {}

    def start(self) -> None:
        self.coverage.start()
        self.coverage._collector.use_data(self, None)
        self.tracer = sys.gettrace()

    def stop(self) -> None:
        self.coverage.stop()
        sys.settrace(None)

    def is_tracing(self) -> bool:
        return self.tracer is not None and sys.gettrace() == self.tracer

    def so_far(self) -> dict[str, Run]:
        """By path. Empty it to begin again."""
        self.coverage._collector.flush_data()
        return self.by_path

    # What the collector calls on its database.

    def add_arcs(self, arcs: Mapping[str, Collection[tuple[int, int]]]) -> None:
        for path, pairs in arcs.items():
            run = self.by_path.setdefault(path, Run(set(), set()))
            run.lines.update(line for pair in pairs for line in pair if line > 0)
            run.entries.update(abs(line) for pair in pairs if pair[0] < 0 for line in pair)

    def add_file_tracers(self, tracers: object) -> None:
        pass

    def set_context(self, context: object) -> None:
        pass
