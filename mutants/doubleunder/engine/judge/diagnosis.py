"""Finds out, while nothing else runs, why a suite failed without a mutant, or failed only sometimes with one."""

from collections.abc import Callable
from itertools import pairwise

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.runner import DoubtError, Runner
from doubleunder.engine.judge.column import Column
from doubleunder.engine.plan.planner import FRESH
from doubleunder.errors import IncompleteError
from doubleunder_worker.protocol import SHUTDOWN, STARTUP, Trial

RUNS = 8
MORE_RUNS = 24
RUNS_OF_A_HANG = 2
MAX_PASSES_AFTER_HEALING = 4


def diagnose(runner: Runner, column: Column, doubt: DoubtError) -> str:
    """Changes the column so that it can go on, and says why. Raises IncompleteError if the world is spoilt."""
    sign, suspects = doubt.outcome, list(column.suspects)
    # A chosen list of tests may be what is at fault, so a fresh process runs them all.
    whole = column.unmutated() if "tests" in doubt.trial else doubt.trial

    def fresh() -> Outcome:
        return runner.run_unmutated(column, FRESH, whole)

    def forked() -> Outcome:
        try:
            return runner.run_unmutated(column, doubt.snapshot, doubt.trial)
        except DoubtError as error:
            return error.outcome

    outcomes = _until_mixed(fresh)
    if all(each.kind != "passed" for each in outcomes):
        raise _spoilt(column, outcomes[-1])
    if not (failure := _failure_after_a_pass(outcomes)):
        is_fresh = doubt.snapshot == FRESH and "tests" not in doubt.trial
        passes = {True} if is_fresh else {each.kind == "passed" for each in _until_mixed(forked)}
        if any(passes) and not column.runs_alone and (column.map.external or sign.step in column.clashing):
            column.go_on_alone()
            return "its runs may have met outside their copies, so they now take turns"
        if column.runs_alone and suspects and _spoils_each_time(runner, column, fresh):
            raise _spoilt(column, sign)
        # Only a new process can show that a test is flaky: a snapshot may just have gone stale.
        more = (fresh() for _ in range(MORE_RUNS if len(passes) > 1 else 0))
        failure = sign if is_fresh else next((each for each in more if each.kind != "passed"), None)
        column.clashing.update([sign.step] if all(passes) and not failure else [])
    if not failure:
        column.unfaithful[sign.step] = "needs another test" if "tests" in doubt.trial else "fails in a fork"
        column.take_back(
            [sign.step] if "tests" in doubt.trial else []
        )  # a control may have had that test by luck
        return f"{sign.step} {column.unfaithful[sign.step]}"
    if failure.kind != "failed" or failure.step in (STARTUP, SHUTDOWN):
        return f"a run ended at {failure.step}, but others pass: {failure.detail}"
    column.flaky.add(failure.step)
    return f"{failure.step} is flaky"


def _until_mixed(run: Callable[[], Outcome]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    while len(outcomes) < RUNS and not _failure_after_a_pass(outcomes):
        outcomes.append(run())
        if sum(each.kind == "timeout" for each in outcomes) == RUNS_OF_A_HANG:
            break
    return outcomes


def _failure_after_a_pass(outcomes: list[Outcome]) -> Outcome | None:
    """A failure before the first pass may have been a mutant's leftovers, which that run cleared up."""
    return next((later for one, later in pairwise(outcomes) if one.kind == "passed" != later.kind), None)


def _spoils_each_time(runner: Runner, column: Column, fresh: Callable[[], Outcome]) -> bool:
    """Whether a run fails just after the latest mutant's, however many have passed before."""
    files = column.edits.on_disk(column.suspects[-1])
    for passes in range(2, MAX_PASSES_AFTER_HEALING + 1):
        if any(fresh().kind != "passed" for _ in range(passes)):
            return False
        runner.run(column, FRESH, column.unmutated() | Trial(cleans_up=True), files)
        if fresh().kind == "passed":
            return False
    return True


def _spoilt(column: Column, outcome: Outcome) -> IncompleteError:
    if outcome.kind == "inconclusive":
        return IncompleteError(f"Suite {column.suite} can no longer be run: {outcome.detail}.")
    lines = [f"\n  {each.id}  {each.file}:{each.sites[0].first}  {each.name}" for each in column.suspects]
    heading = {0: "", 1: "\nThe suspect is:"}.get(len(lines), "\nThe suspects are:")
    return IncompleteError(
        f"Suite {column.suite} passed its baseline, but now fails on the unmutated code, at {outcome.step}: "
        f"{outcome.detail}.\nA mutant may have left something behind outside its copy, such as a database row or a "
        "lock file, so no further verdict could be trusted. Clear that up, and have a fixture reset it."
        f"{heading}{''.join(lines)}"
    )
