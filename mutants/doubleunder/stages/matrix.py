"""Fills the mutant × suite matrix, from stored results where they still stand and from the engine otherwise."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from doubleunder.config import Suite
from doubleunder.core.judging import DETECTED
from doubleunder.mutant import Footprint, Mutant, by_file, edited_files
from doubleunder.mutate.footprints import READS_ANY_NAMESPACE, Footprints
from doubleunder.mutate.inventory import Inventory
from doubleunder.report.progress import Progress, Show
from doubleunder.results import Cell
from doubleunder.run import costs
from doubleunder.run.column import Column, Edits
from doubleunder.run.scheduler import Scheduler
from doubleunder.run.workspace import Target, Workspace
from doubleunder.worker.protocol import Swap, Trap

LONG_RUN_SECONDS = 60
ESTIMATE_EVERY_SECONDS = 1


@dataclass(frozen=True)
class Matrix:
    cells: dict[str, dict[str, Cell]]  # by mutant id, then by suite name
    flaky: dict[Suite, tuple[str, ...]]


def edits(workspace: Workspace, inventory: Inventory) -> Edits:
    project = workspace.pristine
    texts = ((project.root / file).read_bytes() for file in project.files if file.endswith(".py"))
    watches_constants = not any(b"globals" in text and READS_ANY_NAMESPACE.search(text) for text in texts)

    @cache
    def footprints(file: str) -> Footprints:
        return Footprints(inventory.effects(file), watches_constants=watches_constants)

    def of(mutant: Mutant) -> list[Footprint]:
        changes = by_file(mutant.edits)
        return [
            footprints(site.file).of(site, changes[site.file], shifts_lines=mutant.shifts_lines)
            for site in mutant.sites
        ]

    def in_memory(mutant: Mutant, footprint: Footprint) -> Swap:
        return footprints(footprint.file).swap(footprint, by_file(mutant.edits)[footprint.file])

    return Edits(
        footprints={mutant.id: of(mutant) for mutant in inventory.mutants},
        on_disk=lambda mutant: edited_files(inventory.sources, [mutant]),
        in_memory=in_memory,
    )


def traps(
    workspace: Workspace, inventory: Inventory, made: Edits, *, independent: bool
) -> dict[Target, list[Trap]]:
    """For each suite in scope. With `independent`, every subject's tests are declared so."""
    found = {}
    for subject in inventory.subjects:
        files = {file for file in workspace.pristine.files if subject.generates_from(file)}
        files |= inventory.edited_by_hand[subject.name]
        own = (
            each
            for mutant in inventory.mutants
            if mutant.subject == subject.name
            for each in made.footprints[mutant.id]
        )
        laid = list(dict.fromkeys(trap for each in own for trap in (each.reach, each.effect)))
        for suite in subject.suites:
            found[Target(suite, tuple(sorted(files)), independent or subject.independent_tests)] = laid
    return found


def fill(
    workspace: Workspace,
    inventory: Inventory,
    columns: Sequence[Column],
    progress: Progress,
    *,
    first_catch: bool,
) -> Matrix:
    def wanted(column: Column) -> list[Mutant]:
        """At most: under `first_catch`, each new catch spares the later suites."""
        earlier = columns[: columns.index(column)] if first_catch else ()
        spared = {
            mutant for each in earlier for mutant, cell in each.cells.items() if cell.result in DETECTED
        }
        return [mutant for mutant in column.pending() if mutant.id not in spared]

    plans = {(column, mutant): column.plan(mutant) for column in columns for mutant in wanted(column)}
    weights = {
        (column, mutant.id): costs.expected_seconds(column, mutant, plan)
        for (column, mutant), plan in plans.items()
    }
    if reused := sum(len(column.cells) for column in columns):
        progress.say(f"Reused {reused:,} stored results; {len(weights):,} to run.")

    with progress.counting("Mutants × suites", len(weights)) as show:
        estimate = _Estimate(workspace, weights, show)
        scheduler = Scheduler(workspace, estimate.update)
        for (column, mutant), plan in plans.items():
            if column.engine == "fast" and (early := costs.early_start(column, mutant, plan)):
                scheduler.slow_paths.add(*early)
        _say_slow_paths(workspace, scheduler, sum(weights.values()), progress)
        _suggest_independence(list(plans), sum(weights.values()), progress)
        places = {
            column: sum(each.suite.subject == column.suite.subject for each in columns[:n])
            for n, column in enumerate(columns)
        }
        for place in sorted(set(places.values())) if first_catch else [None]:
            turn = [column for column in columns if place in (None, places[column])]
            estimate.spare({(column, mutant.id) for column in columns for mutant in wanted(column)})
            scheduler.fill(turn, wanted)
        show(len(weights), 0)
    _say_slow_paths(workspace, scheduler, (time.monotonic() - estimate.began) * workspace.jobs, progress)
    _say_engine(workspace, columns, scheduler.engines, progress)

    cells: dict[str, dict[str, Cell]] = {mutant.id: {} for mutant in inventory.mutants}
    for column in columns:
        for mutant in column.mutants:
            is_spared = first_catch and any(cell.result in DETECTED for cell in cells[mutant.id].values())
            cells[mutant.id][column.suite.name] = Cell("not-run") if is_spared else column.cells[mutant.id]
    return Matrix(cells, {column.suite: tuple(sorted(column.flaky | column.unsteady)) for column in columns})


class _Estimate:
    """Of the time left: the pace so far, applied to what each remaining cell is expected to cost."""

    def __init__(self, workspace: Workspace, weights: dict[tuple[Column, str], float], show: Show) -> None:
        self.log, self.show, self.total = workspace.log, show, len(weights)
        self.left, self.whole = weights.copy(), sum(weights.values())
        self.began = self.updated = time.monotonic()

    def spare(self, wanted: set[tuple[Column, str]]) -> None:
        for key in [key for key in self.left.keys() - wanted if key[1] not in key[0].cells]:
            self.whole -= self.left.pop(key)

    def update(self) -> None:
        if (now := time.monotonic()) - self.updated >= ESTIMATE_EVERY_SECONDS:
            self.updated = now
            self.left = {key: weight for key, weight in self.left.items() if key[1] not in key[0].cells}
            left = sum(self.left.values())
            seconds = (now - self.began) * left / (self.whole - left) if self.whole - left > 1e-6 else None
            self.show(self.total - len(self.left), seconds)
            if seconds is not None:
                self.log.info("progress %d/%d, %.0f s left", self.total - len(self.left), self.total, seconds)


def _say_slow_paths(
    workspace: Workspace, scheduler: Scheduler, whole_seconds: float, progress: Progress
) -> None:
    for line, is_notable in scheduler.slow_paths.lines(whole_seconds):
        workspace.log.info("%s", line)
        if is_notable:
            progress.say(line)


def _suggest_independence(work: list[tuple[Column, Mutant]], seconds: float, progress: Progress) -> None:
    if seconds > LONG_RUN_SECONDS and all(column.engine == "fast" for column, _ in work):
        other = sum(
            costs.expected_seconds(column, mutant, column.plan(mutant, independent=True))
            for column, mutant in work
        )
        if other < seconds / 2:
            saving = f"would save about {1 - other / seconds:.0%} of this run"
            progress.say(f"If no test depends on another, `independent-tests = true` {saving}.")


def _say_engine(
    workspace: Workspace, columns: Sequence[Column], used: Counter[str], progress: Progress
) -> None:
    names = sorted(used or {column.engine for column in columns})
    workspace.log.info("engine: %s", " and ".join(names))
    if len(names) > 1:
        progress.say(
            f"Decided {used['fast']:,} on the fast engine, and {used['plain']:,} on the plain engine."
        )
    elif used:
        progress.say(f"Decided {used.total():,} on the {names[0]} engine.")
