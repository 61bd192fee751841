"""`run` and `merge`: the commands that end in the gate's result."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from doubleunder import pipeline
from doubleunder.cache import checkout, explanations, history, standings
from doubleunder.cli.context import (
    console,
    failing_closed,
    for_the_copy,
    from_root,
    lock,
    out_folder,
    project_root,
    settings_of,
    warn_if_ignored,
)
from doubleunder.errors import Exit, IncompleteError, InputError
from doubleunder.model import gate, shards
from doubleunder.model.results import Results, Scope
from doubleunder.mutate.inventory import Recalled
from doubleunder.pipeline import Options
from doubleunder.project import layout
from doubleunder.project.config import Config
from doubleunder.records import catalog
from doubleunder.report import folder, terminal, wording
from doubleunder.since.ref import Ref


def run(options: Options, out: Path | None, cluster: str | None) -> Exit:
    root, out = project_root(), out_folder(out)
    with failing_closed(out), lock(root):
        folder.withdraw(out)  # now, in case we are killed
        arguments = for_the_copy(options.scope.pytest_arguments, root)
        config = settings_of(root, arguments)
        folder.check(out, (subject.name for subject in config.subjects))
        scope = replace(from_root(options.scope, config), pytest_arguments=arguments)
        if options.engine == "fast" and not hasattr(os, "fork"):
            raise InputError("The fast engine needs fork, which this system lacks. Use --engine plain.")
        for note in config.notes:
            console.say(note)
        warn_if_ignored(root, [*checkout.RECORDS, *catalog.files(root)])
        options = replace(options, scope=scope)
        ref = None if scope.since is None else Ref(config, options, console)
        recalled = Recalled(
            ref.formerly_checked() if ref else {}, _open(config, scope, out) if scope.survivors else {}
        )
        options = replace(options, recalled=recalled)
        results = (
            pipeline.run(config, options, console)
            if cluster is None
            else _run_on_cluster(cluster, config, options)
        )
        results = ref.with_inherited(results, recalled) if ref else results
        if any(each.verdict in explanations.OPEN for each in results.mutants):
            results = explanations.attached(results, explanations.valid(pipeline.survey_of(config)))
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
    root = project_root()
    if any((root / file).exists() for file in results.files):  # or this is no checkout of the project
        project = pipeline.survey_of(settings_of(root))
        if differing := checkout.differences(results.files, project):
            raise InputError(
                f"The shards are of other code than this checkout's, which differs in {', '.join(differing[:5])}."
            )
        standings.keep_from(root, results)
    with failing_closed(out):
        return _publish(results, out)


def _open(config: Config, scope: Scope, out: Path) -> dict[str, str]:
    """By id, the files of the mutants that failed the gate when they last ran, or else of the known survivors."""
    if earlier := standings.read(config.root):
        states = earlier.states
    elif (out / folder.RESULTS).exists():
        results = folder.read(out)
        states = standings.states(results.mutants, results.problems)
    else:
        raise InputError("--survivors needs an earlier run, and there is none.")
    failing, known = (
        {id: file for id, (state, file) in states.items() if state == kind} for kind in ("open", "known")
    )
    if failing and known:
        narrowed = replace(scope, since=None, shard=None)
        if not pipeline.take_inventory(
            config, pipeline.survey_of(config), narrowed, recalled=Recalled(open=failing)
        ).mutants:
            return known
    return failing or known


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
        from doubleunder import cluster
    except ModuleNotFoundError as error:
        raise InputError("--cluster needs Dask: install doubleunder with its `cluster` extra.") from error
    results = cluster.run(address, settings, options, console)
    standings.keep_from(settings.root, results)
    return results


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
    # A checkout may lie in a folder of the workspace. Without git, it is an unpacked archive.
    top = layout.find_repository(root) or Path(os.environ.get("GITHUB_WORKSPACE", root)).resolve()
    inside = layout.relative(top, root)
    click.echo(github.annotations(results, "" if inside in (None, ".") else f"{inside}/"), nl=False)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(github.summary(results))
