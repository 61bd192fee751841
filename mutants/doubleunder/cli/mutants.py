"""`list`, `show` and `accept`: the commands about mutants."""

import contextlib
import json
from dataclasses import replace
from pathlib import Path

import click

from doubleunder import assemble, pipeline
from doubleunder.cache import explanations, history
from doubleunder.cli.context import (
    console,
    from_root,
    latest_arguments,
    lock,
    out_folder,
    project_root,
    settings_of,
    warn_if_ignored,
)
from doubleunder.errors import InputError
from doubleunder.model.equivalents import Claim, Entry
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import MutantResult, Scope
from doubleunder.model.verdict import DETECTED
from doubleunder.mutate.inventory import Inventory
from doubleunder.project.config import Config
from doubleunder.records import equivalents_file, known
from doubleunder.report import folder, terminal, wording
from doubleunder.report.text import hunks, one_line

LISTED = (
    "id",
    "name",
    "origin",
    "subject",
    "file",
    "line",
    "control",
    "operator",
    "why",
    "diff",
    "function",
    "operator_set",
    "known",
)


def list_all(scope: Scope, jobs: int, *, as_json: bool) -> None:
    settings = settings_of(project_root())
    inventory = _inventory(settings, from_root(scope, settings), jobs)
    mutants = [assemble.judged(mutant, {}, inventory) for mutant in inventory.mutants]
    if as_json:
        click.echo(json.dumps([{key: vars(mutant)[key] for key in LISTED} for mutant in mutants], indent=1))
    elif mutants:
        console.say(
            "\n".join(f"{each.id}  {wording.location(each)}  {one_line(each.name)}" for each in mutants)
        )
    else:
        click.echo("There are no mutants to list.", err=True)


def show(mutant_id: str, jobs: int) -> None:
    settings = settings_of(project_root())
    inventory, [mutant] = _find(settings, (mutant_id,), jobs)
    latest = _latest_result(settings.root, mutant)
    result = assemble.judged(mutant, latest.suites if latest else {}, inventory)
    if mutant.skipped or (latest is None and mutant.sites):
        head = f"{wording.location(result)}  {mutant.id}\n{one_line(mutant.name)}"
        state = f"No result yet: `doubleunder run {mutant.id}` tries it."
        state = f"The rule {mutant.skipped} skips it, so it isn't run." if mutant.skipped else state
        console.say(f"{head}\n\n{hunks(mutant.diff)}\n\n{state}")
        return
    [subject] = [each for each in settings.subjects if each.name == mutant.subject]
    reaching = {suite.name: history.reaching(settings.root, suite, mutant) for suite in subject.suites}
    if result.verdict in explanations.OPEN:
        result = replace(result, explanation=explanations.valid(pipeline.survey_of(settings)).get(mutant.id))
    click.echo(terminal.mutant(result, reaching))


def accept(ids: tuple[str, ...], reason: str, jobs: int) -> None:
    """Records all of them, or none."""
    root = project_root()
    if not reason.strip():
        raise InputError("--reason is empty. Say why no test can tell this mutant from the real code.")
    try:
        reason = reason.encode(
            errors="surrogateescape"
        ).decode()  # an ASCII locale leaves other bytes undecoded
    except UnicodeError as error:
        raise InputError("--reason is not valid UTF-8.") from error
    with lock(root):
        config = settings_of(root, latest_arguments(root))
        inventory, mutants = _find(config, ids, jobs)
        claims = [_claim(root, mutant) for mutant in mutants]
        _attack(config, inventory, mutants, jobs)
        deferred = known.load(root)
        equivalents_file.record(root, *(Entry(claim, reason.strip()) for claim in claims))
        if len(kept := [entry for entry in deferred if entry.id not in ids]) < len(deferred):
            known.write(root, kept)
    for mutant in mutants:
        console.say(f"Recorded {mutant.id} in {equivalents_file.FILE}: {one_line(mutant.name)}")
    warn_if_ignored(root, [equivalents_file.FILE])


def _claim(root: Path, mutant: Mutant) -> Claim:
    if mutant.claim is None:
        raise InputError(
            f'{mutant.id} is hand-written. If it changes nothing, set expect = "survived" on it.'
        )
    if mutant.skipped:
        raise InputError(f"{mutant.id} is skipped by the rule {mutant.skipped}, so it needs no entry.")
    if not mutant.sites:
        raise InputError(f"{mutant.id} doesn't compile, so it isn't counted and needs no entry.")
    if (latest := _latest_result(root, mutant)) and latest.verdict in DETECTED:
        raise InputError(
            f"{mutant.id} was caught when it last ran, so it is not equivalent. "
            f"If the tests have changed since, try `doubleunder run {mutant.id}` first."
        )
    return mutant.claim


def _attack(config: Config, inventory: Inventory, mutants: list[Mutant], jobs: int) -> None:
    """An earlier `explain` may have searched harder."""
    from doubleunder.explain import stages  # slow to import

    found = explanations.witnesses(pipeline.survey_of(config), config)
    if not any(each.id in found for each in mutants):
        with console.waiting("Looking for an input that gives a difference"):
            found = stages.attack(config, inventory, mutants, jobs)
    if refuted := [each.id for each in mutants if each.id in found]:
        lines = (f"{id} is not equivalent: {wording.difference(found[id])}" for id in refuted)
        advice = f"Nothing was recorded. Add that test, or put it off with `doubleunder defer {refuted[0]}`."
        raise InputError("\n".join([*lines, advice]))


def _inventory(config: Config, scope: Scope, jobs: int) -> Inventory:
    return pipeline.take_inventory(config, pipeline.survey_of(config), scope, jobs=jobs)


def _find(config: Config, wanted: tuple[str, ...], jobs: int) -> tuple[Inventory, list[Mutant]]:
    """By id, or by a hand-written mutant's name."""
    inventory = _inventory(config, Scope(), jobs)
    named = {each.name: each for each in inventory.mutants if each.origin == "catalog"}
    named |= {each.id: each for each in (*inventory.mutants, *inventory.skipped)}
    if unknown := [word for word in wanted if word not in named]:
        raise InputError(f"No mutant has the id {unknown[0]}. `doubleunder list` gives the ids.")
    return inventory, [named[word] for word in dict.fromkeys(wanted)]


def _latest_result(root: Path, mutant: Mutant) -> MutantResult | None:
    for path in (*history.runs(root), out_folder(None) / folder.RESULTS):
        with contextlib.suppress(InputError, OSError):
            if mutant.id.encode() in path.read_bytes():
                for result in folder.read(path).mutants:
                    if (result.id, result.diff) == (mutant.id, mutant.diff):
                        return result
    return None
