"""One suite's results on disk, written as they come, so that an interrupted run goes on where it stopped."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from doubleunder.cache import reuse
from doubleunder.cache.fingerprints import Fingerprints
from doubleunder.cache.reuse import Record
from doubleunder.cache.store import Store
from doubleunder.engine.judge.column import Column, Finding
from doubleunder.engine.plan.planner import StepSet
from doubleunder.model.ids import digest
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell

HUNK_HEADER = re.compile(r"^@@ .*", re.MULTILINE)


@dataclass(frozen=True)
class Line:
    """A record, with each set of fingerprints as bits in hexadecimal. The first line has only their digests."""

    edit: str = ""
    cell: Cell | None = None
    depends_on: str = "0"
    passed: str = "0"
    flaky: tuple[str, ...] = ()
    unsteady: tuple[str, ...] = ()
    digests: dict[str, str] | None = None


class Journal:
    """Starts the column off with what still stands, and stores each new cell."""

    def __init__(self, root: Path, column: Column, fingerprints: Fingerprints, *, fresh: bool) -> None:
        self.column, self.fingerprints = column, fingerprints
        self.store, self.name = Store(root, Line), digest(column.suite, column.engine, fingerprints.is_fine)
        self.bits = {name: 1 << number for number, name in enumerate(fingerprints.digests)}
        self._encode = cache(self._encode_anew)
        self.records = {} if fresh else self._read()
        lines = [self._line(edit, record) for edit, record in self.records.items()]
        self.store.write(self.name, fingerprints.key, [Line(digests=fingerprints.digests), *lines])
        steps_of = cache(fingerprints.steps_of)
        for mutant in column.mutants:
            if record := self.records.get(_edit_key(mutant)):
                if record.cell.test or not fingerprints.is_fine:
                    column.cells[mutant.id] = record.cell
                    column.failed_tests.update({mutant.id: record.cell.test} if record.cell.test else {})
                else:
                    column.passed[mutant.id] = steps_of(record.passed)
                    if not column.plan(mutant):
                        column.settle(mutant, None)

    def add(self, mutant: Mutant, cell: Cell, finding: Finding | None) -> None:
        """Nothing is kept that rests on a child process or a server, as what those read can't be known."""
        steps, edit = self.column.map, _edit_key(mutant)
        ran = finding.steps if finding else steps.everything
        before = ran | steps.setup if self.fingerprints.is_fine else steps.everything.up_to(ran.last)
        if cell.result == "error" or before & steps.unseen or (finding and finding.outcome.spawned):
            return
        earlier = self.records.get(edit) or Record(cell, frozenset())
        depends_on = self.fingerprints.of_finding(finding) if finding else frozenset()
        if not cell.test:
            forgiven = StepSet.of(*map(steps.position, finding.trial["forgiven"] if finding else ()))
            passed = self.fingerprints.of_tests(finding.steps - forgiven) if finding else frozenset()
            record = Record(cell, depends_on | earlier.depends_on, passed | earlier.passed)
        else:
            record = Record(cell, depends_on)
        self.store.write(self.name, self.fingerprints.key, [self._line(edit, record)], append=True)

    def _read(self) -> dict[str, Record]:
        head, *lines = self.store.read(self.name, self.fingerprints.key) or [Line()]
        if head.digests is None:
            return {}
        names, changes = list(head.digests), reuse.changed(head.digests, self.fingerprints.digests)
        decode = cache(lambda bits: frozenset(names[number] for number in StepSet(int(bits, 16))))

        def unchanged(tests: Iterable[str]) -> set[str]:
            return {test for test in tests if f"test {test}" not in changes}

        self.column.flaky |= unchanged(test for line in lines for test in line.flaky)
        self.column.unsteady |= unchanged(test for line in lines for test in line.unsteady)
        stored = {
            line.edit: Record(line.cell, decode(line.depends_on), decode(line.passed))
            for line in lines
            if line.cell
        }
        by_edit = {_edit_key(mutant): mutant for mutant in self.column.mutants}
        for edit, record in stored.items():
            if edit in by_edit and record.cell.test in self.column.baseline.tests:
                self.column.ordering.remember_catch(by_edit[edit], record.cell.test)
        standing = {
            edit: reuse.still_standing(record, changes, self.column.flaky) for edit, record in stored.items()
        }
        return {edit: record for edit, record in standing.items() if record}

    def _line(self, edit: str, record: Record) -> Line:
        sets = self._encode(record.depends_on), self._encode(record.passed)
        return Line(edit, record.cell, *sets, tuple(self.column.flaky), tuple(self.column.unsteady))

    def _encode_anew(self, names: frozenset[str]) -> str:
        return f"{sum(map(self.bits.__getitem__, names)):x}"


def _edit_key(mutant: Mutant) -> str:
    return f"{mutant.id} {digest(HUNK_HEADER.sub('', mutant.diff))}"
