"""This module decides the order in which the matrix's cells are filled, and yields events as that happens."""

import contextlib
import os
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence

from doubleunder.engine import notices
from doubleunder.engine.assignment import Assignment, EngineName
from doubleunder.engine.events import Advanced, Decided, Event, Finished, Matrix, Started
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.fill import rounds
from doubleunder.engine.fill.column import Column
from doubleunder.engine.fill.spot_checks import SpotChecks
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.engine.timing import independence, slow_paths
from doubleunder.engine.timing.costs import Estimate, Plans
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell
from doubleunder.model.verdict import DETECTED

PROGRESS_SECONDS = 1


class Filling:
    """This is the work of testing the chosen mutants against suites that have been surveyed."""

    def __init__(self, workspace: Workspace, suites: Sequence[SurveyedSuite], assignment: Assignment) -> None:
        self._workspace, self._log, self._assignment = workspace, workspace.log, assignment
        self._suites = tuple(suites)
        self._news: deque[Event] = deque()
        self._columns = [Column(workspace, surveyed, assignment, self._news.append) for surveyed in suites]
        self._has_decided = False

    def events(self, mutants: Sequence[Mutant]) -> Iterator[Event]:
        """Fill the matrix, which gets a row for each of `mutants`. Yield every event from `Started` on."""
        plans = self._plans()
        estimate = Estimate(plans, self._workspace.jobs)
        self._log.info("ready, after %.2f s of processor time", sum(os.times()[:4]))
        reused = {column.suite: dict(column.cells) for column in self._columns}
        yield Started(self._suites, reused, estimate.cells, estimate.expected_seconds)
        if self._assignment.engine == "fast":
            yield from slow_paths.notices(slow_paths.foreseen(plans), estimate.whole_seconds, self._log)

        spot_checks, progress_due = SpotChecks(), time.monotonic() + PROGRESS_SECONDS
        for columns, wanted in self._stages(plans):
            estimate.keep_only({column: {mutant.id for mutant in self._wanted(column)} for column in plans})
            with contextlib.closing(rounds.fill(self._workspace, columns, wanted, spot_checks)) as pauses:
                for _ in pauses:
                    yield from self._take_news()
                    if time.monotonic() >= progress_due:
                        yield self._progress(estimate)
                        progress_due = time.monotonic() + PROGRESS_SECONDS
        yield Advanced(estimate.cells, 0)

        yield from slow_paths.notices(slow_paths.met(self._columns), estimate.seconds_spent(), self._log)
        if self._assignment.engine == "fast":
            yield from independence.advice(self._columns, estimate.seconds_spent(), self._log)
        decided_on = sum((column.accounts.decided_on for column in self._columns), Counter[EngineName]())
        self._log.info("engine: %s", " and ".join(sorted(decided_on or [self._assignment.engine])))
        yield from notices.about_engines(decided_on)
        self._log.info("finished")
        trial_seconds = sum(
            sum(column.accounts.seconds.values()) / column.workers for column in self._columns
        )
        yield Finished(self._matrix(mutants), trial_seconds)

    def _plans(self) -> Plans:
        plans = {}
        for column in self._columns:
            wanted = self._wanted(column)
            column.attempts.share_snapshots(wanted)
            plans[column] = {mutant.id: column.attempts.plan(mutant) for mutant in wanted}
        return plans

    def _stages(self, plans: Plans) -> Iterator[tuple[list[Column], rounds.Wanted]]:
        """Yield the stages of the work, in order. Each is some columns, and which of their mutants to test.

        The urgent mutants go first, unless they are more than half, since each stage starts its servers again.
        With `first_catch`, the first suites of all subjects go before their second suites, and so on.
        """
        groups = [self._columns]
        if self._assignment.first_catch:
            places = {column: len(self._earlier(column)) for column in self._columns}
            groups = [
                [column for column in self._columns if places[column] == place]
                for place in sorted(set(places.values()))
            ]
        is_urgent = [
            mutant in self._assignment.urgent for by_mutant in plans.values() for mutant in by_mutant
        ]
        if 0 < sum(is_urgent) <= len(is_urgent) / 2:
            for columns in groups:
                yield columns, self._wanted_urgently
        for columns in groups:
            yield columns, self._wanted

    def _wanted(self, column: Column) -> list[Mutant]:
        """Return a column's undecided mutants, less those that `first_catch` spares it."""
        spared = self._spared(column)
        return [mutant for mutant in column.undecided() if mutant.id not in spared]

    def _wanted_urgently(self, column: Column) -> list[Mutant]:
        return [mutant for mutant in self._wanted(column) if mutant.id in self._assignment.urgent]

    def _spared(self, column: Column) -> set[str]:
        """Return the mutants that a column needn't test, because an earlier suite has caught them."""
        if not self._assignment.first_catch:
            return set()
        cells = (item for earlier in self._earlier(column) for item in earlier.cells.items())
        return {mutant for mutant, cell in cells if cell.result in DETECTED}

    def _earlier(self, column: Column) -> list[Column]:
        """Return the columns of the same subject that come before this one."""
        before = self._columns[: self._columns.index(column)]
        return [other for other in before if other.suite.subject == column.suite.subject]

    def _take_news(self) -> Iterator[Event]:
        while self._news:
            event = self._news.popleft()
            if isinstance(event, Decided) and not self._has_decided:
                self._has_decided = True
                self._log.info("first verdict")
            yield event

    def _progress(self, estimate: Estimate) -> Advanced:
        done, seconds_left = estimate.done(), estimate.seconds_left()
        if seconds_left is not None:
            self._log.info("progress %d/%d, %.0f s left", done, estimate.cells, seconds_left)
        return Advanced(done, seconds_left)

    def _matrix(self, mutants: Sequence[Mutant]) -> Matrix:
        cells: dict[str, dict[str, Cell]] = {mutant.id: {} for mutant in mutants}
        flaky = {}
        for column in self._columns:
            # A spared cell is shown as not run even if it has a stored result, so that a rerun's reports are the same.
            spared = self._spared(column)
            for mutant in column.mutants:
                cells[mutant][column.suite.name] = (
                    Cell("not-run") if mutant in spared else column.cells[mutant]
                )
            flaky[column.suite] = tuple(sorted(column.health.flaky | column.health.unsteady))
        return Matrix(self._suites, cells, flaky)
