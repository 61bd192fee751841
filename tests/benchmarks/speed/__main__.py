"""`make bench`: doubleunder's speed on released projects. Run it on an idle machine.

With no part named, it runs pace, peers, databases and everyday.
"""

import tempfile
from pathlib import Path

import click

from tests.benchmarks.speed import table
from tests.benchmarks.speed.parts import (
    audit,
    databases,
    everyday,
    explain,
    generation,
    loops,
    pace,
    peers,
    plugins,
    rerun,
)
from tests.benchmarks.speed.plan import Plan
from tests.benchmarks.speed.projects import RELEASES

USUAL = {"pace": pace, "peers": peers, "databases": databases, "everyday": everyday}
PARTS = USUAL | {
    "rerun": rerun,
    "generation": generation,
    "plugins": plugins,
    "explain": explain,
    "loops": loops,
    "audit": audit,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--project", multiple=True, type=click.Choice(list(RELEASES)), help="Only these projects.")
@click.option("--work", type=click.Path(path_type=Path, resolve_path=True), help="Keep the projects here.")
@click.option("--every", type=click.IntRange(1), metavar="N", help="Run one mutant in N of each project.")
@click.option(
    "--catches", type=click.IntRange(0), default=50, metavar="N", help="Audit N catches, and every survivor."
)
def main(parts, project, work, every, catches):
    with tempfile.TemporaryDirectory() as temporary:
        plan = Plan(work or Path(temporary).resolve(), project or tuple(RELEASES), every, catches)
        for part in parts or USUAL:
            PARTS[part].run(plan)
    if table.failures:
        raise SystemExit(f"\nFailed: {'; '.join(table.failures)}.")


main()
