"""Defines `show`, which prints one mutant in full."""

from pathlib import Path

import click

from doubleunder import triage
from doubleunder.cli import context, options
from doubleunder.cli.context import console
from doubleunder.report import terminal, wording
from doubleunder.report.text import hunks, one_line


@click.command(epilog=options.example("show 3f9c01ab7e"))
@click.argument("name", metavar="ID")
@options.python
def show(name: str, python: Path | None) -> None:
    """Show a mutant's diff, its latest results and the tests that reach it.

    A hand-written mutant's name will do for its id.
    """
    config = context.settings_of(context.project_root(), python)
    details = triage.look_up(config, name, options.CORES)
    mutant = details.result
    if details.has_verdict:
        click.echo(terminal.mutant(mutant, details.reaching_tests, console.invocation))
        return
    within = f"  in {one_line(mutant.function)}" if mutant.function else ""
    console.say(
        f"{wording.location(mutant)}  {mutant.id}{within}\n{one_line(mutant.name)}\n\n{hunks(mutant.diff)}\n"
    )
    if details.skipped_by:
        console.say(f"The rule {details.skipped_by} skips it, so it isn't run.")
    else:
        console.say(console.invocation.adapt(f"No result yet: `doubleunder run {mutant.id}` tries it."))
