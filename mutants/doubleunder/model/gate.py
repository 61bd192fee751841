"""Decides the gate: it finds every reason not to pass, and the exit status that follows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from doubleunder.errors import Exit
from doubleunder.model.results import MutantResult, Problem, ProblemKind, Results, Scope
from doubleunder.model.verdict import DETECTED


def problems(
    mutants: Iterable[MutantResult], unmatched: Iterable[Problem], scope: Scope, in_scope: int
) -> tuple[Problem, ...]:
    """Return every reason why the gate doesn't pass.

    `unmatched` has the entries on record that match no mutant. `in_scope` counts the mutants that compile, over all
    shards. Only `--since` and `--survivors` may rightly leave none.
    """
    found = [Problem(kind, mutant.id, mutant.file) for mutant in mutants for kind in _faults(mutant)]
    if not in_scope and scope.since is None and not scope.survivors:
        found.append(Problem("no-mutants"))
    return (*found, *unmatched)


def regated(results: Results) -> Results:
    """Decide the gate again, for results whose mutants or scope have changed."""
    unmatched = (
        problem for problem in results.problems if problem.kind in ("equivalent-unmatched", "known-unmatched")
    )
    found = problems(results.mutants, unmatched, results.scope, results.in_scope)
    return replace(results, problems=found, passed=passed(found, results.scope))


def passed(found: Sequence[Problem], scope: Scope) -> bool:
    """Say whether the gate passes. A shard or a sample never does, as the rest may hold a survivor."""
    return not found and scope.shard is None and scope.sample is None


def status(found: Sequence[Problem]) -> Exit:
    """Return the exit status. A run that couldn't decide everything is incomplete, whatever else it found."""
    if any(problem.kind in ("error", "no-mutants") for problem in found):
        return Exit.INCOMPLETE
    return Exit.FAILED if found else Exit.PASSED


def _faults(mutant: MutantResult) -> Iterator[ProblemKind]:
    """Yield each way in which one mutant's result fails the gate."""
    results = {cell.result for cell in mutant.suites.values()}
    detected = mutant.verdict in DETECTED
    if mutant.verdict == "error" or "error" in results:
        yield "error"
    if mutant.control:
        if detected:
            yield "control-caught"
        elif results == {"unreached"}:
            yield "control-unreached"
    elif mutant.inherited:
        return
    elif mutant.exemption and mutant.exemption.lapsed:
        yield "equivalent-lapsed"
    elif mutant.exemption and detected:
        yield "equivalent-caught"
    elif mutant.known and detected:
        yield "known-caught"
    elif mutant.verdict == "survived" and not mutant.known:
        yield "survivor"
