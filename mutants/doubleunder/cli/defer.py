"""Defines `defer`, which records today's survivors as known."""

from pathlib import Path

import click

from doubleunder import triage
from doubleunder.cache import latest
from doubleunder.cli import context, options
from doubleunder.cli.context import console
from doubleunder.model.results import Scope
from doubleunder.records import known
from doubleunder.report import numbers


@click.command(epilog=options.example("defer", "defer shop/legacy.py"))
@options.targets
@options.python
def defer(targets: tuple[str, ...], python: Path | None) -> None:
    """Record today's survivors as known, so that only new ones fail the gate.

    It also drops the entries that are now caught, or match no mutant.
    """
    root = context.project_root()
    with context.lock(root):
        config = context.settings_of(root, python, latest.pytest_arguments(root))
        scope = context.from_root(Scope(targets), config)
        change = triage.defer(config, scope.targets, options.CORES, console)
    total = numbers.plural(len(change.after), "known survivor")
    added = len(change.after - change.before)
    dropped = len(change.before - change.after)
    console.say(f"{known.FILE} has {total}: {added:,} added, {dropped:,} dropped.")
    context.warn_if_ignored(root, [known.FILE])
