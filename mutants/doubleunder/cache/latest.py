"""Finds the results of the latest runs, for the commands that follow a run."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from doubleunder.cache import checkout, history
from doubleunder.errors import InputError
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import MutantResult, Results
from doubleunder.project.copy import Project
from doubleunder.report import folder


def runs(root: Path, out: Path | None = None) -> Iterator[Results]:
    """Yield the results in the cache and in the reports' folder, newest first. Unreadable ones are left out.

    Withdrawn results come last, because their file's date is that of the withdrawal.
    """
    reports = (out or root / folder.DEFAULT) / folder.RESULTS
    files = [file for file in (reports, *history.runs(root)) if file.is_file()]
    withdrawn = []
    for file in sorted(files, key=lambda file: -file.stat().st_mtime_ns):
        with contextlib.suppress(InputError):
            results = folder.read(file)
            if folder.is_withdrawn(results):
                withdrawn.append(results)
            else:
                yield results
    yield from withdrawn


def pytest_arguments(root: Path) -> tuple[str, ...]:
    """Return the latest run's arguments for pytest, so that a later command can leave out the same tests."""
    newest = next(runs(root), None)
    return newest.scope.pytest_arguments if newest else ()


def current(project: Project, arguments: tuple[str, ...]) -> list[Results]:
    """Return the runs, newest first, that had these arguments for pytest, and the code and tests of today."""
    return [
        results
        for results in runs(project.root)
        if results.scope.pytest_arguments == arguments
        and set(checkout.differences(results.files, project)) <= set(checkout.RECORDS)
    ]


def result_of(root: Path, mutant: Mutant) -> MutantResult | None:
    """Return what became of this very edit when it last ran."""
    for results in runs(root):
        for result in results.mutants:
            if (result.id, result.diff) == (mutant.id, mutant.diff):
                return result
    return None
