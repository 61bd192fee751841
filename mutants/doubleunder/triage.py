"""Does what users do with a mutant after a run: look it up, accept it as equivalent, or defer it as known."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from doubleunder import assemble, pipeline
from doubleunder.cache import explanations, history, latest
from doubleunder.errors import IncompleteError, InputError
from doubleunder.model.equivalents import Claim, Entry
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import MutantResult, Scope, Skipped, Verdict
from doubleunder.model.verdict import DETECTED
from doubleunder.mutate.inventory import Inventory, Recalled
from doubleunder.project.config import Config
from doubleunder.project.copy import Project
from doubleunder.records import equivalents_file, known
from doubleunder.report import folder, wording
from doubleunder.report.progress import Progress
from doubleunder.since.changed_mutants import change_in


@dataclass(frozen=True)
class MutantDetails:
    """Holds all that is known of one mutant."""

    result: MutantResult
    skipped_by: str | None  # the skip rule, if one keeps it from running
    has_verdict: bool  # false if it has never run
    reaching_tests: dict[str, list[str]]  # by suite, the tests that run the edited code


@dataclass(frozen=True)
class KnownChange:
    """Holds the ids of the known survivors, before and after `defer`."""

    before: frozenset[str]
    after: frozenset[str]


def list_mutants(config: Config, scope: Scope, jobs: int) -> tuple[list[MutantResult], list[Skipped]]:
    """Return the mutants in scope, with their places and diffs but no suite's result, and then the skipped ones."""
    recalled = Recalled(change_in(config, scope, jobs))
    inventory = pipeline.take_inventory(
        config, pipeline.files_of(config), scope, jobs=jobs, recalled=recalled
    )
    mutants = [assemble.judged(mutant, {}, inventory) for mutant in inventory.mutants]
    return mutants, list(assemble.skipped(inventory))


def look_up(config: Config, name: str, jobs: int) -> MutantDetails:
    """Return a mutant with what its latest run, and any `explain`, found out about it."""
    inventory, [mutant] = _find(config, [name], jobs)
    last_result = latest.result_of(config.root, mutant)
    result = assemble.judged(mutant, last_result.suites if last_result else {}, inventory)
    if mutant.skipped or (last_result is None and result.verdict != "invalid"):
        return MutantDetails(result, mutant.skipped, has_verdict=False, reaching_tests={})
    if result.verdict in explanations.OPEN:
        explanation = explanations.valid(pipeline.files_of(config)).get(mutant.id)
        result = replace(result, explanation=explanation)
    [subject] = [subject for subject in config.subjects if subject.name == mutant.subject]
    reaching = {suite.name: history.reaching(config.root, suite, mutant) for suite in subject.suites}
    return MutantDetails(result, None, has_verdict=True, reaching_tests=reaching)


def accept(config: Config, ids: Sequence[str], reason: str, jobs: int, progress: Progress) -> list[Mutant]:
    """Record mutants as equivalent, and return them. If one is shown not to be, none is recorded."""
    root = config.root
    inventory, mutants = _find(config, ids, jobs)
    entries = [Entry(_claim(root, mutant), reason) for mutant in mutants]
    _refuse_if_exposed(config, inventory, mutants, jobs, progress)
    deferred = known.load(root)
    equivalents_file.record(root, *entries)
    still_deferred = [entry for entry in deferred if entry.id not in ids]
    if len(still_deferred) < len(deferred):
        known.write(root, still_deferred)
    return mutants


def defer(config: Config, targets: Sequence[str], jobs: int, progress: Progress) -> KnownChange:
    """Record the survivors among the targets as known, and drop the entries that no longer survive.

    The id of an entry is a target too, even if its mutant has gone.
    """
    entries = known.load(config.root)
    project = pipeline.files_of(config)
    gone = _entries_without_mutants(config, project, jobs) if entries else set()
    scope = Scope(tuple(target for target in targets if target not in gone))
    inventory = pipeline.take_inventory(config, project, scope, jobs=jobs)
    mutants = [mutant for mutant in inventory.mutants if mutant.sites]
    if targets and not scope.targets:  # only entries were named, and an empty scope would mean everything
        mutants = []

    verdicts = _current_verdicts(config, project, scope, mutants, jobs, progress)
    # A mutant that has an entry as an equivalent is a matter for that file, even if the entry has lapsed.
    survivors = [
        mutant
        for mutant in mutants
        if verdicts.get(mutant.id) in explanations.OPEN  # a run may find that no test captures a logging call
        and not mutant.control
        and mutant.id not in inventory.exemptions
    ]
    reconsidered = gone | {mutant.id for mutant in (*mutants, *inventory.skipped)}
    new_entries = [entry for entry in entries if entry.id not in reconsidered]
    new_entries += [known.entry_for(mutant, inventory.sources) for mutant in survivors]
    known.write(config.root, new_entries)
    return KnownChange(frozenset(entry.id for entry in entries), frozenset(entry.id for entry in new_entries))


def _find(config: Config, names: Sequence[str], jobs: int) -> tuple[Inventory, list[Mutant]]:
    """Return the whole inventory, and the mutants that have these ids. A hand-written one's name will do too."""
    inventory = pipeline.take_inventory(config, pipeline.files_of(config), Scope(), jobs=jobs)
    by_name = {mutant.name: mutant for mutant in inventory.mutants if mutant.origin == "catalog"}
    by_name |= {mutant.id: mutant for mutant in (*inventory.mutants, *inventory.skipped)}
    for name in names:
        if name not in by_name:
            raise InputError(f"No mutant has the id {name}. `doubleunder list` gives the ids.")
    return inventory, [by_name[name] for name in dict.fromkeys(names)]


def _claim(root: Path, mutant: Mutant) -> Claim:
    """Return what the mutant's entry as an equivalent would hold, or refuse a mutant that can't have one."""
    if mutant.claim is None:
        raise InputError(
            f'{mutant.id} is hand-written. If it changes nothing, set expect = "survived" on it.'
        )
    if mutant.skipped:
        raise InputError(f"{mutant.id} is skipped by the rule {mutant.skipped}, so it needs no entry.")
    if not mutant.sites:
        raise InputError(f"{mutant.id} doesn't compile, so it isn't counted and needs no entry.")
    last_result = latest.result_of(root, mutant)
    if last_result and last_result.verdict in DETECTED:
        raise InputError(
            f"{mutant.id} was caught when it last ran, so it is not equivalent. "
            f"If the tests have changed since, try `doubleunder run {mutant.id}` first."
        )
    return mutant.claim


def _refuse_if_exposed(
    config: Config, inventory: Inventory, mutants: list[Mutant], jobs: int, progress: Progress
) -> None:
    """Refuse if some call gives another result with one of the mutants.

    The calls that `explain` has stored come first, since it may have searched for longer than we will.
    """
    from doubleunder.explain import stages  # slow to import

    witnesses = explanations.witnesses(pipeline.files_of(config), config)
    if not any(mutant.id in witnesses for mutant in mutants):
        with progress.waiting("Looking for an input that gives a difference"):
            witnesses = stages.find_witnesses(config, inventory, mutants, jobs)
    if exposed := [mutant.id for mutant in mutants if mutant.id in witnesses]:
        lines = [
            f"{mutant_id} is not equivalent: {wording.difference(witnesses[mutant_id])}"
            for mutant_id in exposed
        ]
        lines.append(
            f"Nothing was recorded. Add that test, or put it off with `doubleunder defer {exposed[0]}`."
        )
        raise InputError("\n".join(lines))


def _entries_without_mutants(config: Config, project: Project, jobs: int) -> set[str | None]:
    """Return the ids of the known survivors that match no mutant any more."""
    problems = pipeline.take_inventory(config, project, Scope(), jobs=jobs).unmatched
    return {problem.id for problem in problems if problem.kind == "known-unmatched"}


def _current_verdicts(
    config: Config, project: Project, scope: Scope, mutants: Sequence[Mutant], jobs: int, progress: Progress
) -> dict[str, Verdict]:
    """Return the mutants' verdicts by id. They are run first, unless recent runs of today's code have them all."""
    arguments = config.pytest_arguments
    if arguments:
        progress.say(f"Going by the latest run, with these pytest arguments: {shlex.join(arguments)}")
    oldest_first = reversed(latest.current(project, arguments))
    verdicts = {result.id: result.verdict for results in oldest_first for result in results.mutants}
    if any(mutant.id not in verdicts for mutant in mutants):
        progress.say("Not every mutant has a verdict for today's code, so running them first.")
        scope = replace(scope, first_catch=True, pytest_arguments=arguments)
        results = pipeline.run(
            config, pipeline.Options(scope, pipeline.DEFAULT_ENGINE, jobs, fresh=False), progress
        )
        history.keep_run(config.root, results.scope, folder.encode(results))
        verdicts |= {result.id: result.verdict for result in results.mutants}
    for mutant in mutants:
        if verdicts.get(mutant.id) == "error":
            raise IncompleteError(
                f"{mutant.id} has no verdict, so nothing was recorded. `doubleunder show {mutant.id}` says why."
            )
    return verdicts
