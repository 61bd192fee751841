"""The command line: its options and help, and how errors become messages and exit statuses."""

import gc
import re
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import click

from doubleunder.cli import defer, explain, gating, mutants, review
from doubleunder.engine import DEFAULT_ENGINE, cores, no_strays
from doubleunder.errors import DoubleunderError, Exit
from doubleunder.model.results import Origin, Scope, Shard
from doubleunder.pipeline import Options
from doubleunder.report.terminal import printable

COLLECT_AFTER_OBJECTS = 50_000  # we build many that last, and few cycles
PATH = click.Path(path_type=Path)
CORES = cores()

targets = click.argument("targets", nargs=-1, metavar="[TARGET]...")
only = click.option("--only", type=click.Choice(["catalog", "generated"]), help="Only this kind of mutant.")
since = click.option("--since", metavar="REF", help="Only what has changed since this git ref.")
jobs = click.option(
    "--jobs", type=click.IntRange(1), default=CORES, metavar="N", help="Workers.  [default: one a core]"
)
out = click.option("--out", type=PATH, metavar="DIR", help="The reports' folder.  [default: reports]")


def example(*lines: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  doubleunder {line}" for line in lines)


def read_shard(context: click.Context, option: click.Parameter, text: str | None) -> Shard | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("give K/N with K from 1 to N, such as 2/4.")
    return Shard(int(match[1]), int(match[2]))


class Gating(click.Command):
    """A command that leaves no earlier pass standing, even if it was mistyped."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = list(args)
        if self.name == "run" and "--" in args:  # the rest are pytest's
            args, ctx.meta["pytest"] = args[: args.index("--")], args[args.index("--") + 1 :]
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            lenient = click.Command(None, params=[each for each in self.params if each.name == "out"])
            context = lenient.make_context(None, words, resilient_parsing=True, ignore_unknown_options=True)
            gating.mistyped(context.params["out"])
            raise


@click.group(epilog=example("run"), context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="doubleunder", message="doubleunder %(version)s")
def cli() -> None:
    """Mutation testing for pytest projects: break the code on purpose, and see which suites notice."""


@cli.command(
    cls=Gating,
    epilog=example("run", "run shop/cart.py::total --survivors", "run --since main -- -m 'not live'"),
)
@targets
@only
@since
@click.option("--survivors", is_flag=True, help="Only the mutants that were open when they last ran.")
@click.option("--first-catch", is_flag=True, help="Stop a mutant at the first suite that catches it.")
@click.option("--independent-tests", is_flag=True, help="Declare that no test depends on another.")
@click.option("--shard", metavar="K/N", callback=read_shard, help="Run part K of N, for `merge`.")
@click.option("--cluster", metavar="ADDRESS", help="Spread shards over the Dask cluster at this address.")
@click.option(
    "--engine",
    type=click.Choice(["fast", "plain"]),
    help="plain starts pytest afresh for every mutant.  [default: fast, where there is fork]",
)
@jobs
@click.option("--fresh", is_flag=True, help="Ignore stored results.")
@out
def run(
    targets: tuple[str, ...],
    only: Origin | None,
    since: str | None,
    survivors: bool,
    first_catch: bool,
    independent_tests: bool,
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
      1  a survivor, a bad control or a stale entry
      2  bad usage, configuration or catalogue
      3  a suite doesn't pass the unmutated code
      4  incomplete: an error, or no mutants
    """
    for_pytest = tuple(click.get_current_context().meta.get("pytest", ()))
    scope = Scope(targets, only, since, shard, first_catch, independent_tests, survivors, for_pytest)
    return gating.run(Options(scope, engine or DEFAULT_ENGINE, jobs, fresh), out, cluster)


@cli.command("list", epilog=example("list --only catalog", "list --json"))
@targets
@only
@since
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each mutant's diff.")
def list_mutants(targets: tuple[str, ...], only: Origin | None, since: str | None, as_json: bool) -> None:
    """List the mutants, without running them."""
    mutants.list_all(Scope(targets, only, since), CORES, as_json=as_json)


@cli.command(epilog=example("show 3f9c01ab7e"))
@click.argument("mutant", metavar="ID")
def show(mutant: str) -> None:
    """Show a mutant's diff, latest results and tests.

    A hand-written mutant's name will do for its id.
    """
    mutants.show(mutant, CORES)


@cli.command(epilog=example('accept 3f9c01ab7e --reason "Both branches return 0 when n is 0."'))
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--reason", required=True, metavar="TEXT", help="Why no test can tell it from the real code.")
def accept(ids: tuple[str, ...], reason: str) -> None:
    """Record generated mutants as equivalent."""
    mutants.accept(ids, reason, CORES)


@cli.command("defer", epilog=example("defer", "defer shop/legacy.py"))
@targets
def defer_survivors(targets: tuple[str, ...]) -> None:
    """Record today's survivors as known, so that only new ones fail the gate.

    It also drops the entries that are now caught, or match no mutant.
    """
    defer.defer(targets, CORES)


@cli.command(cls=Gating, epilog=example("audit --sample 200"))
@click.option(
    "--sample", type=click.IntRange(0), metavar="N", help="Every survivor, and N catches.  [default: all]"
)
@jobs
@click.option("--out", type=PATH, metavar="DIR", help="Where the results are.  [default: the latest run's]")
def audit(sample: int | None, jobs: int, out: Path | None) -> Exit:
    """Rerun verdicts on the plain engine.

    Any disagreement gives exit status 1, and withdraws the reports.
    """
    return review.audit(sample, jobs, out)


@cli.command(cls=Gating, epilog=example("merge shard-1 shard-2 --out reports"))
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="DIR...")
@out
def merge(folders: tuple[Path, ...], out: Path | None) -> Exit:
    """Join the shards of one run, and gate them."""
    return gating.merge(folders, out)


@cli.command(epilog=example("compare main/results.json reports > comment.md"))
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
def compare(old: Path, new: Path) -> None:
    """Print what changed between two runs, as Markdown.

    OLD and NEW are results.json files, or folders that hold one.
    """
    review.compare(old, new)


cli.add_command(explain.explain)


def main() -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, signal.SIGTERM)
        if name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    with no_strays():
        status = execute(sys.argv[1:])
    gc.freeze()  # or Python would walk every mutant once more on its way out
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit status."""
    try:
        return int(cli.main(arguments, prog_name="doubleunder", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return Exit.USAGE
    except DoubleunderError as error:
        message, status = str(error), error.status
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        message, status = f"The command could not finish: {place}{error.strerror or error}", Exit.INCOMPLETE
    except (click.Abort, KeyboardInterrupt):
        message, status = "Interrupted. The next run goes on from here.", Exit.INTERRUPTED
    except Exception:  # left to Python, it would give status 1, which means a survivor
        message, status = f"{traceback.format_exc()}This is a bug in doubleunder.", Exit.INCOMPLETE
    click.echo(printable(message.strip()), err=True)
    return status


def _interrupt(*_: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # clearing up is quick, and must not be cut short
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
