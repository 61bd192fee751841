"""Fills the mutant × suite matrix, from stored results where they still stand and from the engine otherwise."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from doubleunder import assemble
from doubleunder.analysis.footprints import Footprints
from doubleunder.assemble import Matrix
from doubleunder.engine import costs, slow_paths
from doubleunder.engine.execute.scheduler import Scheduler
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.engine.judge.column import Column, Edits
from doubleunder.engine.slow_paths import Costs
from doubleunder.model.mutant import Footprint, Mutant, by_file, edited_files
from doubleunder.model.results import Cell
from doubleunder.model.verdict import DETECTED
from doubleunder.mutate.inventory import Inventory
from doubleunder.report import tally, wording
from doubleunder.report.progress import Progress
from doubleunder.report.text import one_line
from doubleunder_worker.protocol import Swap, Trap

NOT_RUN = Cell("not-run")
MOST_SHOWN_AS_FOUND = 5


def edits(inventory: Inventory) -> Edits:
    @cache
    def footprints(file: str) -> Footprints:
        return Footprints(inventory.effects(file))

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
    urgent: Collection[str] = (),
) -> Matrix:
    """The `urgent` mutants go first, unless they are most."""

    def wanted(column: Column) -> list[Mutant]:
        """At most: under `first_catch`, each new catch spares the later suites."""
        earlier = columns[: columns.index(column)] if first_catch else ()
        spared = {
            mutant for each in earlier for mutant, cell in each.cells.items() if cell.result in DETECTED
        }
        return [mutant for mutant in column.pending() if mutant.id not in spared]

    for column in columns:
        column.space_snapshots(wanted(column))
    plans = {(column, mutant): column.plan(mutant) for column in columns for mutant in wanted(column)}
    expected = {
        (column, each.id): costs.expected(column, each, plan) for (column, each), plan in plans.items()
    }
    seconds = sum(each.seconds for each in expected.values())
    if reused := sum(len(column.cells) for column in columns):
        progress.say(f"Reused {reused:,} stored results; {len(plans):,} to run.")
    _say_slow_paths(workspace, slow_paths.foreseen(plans), seconds, progress)
    if advice := slow_paths.advice(plans, seconds):
        progress.say(advice)

    estimate = costs.Estimate(expected, workspace.jobs)
    shown = {mutant.id for mutant, _ in decided(columns)}
    room = MOST_SHOWN_AS_FOUND
    with progress.counting("Mutants × suites", len(plans)) as show:

        def show_progress() -> None:
            nonlocal room
            for mutant, cells in decided(columns) if room else ():
                result = mutant.id not in shown and assemble.judged(mutant, cells, inventory)
                shown.add(mutant.id)
                if (
                    room
                    and result
                    and result.verdict == "survived"
                    and not (result.control or result.known or mutant.id in inventory.unchanged)
                ):
                    room -= 1
                    progress.say(
                        f"Survived: {wording.location(result)}  {mutant.id}  {one_line(mutant.name)}"
                    )
            done, left = len(plans) - estimate.undecided(), estimate.seconds_left()
            show(done, left)
            if left is not None:
                workspace.log.info("progress %d/%d, %.0f s left", done, len(plans), left)

        scheduler = Scheduler(workspace, show_progress)
        places = {
            column: sum(each.suite.subject == column.suite.subject for each in columns[:n])
            for n, column in enumerate(columns)
        }

        def wanted_first(column: Column) -> list[Mutant]:
            return [mutant for mutant in wanted(column) if mutant.id in urgent]

        is_few = 0 < 2 * sum(mutant.id in urgent for _, mutant in plans) <= len(plans)
        for choose in (wanted_first, wanted) if is_few else (wanted,):
            for place in sorted(set(places.values())) if first_catch else [None]:
                estimate.keep_only({(column, mutant.id) for column in columns for mutant in wanted(column)})
                scheduler.fill([column for column in columns if place in (None, places[column])], choose)
            if choose is wanted_first:
                show_progress()
        show(len(plans), 0)
    spent = (time.monotonic() - estimate.began) * workspace.jobs
    _say_slow_paths(workspace, slow_paths.met(columns), spent, progress)
    _say_engine(workspace, columns, scheduler.findings.engines, progress)

    cells: dict[str, dict[str, Cell]] = {mutant.id: {} for mutant in inventory.mutants}
    for column in columns:
        for mutant in column.mutants:
            is_spared = first_catch and any(cell.result in DETECTED for cell in cells[mutant.id].values())
            cells[mutant.id][column.suite.name] = NOT_RUN if is_spared else column.cells[mutant.id]
    return Matrix(cells, {column.suite: tuple(sorted(column.flaky | column.unsteady)) for column in columns})


def decided(columns: Sequence[Column]) -> Iterator[tuple[Mutant, dict[str, Cell]]]:
    """The mutants that have a verdict so far, with their cells."""
    for own in tally.grouped(columns, lambda column: column.suite.subject).values():
        for mutant in own[0].mutants:
            cells = {column.suite.name: column.cells.get(mutant.id, NOT_RUN) for column in own}
            if NOT_RUN not in cells.values() or any(cell.result in DETECTED for cell in cells.values()):
                yield mutant, cells


def _say_slow_paths(workspace: Workspace, found: Costs, whole_seconds: float, progress: Progress) -> None:
    for line, is_notable in slow_paths.lines(found, whole_seconds):
        workspace.log.info("%s", line)
        if is_notable:
            progress.say(line)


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
