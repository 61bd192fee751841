"""`list`, `show` and `accept`: the commands about mutants, which run no test."""

import contextlib
import json
from pathlib import Path

import click

from doubleunder import config, pipeline
from doubleunder.cache import history
from doubleunder.commands.context import console, from_root, lock, out_folder, project_root
from doubleunder.config import Config
from doubleunder.core.equivalents import Entry
from doubleunder.core.judging import DETECTED
from doubleunder.errors import InputError
from doubleunder.mutant import Mutant
from doubleunder.mutate import equivalents_file
from doubleunder.mutate.inventory import Inventory
from doubleunder.project import survey
from doubleunder.report import folder, terminal, wording
from doubleunder.report.text import hunks, one_line
from doubleunder.results import MutantResult, Scope
from doubleunder.stages import assemble

LISTED = ("id", "name", "origin", "subject", "file", "line", "control", "operator", "why", "diff")


def list_all(scope: Scope, jobs: int, *, as_json: bool) -> None:
    settings = config.load(project_root())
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
    settings = config.load(project_root())
    inventory, mutant = _find(settings, mutant_id, jobs)
    latest = _latest_result(settings.root, mutant)
    result = assemble.judged(mutant, latest.suites if latest else {}, inventory)
    if latest is None and mutant.sites:
        head = f"{wording.location(result)}  {mutant.id}\n{one_line(mutant.name)}"
        console.say(
            f"{head}\n\n{hunks(mutant.diff)}\n\nNo result yet: `doubleunder run {mutant.id}` tries it."
        )
        return
    [subject] = [each for each in settings.subjects if each.name == mutant.subject]
    reaching = {suite.name: history.reaching(settings.root, suite, mutant) for suite in subject.suites}
    click.echo(terminal.mutant(result, reaching))


def accept(mutant_id: str, reason: str, jobs: int) -> None:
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
        _, mutant = _find(config.load(root), mutant_id, jobs)
        if mutant.claim is None:
            raise InputError(
                f'{mutant.id} is hand-written. If it changes nothing, set expect = "survived" on it.'
            )
        if not mutant.sites:
            raise InputError(f"{mutant.id} doesn't compile, so it isn't counted and needs no entry.")
        if (latest := _latest_result(root, mutant)) and latest.verdict in DETECTED:
            raise InputError(
                f"{mutant.id} was caught when it last ran, so it is not equivalent. "
                f"If the tests have changed since, try `doubleunder run {mutant.id}` first."
            )
        equivalents_file.record(root, Entry(mutant.claim, reason.strip()))
    console.say(f"Recorded {mutant.id} in {equivalents_file.FILE}: {one_line(mutant.name)}")


def _inventory(settings: Config, scope: Scope, jobs: int) -> Inventory:
    return pipeline.take_inventory(settings, survey(settings.root, settings.ignore), scope, jobs=jobs)


def _find(settings: Config, wanted: str, jobs: int) -> tuple[Inventory, Mutant]:
    """By id, or by a hand-written mutant's name."""
    inventory = _inventory(settings, Scope(), jobs)
    for mutant in inventory.mutants:
        if wanted == mutant.id or (mutant.origin == "catalog" and wanted == mutant.name):
            return inventory, mutant
    raise InputError(f"No mutant has the id {wanted}. `doubleunder list` gives the ids.")


def _latest_result(root: Path, mutant: Mutant) -> MutantResult | None:
    for path in (*history.runs(root), out_folder(None) / folder.RESULTS):
        with contextlib.suppress(InputError, OSError):
            if mutant.id.encode() in path.read_bytes():
                for result in folder.read(path).mutants:
                    if (result.id, result.diff) == (mutant.id, mutant.diff):
                        return result
    return None
