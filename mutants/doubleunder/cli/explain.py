"""`explain`: why each survivor of the latest run survived, a call that exposes it, and a test that catches it."""

import contextlib
import json
import math
import sys
from pathlib import Path

import click

from doubleunder.cli import options
from doubleunder.cli.context import lock, project_root
from doubleunder.engine import cores
from doubleunder.errors import Exit, InputError
from doubleunder.explain.budget import SECONDS

EXAMPLE = """\b
Example:
  doubleunder explain
  doubleunder explain src/shop/cart.py --write tests/test_cart_found.py"""
MAX_SECONDS = 3600


@click.command(epilog=EXAMPLE)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@options.python
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--write", "file", type=click.Path(path_type=Path), metavar="FILE", help="Write tests there.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, MAX_SECONDS, min_open=True),
    default=SECONDS,
    metavar="N",
    help=f"The search's budget for a survivor.  [default: {SECONDS:g}]",
)
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Workers.  [default: one a core]")
def explain(
    targets: tuple[str, ...],
    python: Path | None,
    as_json: bool,
    file: Path | None,
    seconds: float,
    jobs: int | None,
) -> Exit:
    """Find why each survivor survived, and an input that exposes it.

    It takes the latest run's survivors and equivalents, and exits with 1 if it refutes an equivalent.
    """
    from doubleunder.cli import explaining  # slow to import, and no other command needs it

    if math.isnan(seconds):
        raise InputError("--seconds needs a number.")
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout), lock(project_root()):
        documents = explaining.run(targets, python, file, seconds, jobs or cores())
    if as_json:
        click.echo(json.dumps(documents, indent=1))
    return Exit.FAILED if any(each["refuted"] for each in documents) else Exit.PASSED
