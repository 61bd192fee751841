"""The latest runs, the tests that reached each mutant, and what the copy needs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path

from doubleunder.cache.state import state_folder
from doubleunder.cache.store import Store
from doubleunder.engine.judge.column import Column
from doubleunder.engine.plan.planner import StepSet
from doubleunder.errors import IncompleteError
from doubleunder.model.ids import digest
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Scope
from doubleunder.project.config import Suite
from doubleunder.project.ownership import write_whole
from doubleunder_worker.protocol import STARTUP

KEPT_RUNS = 10


@dataclass(frozen=True)
class Reach:
    tests: tuple[str, ...]
    steps: dict[str, str]  # by mutant, a set of them in hexadecimal


@dataclass(frozen=True)
class Needs:
    names: tuple[str, ...]


def keep_needs(root: Path, names: Iterable[str]) -> None:
    """What the suites use of the repository around the project."""
    if (wanted := {*needs(root), *names}) == set(needs(root)):
        raise IncompleteError(f"A suite uses {min(wanted)}, which can't be copied.")
    Store(root, Needs).write("", "", [Needs(tuple(sorted(wanted)))])


def needs(root: Path) -> tuple[str, ...]:
    return tuple(name for each in Store(root, Needs).read("", "") for name in each.names)


def keep_run(root: Path, scope: Scope, results: bytes) -> None:
    write_whole(state_folder(root) / "runs" / f"{digest(ascii(scope))}.json", results)
    for old in runs(root)[KEPT_RUNS:]:
        old.unlink()


def runs(root: Path) -> list[Path]:
    """Newest first."""
    return sorted((state_folder(root) / "runs").glob("*.json"), key=lambda path: -path.stat().st_mtime_ns)


def keep_reach(root: Path, column: Column) -> None:
    def steps(mutant: Mutant) -> str:
        hits = (column.map.hits.get(each.reach, StepSet()) for each in column.edits.footprints[mutant.id])
        return f"{reduce(or_, hits).bits:x}"

    names = (STARTUP if step["kind"] == "startup" else step["name"] for step in column.map.steps)
    reach = Reach(tuple(names), {mutant.id: steps(mutant) for mutant in column.mutants})
    store, name = Store(root, Reach), digest(column.suite)
    earlier = [each for each in store.read(name, "") if each.steps.keys() - reach.steps.keys()]
    store.write(name, "", [reach, *earlier][:KEPT_RUNS])


def reaching(root: Path, suite: Suite, mutant: Mutant) -> list[str]:
    for reach in Store(root, Reach).read(digest(suite), ""):
        if mutant.id in reach.steps:
            return list(dict.fromkeys(reach.tests[step] for step in StepSet(int(reach.steps[mutant.id], 16))))
    return []
