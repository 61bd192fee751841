"""Stores what `explain` has found, and hands it out for as long as it is true of the project."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from doubleunder.cache import checkout
from doubleunder.cache.store import Store
from doubleunder.model.results import Difference, Explanation, Results
from doubleunder.project.config import Config
from doubleunder.project.copy import Project

OPEN = ("survived", "equivalent")  # the verdicts that can be explained


@dataclass(frozen=True)
class Explanations:
    """Holds every stored explanation, and the state of the project that they were found in."""

    files: dict[str, str]  # a digest of each file
    found: dict[str, Explanation]  # by mutant id


def keep(project: Project, files: Mapping[str, str], found: Mapping[str, Explanation]) -> None:
    """Store new explanations, together with the earlier ones that are still valid."""
    stored = Explanations(dict(files), {**valid(project), **found})
    Store(project.root, Explanations).write("", "", [stored])


def valid(project: Project) -> dict[str, Explanation]:
    """Return the explanations by mutant id. There are none once the code or a test has changed."""
    stored = _read(project)
    return {} if stored is None or _changed_files(stored, project) else stored.found


def witnesses(project: Project, config: Config) -> dict[str, Difference]:
    """Return the witnesses by mutant id. Unlike a cause, a witness stays true when only tests have changed."""
    stored = _read(project)
    if stored is None or not all(map(config.is_test, _changed_files(stored, project))):
        return {}
    return {mutant_id: found.witness for mutant_id, found in stored.found.items() if found.witness}


def attached(results: Results, found: Mapping[str, Explanation]) -> Results:
    """Return the results with these explanations on the survivors and equivalents, in place of any earlier ones."""
    mutants = (
        replace(result, explanation=found.get(result.id) if result.verdict in OPEN else None)
        for result in results.mutants
    )
    return replace(results, mutants=tuple(mutants))


def _read(project: Project) -> Explanations | None:
    return next(iter(Store(project.root, Explanations).read("", "")), None)


def _changed_files(stored: Explanations, project: Project) -> set[str]:
    """Return the files that have changed since, apart from the lists of equivalents and known survivors."""
    return set(checkout.differences(stored.files, project)) - set(checkout.RECORDS)
