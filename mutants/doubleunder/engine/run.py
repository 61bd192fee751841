"""This is the engine's entry point. It surveys the suites, and then fills the mutant × suite matrix."""

import contextlib
import os
import time
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator, Sequence

from doubleunder.engine import costs, notices, slow_paths
from doubleunder.engine.assignment import Assignment
from doubleunder.engine.edits import edits_of
from doubleunder.engine.events import (
    Advanced,
    Decided,
    Event,
    Finished,
    FoundUnreliable,
    Matrix,
    Notice,
    Started,
    Surveyed,
    TakenBack,
)
from doubleunder.engine.execute.scheduler import Scheduler
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.engine.judge.column import Column
from doubleunder.engine.survey.baseline import measure_all
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell
from doubleunder.model.verdict import DETECTED
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Suite


def test(
    workspace: Workspace, inventory: Inventory, assignment: Assignment
) -> contextlib.AbstractContextManager[Iterator[Event]]:
    """Test the inventory's mutants against their subjects' suites, in the workspace's copy of the project.

    The work is done while the events are read, and leaving the `with` block stops it. Reading raises
    BaselineError if a suite fails on the unmutated code, IncompleteError if no further result could be trusted,
    and LackingError if a suite needs more of the repository than the copy has.
    """
    return contextlib.closing(_events(workspace, inventory, assignment))


def check_suites(workspace: Workspace, suites: Iterable[Suite]) -> None:
    """Run the suites without any mutant, only for the errors that `test` would raise about them."""
    list(measure_all(workspace, {Target(suite, (), independent=False): [] for suite in suites}))


def _events(
    workspace: Workspace, inventory: Inventory, assignment: Assignment
) -> Generator[Event, None, None]:
    suites = []
    with contextlib.closing(_survey(workspace, inventory, assignment)) as surveys:
        for surveyed in surveys:
            suites.append(surveyed)
            notices.log_steps(workspace.log, surveyed.baseline)
            yield Surveyed(surveyed)
            yield from notices.about_suite(surveyed.baseline, assignment.engine)
    yield from _fill(workspace, inventory, suites, assignment)


def _survey(
    workspace: Workspace, inventory: Inventory, assignment: Assignment
) -> Generator[SurveyedSuite, None, None]:
    """Run each suite without a mutant, and yield it once it has passed."""
    edits = edits_of(workspace.config.python, inventory)
    mutants, traps = {}, {}
    for subject in inventory.subjects:
        own = tuple(mutant for mutant in inventory.mutants if mutant.subject == subject.name and mutant.sites)
        mutants[subject.name] = own
        generated_from = filter(subject.generates_from, workspace.pristine.files)
        files = tuple(sorted({*generated_from, *inventory.edited_by_hand[subject.name]}))
        independent = assignment.independent_tests or subject.independent_tests
        for suite in subject.suites:
            traps[Target(suite, files, independent, assignment.only, assignment.without)] = edits.traps(own)
    with contextlib.closing(measure_all(workspace, traps)) as baselines:
        for baseline in baselines:
            yield SurveyedSuite(baseline, mutants[baseline.target.suite.subject], edits)


def _column(surveyed: SurveyedSuite, assignment: Assignment, events: deque[Event]) -> Column:
    column = Column(surveyed.baseline, assignment.engine, list(assignment.choose(surveyed)), surveyed.edits)
    stored = assignment.recall(surveyed)
    column.flaky |= stored.flaky
    column.unsteady |= stored.unsteady
    for mutant in column.mutants:
        if test := stored.last_caught_by.get(mutant.id):
            column.ordering.remember_catch(mutant, test)
        if cell := stored.cells.get(mutant.id):
            column.cells[mutant.id] = cell
            column.failed_tests.update({mutant.id: cell.test} if cell.test else {})
        elif mutant.id in stored.passed:
            column.passed[mutant.id] = stored.passed[mutant.id]
            if not column.plan(mutant):
                column.settle(mutant, None)
    by_id = {mutant.id: mutant for mutant in column.mutants}
    column.on_cell = lambda mutant, cell, finding: events.append(Decided(column.suite, mutant, cell, finding))
    column.on_taken_back = lambda mutant: events.append(TakenBack(column.suite, by_id[mutant]))
    return column


def _fill(
    workspace: Workspace, inventory: Inventory, suites: Sequence[SurveyedSuite], assignment: Assignment
) -> Iterator[Event]:
    first_catch, urgent, events = assignment.first_catch, assignment.urgent, deque[Event]()
    columns = [_column(surveyed, assignment, events) for surveyed in suites]

    def wanted(column: Column) -> list[Mutant]:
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
    workspace.log.info("ready, after %.2f s of processor time", sum(os.times()[:4]))
    yield Started(tuple(suites), {column.suite: dict(column.cells) for column in columns}, len(plans))
    yield from _slow_paths(workspace, slow_paths.foreseen(plans), seconds)
    if advice := slow_paths.advice(plans, seconds):
        yield Notice(advice)
    estimate = costs.Estimate(expected, workspace.jobs)
    unreliable = {column: (frozenset(column.flaky), frozenset(column.unsteady)) for column in columns}

    def news() -> Iterator[Event]:
        for column in columns:
            if (now := (frozenset(column.flaky), frozenset(column.unsteady))) != unreliable[column]:
                unreliable[column] = now
                yield FoundUnreliable(column.suite, *now)
        while events:
            yield events.popleft()
        done, left = len(plans) - estimate.undecided(), estimate.seconds_left()
        yield Advanced(done, left)
        if left is not None:
            workspace.log.info("progress %d/%d, %.0f s left", done, len(plans), left)

    scheduler = Scheduler(workspace)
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
            some = [column for column in columns if place in (None, places[column])]
            with contextlib.closing(scheduler.fill(some, choose)) as ticks:
                for _ in ticks:
                    yield from news()
        yield from news()
    spent = (time.monotonic() - estimate.began) * workspace.jobs
    yield from _slow_paths(workspace, slow_paths.met(columns), spent)
    used = Counter(scheduler.findings.engines)
    workspace.log.info("engine: %s", " and ".join(sorted(used or [assignment.engine])))
    yield from notices.about_engines(used)

    cells: dict[str, dict[str, Cell]] = {mutant.id: {} for mutant in inventory.mutants}
    for column in columns:
        for mutant in column.mutants:
            is_spared = first_catch and any(cell.result in DETECTED for cell in cells[mutant.id].values())
            cells[mutant.id][column.suite.name] = Cell("not-run") if is_spared else column.cells[mutant.id]
    flaky = {column.suite: tuple(sorted(column.flaky | column.unsteady)) for column in columns}
    workspace.log.info("finished")
    yield Finished(Matrix(tuple(suites), cells, flaky))


def _slow_paths(workspace: Workspace, found: slow_paths.Costs, whole_seconds: float) -> Iterator[Notice]:
    for line, is_notable in slow_paths.lines(found, whole_seconds):
        workspace.log.info("%s", line)
        if is_notable:
            yield Notice(line)
