"""This module turns the engine's events into what a user sees while a run is going."""

import contextlib
import time
from collections import defaultdict

from doubleunder import assemble, engine
from doubleunder.model import gate
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell, MutantResult, Scope
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Suite
from doubleunder.report import entries, run_wording, tally, terminal, wording
from doubleunder.report.progress import Progress, Show, duration
from doubleunder.report.text import one_line

LONG_RUN_SECONDS = 600
MOST_SURVIVORS_SHOWN = 5  # while the run is going; the summary at its end has them all


class Commentary(contextlib.ExitStack):
    """This shows a run's progress and its first survivors. Leaving it takes the progress bar off the screen."""

    def __init__(self, inventory: Inventory, progress: Progress) -> None:
        super().__init__()
        self._inventory, self._progress = inventory, progress
        self._suites: dict[str, list[Suite]] = defaultdict(list)  # by subject
        self._cells: dict[Suite, dict[str, Cell]] = {}  # by suite, then by mutant id
        self._shown: set[tuple[str, range]] = set()  # statements, by file and lines
        self._show_count: Show = lambda *_: None
        self._began, self._survey_seconds = time.monotonic(), 0.0
        self._show_wait = self.enter_context(progress.waiting("Running the unmutated tests"))

    def follow(self, event: engine.Event) -> None:
        """Show whatever an event means to the user."""
        match event:
            case engine.TestCount(begun, total):
                self._show_wait(f"{begun:,} of {total:,}" if total else "")
            case engine.Surveyed(surveyed):
                baseline = surveyed.baseline
                counts = run_wording.test_counts(baseline.passed, baseline.not_run, baseline.deselected)
                self._progress.say(f"Baseline {surveyed.suite}: {counts}")
            case engine.Started():
                self._start(event)
            case engine.Decided(suite, mutant, cell):
                self._cells[suite][mutant.id] = cell
                if cell.result in ("missed", "unreached"):
                    self._show_if_survivor(mutant)
            case engine.TakenBack(suite, mutant):
                del self._cells[suite][mutant.id]
            case engine.Advanced(done, seconds_left):
                self._show_count(done, seconds_left)
            case engine.Notice(text):
                self._progress.say(text)
            case engine.Finished(_, trial_seconds) if self._inventory.sampled_from:
                times_as_many = self._inventory.sampled_from / max(len(self._inventory.mutants), 1)
                seconds = self._survey_seconds + times_as_many * trial_seconds
                self._progress.say(f"Without --sample, this run would take roughly {duration(seconds)}.")

    def verdicts_so_far(self) -> tuple[MutantResult, ...]:
        """Return the mutants that already have a verdict, for a run that is interrupted."""
        results = (self._result(mutant) for mutant in self._inventory.mutants if mutant.sites)
        return tuple(result for result in results if result)

    def sum_up(self, verdicts: tuple[MutantResult, ...], scope: Scope) -> None:
        """Show the summary of an interrupted run, unless it had not got as far as the mutants."""
        if self._cells:
            problems = gate.problems(verdicts, (), scope, self._inventory.in_scope)
            summary = terminal.so_far(
                verdicts,
                tally.paired(problems, verdicts),
                {file: source.text for file, source in self._inventory.sources.items()},
                len(self._inventory.mutants),
                self._progress.invocation,
            )
            self._progress.say("\n" + summary)

    def _start(self, event: engine.Started) -> None:
        self.close()  # ends the wait for the unmutated tests
        for suite, cells in event.reused.items():
            self._suites[suite.subject].append(suite)
            self._cells[suite] = dict(cells)
        if reused := sum(map(len, event.reused.values())):
            self._progress.say(f"Reused {reused:,} stored results; {event.to_run:,} to run.")
        self._survey_seconds = time.monotonic() - self._began
        if event.expected_seconds > LONG_RUN_SECONDS and not self._inventory.sampled_from:
            self._progress.say(
                "This looks like a long run. For a quick score, and survivors to start on, "
                + self._progress.invocation.adapt("use `doubleunder run --sample 50`.")
            )
        self._show_count = self.enter_context(self._progress.counting("Mutants × suites", event.to_run))

    def _show_if_survivor(self, mutant: Mutant) -> None:
        """Name a survivor that will fail the gate, so that the user can start on it before the run ends."""
        if len(self._shown) == MOST_SURVIVORS_SHOWN:
            return
        result = self._result(mutant)
        if result is None or result.verdict != "survived":
            return
        if result.control or result.known or mutant.id in self._inventory.unchanged:
            return
        source = self._inventory.sources[result.file].text
        statement = result.file, entries.statement_lines(source, result.line)
        if statement in self._shown:
            return
        self._shown.add(statement)
        self._progress.say(f"Survived: {wording.location(result)}  {mutant.id}  {one_line(mutant.name)}")

    def _result(self, mutant: Mutant) -> MutantResult | None:
        """Return the mutant's verdict, or None if that still depends on a cell that has no result."""
        suites = self._suites[mutant.subject]
        cells = {suite.name: self._cells[suite].get(mutant.id, assemble.NOT_RUN) for suite in suites}
        result = assemble.judged(mutant, cells, self._inventory)
        is_waiting = not cells or assemble.NOT_RUN in cells.values()
        return None if is_waiting and result.verdict == "error" else result
