"""One suite's column of the mutant × suite matrix while it is filled, and what has been learnt of the suite."""

from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from doubleunder.engine.edits import Edits
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.plan import planner
from doubleunder.engine.plan.ordering import QUICK_SECONDS, Ordering, spaced
from doubleunder.engine.plan.planner import FRESH, Attempt, Plan, StepSet
from doubleunder.engine.survey.baseline import Baseline
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell
from doubleunder_worker.protocol import STARTUP, Trial
from doubleunder_worker.source.places import Site

Engine = Literal["fast", "plain"]
MAX_SUSPECTS = 5


class Cause(NamedTuple):
    """Of a slow path."""

    culprit: str  # a test, another step or a file
    reason: str


@dataclass(frozen=True)
class Finding:
    """How a mutant's trial ended. It counts once it is confirmed."""

    mutant: Mutant
    attempt: Attempt
    trial: Trial
    outcome: Outcome
    steps: StepSet  # those that the trial ran


@dataclass(eq=False)
class Column:
    baseline: Baseline
    engine: Engine
    mutants: Sequence[Mutant]
    edits: Edits
    on_cell: Callable[[Mutant, Cell, Finding | None], None] = lambda *_: None
    on_taken_back: Callable[[str], None] = lambda _: None
    cells: dict[str, Cell] = field(default_factory=dict)
    passed: dict[str, StepSet] = field(default_factory=dict)  # known to, with a mutant that has no cell
    flaky: set[str] = field(default_factory=set)  # failed unmutated, so never a catch
    unsteady: set[str] = field(default_factory=set)  # failed and passed with one mutant
    shifting: set[str] = field(default_factory=set)  # mutants with which the tests draw other numbers
    failed_tests: dict[str, str] = field(default_factory=dict)  # by mutant, the test that caught it
    outside: set[str] = field(default_factory=set)  # mutants whose cells rest on the world outside the copy
    spent: set[tuple[str, Attempt]] = field(default_factory=set)  # attempts that could not decide
    strikes: Counter[str] = field(default_factory=Counter)  # how often a mutant's last resort could not
    unfaithful: dict[str, str] = field(default_factory=dict)  # tests that fail in snapshots only, and why
    clashing: set[str] = field(default_factory=set)  # failed once, and never alone, with no sign of why
    suspects: deque[Mutant] = field(default_factory=lambda: deque(maxlen=MAX_SUSPECTS))
    seconds: dict[str, float] = field(default_factory=dict)  # spent on each mutant
    setbacks: dict[str, Cause] = field(default_factory=dict)  # why a mutant needed a second attempt
    diagnoses: list[tuple[Cause, float]] = field(default_factory=list)  # each with the seconds that it took
    has_clashed: bool = False  # two of its runs may have met outside their copies

    def __post_init__(self) -> None:
        self.map, self.suite = self.baseline.coverage_map, self.baseline.target.suite
        self.shares = self.map.having("shares")
        self.ordering = Ordering(self.map, self.mutants, self.edits.footprints)
        self.snapshots = self.map.snapshots

    @property
    def runs_alone(self) -> bool:
        return self.has_clashed or bool(self.shares)

    @property
    def forgiven(self) -> frozenset[str]:
        return self.baseline.fails_any_edit | self.flaky

    def reaches(self, mutant: Mutant) -> list[planner.Reach]:
        pairs = zip(mutant.sites, self.edits.footprints[mutant.id], strict=True)
        return [self.map.reach(footprint, is_covered=self._is_covered(site)) for site, footprint in pairs]

    def space_snapshots(self, mutants: Iterable[Mutant]) -> None:
        """Independent tests are confirmed one by one, wherever they started."""
        if not self.baseline.target.independent:
            self.snapshots = spaced(self.map, (plan[0].snapshot for plan in map(self.plan, mutants) if plan))

    def plan(self, mutant: Mutant, *, independent: bool | None = None) -> Plan:
        if self.engine == "plain":
            return (Attempt(FRESH),)
        snapshots = (
            self.snapshots.up_to(self.map.external.first)
            if self.has_clashed and self.map.external
            else self.snapshots
        )
        if self.baseline.target.independent if independent is None else independent:
            passed = self.passed.get(mutant.id, StepSet())
            whole = planner.plan_independent(self.reaches(mutant), snapshots, self.map.tests, passed)
        else:
            whole = planner.plan(self.reaches(mutant), snapshots)
        is_quick = self.map.seconds(self.map.tests.first, self.map.tests.last) < QUICK_SECONDS
        useful = (each for each in whole if not (is_quick and each.tests == self.map.tests))
        return tuple(each for each in useful if (mutant.id, each) not in self.spent)

    def trial(self, mutant: Mutant, attempt: Attempt) -> Trial:
        footprints = self.edits.footprints[mutant.id]
        trial = self.unmutated() | Trial(
            mutant=mutant.id,
            edited=[each.file for each in footprints],
            swaps=[self.edits.in_memory(mutant, each) for each in footprints if each.file in attempt.swaps],
            repeats=not self.runs_alone,
        )
        if attempt.is_guess:
            file = self.map.collected_in(planner.noticed_in(self.reaches(mutant)).first)
            trial["tests"] = [*self.ordering.guess(mutant), *file]
        elif attempt.tests is not None:
            trial["tests"] = self.ordering.likeliest_first(mutant, attempt.tests)
            trial["keeps_rest"] = attempt.tests == self.map.tests and attempt.snapshot < self.map.tests.first
        elif self.map.drawing and not self.map.external and attempt.snapshot != FRESH:
            trial["replays"] = mutant.id not in self.shifting
        return trial

    def unmutated(self) -> Trial:
        lasting, before = self.map.lasting & self.map.tests, self.map.tests.first - 1
        return Trial(
            forgiven=sorted(self.forgiven),
            span=(lasting.first - before, lasting.last - before),
            guard=(sorted(self.baseline.changed), not self.shares),
            guards_children=bool(self.map.unseen),
            cleans_up=lasting != self.map.lasting,
        )

    def steps_run(self, attempt: Attempt, trial: Trial, outcome: Outcome) -> StepSet:
        rest = self.map.everything - self.map.everything.up_to(attempt.snapshot - 1)
        if "tests" not in trial or (trial.get("keeps_rest") and outcome.kind == "passed"):
            return rest if outcome.kind == "passed" else rest.up_to(self.map.position(outcome.step))
        chosen = StepSet.of(*self.order_run(trial, outcome))
        return rest & self.map.setup | self.map.with_all_cases(chosen & self.map.tests)

    def order_run(self, trial: Trial, outcome: Outcome) -> list[int]:
        """The steps of the chosen tests that ran."""
        chosen = [self.map.position(test) for test in trial["tests"]]
        if outcome.kind != "passed" and (last := self.map.position(outcome.step)) in chosen:
            return chosen[: chosen.index(last) + 1]
        return [] if outcome.step == STARTUP else chosen

    def settle(self, mutant: Mutant, finding: Finding | None) -> None:
        """With no finding, nothing in the suite can notice the mutant."""
        if finding is None or finding.outcome.kind == "passed":
            cell = Cell("missed" if self._is_reached(mutant) else "unreached")
        elif (outcome := finding.outcome).kind == "inconclusive":
            cell = Cell("error", detail=outcome.detail)
        else:
            how = None if outcome.kind == "timeout" else outcome.how
            cell = Cell("caught" if how else "timeout", outcome.step, outcome.detail, how)
            if outcome.kind == "failed":
                self.failed_tests[mutant.id] = outcome.step
        if finding and finding.steps & self.map.external:
            self.outside.add(mutant.id)
        self.cells[mutant.id] = cell
        self.on_cell(mutant, cell, finding)

    def pending(self) -> list[Mutant]:
        """A catch by a test that has since turned out to be flaky is no catch."""
        self.take_back(self.flaky)
        return [mutant for mutant in self.mutants if mutant.id not in self.cells]

    def take_back(self, tests: Container[str], mutants: Iterable[str] = ()) -> None:
        """These tests' catches, and these mutants' cells."""
        for mutant in [*mutants, *(each for each, test in self.failed_tests.items() if test in tests)]:
            if self.cells.pop(mutant, None):
                self.on_taken_back(mutant)
            self.failed_tests.pop(mutant, None)

    def go_on_alone(self) -> None:
        """Takes back whatever a clash may have decided."""
        self.has_clashed = True
        self.take_back(self.clashing, self.outside)

    def _is_covered(self, site: Site) -> bool:
        return not self.baseline.lines_run[site.file].isdisjoint(site.lines)

    def _is_reached(self, mutant: Mutant) -> bool:
        for site, footprint in zip(mutant.sites, self.edits.footprints[mutant.id], strict=True):
            if (
                self._is_covered(site)
                or self.map.hits.get(footprint.reach)
                or site.file in self.map.inspected
            ):
                return True
        return False
