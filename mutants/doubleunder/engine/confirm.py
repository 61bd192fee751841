"""When a failure counts as a catch: the same run passes unmutated, and chance can't explain it."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from doubleunder.engine.chart import function_of
from doubleunder.engine.outcome import Outcome


class Proof(NamedTuple):
    controls: int
    trials: int


# For a test that depends on chance, the clock or other processes. One that fails at random at any rate passes
# its baseline, its survey and the controls, and then fails all the trials, less than once in 10,000 times.
PROOFS = (Proof(8, 5), Proof(23, 3), Proof(72, 2))
USUAL_PROOF = PROOFS[0]
MAX_UNSTEADY = 5
LUCKY_PASSES = 16

Run = Callable[[frozenset[str]], Outcome]  # takes the tests whose failures don't count


@dataclass(frozen=True)
class Finding:
    outcome: Outcome  # "void" if this way of running can't decide
    failed_control: Outcome | None = None
    unsteady: frozenset[str] = frozenset()  # tests that both failed and passed with the mutant


class Controls:
    """Remembers how often each unmutated run has passed, or how it failed."""

    def __init__(self) -> None:
        self.locks: dict[Hashable, threading.Lock] = {}
        self.passes = Counter[Hashable]()
        self.seconds: dict[Hashable, float] = {}
        self.proofs_asked = Counter[Hashable]()
        self.failures: dict[Hashable, Outcome] = {}

    def failure(self, key: Hashable, run: Callable[[], Outcome], times: int, *, anew: bool) -> Outcome | None:
        """`anew` runs it at least once now, for a test that looks at a world that may have changed."""
        with self.locks.setdefault(key, threading.Lock()):
            while key not in self.failures and (anew or self.passes[key] < times):
                anew, outcome = False, run()
                if outcome.kind == "void":
                    return outcome
                if outcome.kind == "passed":
                    self.passes[key] += 1
                    self.seconds[key] = outcome.seconds
                else:
                    self.failures[key] = outcome
            return self.failures.get(key)

    def quickest_proof(self, key: Hashable, trial_seconds: float) -> Proof:
        """Controls are shared, so more of them pay when failures are slow or many. One must have passed."""
        self.proofs_asked[key] += 1
        return min(
            PROOFS,
            key=lambda proof: (
                max(proof.controls - self.passes[key], 0) * self.seconds[key]
                + proof.trials * trial_seconds * self.proofs_asked[key]
            ),
        )


def examine(
    trial: Run,
    control: Callable[[Outcome, frozenset[str], int], Outcome | None],
    may_be_chance: Callable[[Outcome, frozenset[str]], bool],
    flaky: frozenset[str],
) -> Finding:
    """`control` runs the failed trial's tests unmutated, so many times, and returns any failure."""
    unsteady: frozenset[str] = frozenset()
    for _ in range(MAX_UNSTEADY):
        forgiven = flaky | unsteady
        outcome = trial(forgiven)
        if outcome.kind in ("passed", "void"):
            return Finding(outcome, unsteady=unsteady)
        volatile = may_be_chance(outcome, forgiven)
        if failure := control(outcome, forgiven, USUAL_PROOF.controls if volatile else 1):
            return Finding(
                Outcome("void", failure.step, "the same run fails without the mutant"), failure, unsteady
            )
        repeats = (trial(forgiven) for _ in range(_trials_needed(outcome, volatile=volatile) - 1))
        other = next((again for again in repeats if not is_same_failure(outcome, again)), None)
        if other is None:
            return Finding(outcome, unsteady=unsteady)
        # The test that one run failed and the other got past.
        earlier = outcome if other.kind == "passed" or outcome.steps_begun <= other.steps_begun else other
        if earlier.kind == "failed" and other.kind != "void":
            unsteady |= {earlier.step}
    return Finding(Outcome("void", detail="the suite gives a different result each time"), unsteady=unsteady)


def without_luck(trial: Run, is_volatile: Callable[[str], bool]) -> Run:
    """A mutant that brings chance into a steady test may pass it by luck, so it must pass many times."""

    def run(forgiven: frozenset[str]) -> Outcome:
        for _ in range(LUCKY_PASSES):
            outcome = trial(forgiven)
            if all(map(is_volatile, outcome.drew)):
                break
        return outcome

    return run


def is_same_failure(one: Outcome, other: Outcome) -> bool:
    """Parameters are left out, since their names and order can change from one collection to the next."""
    return other.kind not in ("passed", "void") and function_of(one.step) == function_of(other.step)


def _trials_needed(outcome: Outcome, *, volatile: bool) -> int:
    if outcome.kind == "failed":
        return USUAL_PROOF.trials if volatile else 1
    # Something else may have killed the process. A hang is slow to repeat.
    return 2 if outcome.kind == "died" or volatile else 1
