"""What each command does, once its arguments are read."""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from doubleunder import assemble, config, layout, pipeline, shards
from doubleunder import audit as auditing
from doubleunder.config import Config
from doubleunder.core import gate
from doubleunder.core.equivalents import Entry
from doubleunder.core.judging import DETECTED
from doubleunder.errors import Exit, IncompleteError, InputError
from doubleunder.gather import accepted
from doubleunder.gather.inventory import Inventory
from doubleunder.mutant import Mutant
from doubleunder.pipeline import Options
from doubleunder.project import survey
from doubleunder.report import folder, terminal, wording
from doubleunder.report.progress import Console
from doubleunder.report.text import hunks, one_line
from doubleunder.results import MutantResult, Results, Scope
from doubleunder.store import history
from doubleunder.store.shelf import locked

DEFAULT_OUT = "reports"
LISTED = ("id", "name", "origin", "subject", "file", "line", "control", "operator", "why", "diff")
console = Console()


def run(options: Options, out: Path | None, cluster: str | None) -> Exit:
    root, out = _root(), _out(out)
    with _gating(out), _lock(root):
        folder.withdraw(out)  # now, in case we are killed
        settings = config.load(root)
        folder.check(out, (subject.name for subject in settings.subjects))
        options = replace(options, scope=_from_root(options.scope, settings))
        if options.engine == "fast" and not hasattr(os, "fork"):
            raise InputError("The fast engine needs fork, which this system lacks. Use --engine plain.")
        if cluster is None:
            results = pipeline.run(settings, options, console)
        else:
            results = _run_on_cluster(cluster, settings, options)
        history.keep_run(root, results.scope, folder.encode(results))
        return _publish(results, out)


def merge(folders: Sequence[Path], out: Path | None) -> Exit:
    out = _out(out)
    try:
        if missing := [
            path for path in folders if not path.is_file() and not (path / folder.RESULTS).exists()
        ]:
            raise IncompleteError(f"A shard is missing: {missing[0]} holds no {folder.RESULTS}.")
        named = [(str(path), folder.read(path)) for path in folders]
    finally:
        folder.withdraw(out)  # only now, as it may be one of the shards' folders
    with _gating(out):
        return _publish(shards.merge(named), out)


def withdraw(out: Path | None) -> None:
    folder.withdraw(_out(out))


def list_mutants(scope: Scope, jobs: int, *, as_json: bool) -> None:
    settings = config.load(_root())
    inventory = _inventory(settings, _from_root(scope, settings), jobs)
    mutants = [assemble.judged(mutant, {}, inventory) for mutant in inventory.mutants]
    if as_json:
        click.echo(json.dumps([{key: vars(mutant)[key] for key in LISTED} for mutant in mutants], indent=1))
    elif mutants:
        console.say(
            "\n".join(f"{each.id}  {wording.location(each)}  {one_line(each.name)}" for each in mutants)
        )


def show(mutant_id: str) -> None:
    settings = config.load(_root())
    inventory, mutant = _find(settings, mutant_id)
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


def accept(mutant_id: str, reason: str) -> None:
    root = _root()
    if not reason.strip():
        raise InputError("--reason is empty. Say why no test can tell this mutant from the real code.")
    with _lock(root):
        _, mutant = _find(config.load(root), mutant_id)
        if mutant.claim is None:
            raise InputError(
                f'{mutant.id} is hand-written. If it changes nothing, set expect = "survived" on it.'
            )
        if not mutant.sites:
            raise InputError(f"{mutant.id} doesn't compile, so it isn't counted and needs no entry.")
        if (latest := _latest_result(root, mutant)) and latest.verdict in DETECTED:
            raise InputError(f"{mutant.id} was caught when it last ran, so it is not equivalent.")
        accepted.record(root, Entry(mutant.claim, reason.strip()))
    console.say(f"Recorded {mutant.id} in {accepted.FILE}: {one_line(mutant.name)}")


def audit(sample: int | None, jobs: int, out: Path | None) -> Exit:
    root = _root()
    with _lock(root):
        files = (
            [out]
            if out
            else [path for path in (_out(None) / folder.RESULTS, *history.runs(root)) if path.exists()]
        )
        if not files:
            raise InputError("There are no results to audit. Run `doubleunder run` first.")
        results = folder.read(files[0] if out else max(files, key=lambda path: path.stat().st_mtime_ns))
        if not (chosen := auditing.choose(results, sample)):
            raise IncompleteError("These results hold no verdict to audit.")
        found = auditing.audit(config.load(root), results, chosen, jobs, console)
    for each in found:
        what = f"suite {each.suite}" if each.suite else "verdict"
        where = f"{wording.location(each.mutant)}  {each.mutant.id}"
        console.say(f"{where}  {what}: recorded {each.recorded}, but the plain engine says {each.plain}")
    wrong = len({each.mutant.id for each in found})
    outcome = f"disagrees on {wrong:,}" if wrong else "agrees on all"
    console.say(f"Audited {wording.plural(len(chosen), 'mutant')}: the plain engine {outcome}.")
    return Exit.FAILED if found else Exit.PASSED


def compare(old: Path, new: Path) -> None:
    from doubleunder.report import compare

    click.echo(compare.markdown(folder.read(old), folder.read(new)), nl=False)


def _root() -> Path:
    return layout.find_root(Path.cwd().resolve())


def _out(given: Path | None) -> Path:
    return given or _root() / DEFAULT_OUT


def _lock(root: Path) -> contextlib.AbstractContextManager[None]:
    return locked(root, lambda: console.say("Waiting for another doubleunder in this project to finish."))


@contextlib.contextmanager
def _gating(out: Path) -> Iterator[None]:
    """Unless the block gets to its end, the folder claims no pass."""
    try:
        yield
    except BaseException:
        folder.withdraw(out)
        raise


def _from_root(scope: Scope, settings: Config) -> Scope:
    """Paths are typed from the current folder, and kept from the project's root."""

    def target(word: str) -> str:
        is_path = os.path.exists(word) and all(word != subject.name for subject in settings.subjects)
        return (layout.relative(settings.root, Path(word)) if is_path else None) or word

    return replace(scope, targets=tuple(dict.fromkeys(map(target, scope.targets))))


def _run_on_cluster(address: str, settings: Config, options: Options) -> Results:
    if options.scope.shard:
        raise InputError("--cluster makes its own shards, so it can't be used with --shard.")
    try:
        from doubleunder import cluster
    except ModuleNotFoundError as error:
        raise InputError("--cluster needs Dask: install doubleunder with its `cluster` extra.") from error
    return cluster.run(address, settings, options, console)


def _publish(results: Results, out: Path) -> Exit:
    folder.write(out, results)
    click.echo(f"\n{terminal.summary(results)}\n")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(results)
    status = gate.status(results.problems)
    console.say(f"Reports: {os.path.relpath(out) if out.is_relative_to(Path.cwd()) else out}")
    colour = None if os.environ.get("NO_COLOR") else "red" if status else "green" if results.passed else None
    headline = terminal.printable(wording.headline(results))
    click.echo(click.style(headline, fg=colour, bold=True) if colour else headline)
    return status


def _tell_github(results: Results) -> None:
    from doubleunder.report import github

    root = _root()
    inside = layout.relative(Path(os.environ.get("GITHUB_WORKSPACE", root)).resolve(), root)
    click.echo(github.annotations(results, "" if inside in (None, ".") else f"{inside}/"), nl=False)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(github.summary(results))


def _inventory(settings: Config, scope: Scope, jobs: int = 1) -> Inventory:
    return pipeline.take_inventory(settings, survey(settings.root, settings.ignore), scope, jobs=jobs)


def _find(settings: Config, wanted: str) -> tuple[Inventory, Mutant]:
    """By id, or by a hand-written mutant's name."""
    inventory = _inventory(settings, Scope())
    for mutant in inventory.mutants:
        if wanted == mutant.id or (mutant.origin == "catalog" and wanted == mutant.name):
            return inventory, mutant
    raise InputError(f"No mutant has the id {wanted}. `doubleunder list` gives the ids.")


def _latest_result(root: Path, mutant: Mutant) -> MutantResult | None:
    for path in (*history.runs(root), _out(None) / folder.RESULTS):
        with contextlib.suppress(InputError, OSError):
            if mutant.id.encode() in path.read_bytes():
                for result in folder.read(path).mutants:
                    if (result.id, result.diff) == (mutant.id, mutant.diff):
                        return result
    return None
