"""Defines the arguments and options that several commands share."""

from dataclasses import replace
from pathlib import Path

import click

from doubleunder import engine
from doubleunder.cli.context import console

PATH = click.Path(path_type=Path)
CORES = engine.cores()


def example(*lines: str) -> str:
    """Return the examples for the end of a command's help."""
    return "\b\nExample:\n" + "\n".join(f"  doubleunder {line}" for line in lines)


def _repeat_in_suggestions(
    _context: click.Context, _option: click.Parameter, path: Path | None
) -> Path | None:
    """Have the commands that we suggest name the same Python."""
    console.invocation = replace(console.invocation, python=str(path) if path else None)
    return path


targets = click.argument("targets", nargs=-1, metavar="[TARGET]...")
only = click.option("--only", type=click.Choice(["catalog", "generated"]), help="Only this kind of mutant.")
since = click.option("--since", metavar="REF", help="Only what has changed since this git ref.")
jobs = click.option(
    "--jobs", type=click.IntRange(1), default=CORES, metavar="N", help="Workers.  [default: one a core]"
)
out = click.option("--out", type=PATH, metavar="DIR", help="The reports' folder.  [default: reports]")
python = click.option(
    "--python",
    type=PATH,
    metavar="PATH",
    callback=_repeat_in_suggestions,
    help="The interpreter or virtual environment that runs your tests.",
)
