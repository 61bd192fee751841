"""This module applies the judge's actions to the mutants that one worker tries from one snapshot.

The functions that return `Work` are generators. They pause at each `yield from` while a trial runs on another
thread, and the scheduler meanwhile lets the other workers' turns go on.
"""

import time
from collections import deque
from dataclasses import dataclass, field, replace
from functools import partial

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.runner import Runner, SnapshotError
from doubleunder.engine.execute.scheduler import Work, in_background
from doubleunder.engine.fill.column import Column
from doubleunder.engine.fill.spot_checks import SpotChecks
from doubleunder.engine.judge.actions import (
    Confirm,
    Diagnose,
    FallBack,
    Repeat,
    Settle,
    ShowSteady,
    StartOver,
    TryMutant,
    TryUnmutatedAlone,
)
from doubleunder.engine.judge.case import Case, Doubt, Finding, Purpose
from doubleunder.engine.judge.rules import next_action
from doubleunder.engine.plan import trials
from doubleunder.engine.survey.baseline import Baseline
from doubleunder.model.mutant import Mutant
from doubleunder_worker.protocol import MutantTrial, RestOfSession, UnmutatedTrial

MAX_TURN = 100  # how many mutants a worker tries before it confirms their catches


@dataclass(eq=False)
class SnapshotBatch:
    """These are the mutants of one suite whose next attempts start from the same snapshot."""

    column: Column
    snapshot: int
    spot_checks: SpotChecks
    mutants: deque[Mutant] = field(default_factory=deque)

    @property
    def baseline(self) -> Baseline:
        return self.column.surveyed.baseline

    def left(self) -> int:
        """Return how many mutants can be started now. None can while the suite waits for a diagnosis."""
        return 0 if self.column.doubt else len(self.mutants)

    def take_turn(self, runner: Runner) -> Work[None]:
        """Try some of the mutants, and confirm their catches."""
        return _Turn(self, runner).take()


@dataclass(frozen=True)
class _Unconfirmed:
    """This is a case that waits for the unmutated run that would confirm its finding."""

    mutant: Mutant
    case: Case
    finding: Finding


class _Turn:
    """This is one worker's turn at a batch. One unmutated run confirms all the catches that it makes."""

    def __init__(self, batch: SnapshotBatch, runner: Runner) -> None:
        self._batch, self._runner = batch, runner
        self._column, self._snapshot = batch.column, batch.snapshot
        self._unconfirmed: list[_Unconfirmed] = []
        self._must_confirm_now = False
        self._is_spoilt = False  # a trial may have left the server's database or connection in a bad state

    def take(self) -> Work[None]:
        # Replace an old server only between turns. A catch must be confirmed on the server that made it, or a
        # failure that came from a stale snapshot would pass for a catch.
        if self._runner.is_old():
            yield from in_background(self._runner.close)
        for _ in range(MAX_TURN):
            if not self._batch.left():
                break
            yield from self._try(self._batch.mutants.popleft())
            if self._is_spoilt or self._runner.is_old():
                break
        yield from self._confirm()
        if self._is_spoilt:
            self._column.note_spoilt_server()
            yield from in_background(self._runner.close)

    def _try(self, mutant: Mutant) -> Work[None]:
        """Make those of a mutant's attempts that start from this snapshot, until one doesn't fall back."""
        column, began = self._column, time.monotonic()
        for attempt in column.attempts.plan(mutant):
            if attempt.snapshot != self._snapshot:
                break
            has_fallen_back = yield from self._follow_judge(mutant, column.open_case(mutant, attempt))
            if attempt.is_scout:  # the estimate of the time left would take this for the mutant's whole cost
                return
            if not has_fallen_back:
                break
        # A suite's first result doesn't wait for the end of the turn, so that the user soon sees progress.
        if self._must_confirm_now or not column.accounts.decided_on:
            yield from self._confirm()
        column.accounts.seconds[mutant.id] += time.monotonic() - began

    def _follow_judge(self, mutant: Mutant, case: Case) -> Work[bool]:
        """Do what the judge says, until the case closes or waits to be confirmed. Return whether it fell back."""
        column = self._column
        unsteady: set[str] = set()
        while True:
            match action := next_action(case, column.health):
                case TryMutant():
                    forgiven, repeats = column.health.flaky | unsteady, not column.health.runs_alone
                    trial = column.trials.of_mutant(mutant, case.attempt, forgiven, repeats=repeats)
                    case = yield from self._run_mutant(mutant, case, "first", trial)
                case Repeat(purpose, finding, None):
                    case = yield from self._run_mutant(mutant, case, purpose, trials.again(finding.trial))
                case Repeat(purpose, finding, str(only)):
                    case = yield from self._run_mutant(
                        mutant, case, purpose, trials.alone(finding.trial, only)
                    )
                case ShowSteady(finding):
                    doubt = yield from self._run_unmutated(column.confirming([finding]))
                    case = replace(case, doubt=doubt, steady_passes=case.steady_passes + (doubt is None))
                case TryUnmutatedAlone(test):
                    doubt = yield from self._run_unmutated(
                        column.trials.unmutated_alone(test, column.health.flaky)
                    )
                    case = replace(case, passes_alone=doubt is None)
                case StartOver(test):
                    if test:
                        unsteady.add(test)
                        column.note_unsteady(test)
                    case = replace(column.open_case(mutant, case.attempt), restarts=case.restarts + 1)
                case Confirm(finding, can_wait):
                    self._unconfirmed.append(_Unconfirmed(mutant, case, finding))
                    self._must_confirm_now |= not can_wait
                    return False
                case Diagnose(cause):
                    self._stop_for_diagnosis(mutant, case, cause)
                    return False
                case Settle() | FallBack():
                    column.close_case(mutant, case, action)
                    if isinstance(action, FallBack) and action.setback and case.attempt.borrows:
                        self._is_spoilt = True
                        self._unconfirmed = []  # a later round tries these again, on a new server
                    return isinstance(action, FallBack)

    def _confirm(self) -> Work[None]:
        """Confirm the waiting findings with at most two unmutated trials.

        One is for the attempts that ran the tests in order, and the other for those that ran chosen tests.
        """
        in_order = [entry for entry in self._unconfirmed if entry.case.attempt.tests is None]
        chosen = [entry for entry in self._unconfirmed if entry.case.attempt.tests is not None]
        self._unconfirmed, self._must_confirm_now = [], False
        for group in filter(None, (in_order, chosen)):
            has_passed = yield from self._confirm_together(group)
            if not has_passed and self._column.doubt:
                break  # the other group will be tried again after the diagnosis

    def _confirm_together(self, group: list[_Unconfirmed]) -> Work[bool]:
        """Run one unmutated trial for these findings, and give the judge its outcome. Return whether it passed."""
        column = self._column
        trial, earlier_suspects = column.confirming(entry.finding for entry in group), column.health.suspects
        doubt = yield from self._run_unmutated(trial)
        if doubt is None:
            column.health = column.health.after_confirmation(group[0].finding, earlier_suspects)
        elif not isinstance(trial.tests, RestOfSession):
            # One independent test's failure says nothing of the others' catches. Those will be tried again.
            group = [entry for entry in group if entry.finding.outcome.step == doubt.sign.step] or group
        for entry in group:
            yield from self._follow_judge(
                entry.mutant, replace(entry.case, is_confirmed=not doubt, doubt=doubt)
            )
        return doubt is None

    def _stop_for_diagnosis(self, mutant: Mutant, case: Case, cause: Doubt | Finding) -> None:
        """Raise a doubt about this case, and about the unconfirmed ones that came from the same server."""
        if isinstance(cause, Finding):
            cause = Doubt(cause.outcome, self._column.confirming([cause]), self._snapshot)
        others = [(entry.mutant, entry.case) for entry in self._unconfirmed]
        self._column.raise_doubt(cause, [(mutant, case), *others])
        self._unconfirmed = []

    def _run_mutant(self, mutant: Mutant, case: Case, purpose: Purpose, trial: MutantTrial) -> Work[Case]:
        """Run a trial of a mutant, and return its case with the finding added."""
        column = self._column
        outcome = yield from self._run(trial, column.surveyed.edits.on_disk(mutant))
        if isinstance(outcome, Doubt):
            return replace(case, doubt=outcome)
        finding = Finding(
            purpose,
            trial,
            outcome,
            steps=column.trials.steps_run(self._snapshot, trial, outcome),
            ended_in=column.surveyed.map.position(outcome.step),
            was_rearranged=column.trials.was_rearranged(trial, outcome),
        )
        column.health = column.health.after_trial(finding)
        if outcome.kind == "failed":
            column.ordering.remember_catch(mutant, outcome.step)
        if purpose == "first" and not case.attempt.is_scout:
            case = replace(case, is_spot_checked=self._batch.spot_checks.select(column.suite, outcome))
        return replace(case, findings=(*case.findings, finding))

    def _run_unmutated(self, trial: UnmutatedTrial) -> Work[Doubt | None]:
        """Run an unmutated trial, and return a doubt unless it passes."""
        outcome = yield from self._run(trial, {})
        if isinstance(outcome, Doubt):
            return outcome
        return None if outcome.kind == "passed" else Doubt(outcome, trial, self._snapshot)

    def _run(self, trial: MutantTrial | UnmutatedTrial, files: dict[str, bytes]) -> Work[Outcome | Doubt]:
        """Run a trial. Return a doubt if the server's own unmutated session fails on its way to the snapshot."""
        column, snapshot = self._column, self._snapshot
        try:
            return (
                yield from in_background(
                    partial(self._runner.run, self._batch.baseline, snapshot, trial, files)
                )
            )
        except SnapshotError as error:
            way_there = column.trials.unmutated(column.health.flaky, last_step=snapshot - 1)
            return Doubt(error.outcome, way_there, snapshot)
