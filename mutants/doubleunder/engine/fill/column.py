"""This module holds the state of one suite's column of the mutant × suite matrix, while that is being filled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from doubleunder.engine.assignment import Assignment, EngineName
from doubleunder.engine.events import Decided, Event, FoundUnreliable, TakenBack
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.judge.actions import FallBack, Setback, Settle
from doubleunder.engine.judge.case import Case, Doubt, Finding
from doubleunder.engine.judge.diagnosis import Conclusion
from doubleunder.engine.judge.health import Health, Traits
from doubleunder.engine.judge.rules import not_caught
from doubleunder.engine.plan.attempts import Attempts
from doubleunder.engine.plan.ordering import Ordering
from doubleunder.engine.plan.planner import FRESH, Attempt
from doubleunder.engine.plan.trials import Trials
from doubleunder.engine.surveyed import SurveyedSuite
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell
from doubleunder_worker.protocol import UnmutatedTrial

# Borrowing stops once the spoilt servers outnumber the catches made in a borrowed database by more than this.
SPOILT_SERVERS_ALLOWED = 3


@dataclass
class Accounts:
    """This records where a column's time went. It is only for messages, and no result depends on it."""

    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by mutant id
    findings: dict[str, Finding] = field(default_factory=dict)  # by mutant id, the trial that decided it
    setbacks: dict[str, Setback] = field(default_factory=dict)  # by mutant id, why it first fell back
    diagnoses: list[tuple[Setback, float]] = field(default_factory=list)  # each with the seconds that it took
    decided_on: Counter[EngineName] = field(default_factory=Counter)  # how many cells each engine decided


class Column:
    """This holds a suite's cells, its health and its plans. It starts from the stored results."""

    def __init__(
        self,
        workspace: Workspace,
        surveyed: SurveyedSuite,
        assignment: Assignment,
        emit: Callable[[Event], None],
    ) -> None:
        self.surveyed, self.suite = surveyed, surveyed.suite
        self.mutants = {mutant.id: mutant for mutant in assignment.choose(surveyed)}
        self._log, self._emit = workspace.log, emit
        self._jobs = workspace.jobs
        stored = assignment.recall(surveyed)

        self.health = Health(_traits(surveyed, workspace.jobs), stored.flaky, stored.unsteady)
        self.attempts = Attempts(surveyed, stored.passed, can_fork=assignment.engine == "fast")
        self.ordering = Ordering(surveyed.map, surveyed.mutants, surveyed.edits.footprints)
        self.trials = Trials(surveyed, self.ordering)
        self.accounts = Accounts()

        self.cells: dict[str, Cell] = {}  # by mutant id
        self.outside = set[str]()  # the mutants whose deciding trial dealt with the world outside the copy
        self._borrowed_catches = self._spoilt_servers = 0
        # While there is a doubt, none of the suite's mutants is started. These attempts wait for its diagnosis.
        self.doubt: Doubt | None = None
        self.waiting: list[tuple[Mutant, Case]] = []

        for mutant in self.mutants.values():
            if mutant.id in stored.last_caught_by:
                self.ordering.remember_catch(mutant, stored.last_caught_by[mutant.id])
            if mutant.id in stored.cells:
                self.cells[mutant.id] = stored.cells[mutant.id]
            elif mutant.id in stored.passed and not self.attempts.plan(mutant):
                self.cells[mutant.id] = not_caught(is_reached=surveyed.is_reached(mutant))

    @property
    def workers(self) -> int:
        """Return how many of the suite's trials may run at once."""
        return 1 if self.health.runs_alone else self._jobs

    def undecided(self) -> list[Mutant]:
        """Return the mutants that have no cell yet."""
        return [mutant for mutant in self.mutants.values() if mutant.id not in self.cells]

    def open_case(self, mutant: Mutant, attempt: Attempt) -> Case:
        """Return the case with which an attempt begins."""
        return Case(attempt, self.surveyed.is_reached(mutant), self.attempts.strikes[mutant.id])

    def confirming(self, findings: Iterable[Finding]) -> UnmutatedTrial:
        """Return the unmutated trial that would confirm these findings."""
        ended = [(finding.trial, finding.outcome, finding.steps) for finding in findings]
        return self.trials.confirming(ended, self.health.flaky)

    def close_case(self, mutant: Mutant, case: Case, action: Settle | FallBack) -> None:
        """Give a mutant its cell, or cross off the attempt that couldn't decide it."""
        if isinstance(action, Settle):
            engine: EngineName = "plain" if case.attempt.snapshot == FRESH else "fast"
            self._settle(mutant, action.cell, action.finding, engine)
            self._borrowed_catches += case.attempt.borrows
            return
        self.attempts.give_up(mutant, case.attempt)
        if action.setback:
            culprit, reason = action.setback.culprit or mutant.file, action.setback.reason
            self.accounts.setbacks.setdefault(mutant.id, Setback(culprit, reason))
            snapshot = case.attempt.snapshot
            self._log.info("%s: %s from step %d: %s: %s", self.suite, mutant.id, snapshot, culprit, reason)

    def note_spoilt_server(self) -> None:
        """Count a fork server whose database a trial has spoilt, and stop borrowing if that is the usual result.

        That happens when a fork can't share the server's connection, as when it is encrypted.
        """
        self._spoilt_servers += 1
        if self._spoilt_servers > SPOILT_SERVERS_ALLOWED + self._borrowed_catches:
            self.attempts.stop_borrowing()

    def settle_unnoticed(self, mutant: Mutant) -> None:
        """Give its cell to a mutant that needs no trial, because no step of the suite can notice it."""
        self._settle(mutant, not_caught(is_reached=self.surveyed.is_reached(mutant)), None, "fast")

    def raise_doubt(self, doubt: Doubt, cases: Iterable[tuple[Mutant, Case]]) -> None:
        """Stop the suite until a diagnosis. Only the first doubt gets one: other cases are simply tried again."""
        if self.doubt is None:
            self.doubt = doubt
        if self.doubt is doubt:
            self.waiting.extend(cases)

    def note_unsteady(self, test: str) -> None:
        """Record that a test has both passed and failed with one mutant."""
        self._change_health(replace(self.health, unsteady=self.health.unsteady | {test}))

    def accept(self, conclusion: Conclusion) -> None:
        """Take on the health that a diagnosis found, and take back the cells that it puts in doubt."""
        self._change_health(conclusion.health)
        if self.health.has_clashed:
            self.attempts.start_before_external_steps()
        for mutant, cell in list(self.cells.items()):
            is_outside = conclusion.distrusts_outside and mutant in self.outside
            if is_outside or cell.test in conclusion.distrusted_tests:
                del self.cells[mutant]
                self._emit(TakenBack(self.suite, self.mutants[mutant]))

    def _settle(self, mutant: Mutant, cell: Cell, finding: Finding | None, engine: EngineName) -> None:
        self.cells[mutant.id] = cell
        self.accounts.decided_on[engine] += 1
        if finding:
            self.accounts.findings[mutant.id] = finding
        if finding and finding.steps & self.health.traits.external:
            self.outside.add(mutant.id)
        self._emit(Decided(self.suite, mutant, cell, finding))

    def _change_health(self, health: Health) -> None:
        if (health.flaky, health.unsteady) != (self.health.flaky, self.health.unsteady):
            self._emit(FoundUnreliable(self.suite, health.flaky, health.unsteady))
        self.health = health


def _traits(surveyed: SurveyedSuite, jobs: int) -> Traits:
    coverage_map = surveyed.map
    return Traits(
        tests=surveyed.baseline.tests,
        external=coverage_map.external,
        unseen=coverage_map.having("child") | coverage_map.lasting,
        own_services=coverage_map.own_services,
        drawing=coverage_map.drawing,
        random_states=[step.random_states for step in coverage_map.steps],
        needs_one_worker=bool(coverage_map.shared),
        is_parallel=jobs > 1,
    )
