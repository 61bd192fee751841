"""This module checks a run's results by testing its mutants again on the plain engine, cell by cell."""

import random
from dataclasses import dataclass, replace

from doubleunder import assemble, engine, pipeline
from doubleunder.errors import InputError
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import MutantResult, Results
from doubleunder.model.verdict import DETECTED
from doubleunder.mutate.inventory import Recalled
from doubleunder.project.config import Config
from doubleunder.report.progress import Progress
from doubleunder.since.changed_mutants import change_in


@dataclass(frozen=True)
class Disagreement:
    """This is a cell or a verdict for which the plain engine gave another result, or none."""

    mutant: MutantResult
    suite: str | None  # None if it is about the verdict
    recorded: str
    plain: str


def choose(results: Results, sample: int | None) -> list[MutantResult]:
    """Return every mutant that wasn't caught, and a sample of the rest. The same project gets the same sample."""
    mutants = [mutant for mutant in results.mutants if mutant.verdict != "invalid"]
    catches = [mutant.id for mutant in mutants if mutant.verdict in DETECTED]
    random.Random(results.digest).shuffle(catches)
    left_out = set(catches[sample:] if sample is not None else ())
    return [mutant for mutant in mutants if mutant.id not in left_out]


def audit(
    config: Config, results: Results, chosen: list[MutantResult], jobs: int, progress: Progress
) -> list[Disagreement]:
    """Test the chosen mutants on the plain engine, and return where that differs from the results."""
    return pipeline.with_all_it_needs(config, lambda: _audit(config, results, chosen, jobs, progress))


def _audit(
    config: Config, results: Results, chosen: list[MutantResult], jobs: int, progress: Progress
) -> list[Disagreement]:
    scope = replace(results.scope, shard=None, sample=None)
    files = {mutant.id: mutant.file for mutant in results.mutants}
    recorded = {mutant.id: mutant for mutant in chosen}
    with pipeline.prepared(config, pipeline.Options(scope, "plain", jobs, fresh=True)) as workspace:
        inventory = pipeline.take_inventory(
            config,
            workspace.pristine,
            scope,
            jobs=jobs,
            recalled=Recalled(change_in(config, scope, jobs), files, files),
            workspace=workspace,
        )
        mutants = {mutant.id: mutant for mutant in inventory.mutants}

        def check_project(event: engine.Event) -> None:
            if isinstance(event, engine.Started):
                baselines = [surveyed.baseline for surveyed in event.suites]
                digest = assemble.project_digest(workspace.pristine.hashes(), baselines)
                if digest != results.digest or recorded.keys() - mutants.keys():
                    raise InputError(
                        "The project or doubleunder has changed since these results. Run it again first."
                    )

        def were_run(surveyed: engine.SurveyedSuite) -> list[Mutant]:
            return [
                mutant
                for mutant in surveyed.mutants
                if mutant.id in recorded
                and recorded[mutant.id].suites.get(surveyed.suite.name) != assemble.NOT_RUN
            ]

        assignment = engine.Assignment(
            "plain", scope.independent_tests, scope.isolated_services, choose=were_run
        )
        matrix = pipeline.fill_matrix(workspace, inventory, assignment, progress, check_project)
    disagreements = []
    for result in chosen:
        plain = assemble.judged(mutants[result.id], matrix.cells[result.id], inventory)
        disagreements += _disagreements(result, plain)
    return disagreements


def _disagreements(recorded: MutantResult, plain: MutantResult) -> list[Disagreement]:
    pairs = [Disagreement(recorded, None, recorded.verdict, plain.verdict)]
    for suite, cell in plain.suites.items():
        recorded_cell = recorded.suites.get(suite, assemble.NOT_RUN)
        pairs.append(Disagreement(recorded, suite, recorded_cell.result, cell.result))
    return [pair for pair in pairs if not _agree(pair.recorded, pair.plain)]


def _agree(recorded: str, plain: str) -> bool:
    """Tell whether two results match. A timeout matches a catch, and an error confirms nothing."""
    return plain != "error" and (recorded == plain or {recorded, plain} <= DETECTED)
