"""Defines `compare`, which prints what changed between two runs."""

from pathlib import Path

import click

from doubleunder.cli import options
from doubleunder.report import folder


@click.command(epilog=options.example("compare main/results.json reports > comment.md"))
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
def compare(old: Path, new: Path) -> None:
    """Print what changed between two runs, as Markdown.

    OLD and NEW are results.json files, or folders that hold one.
    """
    from doubleunder.report.compare import markdown  # slow to import

    click.echo(markdown(folder.read(old), folder.read(new)), nl=False)
