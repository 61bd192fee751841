"""Chooses a few witnesses that between them expose all the mutants that have one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from doubleunder.explain.compare import only_one_raises
from doubleunder.explain.explorer import SubjectExplorer
from doubleunder.explain.search import SearchResult
from doubleunder.explain.witness import Witness
from doubleunder.model.mutant import Mutant
from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.protocol import CallScript, RunScripts
from doubleunder_worker.explain.source import as_script


@dataclass(frozen=True)
class ChosenWitnesses:
    witnesses: tuple[Witness, ...] = ()
    # The mutants that the written tests may be run against, since the guard stopped none of the witnesses on them.
    mutants: tuple[Mutant, ...] = ()

    def __add__(self, other: "ChosenWitnesses") -> "ChosenWitnesses":
        return ChosenWitnesses(self.witnesses + other.witnesses, self.mutants + other.mutants)


class _Exposure(NamedTuple):
    """Lists, by their indexes, the witnesses that expose one mutant and those that were stopped on it."""

    exposing: set[int]
    cut_short: set[int]  # by the guard or a limit


def choose_witnesses(explorer: SubjectExplorer, searches: Mapping[Mutant, SearchResult]) -> ChosenWitnesses:
    """Try every witness on every mutant that has one, and choose a few that expose them all."""
    found = {mutant: search.witness for mutant, search in searches.items() if search.witness}
    lines = {witness.call: searches[mutant].exposing[0].original.lines for mutant, witness in found.items()}
    distinct = {(witness.call, witness.check): witness for witness in found.values() if not witness.flaw}
    index_of = {key: index for index, key in enumerate(distinct)}
    witnesses = list(distinct.values())
    scripts = [
        as_script(witness.call)._replace(driver=witness.driver, checks=witness.checks)
        for witness in witnesses
    ]
    mutants = list(found)
    tried = explorer.in_parallel(
        lambda mutant: _exposure(explorer, mutant, witnesses, scripts, lines), mutants
    )
    exposures = dict(zip(mutants, tried, strict=True))

    exposed_by: list[set[str]] = [set() for _ in witnesses]
    for mutant, own in found.items():
        own_index = set() if own.flaw else {index_of[own.call, own.check]}
        for index in exposures[mutant].exposing | own_index:
            exposed_by[index].add(mutant.id)
    chosen = greedy_cover(exposed_by)
    safe_mutants = [mutant for mutant in mutants if exposures[mutant].cut_short.isdisjoint(chosen)]
    return ChosenWitnesses(tuple(witnesses[index] for index in chosen), tuple(safe_mutants))


def greedy_cover(sets: Sequence[set[str]]) -> list[int]:
    """Return the indexes, in order, of a few sets that between them hold all that any of them holds."""
    chosen = []
    uncovered = set[str]().union(*sets)
    while uncovered:
        gains = [len(members & uncovered) for members in sets]
        best = gains.index(max(gains))
        chosen.append(best)
        uncovered -= sets[best]
    return sorted(chosen)


def _exposure(
    explorer: SubjectExplorer,
    mutant: Mutant,
    witnesses: Sequence[Witness],
    scripts: Sequence[CallScript],
    lines: Mapping[Expr, frozenset[int]],
) -> _Exposure:
    focus = explorer.focus_of(mutant)
    indexes = [index for index, witness in enumerate(witnesses) if focus.may_change(lines[witness.call])]
    with explorer.pool.borrow() as sandboxes:
        # If this thread's sandboxes could not be started, nothing shows that the witnesses are safe.
        if sandboxes is None:
            return _Exposure(set(), set(indexes))
        with sandboxes.mutant(explorer.edited_files(mutant)) as version:
            results = version.run(RunScripts([scripts[index] for index in indexes]))
    exposure = _Exposure(set(), set())
    for index, result in zip(indexes, results, strict=True):
        if result.was_cut_short:
            exposure.cut_short.add(index)
        elif result.failed_checks or only_one_raises(result.facts, witnesses[index].facts):
            exposure.exposing.add(index)
    return exposure
