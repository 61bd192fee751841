"""Looks for a call on which a mutant differs from the original, shrinks it, and makes sure of it."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from doubleunder.explain.batches import InputBatches
from doubleunder.explain.compare import common_facts, differing_keys
from doubleunder.explain.corpus import CandidateCall
from doubleunder.explain.sandbox import CodeVersion
from doubleunder.explain.shrink import simpler_calls
from doubleunder.explain.witness import Witness, check_for
from doubleunder_worker.explain.protocol import HOLE, RAISED_TYPE, RESULT, FactKey, Facts, RunScripts

MAX_CLOSE_LOOKS = 12  # in one batch: the differences that are tried again on another day and machine
MAX_FALSE_ALARMS = 6  # after so many differences that don't hold up, the mutant is given up
MAX_SHRINK_STEPS = 12
CALLS_PER_SHRINK_STEP = 30
REPEATS = 6  # of a witness, in each of two processes
MAX_CHECKS = 8  # assertions that are tried for one witness
UNSTEADY = "its results vary, by chance or with the day or the machine"


@dataclass(frozen=True)
class SearchResult:
    witness: Witness | None = None
    inputs: int = 0  # how many were tried on the mutant
    unexplored: str | None = None  # why none could be


class _ComparedCall(NamedTuple):
    candidate: CandidateCall
    mutant_facts: Facts
    differences: list[FactKey]


class WitnessSearch:
    """Searches for one mutant's witness."""

    def __init__(
        self, batches: InputBatches, original: CodeVersion, elsewhere: CodeVersion, mutant: CodeVersion
    ) -> None:
        """Set up the search. `elsewhere` is the original too, in a process that fakes another day and machine."""
        self._batches = batches
        self._corpus = batches.corpus
        self._original = original
        self._elsewhere = elsewhere
        self._mutant = mutant
        self._obstacles: Counter[str] = Counter()  # why inputs told us nothing

    def run(self) -> SearchResult:
        deadline = time.monotonic() + self._batches.budget.clock_seconds
        agreements = false_alarms = 0
        for batch in self._batches:
            comparisons = self._run_on_mutant(batch)
            differing = [comparison for comparison in comparisons if comparison.differences]
            agreements += len(comparisons) - len(differing)
            for candidate in self._most_promising(differing):
                if witness := self._confirm(self._shrink(candidate)) or self._confirm(candidate):
                    return SearchResult(witness, agreements + len(differing))
                false_alarms += 1
                self._obstacles[UNSTEADY] += 1
            if false_alarms >= MAX_FALSE_ALARMS or time.monotonic() > deadline:
                break
        if agreements > self._obstacles.total():
            return SearchResult(inputs=agreements)
        if obstacles := self._obstacles or self._batches.obstacles:
            [(commonest, _)] = obstacles.most_common(1)
            return SearchResult(unexplored=f"on the inputs that reach it, {commonest}")
        return SearchResult(unexplored="no call of the public interface was found that reaches it")

    def _run_on_mutant(self, candidates: Sequence[CandidateCall]) -> list[_ComparedCall]:
        """Compare each candidate's two results, unless the guard or a limit stops it on the mutant."""
        results = self._mutant.run(RunScripts([candidate.script for candidate in candidates]))
        comparisons = []
        for candidate, result in zip(candidates, results, strict=True):
            if result.was_cut_short:
                self._obstacles[result.stopped] += 1
            else:
                differences = differing_keys(candidate.original.facts, result.facts)
                comparisons.append(_ComparedCall(candidate, result.facts, differences))
        return comparisons

    def _most_promising(self, differing: Sequence[_ComparedCall]) -> list[CandidateCall]:
        """Return the candidates to confirm: the simplest, and then, as a fallback, the one that differs most."""
        if not differing:
            return []
        simplest = self._simplest_that_differs(differing)
        if simplest is None:
            self._obstacles[UNSTEADY] += len(differing)
            return []
        return [simplest, max(differing, key=lambda comparison: len(comparison.differences)).candidate]

    def _simplest_that_differs(self, comparisons: Sequence[_ComparedCall]) -> CandidateCall | None:
        """Return the simplest candidate that differs in a fact which doesn't vary with the day or the machine."""
        differing = [comparison for comparison in comparisons if comparison.differences]
        differing.sort(key=lambda comparison: self._corpus.rank(comparison.candidate))
        simplest = differing[:MAX_CLOSE_LOOKS]
        request = RunScripts([comparison.candidate.script for comparison in simplest], first_seed=1)
        for (candidate, mutant_facts, _), elsewhere in zip(
            simplest, self._elsewhere.run(request), strict=True
        ):
            if differing_keys(common_facts(candidate.original.facts, elsewhere.facts), mutant_facts):
                return candidate
        return None

    def _shrink(self, candidate: CandidateCall) -> CandidateCall:
        tried = {candidate.expr}
        for _ in range(MAX_SHRINK_STEPS):
            untried = [
                call for call in simpler_calls(candidate.expr, self._corpus.stock) if call not in tried
            ]
            calls = untried[:CALLS_PER_SHRINK_STEP]
            if not calls:
                break
            tried.update(calls)
            fit = [simpler for simpler in self._corpus.run(calls, self._original) if simpler.is_fit]
            candidate = self._simplest_that_differs(self._run_on_mutant(fit)) or candidate
        return candidate

    def _confirm(self, candidate: CandidateCall) -> Witness | None:
        """Find an assertion that holds for the original, and fails for the mutant, by running it on both."""
        facts = self._steady_facts(candidate)
        [first_try] = self._mutant.run_in_new_fork(RunScripts([candidate.script]))
        if RAISED_TYPE in first_try.facts and RAISED_TYPE not in facts:
            keys = _most_telling_first(facts)
        else:
            keys = differing_keys(facts, first_try.facts)
        checks = tuple(check_for(key, facts[key], first_try.facts.get(key)) for key in keys[:MAX_CHECKS])
        request = RunScripts([candidate.script._replace(checks=checks)])
        [original] = self._original.run(request)
        [mutant] = self._mutant.run(request)
        if original.stopped or mutant.was_cut_short:
            return None
        found_in_mutant = dict(mutant.failed_checks)
        if mutant.stopped and RAISED_TYPE in mutant.facts:  # it raised while the arguments were being built
            found_in_mutant = {check.key: "nothing" for check in checks}
        for check in checks:
            if check.key in found_in_mutant and check.key not in dict(original.failed_checks):
                return Witness(
                    call=candidate.expr,
                    driver=candidate.original.driver,
                    facts=facts,
                    lines=candidate.original.lines,
                    check=check,
                    found_in_mutant=found_in_mutant[check.key],
                    mutant_facts=mutant.facts,
                )
        return None

    def _steady_facts(self, candidate: CandidateCall) -> Facts:
        """Return the facts that stay the same when the call is repeated with other seeds, here and elsewhere."""
        cache = self._corpus.steady_facts
        if candidate.expr not in cache:
            scripts = [candidate.script] * REPEATS
            results = self._original.run_in_new_fork(RunScripts(scripts, first_seed=1))
            results += self._elsewhere.run_in_new_fork(RunScripts(scripts, first_seed=1 + REPEATS))
            steady = common_facts(candidate.original.facts, *(result.facts for result in results))
            cache[candidate.expr] = {} if any(result.stopped for result in results) else steady
        return cache[candidate.expr]


def _most_telling_first(facts: Facts) -> list[FactKey]:
    """Order the facts for a mutant that raises. Any of them would catch it, but a test should assert something real."""

    def rank(key: FactKey) -> tuple[bool, bool, bool]:
        root, path = key
        is_empty = not facts[key]
        says_nothing = facts[key] is None or (root != RESULT and is_empty)
        is_whole_value = path in (HOLE, f"str({HOLE})", f"repr({HOLE})")
        return says_nothing, root != RESULT, is_empty and not is_whole_value

    return sorted(facts, key=rank)
