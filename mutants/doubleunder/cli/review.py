"""`audit` and `compare`: the commands that examine the results of earlier runs."""

from pathlib import Path

import click

from doubleunder import audit as auditing
from doubleunder.cache import history
from doubleunder.cli.context import console, failing_closed, lock, out_folder, project_root, settings_of
from doubleunder.errors import Exit, IncompleteError, InputError
from doubleunder.model.results import Results
from doubleunder.report import folder, wording


def audit(sample: int | None, jobs: int, given: Path | None) -> Exit:
    root, out = project_root(), out_folder(given)
    with lock(root), failing_closed(out):
        results = folder.read(given) if given else _latest_results(root, out)
        if not (chosen := auditing.choose(results, sample)):
            raise IncompleteError("There is no verdict to audit, in these results and with this sample.")
        if found := auditing.audit(
            settings_of(root, results.scope.pytest_arguments), results, chosen, jobs, console
        ):
            folder.withdraw(out)
    for each in found:
        what = f"suite {each.suite}" if each.suite else "verdict"
        where = f"{wording.location(each.mutant)}  {each.mutant.id}"
        console.say(f"{where}  {what}: recorded {each.recorded}, but the plain engine says {each.plain}")
    doubted = {each.mutant.subject for each in found if each.plain != "error"}
    if names := [each.name for each in results.subjects if each.independent_tests and each.name in doubted]:
        console.say(
            f"The declaration of independent-tests may be false for {', '.join(names)}: the plain engine runs "
            "every test in order, so one may depend on another. Mend that, or run without the declaration."
        )
    wrong = len({each.mutant.id for each in found})
    outcome = f"disagrees on {wrong:,}" if wrong else "agrees on all"
    console.say(f"Audited {wording.plural(len(chosen), 'mutant')}: the plain engine {outcome}.")
    return Exit.FAILED if found else Exit.PASSED


def compare(old: Path, new: Path) -> None:
    from doubleunder.report import compare

    click.echo(compare.markdown(folder.read(old), folder.read(new)), nl=False)


def _latest_results(root: Path, out: Path) -> Results:
    files = [path for path in (out / folder.RESULTS, *history.runs(root)) if path.exists()]
    if not files:
        raise InputError("There are no results to audit. Run `doubleunder run` first.")
    return folder.read(max(files, key=lambda path: path.stat().st_mtime_ns))
