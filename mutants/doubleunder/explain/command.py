"""Carries out `doubleunder explain`: chooses the mutants, explains them, stores what is found, and writes tests.

The caller of each function here holds the project's lock.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from doubleunder import pipeline
from doubleunder.cache import explanations, latest
from doubleunder.errors import InputError
from doubleunder.explain import stages
from doubleunder.explain.budget import SearchBudget
from doubleunder.explain.choose import ChosenWitnesses
from doubleunder.explain.destination import DestinationFile, write_destination
from doubleunder.explain.explorer import ExplainedMutant
from doubleunder.explain.writing import WrittenTestChecker
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import MutantResult, Results, Scope
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Config
from doubleunder.project.copy import Project
from doubleunder.report import folder
from doubleunder.report.progress import Progress


@dataclass(frozen=True)
class ExplainedResult:
    result: MutantResult  # from the latest run that included the mutant
    explained: ExplainedMutant
    is_equivalent: bool  # according to the project's records

    @property
    def is_refuted(self) -> bool:
        return self.is_equivalent and self.explained.search.witness is not None


@dataclass(frozen=True)
class ExplainedRun:
    results: list[ExplainedResult]
    inventory: Inventory
    chosen: ChosenWitnesses  # to be written as tests


def explain_latest_run(
    config: Config, scope: Scope, seconds: float, jobs: int, progress: Progress, *, chooses_tests: bool
) -> ExplainedRun:
    """Explain the survivors and equivalents that are in scope, and add what is found to the cache and the reports."""
    project = pipeline.files_of(config)
    runs = latest.current(project, config.pytest_arguments)
    if not runs:
        raise InputError(
            "There are no results for the code and tests as they are now. Run `doubleunder run` first."
        )
    inventory = pipeline.take_inventory(config, project, scope, jobs=jobs)
    results = _open_results(inventory, runs if scope.targets else runs[:1])
    if not results:
        return ExplainedRun([], inventory, ChosenWitnesses())
    budget = SearchBudget(seconds, len(results))
    found, chosen = stages.explain(
        config, inventory, results, budget, jobs, progress, chooses_tests=chooses_tests
    )
    to_store = {explained.mutant.id: explained.explanation for explained in found}
    explanations.keep(project, runs[0].files, to_store)
    _redraw_reports(project, runs)
    explained_results = [
        ExplainedResult(results[explained.mutant], explained, explained.mutant.id in inventory.exemptions)
        for explained in found
    ]
    return ExplainedRun(explained_results, inventory, chosen)


def write_tests(
    config: Config, run: ExplainedRun, destination: DestinationFile, jobs: int, progress: Progress
) -> dict[str, str]:
    """Write the tests that pass and catch something. Return the name of the test that catches each mutant, by id."""
    checker = WrittenTestChecker(config, run.inventory, run.chosen, destination, jobs, progress)
    checked = pipeline.with_all_it_needs(config, checker.check)
    if checked.caught_by:
        write_destination(config, destination, checked.text)
    return checked.caught_by


def _open_results(inventory: Inventory, newest_first: Sequence[Results]) -> dict[Mutant, MutantResult]:
    """Return the last result of each survivor and equivalent. Controls are left out, as they are meant to survive."""
    last_results = {result.id: result for run in reversed(newest_first) for result in run.mutants}
    open_results = {}
    for mutant in inventory.mutants:
        result = last_results.get(mutant.id)
        if result and result.verdict in explanations.OPEN and not mutant.control:
            open_results[mutant] = result
    return open_results


def _redraw_reports(project: Project, current_runs: Sequence[Results]) -> None:
    """Add the explanations to the reports, if they are of today's code. Their own verdicts are kept."""
    out = project.root / folder.DEFAULT
    with contextlib.suppress(InputError):
        shown = folder.read(out)
        if shown in current_runs and not folder.is_withdrawn(shown):
            folder.write(out, explanations.attached(shown, explanations.valid(project)))
