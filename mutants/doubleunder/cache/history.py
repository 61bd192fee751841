"""This module remembers the latest runs, the tests that reached each mutant, and what the copy needs."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from doubleunder.cache.state import state_folder
from doubleunder.cache.store import Store
from doubleunder.engine import StepSet, SurveyedSuite
from doubleunder.errors import IncompleteError
from doubleunder.model.ids import digest
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Scope
from doubleunder.project.config import Suite
from doubleunder.project.ownership import write_whole
from doubleunder_worker.protocol import SHUTDOWN, STARTUP

KEPT_RUNS = 10


@dataclass(frozen=True)
class StepsReaching:
    """This says which steps of one run of a suite reached each mutant."""

    names: tuple[str, ...]  # of the steps, in order
    steps: dict[str, str]  # by mutant id, as a hexadecimal bit mask

    def tests_reaching(self, mutant_ids: Iterable[str]) -> list[str]:
        """Return the names of the steps that reached any of these mutants, in order and each once."""
        bits = 0
        for mutant_id in mutant_ids:
            bits |= int(self.steps[mutant_id], 16)
        return list(dict.fromkeys(self.names[step] for step in StepSet(bits)))


@dataclass(frozen=True)
class Needs:
    """These are the parts of the repository around the project that its suites use."""

    names: tuple[str, ...]


def keep_needs(root: Path, names: Collection[str]) -> None:
    """Record more paths that the copy must hold.

    If all were recorded already, raise an error: copying them has failed, and trying again won't help.
    """
    known = set(needs(root))
    wanted = known.union(names)
    if wanted == known:
        raise IncompleteError(f"A suite uses {min(names)}, which can't be copied.")
    Store(root, Needs).write("", "", [Needs(tuple(sorted(wanted)))])


def needs(root: Path) -> tuple[str, ...]:
    """Return the parts of the repository around the project that the copy must hold."""
    return tuple(name for record in Store(root, Needs).read("", "") for name in record.names)


def keep_run(root: Path, scope: Scope, results: bytes) -> None:
    """Keep a run's results in place of the last ones of the same scope, and drop the oldest runs."""
    write_whole(state_folder(root) / "runs" / f"{digest(ascii(scope))}.json", results)
    for old in runs(root)[KEPT_RUNS:]:
        old.unlink()


def runs(root: Path) -> list[Path]:
    """Return the files that hold the latest runs' results, newest first."""
    return sorted((state_folder(root) / "runs").glob("*.json"), key=lambda path: -path.stat().st_mtime_ns)


def keep_reach(root: Path, surveyed: SurveyedSuite) -> None:
    """Keep which tests reach each mutant, for `show`. An earlier run's list stays if it has other mutants."""
    names = tuple(STARTUP if step.kind == "startup" else step.name for step in surveyed.map.steps)
    steps = {mutant.id: f"{surveyed.steps_reaching(mutant).bits:x}" for mutant in surveyed.mutants}
    store, name = Store(root, StepsReaching), digest(surveyed.suite)
    earlier = [run for run in store.read(name, "") if run.steps.keys() - steps.keys()]
    store.write(name, "", [StepsReaching(names, steps), *earlier][:KEPT_RUNS])


def files_reaching(root: Path, suite: Suite) -> dict[str, set[str]]:
    """Return, by mutant id, the test files that reached each mutant in the latest run that had it.

    STARTUP stands among them for the steps before the first test.
    """
    found = {}
    for run in reversed(Store(root, StepsReaching).read(digest(suite), "")):
        steps_by_file = defaultdict(list)
        for step, name in enumerate(run.names):
            if name != SHUTDOWN:
                steps_by_file[name.partition("::")[0]].append(step)
        masks = {file: StepSet.of(*steps).bits for file, steps in steps_by_file.items()}
        for mutant_id, hexadecimal in run.steps.items():
            reached_in = int(hexadecimal, 16)
            found[mutant_id] = {file for file, mask in masks.items() if mask & reached_in}
    return found


def reaching(root: Path, suite: Suite, mutant: Mutant) -> list[str]:
    """Return the tests of a suite that reached a mutant, in the latest run that had it."""
    run = latest_reach(root, suite, {mutant.id})
    return run.tests_reaching([mutant.id]) if run else []


def latest_reach(root: Path, suite: Suite, mutant_ids: set[str]) -> StepsReaching | None:
    """Return the steps that reached each mutant, from the suite's latest run that had all of these mutants."""
    runs_of_suite = Store(root, StepsReaching).read(digest(suite), "")
    return next((run for run in runs_of_suite if mutant_ids <= run.steps.keys()), None)
