"""Holds what the gate's commands share: printing the result, and withdrawing old reports after a usage error."""

import os
from pathlib import Path

import click

from doubleunder.cli.context import console, out_folder, project_root
from doubleunder.errors import Exit
from doubleunder.model import gate
from doubleunder.model.results import Results
from doubleunder.project import layout
from doubleunder.report import folder, run_wording, terminal


class GateCommand(click.Command):
    """Withdraws the earlier reports even if the command line can't be read, so that no old pass is left standing."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = list(args)  # click empties the list that it is given
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            folder.withdraw_unless_shard(out_folder(self._out_option(words)))
            raise

    def _out_option(self, words: list[str]) -> Path | None:
        """Return the value of `--out`, whatever is wrong with the other words."""
        only_out = click.Command(None, params=[option for option in self.params if option.name == "out"])
        context = only_out.make_context(None, words, resilient_parsing=True, ignore_unknown_options=True)
        out: Path | None = context.params["out"]
        return out


def publish(results: Results, out: Path) -> Exit:
    """Write the reports, print the summary and the gate's result, and return the exit status."""
    folder.write(out, results)
    click.echo(f"\n{terminal.summary(results, console.invocation)}\n")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(results)
    page = out / folder.PAGE
    console.say(f"The report: {os.path.relpath(page) if out.is_relative_to(Path.cwd()) else page}")

    status = gate.status(results.problems)
    headline = terminal.printable(run_wording.headline(results))
    # A shard or a sample without problems neither passes nor fails.
    has_result = status != Exit.PASSED or results.passed
    if has_result and not os.environ.get("NO_COLOR"):
        headline = click.style(headline, fg="green" if results.passed else "red", bold=True)
    click.echo(headline)
    return status


def _tell_github(results: Results) -> None:
    """Print the annotations, and add to the step's summary."""
    from doubleunder.report import github  # slow to import

    root = project_root()
    # A checkout may lie in a folder of the workspace. Without git, it is an unpacked archive.
    top = layout.find_repository(root) or Path(os.environ.get("GITHUB_WORKSPACE", root)).resolve()
    project_folder = layout.relative(top, root)
    prefix = "" if project_folder in (None, ".") else f"{project_folder}/"
    click.echo(github.annotations(results, prefix), nl=False)
    if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary_file, "a", encoding="utf-8") as file:
            file.write(github.summary(results))
