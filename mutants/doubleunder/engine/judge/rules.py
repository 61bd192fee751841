"""These rules say when a failure is a catch: chance can't explain it, and a later unmutated run passes.

`next_action` keeps no state. Each call goes through the same questions from the top, and returns the action that
would answer the first one that the case leaves open.
"""

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.judge.actions import (
    Action,
    Confirm,
    Diagnose,
    FallBack,
    Repeat,
    Setback,
    Settle,
    ShowSteady,
    StartOver,
    TryMutant,
    TryUnmutatedAlone,
)
from doubleunder.engine.judge.case import Case, Doubt, Finding
from doubleunder.engine.judge.health import Health
from doubleunder.engine.plan.planner import LAST_RESORT, StepSet
from doubleunder.model.results import Cell
from doubleunder_worker.protocol import SHUTDOWN, STARTUP, function_of

LUCKY_PASSES = 16  # a mutant that brings random numbers into a suite must pass this often to be missed
STEADY_PASSES = 30  # a test that fails only sometimes with a mutant must pass this often without it
TIEBREAKS = 16  # such a test then gets at most this many more trials with the mutant
TIEBREAK_FAILURES = 2  # it catches the mutant if it fails in this many of them
SLOW_SECONDS = 5  # a trial that takes longer is repeated once rather than twice
LONG_TRIAL_SECONDS = 0.2  # repeating a quicker one costs no more than trying its failing test alone
MAX_RESTARTS = 5
MAX_STRIKES = 4


def next_action(case: Case, health: Health) -> Action:
    """Return what to do next about a mutant, given its trials so far and the health of its suite."""
    if case.doubt:
        return _after_doubt(case, health, case.doubt)
    if case.restarts == MAX_RESTARTS:
        return fall_back(case, Setback(None, "the suite gives a different result each time"))
    if not case.findings:
        return TryMutant()
    if case.attempt.is_scout:
        return FallBack(setback=None)

    # Each check either asks for an action, or hands on the finding that the next one should go by.
    finding = case.findings[0]
    if case.attempt.borrows and finding.outcome.kind in ("died", "timeout"):
        return FallBack(Setback(None, "a trial was cut off while it used a shared database connection"))
    for check in (_rule_out_luck, _rule_out_our_order, _rule_out_chance):
        answer = check(case, health, finding)
        if not isinstance(answer, Finding):
            return answer
        finding = answer
    return _conclude(case, health, finding)


def fall_back(case: Case, setback: Setback) -> FallBack | Settle:
    """Give up an attempt. The last resort is made a few times, and after that the cell is an error."""
    if case.attempt == LAST_RESORT and case.strikes + 1 == MAX_STRIKES:
        return Settle(Cell("error", detail=setback.reason), finding=None)
    return FallBack(setback)


def not_caught(*, is_reached: bool) -> Cell:
    """Return the cell of a mutant with which the suite passes."""
    return Cell("missed" if is_reached else "unreached")


def _rule_out_luck(case: Case, health: Health, finding: Finding) -> Finding | Action:
    """Repeat a pass if the mutant made the tests use random numbers, which they don't do without it."""
    if not finding.outcome.drew:
        return finding
    if len({health.traits.random_states[step] for step in finding.steps}) > 1:
        return finding  # the unmutated steps use them too
    trials = [finding, *case.made_for("luck")]
    if trials[-1].outcome.kind != "passed":
        return trials[-1]
    if len(trials) < LUCKY_PASSES:
        return Repeat("luck", finding, only=None)
    return finding


def _rule_out_our_order(case: Case, health: Health, finding: Finding) -> Finding | Action:
    """Require a test to fail alone too, if it failed among independent tests that we had rearranged.

    Even among independent tests, a fixture may fail when it is set up twice, or a hook when tests are missing. A case
    that the mutant added to a test counts as rearranged, since such cases run last.
    """
    outcome = finding.outcome
    if case.attempt.tests is None or not _is_failure(outcome):
        return finding
    is_known_step = outcome.step == STARTUP or outcome.step in health.traits.tests
    if is_known_step and not finding.was_rearranged:
        return finding
    if outcome.step != SHUTDOWN:  # the shutdown can't be run alone
        alone = case.made_for("alone")
        if not alone:
            return Repeat("alone", finding, outcome.collector if outcome.step == STARTUP else outcome.step)
        if _fails_alike(finding, alone[0]):
            return alone[0]
    return fall_back(case, Setback(None, f"{outcome.step} fails only when the tests are rearranged"))


def _rule_out_chance(case: Case, health: Health, finding: Finding) -> Finding | Action:
    """Repeat a failure that may be a matter of chance."""
    if not _is_failure(finding.outcome):
        return finding
    repeats, needed = case.made_for("repeat"), _repeats_needed(case, health, finding)
    if needed and _is_worth_trying_apart(case, health, finding):
        if case.passes_alone is None:
            return TryUnmutatedAlone(finding.outcome.step)
        apart = case.made_for("apart")
        if case.passes_alone and all(_fails_alike(finding, trial) for trial in apart):
            return Repeat("apart", finding, finding.outcome.step) if len(apart) < needed else finding
    if repeats and not _fails_alike(finding, repeats[-1]):
        return _break_tie(case, health, finding, repeats[-1])
    if len(repeats) < needed:
        return Repeat("repeat", finding, only=None)
    return finding


def _is_worth_trying_apart(case: Case, health: Health, finding: Finding) -> bool:
    """Tell whether to repeat only the failing test, in place of a long trial.

    If that test passes alone without the mutant, and fails alone with it, then nothing that the earlier tests
    happened to do explains its failure.
    """
    outcome = finding.outcome
    is_external = StepSet.of(finding.ended_in) & health.traits.external
    is_long = outcome.seconds > LONG_TRIAL_SECONDS
    return is_long and outcome.fails_alike and not is_external and not case.is_spot_checked


def _repeats_needed(case: Case, health: Health, finding: Finding) -> int:
    outcome, traits = finding.outcome, health.traits
    if outcome.kind == "timeout":  # only the hanging step's own luck could make it take that long
        return int(bool(StepSet.of(finding.ended_in) & (traits.unseen | traits.external | traits.drawing)))
    ended_in_child = StepSet.of(finding.ended_in) & traits.unseen
    if outcome.kind == "died" or ended_in_child or finding.steps & traits.external:
        return 1  # something other than the mutant may have ended it
    has_drawn = bool(finding.steps & traits.drawing)
    if outcome.step in (STARTUP, SHUTDOWN):
        return int(has_drawn or case.is_spot_checked)
    if outcome.fails_alike and not has_drawn:  # the worker has already run the failing test again
        return int(case.is_spot_checked)
    return 1 if outcome.seconds > SLOW_SECONDS else 2


def _break_tie(case: Case, health: Health, finding: Finding, repeat: Finding) -> Finding | Action:
    """Decide between a failure and a repeat that ended in another way.

    The failure counts if its test always passes without the mutant, and fails a few more times with it.
    """
    if case.attempt.borrows:
        return FallBack(Setback(finding.outcome.step, "fails only sometimes in a database that trials share"))
    if repeat.outcome.kind == "inconclusive":
        return StartOver(unsteady=None)
    if _is_failure(repeat.outcome) and repeat.steps.last < finding.steps.last:
        finding = repeat  # the test that failed earlier is the one that has both passed and failed
    if finding.outcome.kind != "failed":
        return StartOver(unsteady=None)  # a process that dies or hangs only once may have been unlucky

    traits = health.traits
    if finding.steps & traits.external and traits.is_parallel and not health.runs_alone:
        return Diagnose(finding)  # it may have met another worker
    if case.steady_passes < STEADY_PASSES:
        return ShowSteady(finding)
    tiebreaks = case.made_for("tiebreak")
    if sum(_fails_alike(finding, tiebreak) for tiebreak in tiebreaks) == TIEBREAK_FAILURES:
        return finding
    if len(tiebreaks) < TIEBREAKS:
        return Repeat("tiebreak", finding, only=None)
    return StartOver(unsteady=finding.outcome.step)


def _conclude(case: Case, health: Health, finding: Finding) -> Action:
    """Turn a finding that chance can't explain into a result, once an unmutated run has confirmed it."""
    outcome = finding.outcome
    if outcome.kind == "inconclusive":
        return fall_back(case, Setback(None, outcome.detail))
    if outcome.kind == "passed":
        if case.attempt.is_guess:
            return FallBack(setback=None)
        # Where all runs share the world outside, a mutant that passes may also have spoilt it.
        if health.runs_alone and finding.steps & health.traits.external and not case.is_confirmed:
            return Confirm(finding, can_wait=False)
        if finding.steps & health.traits.own_services and not case.is_confirmed:
            return Confirm(finding, can_wait=True)
        return Settle(not_caught(is_reached=case.is_reached), finding)
    if case.attempt.tests is not None and outcome.step in health.misleading:
        return fall_back(case, Setback(outcome.step, health.misleading[outcome.step]))
    if not case.is_confirmed:
        return _confirm_failure(case, health, finding)
    if outcome.kind == "timeout":
        return Settle(Cell("timeout", outcome.step, outcome.detail), finding)
    return Settle(Cell("caught", outcome.step, outcome.detail, outcome.how), finding)


def _confirm_failure(case: Case, health: Health, finding: Finding) -> Confirm | TryUnmutatedAlone:
    """Ask for the unmutated run that would confirm a failure, and say whether other mutants may run first.

    A test may have failed on a row that an earlier mutant left in the worker's database. A later mutant's tests
    might clear that away before the unmutated run, so the failing test first runs alone, which costs little.
    """
    if _may_come_from_outside(health, finding):
        return Confirm(finding, can_wait=False)
    if finding.outcome.step in (STARTUP, SHUTDOWN) or not finding.steps & health.traits.own_services:
        return Confirm(finding, can_wait=True)
    if case.passes_alone is None:
        return TryUnmutatedAlone(finding.outcome.step)
    return Confirm(finding, can_wait=case.passes_alone)


def _after_doubt(case: Case, health: Health, doubt: Doubt) -> Action:
    """Deal with an unmutated run that didn't pass. It needs no diagnosis if the reason is already known."""
    sign = doubt.sign
    if sign.kind == "inconclusive":
        return fall_back(case, Setback(None, sign.detail))
    if case.attempt.borrows:
        return FallBack(Setback(sign.step, "fails in a database that earlier trials have used"))
    if sign.step in health.misleading and case.attempt != LAST_RESORT:
        return FallBack(Setback(sign.step, health.misleading[sign.step]))
    return Diagnose(doubt)


def _may_come_from_outside(health: Health, finding: Finding) -> bool:
    """Tell whether a failure may be the work of a spoilt world. Then that is checked before any other mutant runs."""
    steps = finding.steps if health.runs_alone else StepSet.of(finding.ended_in)
    return bool(steps & health.traits.external)


def _is_failure(outcome: Outcome) -> bool:
    return outcome.kind in ("failed", "died", "timeout")


def _fails_alike(failure: Finding, other: Finding) -> bool:
    """Tell whether another trial failed in the same test. Parameters don't count, as their order can change."""
    return _is_failure(other.outcome) and function_of(other.outcome.step) == function_of(failure.outcome.step)
