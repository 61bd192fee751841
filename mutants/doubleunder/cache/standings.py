"""Remembers whether each mutant failed the gate when it last ran.

That is used to choose what to run, and in what order. It never supplies a verdict.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from doubleunder.cache.store import Store
from doubleunder.model import gate
from doubleunder.model.results import MutantResult, Problem, Results, Scope
from doubleunder.mutate.inventory import Inventory

# An open mutant fails the gate. A known one survives, but is excused. Any other is settled.
State = Literal["open", "known", "settled"]


@dataclass(frozen=True)
class Standings:
    """This holds how each mutant last stood, by its id."""

    states: dict[str, tuple[State, str]]  # its state and its file
    functions: dict[str, str]  # the fingerprint of the code around it


def read(root: Path) -> Standings | None:
    """Return the standings, or None if no run has stored any."""
    return next(iter(Store(root, Standings).read("", "")), None)


def urgent(root: Path, inventory: Inventory) -> set[str]:
    """Return the ids of the mutants to test first: those that are new, still open, or in code that has changed."""
    earlier = read(root)
    if earlier is None:
        return set()
    ids = set()
    for mutant in inventory.mutants:
        state, _ = earlier.states.get(mutant.id, ("open", ""))
        if state == "open" or (mutant.claim and mutant.claim.fingerprint != earlier.functions.get(mutant.id)):
            ids.add(mutant.id)
    return ids


def keep_run(
    root: Path, inventory: Inventory, verdicts: tuple[MutantResult, ...], scope: Scope, *, is_whole: bool
) -> None:
    """Store each mutant's state after a run. Only a run of the whole project replaces the standings of all mutants."""
    latest = states(verdicts, gate.problems(verdicts, (), scope, len(verdicts)))
    functions = {
        mutant.id: mutant.claim.fingerprint
        for mutant in inventory.mutants
        if mutant.claim and mutant.id in latest
    }
    _keep(root, Standings(latest, functions), is_whole=is_whole)


def keep_from(root: Path, results: Results) -> None:
    """Store each mutant's state after a run that took place elsewhere, such as merged shards."""
    _keep(root, Standings(states(results.mutants, results.problems), {}), is_whole=False)


def states(mutants: Iterable[MutantResult], problems: Iterable[Problem]) -> dict[str, tuple[State, str]]:
    """Return each mutant's state and file, by its id."""
    failing = {problem.id for problem in problems}

    def state(mutant: MutantResult) -> State:
        if mutant.id in failing:
            return "open"
        return "known" if mutant.known or mutant.inherited else "settled"

    return {mutant.id: (state(mutant), mutant.file) for mutant in mutants}


def _keep(root: Path, latest: Standings, *, is_whole: bool) -> None:
    if not is_whole and (earlier := read(root)):
        latest = Standings(earlier.states | latest.states, earlier.functions | latest.functions)
    Store(root, Standings).write("", "", [latest])
