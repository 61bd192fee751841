"""What `explain` does, in order: record the tests, search for witnesses, find the causes, and write tests."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence

import psutil

from doubleunder import pipeline
from doubleunder.engine.execute.process import family
from doubleunder.explain import writing
from doubleunder.explain.budget import SECONDS, Budget
from doubleunder.explain.explorer import Explained, Explorer
from doubleunder.explain.writing import Choice
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Difference, MutantResult, Scope
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Config
from doubleunder.report.progress import Progress

LOG = "explain.log"
QUICK_RECORDING_SECONDS = 6  # of a subject's suites together


def explain(
    config: Config,
    inventory: Inventory,
    results: Mapping[Mutant, MutantResult],
    budget: Budget,
    jobs: int,
    progress: Progress,
    *,
    chooses_tests: bool,
) -> tuple[list[Explained], Choice]:
    """The caller holds the project's lock."""
    explained: dict[Mutant, Explained] = {}
    choice = Choice()
    with _explorers(config, inventory, list(results), budget, jobs) as explorers:
        for explorer, mutants in explorers:
            with contextlib.closing(explorer):
                explained |= _explain_subject(explorer, {each: results[each] for each in mutants}, progress)
                if chooses_tests:
                    witnesses = {each: one for each in mutants if (one := explained[each].finding.witness)}
                    choice += writing.choose(explorer, witnesses)
    return [explained[each] for each in results], choice


def attack(
    config: Config, inventory: Inventory, mutants: Sequence[Mutant], jobs: int = 1
) -> dict[str, Difference]:
    """The witnesses of those mutants that have one, by id. It needs no earlier run. The caller holds the lock."""
    witnesses: dict[str, Difference] = {}
    with _explorers(config, inventory, mutants, Budget(SECONDS, len(mutants)), jobs) as explorers:
        for explorer, own in explorers:
            with contextlib.closing(explorer):
                explorer.start(enough=QUICK_RECORDING_SECONDS, finds_causes=False)
                found = explorer.explore(dict.fromkeys(own, ()))
                witnesses |= {each.mutant.id: witness for each in found if (witness := each.witness)}
    return witnesses


@contextlib.contextmanager
def _explorers(
    config: Config, inventory: Inventory, mutants: Sequence[Mutant], budget: Budget, jobs: int
) -> Iterator[list[tuple[Explorer, list[Mutant]]]]:
    options = pipeline.Options(Scope(), pipeline.DEFAULT_ENGINE, jobs, fresh=False)
    with pipeline.prepared(config, options, log_name=LOG) as workspace:
        shares = ((each, [one for one in mutants if one.subject == each.name]) for each in inventory.subjects)
        yield [(Explorer(workspace, inventory, subject, budget), own) for subject, own in shares if own]


def _explain_subject(
    explorer: Explorer, results: Mapping[Mutant, MutantResult], progress: Progress
) -> dict[Mutant, Explained]:
    name, log = explorer.sessions.subject.name, explorer.workspace.log
    with progress.waiting(f"Recording the calls that the tests of {name} make"):
        explorer.start(finds_causes=True)
    log.info("%s: ready, after %.2f s of processor time", name, _processor_seconds())
    reaching = {
        mutant: [suite for suite, cell in result.suites.items() if cell.result != "unreached"]
        for mutant, result in results.items()
    }
    explained: dict[Mutant, Explained] = {}
    with progress.counting(f"Explaining {name}", len(results)) as show:
        for each in explorer.explore(reaching):
            explained[each.mutant] = each
            outcome = "a witness" if each.finding.witness else "no witness"
            log.info("%s: %s, %s in %d inputs", each.mutant.id, each.cause, outcome, each.finding.inputs)
            show(len(explained), None)
    log.info("%s: explained, after %.2f s of processor time", name, _processor_seconds())
    return explained


def _processor_seconds() -> float:
    """Of this process and all that it has started."""
    total = 0.0
    for process in family(os.getpid(), whole=True):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
