"""Defines `list`, which prints the mutants without running them."""

import json
from pathlib import Path

import click

from doubleunder import triage
from doubleunder.cli import context, options
from doubleunder.cli.context import console
from doubleunder.model.results import Origin, Scope
from doubleunder.report import run_wording, wording
from doubleunder.report.text import one_line

JSON_FIELDS = (
    "id",
    "name",
    "origin",
    "subject",
    "file",
    "line",
    "control",
    "operator",
    "why",
    "diff",
    "function",
    "operator_set",
    "known",
)


@click.command("list", epilog=options.example("list --only catalog", "list --json"))
@options.targets
@options.python
@options.only
@options.since
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each mutant's diff.")
def list_mutants(
    targets: tuple[str, ...], python: Path | None, only: Origin | None, since: str | None, as_json: bool
) -> None:
    """List the mutants, without running them."""
    config = context.settings_of(context.project_root(), python)
    scope = context.from_root(Scope(targets, only, since), config)
    mutants, skipped = triage.list_mutants(config, scope, options.CORES)
    if as_json:
        documents = [{field: getattr(mutant, field) for field in JSON_FIELDS} for mutant in mutants]
        click.echo(json.dumps(documents, indent=1))
    elif mutants:
        lines = [f"{mutant.id}  {wording.location(mutant)}  {one_line(mutant.name)}" for mutant in mutants]
        console.say("\n".join(lines))
    else:
        click.echo("There are no mutants to list.", err=True)
    if skipped and not as_json:
        click.echo(run_wording.skipped_by_rule(skipped), err=True)
