"""Defines `accept`, which records mutants as equivalent to the real code."""

from pathlib import Path

import click

from doubleunder import triage
from doubleunder.cache import latest
from doubleunder.cli import context, options
from doubleunder.cli.context import console
from doubleunder.errors import InputError
from doubleunder.records import equivalents_file
from doubleunder.report.text import one_line


@click.command(epilog=options.example('accept 3f9c01ab7e --reason "Both branches return 0 when n is 0."'))
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--reason", required=True, metavar="TEXT", help="Why no test can tell it from the real code.")
@options.python
def accept(ids: tuple[str, ...], reason: str, python: Path | None) -> None:
    """Record generated mutants as equivalent."""
    root = context.project_root()
    reason = _checked_reason(reason)
    with context.lock(root):
        config = context.settings_of(root, python, latest.pytest_arguments(root))
        mutants = triage.accept(config, ids, reason, options.CORES, console)
    for mutant in mutants:
        console.say(f"Recorded {mutant.id} in {equivalents_file.FILE}: {one_line(mutant.name)}")
    context.warn_if_ignored(root, [equivalents_file.FILE])


def _checked_reason(reason: str) -> str:
    """Return the reason as proper text. In an ASCII locale, Python leaves its other bytes undecoded."""
    if not reason.strip():
        raise InputError("--reason is empty. Say why no test can tell this mutant from the real code.")
    try:
        return reason.encode(errors="surrogateescape").decode().strip()
    except UnicodeError as error:
        raise InputError("--reason is not valid UTF-8.") from error
