"""Looks for a call on which a mutant differs from the original, shrinks it, and has it confirmed."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from doubleunder.explain.batches import InputBatches
from doubleunder.explain.compare import common_facts, differing_keys
from doubleunder.explain.confirm import confirm, with_lines_of_reading
from doubleunder.explain.corpus import CandidateCall
from doubleunder.explain.flaws import NOT_SHRUNK
from doubleunder.explain.obstacles import why_unreached
from doubleunder.explain.pool import Sandboxes
from doubleunder.explain.sandbox import CodeVersion
from doubleunder.explain.shrink import simpler_calls, with_other_objects
from doubleunder.explain.trees import untyped
from doubleunder.explain.witness import Witness
from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.protocol import NOT_RUN, RAISED, RESULT, Facts, RunScripts

CLOSE_LOOKS_AT_ONCE = 12  # differences that are tried again on another day and machine
CONFIRMATIONS_IN_A_BATCH = 2
MAX_FALSE_ALARMS = 6  # after so many differences that don't hold up, the mutant is given up
MAX_FLAWED_WITNESSES = 3  # after so many that would make bad tests, the first is kept
MAX_SHRINK_STEPS = 40
CALLS_PER_SHRINK_STEP = 30
UNSTEADY = "its results vary, by chance or with the day or the machine"


@dataclass(frozen=True)
class SearchResult:
    witness: Witness | None = None
    inputs: int = 0  # how many were tried on the mutant
    unexplored: str | None = None  # why none could be
    varies: bool = False  # some part of the results varies from run to run, and was not compared
    exposing: tuple[CandidateCall, ...] = ()  # the witness's call, and then the one that it was shrunk from

    @property
    def has_witness_for_a_test(self) -> bool:
        return self.witness is not None and not self.witness.flaw

    def followed_by(self, later: "SearchResult") -> "SearchResult":
        """Add what a later round of the search has found."""
        best = later if later.has_witness_for_a_test or not self.witness else self
        inputs = self.inputs + later.inputs
        unexplored = None if best.witness or inputs else later.unexplored
        return SearchResult(best.witness, inputs, unexplored, self.varies or later.varies, best.exposing)


@dataclass
class _Tally:
    """Counts what came of running calls on the mutant."""

    agreements: int = 0
    varies: bool = False
    obstacles: Counter[str] = field(default_factory=Counter)  # why inputs told us nothing


class WitnessSearch:
    """Searches for one mutant's witness."""

    def __init__(self, batches: InputBatches, sandboxes: Sandboxes, mutant: CodeVersion) -> None:
        self._batches = batches
        self._corpus = batches.corpus
        self._sandboxes = sandboxes
        self._mutant = mutant

    def run(self) -> SearchResult:
        """Return the first witness that would make a good test, or else the first of any kind."""
        deadline = time.monotonic() + self._batches.budget.clock_seconds
        tally, inputs, false_alarms = _Tally(), 0, 0
        flawed: list[SearchResult] = []
        for batch in self._batches:
            candidates = [call for call in batch if not (flawed and self._corpus.flaw_of(call))]
            inputs += len(candidates)
            for candidate in islice(self._differing(candidates, tally), CONFIRMATIONS_IN_A_BATCH):
                found = self._witness_from(candidate)
                if found is None:
                    false_alarms += 1
                    tally.obstacles[UNSTEADY] += 1
                elif found.has_witness_for_a_test:
                    return replace(found, inputs=inputs)
                else:
                    flawed.append(found)
                    break
            has_had_enough = false_alarms >= MAX_FALSE_ALARMS or len(flawed) >= MAX_FLAWED_WITNESSES
            if has_had_enough or time.monotonic() > deadline:
                break
        return replace(flawed[0], inputs=inputs) if flawed else self._without_witness(tally)

    def _without_witness(self, tally: _Tally) -> SearchResult:
        if tally.agreements > tally.obstacles.total():
            return SearchResult(inputs=tally.agreements, varies=tally.varies or UNSTEADY in tally.obstacles)
        if not tally.obstacles:
            return SearchResult(
                unexplored=why_unreached(self._corpus, self._batches.focus, self._batches.calls_nearby)
            )
        [(commonest, _)] = tally.obstacles.most_common(1)
        inputs = "many of the inputs" if tally.agreements else "the inputs"
        return SearchResult(unexplored=f"on {inputs} that reach it, {commonest}")

    def _witness_from(self, candidate: CandidateCall) -> SearchResult | None:
        shrunk, is_smallest = self._shrink(candidate)
        for call in [shrunk] if shrunk is candidate else [shrunk, candidate]:
            if witness := confirm(call, self._batches, self._sandboxes, self._mutant):
                if call is not shrunk or not is_smallest:
                    witness = replace(witness, flaw=witness.flaw or NOT_SHRUNK)
                traced = with_lines_of_reading(call, self._sandboxes.original)
                return SearchResult(witness, exposing=(traced, candidate))
        return None

    def _differing(self, candidates: Sequence[CandidateCall], tally: _Tally) -> Iterator[CandidateCall]:
        """Yield the candidates on which the mutant differs, the simplest first. A part that varies is ignored."""
        results = self._mutant.run(RunScripts([candidate.script for candidate in candidates]))
        suspects = []
        for candidate, result in zip(candidates, results, strict=True):
            if result.stopped == NOT_RUN:
                continue
            if result.was_cut_short:
                tally.obstacles[result.stopped] += 1
            elif differing_keys(candidate.original.facts, result.facts):
                suspects.append((candidate, result.facts))
            else:
                tally.agreements += 1
        suspects.sort(key=lambda suspect: self._corpus.rank(suspect[0]))
        for start in range(0, len(suspects), CLOSE_LOOKS_AT_ONCE):
            some = suspects[start : start + CLOSE_LOOKS_AT_ONCE]
            facts_elsewhere = self._facts_elsewhere([candidate for candidate, _ in some])
            for (candidate, mutant_facts), elsewhere in zip(some, facts_elsewhere, strict=True):
                steady = common_facts(candidate.original.facts, elsewhere)
                if differing_keys(steady, mutant_facts):
                    yield candidate
                elif any(root in (RESULT, RAISED) and not path.startswith("len(") for root, path in steady):
                    tally.agreements += 1
                    tally.varies = True
                else:
                    tally.obstacles[UNSTEADY] += 1

    def _facts_elsewhere(self, candidates: Sequence[CandidateCall]) -> list[Facts]:
        """Return what the original gives for each call on another day and machine."""
        known = self._batches.facts_elsewhere
        new = [candidate for candidate in candidates if candidate.expr not in known]
        scripts = [candidate.script for candidate in new for _ in range(2)]  # once for each order of sets
        results = self._sandboxes.elsewhere.run(RunScripts(scripts, first_seed=1))
        for candidate, first, second in zip(new, results[::2], results[1::2], strict=True):
            known[candidate.expr] = common_facts(first.facts, second.facts)
        return [known[candidate.expr] for candidate in candidates]

    def _shrink(self, candidate: CandidateCall) -> tuple[CandidateCall, bool]:
        """Return a simpler call that differs too, and whether every call one step simpler than that was tried."""
        tried = {untyped(candidate.expr)}
        simpler = self._alternatives_to(candidate)
        for _ in range(MAX_SHRINK_STEPS):
            calls = [call for call in simpler if untyped(call) not in tried][:CALLS_PER_SHRINK_STEP]
            if not calls:
                return candidate, True
            tried.update(map(untyped, calls))
            better = [
                call
                for call in self._corpus.run(calls, self._sandboxes.original, traces_lines=False)
                if call.is_fit and self._corpus.rank(call) < self._corpus.rank(candidate)
            ]
            if found := next(self._differing(better, _Tally()), None):
                candidate, simpler = found, self._alternatives_to(found)
        return candidate, False

    def _alternatives_to(self, candidate: CandidateCall) -> list[Expr]:
        """Return the simpler calls. A flawed one may be mended by a longer, as by a scheduler of its own."""
        stock = self._corpus.stock
        longer = with_other_objects(candidate.expr, stock) if self._corpus.flaw_of(candidate) else []
        return [*simpler_calls(candidate.expr, stock), *longer]
