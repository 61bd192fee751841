"""`run` and `merge`: the commands that end in the gate's result."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from doubleunder import config, pipeline
from doubleunder.cache import history
from doubleunder.commands import shards
from doubleunder.commands.context import console, failing_closed, from_root, lock, out_folder, project_root
from doubleunder.config import Config
from doubleunder.core import gate
from doubleunder.errors import Exit, IncompleteError, InputError
from doubleunder.files import layout
from doubleunder.pipeline import Options
from doubleunder.report import folder, terminal, wording
from doubleunder.results import Results


def run(options: Options, out: Path | None, cluster: str | None) -> Exit:
    root, out = project_root(), out_folder(out)
    with failing_closed(out), lock(root):
        folder.withdraw(out)  # now, in case we are killed
        settings = config.load(root)
        folder.check(out, (subject.name for subject in settings.subjects))
        options = replace(options, scope=from_root(options.scope, settings))
        if options.engine == "fast" and not hasattr(os, "fork"):
            raise InputError("The fast engine needs fork, which this system lacks. Use --engine plain.")
        if cluster is None:
            results = pipeline.run(settings, options, console)
        else:
            results = _run_on_cluster(cluster, settings, options)
        history.keep_run(root, results.scope, folder.encode(results))
        return _publish(results, out)


def merge(folders: Sequence[Path], out: Path | None) -> Exit:
    out = out_folder(out)
    if not folder.holds_shard(out):  # a shard claims no pass, and may be one that we are to merge
        folder.withdraw(out)
    for path in folders:
        if not path.is_file() and not (path / folder.RESULTS).exists():
            raise IncompleteError(f"A shard is missing: {path} holds no {folder.RESULTS}.")
    results = shards.merge([(str(path), folder.read(path)) for path in folders])
    with failing_closed(out):
        return _publish(results, out)


def mistyped(out: Path | None) -> None:
    """Even a command that could not be read leaves no earlier pass standing."""
    if not folder.holds_shard(out := out_folder(out)):
        folder.withdraw(out)


def _run_on_cluster(address: str, settings: Config, options: Options) -> Results:
    if not address.strip():
        raise InputError("--cluster needs the scheduler's address, such as tcp://HOST:8786.")
    if options.scope.shard:
        raise InputError("--cluster makes its own shards, so it can't be used with --shard.")
    try:
        from doubleunder.commands import cluster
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

    root = project_root()
    inside = layout.relative(Path(os.environ.get("GITHUB_WORKSPACE", root)).resolve(), root)
    click.echo(github.annotations(results, "" if inside in (None, ".") else f"{inside}/"), nl=False)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(github.summary(results))
