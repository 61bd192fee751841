"""This module tests mutants in rounds, until each has its cell.

A fork server can only move forward through the session. So a mutant that has to fall back to an earlier snapshot
waits for the next round, as do the mutants of a suite that needs a diagnosis.
"""

from collections.abc import Callable, Generator, Sequence

from doubleunder.engine.execute import resources
from doubleunder.engine.execute.scheduler import Scheduler
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.fill.checkup import check_up
from doubleunder.engine.fill.column import Column
from doubleunder.engine.fill.spot_checks import SpotChecks
from doubleunder.engine.fill.turns import SnapshotBatch
from doubleunder.engine.judge.diagnosis import take_turns
from doubleunder.model.mutant import Mutant

MAX_SPARE_WORKERS = 14  # they stand in for workers whose trials are blocked

Wanted = Callable[[Column], list[Mutant]]  # gives those of a column's undecided mutants that are to be tested


def fill(
    workspace: Workspace, columns: Sequence[Column], wanted: Wanted, spot_checks: SpotChecks
) -> Generator[None, None, None]:
    """Decide the wanted mutants of these columns. It yields whenever there may be news, and at least each second."""
    while unfinished := [column for column in columns if wanted(column)]:
        together = [column for column in unfinished if not column.health.runs_alone]
        if together:
            yield from _round(workspace, together, wanted, spot_checks)
        else:
            with workspace.alone():
                yield from _round(workspace, unfinished[:1], wanted, spot_checks)
        for column in together:
            # A test that may have met another worker has its catches made again, once the rest is done.
            if column.health.clashing and not column.health.runs_alone and not wanted(column):
                column.accept(take_turns(column.health))
        yield


def _round(
    workspace: Workspace, columns: Sequence[Column], wanted: Wanted, spot_checks: SpotChecks
) -> Generator[None, None, None]:
    batches = [batch for column in columns for batch in _batches(column, wanted(column), spot_checks)]
    if columns[0].health.runs_alone:
        scheduler = Scheduler(workspace, batches, workers=1, workers_with_spares=1)
    else:
        # Each worker has a server and a trial, and either may need as much memory as the baseline did.
        memory_each = 2 * max(column.surveyed.baseline.memory for column in columns)
        room_for = max(resources.memory() // (memory_each + 1), 1)
        workers = min(workspace.jobs, room_for)
        # A spare worker would need a database of its own, and the project may have only one for each job.
        spares = 0 if any(column.surveyed.map.is_isolated for column in columns) else MAX_SPARE_WORKERS
        scheduler = Scheduler(workspace, batches, workers, min(workers + spares, room_for))
    yield from scheduler.run()
    for column in columns:
        check_up(workspace, column)


def _batches(column: Column, mutants: list[Mutant], spot_checks: SpotChecks) -> list[SnapshotBatch]:
    """Group mutants by the snapshot of their next attempt, in the session's order. Settle those that need none."""
    batches: dict[int, SnapshotBatch] = {}
    for mutant in mutants:
        plan = column.attempts.plan(mutant)
        if not plan:
            column.settle_unnoticed(mutant)
            continue
        snapshot = plan[0].snapshot
        if snapshot not in batches:
            batches[snapshot] = SnapshotBatch(column, snapshot, spot_checks)
        batches[snapshot].mutants.append(mutant)
    return [batches[snapshot] for snapshot in sorted(batches)]
