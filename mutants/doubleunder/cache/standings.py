"""How each mutant stood when it last ran. It chooses what to run, and in what order, and never a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from doubleunder.cache.store import Store
from doubleunder.model.results import MutantResult, Problem, Results

State = Literal["open", "known", "settled"]


@dataclass(frozen=True)
class Standings:
    states: dict[str, tuple[State, str]]  # by id, with its file
    functions: dict[str, str]  # by id, the fingerprint of the code around it


def read(root: Path) -> Standings | None:
    return next(iter(Store(root, Standings).read("", "")), None)


def keep(root: Path, latest: Standings, *, is_whole: bool) -> None:
    earlier = (None if is_whole else read(root)) or Standings({}, {})
    merged = Standings(earlier.states | latest.states, earlier.functions | latest.functions)
    Store(root, Standings).write("", "", [merged])


def keep_from(root: Path, results: Results) -> None:
    """For a run that took place elsewhere."""
    keep(root, Standings(states(results.mutants, results.problems), {}), is_whole=False)


def states(mutants: Iterable[MutantResult], problems: Iterable[Problem]) -> dict[str, tuple[State, str]]:
    failing = {problem.id for problem in problems}
    return {
        each.id: (
            "open" if each.id in failing else "known" if each.known or each.inherited else "settled",
            each.file,
        )
        for each in mutants
    }
