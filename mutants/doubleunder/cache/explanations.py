"""What `explain` has found, kept for as long as it is true of the project."""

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
    files: dict[str, str]  # a digest of each that they rest on
    found: dict[str, Explanation]


def keep(project: Project, files: Mapping[str, str], found: Mapping[str, Explanation]) -> None:
    """Adds to those that still stand."""
    Store(project.root, Explanations).write("", "", [Explanations(dict(files), {**valid(project), **found})])


def valid(project: Project) -> dict[str, Explanation]:
    """By mutant id. None stands once the code or a test has changed."""
    found, changed = _read(project)
    return {} if changed else found


def witnesses(project: Project, config: Config) -> dict[str, Difference]:
    """By mutant id. Unlike a cause, a witness outlives a change to the tests."""
    found, changed = _read(project)
    is_same_code = all(map(config.is_test, changed))
    return {id: each.witness for id, each in found.items() if each.witness and is_same_code}


def attached(results: Results, found: Mapping[str, Explanation]) -> Results:
    """The same verdicts and gate, with each survivor's and equivalent's explanation, and no other."""
    mutants = (
        replace(each, explanation=found.get(each.id) if each.verdict in OPEN else None)
        for each in results.mutants
    )
    return replace(results, mutants=tuple(mutants))


def _read(project: Project) -> tuple[dict[str, Explanation], set[str]]:
    """And the files that have changed since."""
    for each in Store(project.root, Explanations).read("", ""):
        return each.found, set(checkout.differences(each.files, project)) - set(checkout.RECORDS)
    return {}, set()
