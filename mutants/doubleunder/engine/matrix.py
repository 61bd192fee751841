"""What both engines are given and give back, and the exact path that ends every search for a result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from doubleunder.engine import plain
from doubleunder.engine.baseline import Baseline
from doubleunder.engine.chart import Chart
from doubleunder.engine.confirm import Controls, Finding, examine, without_luck
from doubleunder.engine.outcome import Outcome
from doubleunder.engine.workshop import Workshop
from doubleunder.mutant import Mutant, Source, edited_files
from doubleunder.mutate.sites import Effects
from doubleunder.probe.protocol import SHUTDOWN, STARTUP
from doubleunder.results import Cell

MAX_TRIES = 4


@dataclass
class Column:
    """One suite's column of the mutant × suite matrix, while it is being filled."""

    workshop: Workshop
    baseline: Baseline
    chart: Chart | None  # None if the survey didn't get through
    sources: Mapping[str, Source]
    effects: Callable[[str], Effects]
    deliver: Callable[[Mutant, Cell, Outcome], None]
    flaky: set[str]  # failed unmutated, so never a catch
    unsteady: set[str]  # failed and passed with one mutant
    controls: Controls = field(default_factory=Controls)

    def is_volatile(self, step: str) -> bool:
        return self.chart is None or self.baseline.shares or self.chart.is_volatile(step)

    def settle(self, mutant: Mutant, outcome: Outcome) -> None:
        if outcome.kind == "passed":
            cell = Cell("missed" if self.baseline.reaches(mutant) else "unreached")
        elif outcome.kind == "void":
            cell = Cell("error", detail=outcome.detail)
        else:
            cell = Cell("timeout" if outcome.kind == "timeout" else "caught", outcome.step, outcome.detail)
        self.deliver(mutant, cell, outcome)

    def run_plain(self, mutants: Sequence[Mutant]) -> None:
        workers = 1 if self.baseline.shares else 0
        self.workshop.each(lambda _, mutant: self.settle(mutant, self._decide(mutant)), mutants, workers)

    def _decide(self, mutant: Mutant) -> Outcome:
        files, tries = edited_files(self.sources, [mutant]), 0
        while True:
            finding = self._examine(files)
            self.unsteady |= finding.unsteady
            failure = finding.failed_control
            if failure and failure.kind == "failed" and failure.step not in (STARTUP, SHUTDOWN):
                self.flaky.add(failure.step)  # it passed the baseline
            elif finding.outcome.kind != "void" or (tries := tries + 1) == MAX_TRIES:
                return finding.outcome
            else:
                self.controls = Controls()  # a control that was killed gets another chance

    def _examine(self, files: Mapping[str, bytes]) -> Finding:
        def run(edits: Mapping[str, bytes], forgiven: frozenset[str]) -> Outcome:
            return plain.run(self.workshop, self.baseline.target, edits, self.baseline.limits, forgiven)

        def control(_: Outcome, forgiven: frozenset[str], times: int) -> Outcome | None:
            key = ("plain", forgiven)
            return self.controls.failure(key, lambda: run({}, forgiven), times, anew=self.baseline.shares)

        return examine(
            without_luck(lambda forgiven: run(files, forgiven), self.is_volatile),
            control,
            lambda failure, _: self.is_volatile(failure.step),
            frozenset(self.flaky),
        )
