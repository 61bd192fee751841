"""Defines `merge`, which joins the shards of one run and decides the gate."""

import sys
from pathlib import Path

import click

from doubleunder import gating
from doubleunder.cli import context, options
from doubleunder.cli.gate import GateCommand, publish
from doubleunder.errors import Exit
from doubleunder.report import folder


@click.command(cls=GateCommand, epilog=options.example("merge shard-1 shard-2 --out reports"))
@click.argument("folders", nargs=-1, required=True, type=options.PATH, metavar="DIR...")
@options.python
@options.out
def merge(folders: tuple[Path, ...], python: Path | None, out: Path | None) -> Exit:
    """Join the shards of one run, write the reports and give the gate's status."""
    root = context.project_root()
    out = context.out_folder(out)
    folder.withdraw_unless_shard(out)
    results = gating.merge(folders)
    if gating.is_checkout_for(root, results):
        # No test runs, so the job that merges needn't install what the tests need.
        config = context.settings_of(root, python or Path(sys.executable))
        gating.adopt_merged(config, results)
    with folder.withdrawn_on_error(out):
        return publish(results, out)
