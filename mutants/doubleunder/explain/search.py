"""Looks for a call on which a mutant and the original differ, shrinks it, and makes sure of it."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from doubleunder.explain import shrink
from doubleunder.explain.corpus import Corpus, Inputs, Trial
from doubleunder.explain.differences import Witness, check, differing, steady
from doubleunder.explain.sandbox import Version
from doubleunder_worker.explain.protocol import (
    BAD_ARGUMENTS,
    HOLE,
    RAISED_TYPE,
    RESULT,
    Facts,
    Key,
    Outcome,
    Request,
)

CANDIDATES = 12  # from one batch, that are looked at closely
FALSE_ALARMS = 6  # after which a mutant is given up
SHRINKS, TRIED_IN_A_SHRINK = 12, 30
REPEATS = 6  # of a witness, in each of two processes
CHECKS = 8
UNSTEADY = "its results vary, by chance or with the day or the machine"


@dataclass(frozen=True)
class Finding:
    witness: Witness | None = None
    inputs: int = 0
    unexplored: str | None = None


@dataclass(frozen=True)
class Search:
    corpus: Corpus
    original: Version
    elsewhere: Version  # the original again, on another day and machine
    mutant: Version
    obstacles: Counter[str] = field(default_factory=Counter)  # why inputs told nothing

    def run(self, inputs: Inputs) -> Finding:
        deadline = time.monotonic() + inputs.budget.clock_seconds
        alike = alarms = 0
        for batch in inputs:
            pairs = self._compared(batch)
            unlike = [pair for pair in pairs if differing(pair[0].original.facts, pair[1].facts)]
            alike += len(pairs) - len(unlike)
            if not (exposing := self._exposing(unlike)):
                self.obstacles[UNSTEADY] += len(unlike)
            # The simplest may only look different, so the one that differs the most is tried too.
            unlike.sort(key=lambda pair: -len(differing(pair[0].original.facts, pair[1].facts)))
            for trial in (exposing[0], unlike[0][0]) if exposing else ():
                if witness := self._confirmed(self._shrunk(trial)) or self._confirmed(trial):
                    return Finding(witness, alike + len(unlike))
                alarms += 1
                self.obstacles[UNSTEADY] += 1
            if alarms >= FALSE_ALARMS or time.monotonic() > deadline:
                break
        if alike > self.obstacles.total():
            return Finding(inputs=alike)
        for obstacle, _ in (+self.obstacles or inputs.obstacles).most_common(1):
            return Finding(unexplored=f"on the inputs that reach it, {obstacle}")
        return Finding(unexplored="no call of the public interface was found that reaches it")

    def _compared(self, trials: Sequence[Trial]) -> list[tuple[Trial, Outcome]]:
        """Leaves out those that the guard or a limit stopped."""
        outcomes = self.mutant.run(Request([each.script for each in trials]))
        self.obstacles.update(each.stopped for each in outcomes if each.stopped not in ("", BAD_ARGUMENTS))
        return [pair for pair in zip(trials, outcomes, strict=True) if pair[1].stopped in ("", BAD_ARGUMENTS)]

    def _exposing(self, pairs: Sequence[tuple[Trial, Outcome]]) -> list[Trial]:
        """The best first."""
        found = [pair for pair in pairs if differing(pair[0].original.facts, pair[1].facts)]
        found = sorted(found, key=lambda pair: self.corpus.rank(pair[0]))[:CANDIDATES]
        again = self.elsewhere.run(Request([trial.script for trial, _ in found], first_seed=1))
        return [
            trial
            for (trial, mutated), other in zip(found, again, strict=True)
            if differing(steady(trial.original.facts, other.facts), mutated.facts)
        ]

    def _shrunk(self, trial: Trial) -> Trial:
        tried = {trial.call}
        for _ in range(SHRINKS):
            calls = [each for each in shrink.simpler(trial.call, self.corpus.stock) if each not in tried]
            if not (calls := calls[:TRIED_IN_A_SHRINK]):
                break
            tried.update(calls)
            fit = [each for each in self.corpus.tried(calls, self.original) if each.original.facts]
            trial = next(iter(self._exposing(self._compared(fit))), trial)
        return trial

    def _confirmed(self, trial: Trial) -> Witness | None:
        """In new forks, an assertion must hold of the original again and again, and fail with the edit."""
        if trial.call not in self.corpus.steady:
            self.corpus.steady[trial.call] = self._steady_facts(trial)
        facts = self.corpus.steady[trial.call]
        [mutated] = self.mutant.run_afresh(Request([trial.script]))
        has_broken = RAISED_TYPE in mutated.facts and RAISED_TYPE not in facts
        keys = _most_telling(facts) if has_broken else differing(facts, mutated.facts)
        checks = tuple(check(key, facts[key], mutated.facts.get(key)) for key in keys[:CHECKS])
        request = Request([trial.script._replace(checks=checks)])
        [control], [mutated] = self.original.run(request), self.mutant.run(request)
        if control.stopped or mutated.stopped not in ("", BAD_ARGUMENTS):
            return None
        failed = dict(mutated.failed)
        if mutated.stopped and RAISED_TYPE in mutated.facts:  # before it got to the call
            failed = {each.key: "nothing" for each in checks}
        for each in checks:
            if each.key in failed and each.key not in dict(control.failed):
                wrapper, lines = trial.original.wrapper, trial.original.lines
                return Witness(trial.call, wrapper, facts, lines, each, failed[each.key], mutated.facts)
        return None

    def _steady_facts(self, trial: Trial) -> Facts:
        scripts = [trial.script] * REPEATS
        runs = self.original.run_afresh(Request(scripts, first_seed=1))
        runs += self.elsewhere.run_afresh(Request(scripts, first_seed=1 + REPEATS))
        if any(each.stopped for each in runs):
            return {}
        return steady(trial.original.facts, *(each.facts for each in runs))


def _most_telling(facts: Facts) -> list[Key]:
    """When the mutant raises, any fact will do. A test should still assert one that says something."""

    def rank(key: Key) -> tuple[bool, bool, bool]:
        is_whole = key[1] in (HOLE, f"str({HOLE})", f"repr({HOLE})")
        return (
            facts[key] is None or (key[0] != RESULT and not facts[key]),
            key[0] != RESULT,
            not is_whole and not facts[key],
        )

    return sorted(facts, key=rank)
