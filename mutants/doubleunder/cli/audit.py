"""Defines `audit`, which checks recorded verdicts against the plain engine."""

from collections.abc import Sequence
from pathlib import Path

import click

from doubleunder import audit
from doubleunder.audit import Disagreement
from doubleunder.cache import latest
from doubleunder.cli import context, options
from doubleunder.cli.context import console
from doubleunder.cli.gate import GateCommand
from doubleunder.errors import Exit, IncompleteError, InputError
from doubleunder.model.results import Results
from doubleunder.report import folder, numbers, wording


@click.command("audit", cls=GateCommand, epilog=options.example("audit --sample 200"))
@click.option(
    "--sample", type=click.IntRange(0), metavar="N", help="Every survivor, and N catches.  [default: all]"
)
@options.python
@options.jobs
@click.option(
    "--out", type=options.PATH, metavar="DIR", help="Where the results are.  [default: the latest run's]"
)
def audit_verdicts(sample: int | None, python: Path | None, jobs: int, out: Path | None) -> Exit:
    """Rerun verdicts on the plain engine.

    Any disagreement gives exit status 1, and withdraws the reports.
    """
    root = context.project_root()
    reports = context.out_folder(out)
    with context.lock(root), folder.withdrawn_on_error(reports):
        results = folder.read(out) if out else next(latest.runs(root), None)
        if results is None:
            raise InputError("There are no results to audit. Run `doubleunder run` first.")
        chosen = audit.choose(results, sample)
        if not chosen:
            raise IncompleteError("There is no verdict to audit, in these results and with this sample.")
        config = context.settings_of(root, python, results.scope.pytest_arguments, announce=True)
        disagreements = audit.audit(config, results, chosen, jobs, console)
        if disagreements:
            folder.withdraw(reports)

    _say_disagreements(disagreements, results)
    disputed = {disagreement.mutant.id for disagreement in disagreements}
    outcome = f"disagrees on {len(disputed):,}" if disputed else "agrees on all"
    console.say(f"Audited {numbers.plural(len(chosen), 'mutant')}: the plain engine {outcome}.")
    return Exit.FAILED if disputed else Exit.PASSED


def _say_disagreements(disagreements: Sequence[Disagreement], results: Results) -> None:
    doubted_subjects = set()
    for disagreement in disagreements:
        mutant = disagreement.mutant
        what = f"suite {disagreement.suite}" if disagreement.suite else "verdict"
        console.say(
            f"{wording.location(mutant)}  {mutant.id}  {what}: "
            f"recorded {disagreement.recorded}, but the plain engine says {disagreement.plain}"
        )
        if disagreement.plain != "error":
            doubted_subjects.add(mutant.subject)
    declared = [subject.name for subject in results.subjects if subject.independent_tests]
    if names := [name for name in declared if name in doubted_subjects]:
        console.say(
            f"The declaration of independent-tests may be false for {', '.join(names)}: the plain engine runs "
            "every test in order, so one may depend on another. Mend that, or run without the declaration."
        )
