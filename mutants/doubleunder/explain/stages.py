"""Takes each subject through the stages: record its tests, find causes and witnesses, and choose tests to write.

The caller of each function here holds the project's lock.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

import psutil

from doubleunder import pipeline
from doubleunder.engine import DEFAULT_ENGINE, Workspace
from doubleunder.explain.budget import DEFAULT_SECONDS, SearchBudget
from doubleunder.explain.choose import ChosenWitnesses, choose_witnesses
from doubleunder.explain.explorer import ExplainedMutant, SubjectExplorer
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Difference, MutantResult, Scope
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Config, Subject
from doubleunder.report.progress import Progress

LOG = "explain.log"
QUICK_RECORDING_SECONDS = 6  # for all of a subject's suites together


def explain(
    config: Config,
    inventory: Inventory,
    results: Mapping[Mutant, MutantResult],
    budget: SearchBudget,
    jobs: int,
    progress: Progress,
    *,
    chooses_tests: bool,
) -> tuple[list[ExplainedMutant], ChosenWitnesses]:
    """Explain the mutants that have these results. With `chooses_tests`, also choose the witnesses to write."""
    explained: dict[Mutant, ExplainedMutant] = {}
    chosen = ChosenWitnesses()
    with _workspace(config, jobs) as workspace:
        for subject, mutants in _by_subject(inventory, results):
            with contextlib.closing(SubjectExplorer(workspace, inventory, subject, budget)) as explorer:
                own_results = {mutant: results[mutant] for mutant in mutants}
                explained |= _explain_subject(workspace, explorer, subject, own_results, progress)
                if chooses_tests:
                    searches = {mutant: explained[mutant].search for mutant in mutants}
                    chosen += choose_witnesses(explorer, searches)
    return [explained[mutant] for mutant in results], chosen


def find_witnesses(
    config: Config, inventory: Inventory, mutants: Sequence[Mutant], jobs: int = 1
) -> dict[str, Difference]:
    """Return the witnesses of the mutants that have one, by id. This is quicker than `explain`, and needs no run."""
    budget = SearchBudget(DEFAULT_SECONDS, len(mutants))
    witnesses = {}
    with _workspace(config, jobs) as workspace:
        for subject, own_mutants in _by_subject(inventory, mutants):
            with contextlib.closing(SubjectExplorer(workspace, inventory, subject, budget)) as explorer:
                explorer.prepare(own_mutants, finds_causes=False, recording_seconds=QUICK_RECORDING_SECONDS)
                for explained in explorer.explain(dict.fromkeys(own_mutants, ())).values():
                    if witness := explained.witness:
                        witnesses[explained.mutant.id] = witness
    return witnesses


def _workspace(config: Config, jobs: int) -> contextlib.AbstractContextManager[Workspace]:
    return pipeline.prepared(
        config, pipeline.Options(Scope(), DEFAULT_ENGINE, jobs, fresh=False), log_name=LOG
    )


def _by_subject(inventory: Inventory, mutants: Iterable[Mutant]) -> Iterator[tuple[Subject, list[Mutant]]]:
    for subject in inventory.subjects:
        if own_mutants := [mutant for mutant in mutants if mutant.subject == subject.name]:
            yield subject, own_mutants


def _explain_subject(
    workspace: Workspace,
    explorer: SubjectExplorer,
    subject: Subject,
    results: Mapping[Mutant, MutantResult],
    progress: Progress,
) -> dict[Mutant, ExplainedMutant]:
    with progress.waiting(f"Recording the calls that the tests of {subject.name} make"):
        explorer.prepare(list(results), finds_causes=True)
    workspace.log.info("%s: ready, after %.2f s of processor time", subject.name, _processor_seconds())
    reaching_suites = {
        mutant: [suite for suite, cell in result.suites.items() if cell.result != "unreached"]
        for mutant, result in results.items()
    }
    with progress.counting(f"Explaining {subject.name}", len(results)) as show_progress:
        done = explorer.explain(reaching_suites, lambda count: show_progress(count, None))
    for mutant, explained in done.items():
        found = "a witness" if explained.witness else "no witness"
        workspace.log.info(
            "%s: %s, %s in %d inputs", mutant.id, explained.cause, found, explained.search.inputs
        )
    workspace.log.info("%s: explained, after %.2f s of processor time", subject.name, _processor_seconds())
    return done


def _processor_seconds() -> float:
    """Return the processor time of this process and all that it has started, including those that still run."""
    this_process = psutil.Process(os.getpid())
    total = 0.0
    for process in (this_process, *this_process.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total
