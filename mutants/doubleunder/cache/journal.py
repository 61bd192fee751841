"""This module stores each cell as it is decided, so that the next run can reuse it, even after an interruption."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from doubleunder import engine
from doubleunder.cache import reuse
from doubleunder.cache.fingerprints import Fingerprints
from doubleunder.cache.reuse import Record
from doubleunder.cache.store import Store
from doubleunder.engine import EngineName, Finding, StepSet, Stored, SurveyedSuite, Workspace
from doubleunder.model.ids import digest
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell
from doubleunder.project.config import Suite

HUNK_HEADER = re.compile(r"^@@ .*", re.MULTILINE)


class Journals:
    """This keeps a journal for each suite of a run. It supplies the engine's stored results, and takes its events."""

    def __init__(
        self, workspace: Workspace, hashes: Mapping[str, str], engine_name: EngineName, *, fresh: bool
    ) -> None:
        self._workspace, self._hashes = workspace, hashes
        self._engine_name, self._fresh = engine_name, fresh
        self._journals: dict[Suite, Journal] = {}

    def recall(self, surveyed: SurveyedSuite) -> Stored:
        """Open a suite's journal, and return the results in it that are still valid."""
        fingerprints = Fingerprints(self._workspace, self._hashes, surveyed.baseline, self._engine_name)
        journal = Journal(self._workspace.config.root, surveyed, self._engine_name, fingerprints)
        self._journals[surveyed.suite] = journal
        return journal.open(fresh=self._fresh)

    def count(self) -> int:
        """Return how many of this run's cells the next run could reuse."""
        return sum(len(journal.reusable) for journal in self._journals.values())

    def record(self, event: engine.Event) -> None:
        """Store whatever an event adds to the results, or takes from them."""
        match event:
            case engine.Decided(suite, mutant, cell, finding):
                self._journals[suite].add(mutant, cell, finding)
            case engine.TakenBack(suite, mutant):
                self._journals[suite].remove(mutant)
            case engine.FoundUnreliable(suite, flaky, unsteady):
                self._journals[suite].add_unreliable(flaky, unsteady)


@dataclass(frozen=True)
class JournalLine:
    """This is one line of a journal: its heading, a mutant's record, or a list of unreliable tests."""

    # Only the first line has this. It gives the digest of each fingerprint when the journal was written.
    digests: dict[str, str] | None = None

    # A later line about the same edit replaces an earlier one. One without a cell removes it.
    edit: str = ""
    cell: Cell | None = None
    # These two are sets of fingerprints, as hexadecimal bit masks over `digests`.
    depends_on: str = "0"
    passed: str = "0"

    flaky: tuple[str, ...] = ()
    unsteady: tuple[str, ...] = ()


class Journal:
    """This holds one suite's stored results. It is rewritten when it is opened, and then only appended to."""

    def __init__(
        self, root: Path, surveyed: SurveyedSuite, engine_name: EngineName, fingerprints: Fingerprints
    ) -> None:
        self._surveyed, self._fingerprints = surveyed, fingerprints
        self._store = Store(root, JournalLine)
        self._name = digest(surveyed.suite, engine_name, fingerprints.is_fine_grained)
        self._records: dict[str, Record] = {}  # from earlier runs, by edit
        self.reusable: set[str] = set()  # the ids of this run's mutants that have a stored cell
        bits = {name: 1 << number for number, name in enumerate(fingerprints.digests)}
        self._encode = cache(lambda names: f"{sum(bits[name] for name in names):x}")

    def open(self, *, fresh: bool) -> Stored:
        """Drop what is out of date, or everything if `fresh`, and return what is left."""
        key, digests = self._fingerprints.key, self._fingerprints.digests
        lines = [] if fresh else self._store.read(self._name, key)
        old_digests = (lines[0].digests or {}) if lines else {}
        changes = reuse.changed(old_digests, digests)

        def unchanged(tests: Iterable[str]) -> frozenset[str]:
            return frozenset(test for test in tests if f"test {test}" not in changes)

        flaky = unchanged(test for line in lines for test in line.flaky)
        unsteady = unchanged(test for line in lines for test in line.unsteady)
        old_records = _records_in(lines, list(old_digests))
        for edit, record in old_records.items():
            if valid := reuse.still_standing(record, changes, flaky):
                self._records[edit] = valid

        heading = JournalLine(digests, flaky=tuple(flaky), unsteady=tuple(unsteady))
        kept = [self._line(edit, record) for edit, record in self._records.items()]
        self._store.write(self._name, key, [heading, *kept])
        stored = self._for_engine(old_records, flaky, unsteady)
        self.reusable = {*stored.cells, *stored.passed}
        return stored

    def add(self, mutant: Mutant, cell: Cell, finding: Finding | None) -> None:
        """Store a cell with the fingerprints that it depends on, if all of those can be known."""
        if cell.result == "error" or not self._are_inputs_known(finding):
            return
        edit = _edit_key(mutant)
        depends_on = self._fingerprints.of_finding(finding) if finding else frozenset()
        if cell.test:
            record = Record(cell, depends_on)
        else:
            # With independent tests, the trial ran only those that had not already passed with this mutant.
            earlier = self._records.get(edit) or Record(cell, frozenset())
            record = Record(cell, depends_on | earlier.depends_on, self._passed_in(finding) | earlier.passed)
        self._append(self._line(edit, record))
        self.reusable.add(mutant.id)

    def remove(self, mutant: Mutant) -> None:
        """Forget a cell that the engine has taken back."""
        self._append(JournalLine(edit=_edit_key(mutant)))
        self.reusable.discard(mutant.id)

    def add_unreliable(self, flaky: Iterable[str], unsteady: Iterable[str]) -> None:
        """Store the tests that have both passed and failed on the same code."""
        self._append(JournalLine(flaky=tuple(flaky), unsteady=tuple(unsteady)))

    def _for_engine(
        self, old_records: dict[str, Record], flaky: frozenset[str], unsteady: frozenset[str]
    ) -> Stored:
        cells, passed, last_caught_by = {}, {}, {}
        steps_of = cache(self._fingerprints.steps_of)
        for mutant in self._surveyed.mutants:
            edit = _edit_key(mutant)
            if edit not in old_records:
                continue
            test = old_records[edit].cell.test
            if test and test in self._surveyed.baseline.tests:
                last_caught_by[mutant.id] = test
            if record := self._records.get(edit):
                if test or not self._fingerprints.is_fine_grained:
                    cells[mutant.id] = record.cell
                else:  # it was missed, but a new or changed test may catch it
                    passed[mutant.id] = steps_of(record.passed)
        return Stored(cells, passed, last_caught_by, flaky, unsteady)

    def _are_inputs_known(self, finding: Finding | None) -> bool:
        """Tell whether we saw every input that led to a result. We can't see what a child process or a server reads."""
        if finding and not finding.outcome.is_reusable:
            return False
        coverage_map = self._surveyed.map
        ran = finding.steps if finding else coverage_map.everything
        if self._fingerprints.is_fine_grained:
            return not (ran | coverage_map.setup) & coverage_map.unseen
        return not coverage_map.unseen.up_to(ran.last)

    def _passed_in(self, finding: Finding | None) -> frozenset[str]:
        """Return the fingerprints of the tests that passed in a trial.

        A test whose failure the trial would have ignored (a forgiven one) is left out, as it may have failed.
        """
        if finding is None:
            return frozenset()
        forgiven = StepSet.of(*map(self._surveyed.map.position, finding.trial.forgiven))
        return self._fingerprints.of_tests(finding.steps - forgiven)

    def _line(self, edit: str, record: Record) -> JournalLine:
        depends_on, passed = self._encode(record.depends_on), self._encode(record.passed)
        return JournalLine(edit=edit, cell=record.cell, depends_on=depends_on, passed=passed)

    def _append(self, line: JournalLine) -> None:
        self._store.write(self._name, self._fingerprints.key, [line], append=True)


def _records_in(lines: Iterable[JournalLine], fingerprints: list[str]) -> dict[str, Record]:
    """Return the latest record of each edit. `fingerprints` names the bits of the lines' masks."""
    decode = cache(lambda mask: frozenset(fingerprints[bit] for bit in StepSet(int(mask, 16))))
    latest = {line.edit: line for line in lines}
    return {
        edit: Record(line.cell, decode(line.depends_on), decode(line.passed))
        for edit, line in latest.items()
        if line.cell
    }


def _edit_key(mutant: Mutant) -> str:
    """Name a mutant's edit in a way that holds when its code moves to other lines."""
    return f"{mutant.id} {digest(HUNK_HEADER.sub('', mutant.diff))}"
