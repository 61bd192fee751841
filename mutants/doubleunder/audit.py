"""Reruns verdicts on the plain engine, cell by cell."""

import random
from dataclasses import dataclass, replace

from doubleunder import assemble, pipeline
from doubleunder.engine import matrix
from doubleunder.errors import InputError
from doubleunder.model.results import Cell, MutantResult, Results
from doubleunder.model.verdict import DETECTED
from doubleunder.mutate.inventory import Recalled
from doubleunder.project.config import Config
from doubleunder.report.progress import Progress


@dataclass(frozen=True)
class Disagreement:
    mutant: MutantResult
    suite: str | None  # None if it is about the verdict
    recorded: str
    plain: str


def choose(results: Results, sample: int | None) -> list[MutantResult]:
    """Everything that wasn't caught, and a sample of the catches that is the same for the same project."""
    mutants = [mutant for mutant in results.mutants if mutant.verdict != "invalid"]
    catches = [mutant.id for mutant in mutants if mutant.verdict in DETECTED]
    random.Random(results.digest).shuffle(catches)
    left_out = set(catches[sample:] if sample is not None else ())
    return [mutant for mutant in mutants if mutant.id not in left_out]


def audit(
    config: Config, results: Results, chosen: list[MutantResult], jobs: int, progress: Progress
) -> list[Disagreement]:
    return pipeline.with_all_it_needs(config, lambda: _audit(config, results, chosen, jobs, progress))


def _audit(
    config: Config, results: Results, chosen: list[MutantResult], jobs: int, progress: Progress
) -> list[Disagreement]:
    scope, files = replace(results.scope, shard=None), {each.id: each.file for each in results.mutants}
    options = pipeline.Options(scope, "plain", jobs, fresh=True)
    with pipeline.prepared(config, options) as workspace:
        inventory = pipeline.take_inventory(
            config, workspace.pristine, scope, jobs=jobs, recalled=Recalled(files, files)
        )
        columns = pipeline.take_baselines(workspace, inventory, options, progress)
        mutants = {mutant.id: mutant for mutant in inventory.mutants}
        digest = assemble.project_digest(workspace.pristine.hashes(), [column.baseline for column in columns])
        if digest != results.digest or any(each.id not in mutants for each in chosen):
            raise InputError(
                "The project or doubleunder has changed since these results. Run it again first."
            )
        for column in columns:
            wanted = {each.id for each in chosen if _was_run(each, column.suite.name)}
            column.mutants = [mutant for mutant in column.mutants if mutant.id in wanted]
        filled = matrix.fill(workspace, inventory, columns, progress, first_catch=False)
    plain = [assemble.judged(mutants[each.id], filled.cells[each.id], inventory) for each in chosen]
    return [found for pair in zip(chosen, plain, strict=True) for found in _differences(*pair)]


def _was_run(mutant: MutantResult, suite: str) -> bool:
    return mutant.suites.get(suite) != Cell("not-run")


def _differences(recorded: MutantResult, plain: MutantResult) -> list[Disagreement]:
    pairs: dict[str | None, tuple[str, str]] = {None: (recorded.verdict, plain.verdict)}
    for suite, cell in plain.suites.items():
        pairs[suite] = recorded.suites.get(suite, Cell("not-run")).result, cell.result
    return [
        Disagreement(recorded, suite, one, other)
        for suite, (one, other) in pairs.items()
        if other == "error" or not (one == other or {one, other} <= DETECTED)
    ]
