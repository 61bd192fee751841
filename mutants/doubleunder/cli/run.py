"""Defines `run`, which runs the mutants, writes the reports and decides the gate."""

import re
from pathlib import Path
from typing import Literal

import click

from doubleunder import gating
from doubleunder.cache import checkout
from doubleunder.cli import context, options
from doubleunder.cli.context import console
from doubleunder.cli.gate import GateCommand, publish
from doubleunder.errors import Exit
from doubleunder.model.results import Origin, Scope, Shard
from doubleunder.pipeline import DEFAULT_ENGINE, Options
from doubleunder.records import catalog
from doubleunder.report import folder

PYTEST_ARGUMENTS = "doubleunder.pytest_arguments"  # their key in click's context


class RunCommand(GateCommand):
    """Sets the words after `--` aside for pytest. click would take them for targets."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[PYTEST_ARGUMENTS] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


def _read_shard(_context: click.Context, _option: click.Parameter, text: str | None) -> Shard | None:
    if text is None:
        return None
    numbers = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise click.BadParameter("give K/N with K from 1 to N, such as 2/4.")
    return Shard(int(numbers[1]), int(numbers[2]))


@click.command(
    cls=RunCommand,
    epilog=options.example("run", "run shop/cart.py::total --survivors", "run --since main -- -m 'not live'"),
)
@options.targets
@options.python
@options.only
@options.since
@click.option("--survivors", is_flag=True, help="Only the mutants that failed the gate when they last ran.")
@click.option(
    "--sample",
    type=click.IntRange(1),
    metavar="N",
    help="Only N mutants, for a score and the cost of a whole run.",
)
@click.option("--first-catch", is_flag=True, help="Stop a mutant at the first suite that catches it.")
@click.option("--independent-tests", is_flag=True, help="Declare that no test depends on another.")
@click.option("--isolated-services", is_flag=True, help="Declare that each worker has its own database.")
@click.option("--shard", metavar="K/N", callback=_read_shard, help="Run part K of N, for `merge`.")
@click.option("--cluster", metavar="ADDRESS", help="Spread shards over the Dask cluster at this address.")
@click.option(
    "--engine",
    type=click.Choice(["fast", "plain"]),
    help="plain starts pytest afresh for every mutant.  [default: fast, where there is fork]",
)
@options.jobs
@click.option("--fresh", is_flag=True, help="Ignore stored results.")
@options.out
def run(
    targets: tuple[str, ...],
    python: Path | None,
    only: Origin | None,
    since: str | None,
    survivors: bool,
    sample: int | None,
    first_catch: bool,
    independent_tests: bool,
    isolated_services: bool,
    shard: Shard | None,
    cluster: str | None,
    engine: Literal["fast", "plain"] | None,
    jobs: int,
    fresh: bool,
    out: Path | None,
) -> Exit:
    """Run the mutants and write the reports.

    A TARGET is a subject, a path, PATH:LINE, PATH::FUNCTION or a mutant's id. Arguments after -- go to pytest.

    \b
    Exit status:
      0  the gate passes
      1  a mutant survived, or a control or a recorded entry no longer holds
      2  bad usage, configuration or catalogue
      3  a suite doesn't pass the unmutated code
      4  some mutant has no verdict, or there are no mutants
    """
    root = context.project_root()
    out = context.out_folder(out)
    with folder.withdrawn_on_error(out), context.lock(root):
        folder.withdraw(out)  # at once, in case we are killed
        pytest_arguments = context.for_the_copy(click.get_current_context().meta[PYTEST_ARGUMENTS], root)
        config = context.settings_of(root, python, pytest_arguments, announce=True)
        folder.check(out, [subject.name for subject in config.subjects])
        for note in config.notes:
            console.say(note)
        context.warn_if_ignored(root, [*checkout.RECORDS, *catalog.files(root)])

        scope = Scope(
            targets,
            only,
            since,
            shard,
            first_catch,
            independent_tests,
            survivors,
            pytest_arguments,
            isolated_services,
            sample,
        )
        run_options = Options(context.from_root(scope, config), engine or DEFAULT_ENGINE, jobs, fresh)
        return publish(gating.run(config, run_options, out, cluster, console), out)
