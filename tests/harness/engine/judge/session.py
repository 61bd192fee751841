"""The session that the judge's tables are about. It starts up in steps 0 and 1, runs a, b and c, and shuts down."""

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.judge.case import Finding
from doubleunder.engine.judge.health import Health, Traits
from doubleunder.engine.plan.planner import StepSet
from doubleunder_worker.protocol import SHUTDOWN, STARTUP, MutantTrial, function_of

STEP_NUMBERS = {STARTUP: 1, "a": 2, "b": 3, "c": 4, SHUTDOWN: 5}
PASSES = Outcome("passed", SHUTDOWN)
BREAKS = Outcome("inconclusive", detail="the worker broke")


def steps(names):
    return StepSet.of(*(STEP_NUMBERS[name] for name in names))


def suite(
    *,
    external="",
    unseen="",
    services="",
    drawing="",
    seeded="",
    one_worker=False,
    is_parallel=True,
    **learnt,
):
    """Return a suite's health. Each string names tests by their letters, and `seeded` ones use a seeded generator."""
    states = [len(steps(seeded).up_to(step - 1)) for step in range(6)]
    traits = Traits(
        {"a", "b", "c"},
        steps(external),
        steps(unseen),
        steps(services),
        steps(drawing),
        states,
        one_worker,
        is_parallel,
    )
    return Health(traits, **learnt)


def fails(step, **details):
    """Return a failure. Unless told otherwise, the worker ran the test again at once and it failed alike."""
    return Outcome("failed", step, "AssertionError", **{"how": "assertion", "fails_alike": True} | details)


def hangs(step):
    return Outcome("timeout", step, "it was blocked")


def dies(step):
    return Outcome("died", step, "it exited")


def finding(outcome, purpose="first", *, mutant="m", rearranged=False):
    """Return the finding of a trial that ran from the start of the session until it ended like this."""
    ended_in = STEP_NUMBERS.get(function_of(outcome.step), STEP_NUMBERS[SHUTDOWN])
    ran = StepSet.of(*range(ended_in + 1))
    return Finding(purpose, MutantTrial(mutant), outcome, ran, ended_in, rearranged)
