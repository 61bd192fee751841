"""One suite's results, written as they come and valid while nothing that they depend on has changed."""

import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass

from doubleunder.cache import history
from doubleunder.cache.environment import environment_digest
from doubleunder.cache.shelf import Shelf
from doubleunder.core.ids import digest
from doubleunder.engine.baseline import Baseline
from doubleunder.engine.chart import Chart
from doubleunder.engine.outcome import Outcome
from doubleunder.engine.workshop import Workshop
from doubleunder.mutant import Mutant
from doubleunder.mutate import catalog, equivalents_file
from doubleunder.results import Cell

# They differ from shell to shell, or are set anew for each copy.
PASSING_VARIABLES = frozenset(
    {"_", "PWD", "OLDPWD", "SHLVL", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "PYTEST_CURRENT_TEST"}
)


@dataclass(frozen=True)
class Record:
    edit: str  # the mutant's id, and a digest of its diff
    cell: Cell
    failed: bool  # a test failed, as opposed to hanging or dying
    also_read: dict[str, str]  # files that the baseline didn't open, with their hashes
    flaky: tuple[str, ...]
    unsteady: tuple[str, ...]


class Journal:
    def __init__(
        self, workshop: Workshop, hashes: Mapping[str, str], baseline: Baseline, engine: str, *, fresh: bool
    ) -> None:
        self.root = workshop.config.root
        self.suite = baseline.target.suite
        self.hashes = hashes
        self.read = self._known(baseline.opened)
        self.lock = threading.Lock()
        self.shelf = Shelf(self.root, "results", digest(self.suite, engine))
        # A test can ask whether a file exists without opening it.
        names = [file for file in hashes if not file.startswith((equivalents_file.FILE, catalog.FOLDER))]
        variables = [name for name in baseline.variables if name not in PASSING_VARIABLES]
        self.key = digest(
            environment_digest(),
            self.suite.arguments,
            workshop.config.timeout,
            ascii((names, workshop.pristine.links)),
            ascii(sorted((file, hashes[file]) for file in self.read)),
            ascii([(name, os.environ.get(name)) for name in variables]),
            ascii([(path, _date_and_size(path)) for path in baseline.outside_files]),
        )
        stored = [] if fresh else self.shelf.read(Record, self.key)
        self.records = {each.edit: each for each in stored if each.also_read.items() <= hashes.items()}
        self.shelf.write(list(self.records.values()), self.key)

    def add(self, mutant: Mutant, cell: Cell, outcome: Outcome, flaky: set[str], unsteady: set[str]) -> None:
        if cell.result != "error":
            also_read = {file: self.hashes[file] for file in self._known(outcome.opened) - self.read}
            failed = outcome.kind == "failed"
            record = Record(edit_key(mutant), cell, failed, also_read, tuple(flaky), tuple(unsteady))
            with self.lock:
                self.shelf.append(record, self.key)

    def keep_reach(self, chart: Chart) -> None:
        history.keep_reach(self.root, self.suite, chart)

    def _known(self, opened: frozenset[str] | None) -> frozenset[str]:
        return frozenset(self.hashes if opened is None else (file for file in opened if file in self.hashes))


def edit_key(mutant: Mutant) -> str:
    return f"{mutant.id} {digest(mutant.diff)}"


def _date_and_size(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
