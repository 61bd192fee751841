"""`explain` says why each survivor of the latest run survived, and finds a call that exposes it."""

from __future__ import annotations

import contextlib
import json
import math
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from doubleunder.cache import latest
from doubleunder.cli import options
from doubleunder.cli.context import console, from_root, lock, project_root, settings_of
from doubleunder.engine import cores
from doubleunder.errors import Exit, InputError
from doubleunder.explain.budget import DEFAULT_SECONDS
from doubleunder.model.results import Scope
from doubleunder.project.config import Config
from doubleunder.records import equivalents_file
from doubleunder.report import numbers, wording
from doubleunder.report.text import one_line

if TYPE_CHECKING:
    from doubleunder.explain.command import ExplainedResult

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
    default=DEFAULT_SECONDS,
    metavar="N",
    help=f"The search's budget for a survivor.  [default: {DEFAULT_SECONDS:g}]",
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
    if math.isnan(seconds):
        raise InputError("--seconds needs a number.")
    root = project_root()
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout), lock(root):
        config = settings_of(root, python, latest.pytest_arguments(root))
        scope = from_root(Scope(targets), config)
        results, caught_by = _explain_and_print(config, scope, file, seconds, jobs or cores())
    if as_json:
        click.echo(json.dumps([_as_json(result, caught_by) for result in results], indent=1))
    return Exit.FAILED if any(result.is_refuted for result in results) else Exit.PASSED


def _explain_and_print(
    config: Config, scope: Scope, file: Path | None, seconds: float, jobs: int
) -> tuple[list[ExplainedResult], dict[str, str]]:
    """Return what was found, and the name of the written test that catches each mutant."""
    # These are slow to import, and most commands don't need them.
    from doubleunder.explain import command
    from doubleunder.explain.destination import check_destination

    destination = check_destination(config, file) if file else None
    run = command.explain_latest_run(config, scope, seconds, jobs, console, chooses_tests=bool(destination))
    if not run.results:
        where = " among these targets" if scope.targets else ""
        console.say(f"The latest run has no survivor or equivalent{where}.")
        return [], {}
    for result in run.results:
        console.say(_paragraph(result))
    console.say(f"\n{_summary(run.results)}")
    if destination is None:
        return run.results, {}
    caught_by = command.write_tests(config, run, destination, jobs, console)
    console.say(_about_written_tests(destination.file, caught_by, len(run.results)))
    for sentence in _about_unwritten_witnesses(run.results, caught_by):
        console.say(sentence)
    return run.results, caught_by


def _paragraph(found: ExplainedResult) -> str:
    result = found.result
    lines = wording.findings_of_explain(found.explained.explanation)
    if found.is_refuted:
        lines.append(f"This refutes its entry in {equivalents_file.FILE}.")
    heading = f"\n{wording.location(result)}  {result.id}  {one_line(result.name)}"
    return "\n  ".join([heading, *lines])


def _summary(results: Sequence[ExplainedResult]) -> str:
    survivors = [result.explained for result in results if not result.is_equivalent]
    equivalents = [result for result in results if result.is_equivalent]
    lines = []
    if survivors:
        causes = Counter(survivor.cause or "unknown" for survivor in survivors)
        counts = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common())
        exposed = sum(survivor.search.witness is not None for survivor in survivors)
        lines.append(
            f"{numbers.plural(len(survivors), 'survivor')}: {counts}. Found a witness for {exposed:,}."
        )
    if equivalents:
        refuted = sum(equivalent.is_refuted for equivalent in equivalents)
        outcome = f"{refuted:,} refuted" if refuted else "none refuted, which is no proof"
        lines.append(f"{numbers.plural(len(equivalents), 'equivalent')}: {outcome}.")
    return "\n".join(lines)


def _about_written_tests(file: str, caught_by: Mapping[str, str], total: int) -> str:
    if not caught_by:
        return f"There is no test to write, so {file} was left alone."
    tests = numbers.plural(len(set(caught_by.values())), "test")
    return f"Wrote {tests} in {file}, catching {len(caught_by):,} of {total:,}. Check that what they expect is right."


def _about_unwritten_witnesses(results: Sequence[ExplainedResult], caught_by: Mapping[str, str]) -> list[str]:
    witnesses = [found.explained.search.witness for found in results if found.result.id not in caught_by]
    flaws = Counter(witness.flaw for witness in witnesses if witness and witness.flaw)
    return [
        f"Wrote none for {count:,} more with a witness, since the test would {flaw}."
        for flaw, count in flaws.items()
    ]


def _as_json(found: ExplainedResult, caught_by: Mapping[str, str]) -> dict[str, object]:
    result, explained = found.result, found.explained
    witness = explained.witness
    return {
        "id": result.id,
        "file": result.file,
        "line": result.line,
        "name": result.name,
        "cause": explained.cause,
        "unchecked": explained.unchecked and asdict(explained.unchecked),
        "witness": witness and {name: value for name, value in asdict(witness).items() if name != "test"},
        "inputs": explained.search.inputs,
        "unexplored": explained.search.unexplored,
        "varies": explained.search.varies,
        "refuted": found.is_refuted,
        "test": caught_by.get(result.id),
    }
