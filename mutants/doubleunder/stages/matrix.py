"""Fills the mutant × suite matrix, from stored results where they still hold and from the engine otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass

from doubleunder.cache.journal import Journal, edit_key
from doubleunder.config import Suite
from doubleunder.core.judging import DETECTED
from doubleunder.engine import engines
from doubleunder.engine.baseline import Baseline
from doubleunder.engine.engines import EngineName
from doubleunder.engine.matrix import Column
from doubleunder.engine.outcome import Outcome
from doubleunder.engine.workshop import Target, Workshop
from doubleunder.mutant import Mutant
from doubleunder.mutate.inventory import Inventory
from doubleunder.report.progress import Progress
from doubleunder.results import Cell


@dataclass(frozen=True)
class Matrix:
    cells: dict[str, dict[str, Cell]]  # by mutant id, then by suite name
    flaky: dict[Suite, tuple[str, ...]]


def targets(workshop: Workshop, inventory: Inventory) -> list[Target]:
    found = []
    for subject in inventory.subjects:
        files = {file for file in workshop.pristine.files if subject.generates_from(file)}
        files |= inventory.edited_by_hand[subject.name]
        found += [Target(suite, tuple(sorted(files))) for suite in subject.suites]
    return found


class Sheet:
    """One suite's cells so far, kept in step with its journal."""

    def __init__(self, baseline: Baseline, mutants: Sequence[Mutant], journal: Journal | None = None) -> None:
        self.baseline = baseline
        self.journal = journal
        self.suite = baseline.target.suite
        self.mutants = [each for each in mutants if each.subject == self.suite.subject and each.sites]
        stored = journal.records if journal else {}
        self.flaky = {test for record in stored.values() for test in record.flaky}
        self.unsteady = {test for record in stored.values() for test in record.unsteady}
        records = {each.id: stored[key] for each in self.mutants if (key := edit_key(each)) in stored}
        self.cells = {mutant: record.cell for mutant, record in records.items()}
        self.failed_tests = {mutant: record.cell.test for mutant, record in records.items() if record.failed}

    def pending(self, skipped: set[str]) -> list[Mutant]:
        """A catch by a test that has since turned out to be flaky is no catch."""
        for mutant in [mutant for mutant, test in self.failed_tests.items() if test in self.flaky]:
            del self.cells[mutant], self.failed_tests[mutant]
        return [mutant for mutant in self.mutants if mutant.id not in self.cells and mutant.id not in skipped]

    def add(self, mutant: Mutant, cell: Cell, outcome: Outcome) -> None:
        self.cells[mutant.id] = cell
        if outcome.kind == "failed":
            self.failed_tests[mutant.id] = cell.test
        if self.journal:
            self.journal.add(mutant, cell, outcome, self.flaky, self.unsteady)

    def detected(self) -> set[str]:
        return {mutant for mutant, cell in self.cells.items() if cell.result in DETECTED}


def fill(
    workshop: Workshop,
    inventory: Inventory,
    sheets: Sequence[Sheet],
    engine_name: EngineName,
    progress: Progress,
    *,
    first_catch: bool,
) -> Matrix:
    needed = _needed(sheets, first_catch=first_catch)
    if reused := sum(len(sheet.cells) for sheet in sheets):
        progress.say(f"Reused {reused:,} stored results; {sum(needed.values()):,} to run.")

    cells: dict[str, dict[str, Cell]] = {mutant.id: {} for mutant in inventory.mutants}
    skipped: set[str] = set()
    with (
        engines.start(engine_name, workshop) as engine,
        progress.counting("Mutants × suites", sum(needed.values())) as advance,
    ):
        busy = [sheet for sheet in sheets if needed[sheet]]
        charts = dict(zip(busy, engine.survey([sheet.baseline for sheet in busy]), strict=True))
        for sheet in sheets:
            advance(needed[sheet] - len(sheet.pending(skipped)))

            def deliver(mutant: Mutant, cell: Cell, outcome: Outcome, sheet: Sheet = sheet) -> None:
                sheet.add(mutant, cell, outcome)
                advance(1)

            while pending := sheet.pending(skipped):
                chart = charts.pop(sheet) if sheet in charts else engine.survey([sheet.baseline])[0]
                if chart and sheet.journal:
                    sheet.journal.keep_reach(chart)
                sources, effects, flaky = inventory.sources, inventory.effects, sheet.flaky
                column = Column(
                    workshop, sheet.baseline, chart, sources, effects, deliver, flaky, sheet.unsteady
                )
                with workshop.alone(if_shared=sheet.baseline.shares):
                    engine.fill(column, pending)
            for mutant in sheet.mutants:
                cell = Cell("not-run") if mutant.id in skipped else sheet.cells[mutant.id]
                cells[mutant.id][sheet.suite.name] = cell
            skipped |= sheet.detected() if first_catch else set()
    return Matrix(cells, {sheet.suite: tuple(sorted(sheet.flaky | sheet.unsteady)) for sheet in sheets})


def _needed(sheets: Sequence[Sheet], *, first_catch: bool) -> dict[Sheet, int]:
    """At most: under `first_catch`, each new catch spares the later suites."""
    skipped: set[str] = set()
    needed = {}
    for sheet in sheets:
        needed[sheet] = len(sheet.pending(skipped))
        skipped |= sheet.detected() if first_catch else set()
    return needed
