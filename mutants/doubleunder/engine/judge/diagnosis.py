"""This module finds out why a suite failed without a mutant, or failed only sometimes with one.

Like the rules, `diagnose` keeps no state: it returns the next probe to run, until the probes so far allow a
conclusion. Nothing else runs meanwhile, so no other worker can disturb a probe.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.judge.case import Doubt
from doubleunder.engine.judge.health import Health
from doubleunder.engine.plan.planner import FRESH
from doubleunder_worker.protocol import SHUTDOWN, STARTUP, RestOfSession

# A kind of probe is run up to this many times, to see whether it both passes and fails.
RUNS = 8
# Those runs stop after this many hangs, since each takes as long as the time limit.
MAX_HANGS = 2
# If only the runs from the snapshot have both passed and failed, this many more are made in new processes.
MORE_RUNS = 24
# How many unmutated runs must pass before each run of the suspect. The counts differ, so that a test which fails every
# nth time can't make a mutant look guilty.
PASSES_BEFORE_SUSPECT = (2, 3, 4)

# A probe is a run that a diagnosis asks for. Only "suspect" has a mutant.
Probe = Literal[
    "new process",  # Does the suite pass in a new process?
    "as it failed",  # Does the doubt's own trial pass, from its own snapshot?
    "before suspect",  # These three show whether the latest suspect makes the next run fail each time.
    "suspect",
    "after suspect",
    "one more",  # Does the suite fail in a new process after all?
]
Probes = Sequence[tuple[Probe, Outcome]]


@dataclass(frozen=True)
class Spoilt:
    """The suite now fails without a mutant, so no further result could be trusted."""

    outcome: Outcome


@dataclass(frozen=True)
class Conclusion:
    """The suite can go on, with this health, once the cells that are now in doubt have been taken back."""

    reason: str
    health: Health
    is_cured: bool = False  # the attempts that met the doubt should now go better, so they needn't fall back
    distrusted_tests: frozenset[str] = frozenset()  # take back their catches
    distrusts_outside: bool = False  # take back each cell whose trial dealt with the world outside the copy


def diagnose(doubt: Doubt, probes: Probes, health: Health) -> Probe | Conclusion | Spoilt:
    """Return the next probe to run, or what the probes so far show."""
    fresh = _outcomes(probes, "new process")
    if _needs_another_run(fresh):
        return "new process"
    if not any(map(_passed, fresh)):
        return Spoilt(fresh[-1])
    if _fails_after_passing(fresh):
        return _flaky(health, fresh[-1])

    # New processes pass. If the doubt arose in a fork or among chosen tests, see whether that is what matters.
    was_plain = doubt.snapshot == FRESH and isinstance(doubt.trial.tests, RestOfSession)
    again = _outcomes(probes, "as it failed")
    if not was_plain and _needs_another_run(again):
        return "as it failed"
    passes_again = was_plain or any(map(_passed, again))

    # With services of its own, the worker that failed may have another database than the probes have had.
    may_have_clashed = (
        health.traits.external or health.traits.own_services or doubt.sign.step in health.clashing
    )
    if health.runs_alone:
        if health.suspects and (answer := _test_suspect(doubt, probes)):
            return answer
    elif passes_again and may_have_clashed:
        return take_turns(health)

    if was_plain:
        return _flaky(health, doubt.sign)
    if all(map(_passed, again)):
        return _misleading(replace(health, clashing=health.clashing | {doubt.sign.step}), doubt)
    if passes_again:
        # Only a new process can show that a test is flaky, since a snapshot may just have gone stale.
        more = _outcomes(probes, "one more")
        if not all(map(_passed, more)):
            return _flaky(health, more[-1])
        if len(more) < MORE_RUNS:
            return "one more"
    return _misleading(health, doubt)


def take_turns(health: Health) -> Conclusion:
    """Have the suite's runs take turns from now on, and distrust whatever a clash may have decided."""
    return Conclusion(
        "its runs may have met outside their copies, so they now take turns",
        replace(health, has_clashed=True),
        is_cured=True,
        distrusted_tests=health.clashing,
        distrusts_outside=True,
    )


def _test_suspect(doubt: Doubt, probes: Probes) -> Probe | Spoilt | None:
    """Find out whether the suite fails just after the latest suspect has run, and only then. None clears it.

    This finds a mutant whose leftovers the next run trips over, and then clears up.
    """
    script: list[Probe] = []
    for passes in PASSES_BEFORE_SUSPECT:
        script += ["before suspect" for _ in range(passes)]
        script += ["suspect", "after suspect"]
    if not all(map(_passed, _outcomes(probes, "before suspect"))):
        return None
    if any(map(_passed, _outcomes(probes, "after suspect"))):
        return None
    done = sum(probe in script for probe, _ in probes)
    return script[done] if done < len(script) else Spoilt(doubt.sign)


def _flaky(health: Health, failure: Outcome) -> Conclusion:
    """Name the test that both passes and fails in new processes. A crash or a hang can't be set aside like that."""
    if failure.kind != "failed" or failure.step in (STARTUP, SHUTDOWN):
        return Conclusion(f"a run ended at {failure.step}, but others pass: {failure.detail}", health)
    return Conclusion(
        f"{failure.step} is flaky",
        replace(health, flaky=health.flaky | {failure.step}),
        is_cured=failure.step not in health.flaky,
        distrusted_tests=frozenset({failure.step}),
    )


def _misleading(health: Health, doubt: Doubt) -> Conclusion:
    """Conclude that a test fails only in a fork, or only when other tests are left out.

    It is marked as misleading, so that an attempt which it upsets falls back to a slower one.
    """
    test = doubt.sign.step
    if isinstance(doubt.trial.tests, RestOfSession):
        reason, distrusted = "fails in a fork", frozenset[str]()
    else:  # its earlier confirmations may have passed only because they happened to include the test it needs
        reason, distrusted = "needs another test", frozenset({test})
    health = replace(health, misleading={**health.misleading, test: reason})
    return Conclusion(f"{test} {reason}", health, distrusted_tests=distrusted)


def _needs_another_run(outcomes: Sequence[Outcome]) -> bool:
    hangs = sum(outcome.kind == "timeout" for outcome in outcomes)
    return len(outcomes) < RUNS and hangs < MAX_HANGS and not _fails_after_passing(outcomes)


def _fails_after_passing(outcomes: Sequence[Outcome]) -> bool:
    """Tell whether the latest run failed after an earlier one passed.

    A failure before the first pass doesn't count. It may have met a mutant's leftovers, and cleared them up.
    """
    return any(map(_passed, outcomes)) and not _passed(outcomes[-1])


def _outcomes(probes: Probes, kind: Probe) -> list[Outcome]:
    return [outcome for probe, outcome in probes if probe == kind]


def _passed(outcome: Outcome) -> bool:
    return outcome.kind == "passed"
