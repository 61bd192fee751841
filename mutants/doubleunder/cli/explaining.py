"""Carries out `explain`: chooses the mutants, and prints, stores and writes what is found."""

import ast
import contextlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from doubleunder import pipeline
from doubleunder.cache import explanations, latest
from doubleunder.cli.context import console, from_root, out_folder, project_root, settings_of
from doubleunder.errors import InputError
from doubleunder.explain import stages, testfile, writing
from doubleunder.explain.budget import Budget
from doubleunder.explain.explorer import Explained
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Explanation, MutantResult, Results, Scope
from doubleunder.mutate.inventory import Inventory
from doubleunder.project import layout
from doubleunder.project.config import Config, matches
from doubleunder.project.copy import Project
from doubleunder.project.ownership import write_whole
from doubleunder.records import equivalents_file
from doubleunder.report import folder, wording
from doubleunder.report.text import one_line


def run(
    targets: tuple[str, ...], python: Path | None, path: Path | None, seconds: float, jobs: int
) -> list[dict[str, object]]:
    """Gives what `--json` prints. The caller holds the project's lock."""
    root = project_root()
    config = settings_of(root, python, latest.pytest_arguments(root))
    project = pipeline.survey_of(config)
    file, earlier = _test_file(path, config) if path else ("", "")
    runs = latest.current(project, config.pytest_arguments)
    if not runs:
        raise InputError(
            "There are no results for the code and tests as they are now. Run `doubleunder run` first."
        )
    inventory = pipeline.take_inventory(config, project, from_root(Scope(targets), config), jobs=jobs)
    chosen = _open(inventory, runs if targets else runs[:1])
    if not chosen:
        console.say(
            "The latest run has no survivor or equivalent" + (" among these targets." if targets else ".")
        )
        return []
    budget = Budget(seconds, len(chosen))
    explained, choice = stages.explain(
        config, inventory, chosen, budget, jobs, console, chooses_tests=bool(file)
    )
    found = {each.mutant.id: one for each in explained if (one := each.explanation)}
    explanations.keep(project, runs[0].files, found)
    _redraw(project, runs)
    refuted = {
        each.mutant.id for each in explained if each.witness and each.mutant.id in inventory.exemptions
    }
    for each in explained:
        console.say(_paragraph(each, chosen[each.mutant], is_refuted=each.mutant.id in refuted))
    console.say(f"\n{_summary(explained, inventory, refuted)}")
    caught: dict[str, str] = {}
    if path:
        verify = partial(writing.verified, config, inventory, choice, file, earlier, jobs, console)
        written = pipeline.with_all_it_needs(config, verify)
        if caught := written.caught:
            if _test_file(path, config) != (file, earlier):
                raise InputError(f"{file} has changed meanwhile, so it was left as it is.")
            write_whole(root / file, written.text.encode())
        console.say(_written(file, caught, len(explained)))
    return [_document(each, chosen[each.mutant], each.mutant.id in refuted, caught) for each in explained]


def _test_file(path: Path, config: Config) -> tuple[str, str]:
    """Its name in the project, and its text if it is one of ours."""
    file = layout.relative(config.root, path)
    if file is None or not file.endswith(".py") or not Path(file).stem.isidentifier():
        raise InputError(
            f"--write needs a Python module's file inside the project, such as test_found.py, not {path}."
        )
    target = config.root / file
    nearest = next(each for each in target.parents if os.path.lexists(each))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK) or matches(file, config.ignore):
        raise InputError(f"{file} can't be written, or tool.doubleunder.ignore leaves it out.")
    if not os.path.lexists(target):
        return file, ""
    try:
        text = target.read_text("utf-8") if target.is_file() else ""
        if testfile.is_ours(text):
            ast.parse(text)
            return file, text
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{file} can't be read as Python, so no test can be added to it.") from error
    raise InputError(f"{file} exists, and doubleunder didn't write it. Choose another file for --write.")


def _open(inventory: Inventory, runs: Sequence[Results]) -> dict[Mutant, MutantResult]:
    """The survivors and equivalents, each as it was when it last ran. A control is meant to survive."""
    newest = {each.id: each for run in reversed(runs) for each in run.mutants}
    return {
        mutant: result
        for mutant in inventory.mutants
        if (result := newest.get(mutant.id)) and result.verdict in explanations.OPEN and not mutant.control
    }


def _redraw(project: Project, runs: Sequence[Results]) -> None:
    """Only reports that are of today's code. They are drawn from their own results, so no verdict can change."""
    out = out_folder(None)
    with contextlib.suppress(InputError):
        shown = folder.read(out)
        if shown in runs and not any(problem.kind == "withdrawn" for problem in shown.problems):
            folder.write(out, explanations.attached(shown, explanations.valid(project)))


def _paragraph(explained: Explained, result: MutantResult, *, is_refuted: bool) -> str:
    finding = explained.finding
    lines = wording.findings_of_explain(explained.explanation)
    if explained.cause is None:
        rest = Explanation("unreached", None, explained.witness, finding.inputs, finding.unexplored)
        lines = [
            one_line(f"Cause: unknown, since {explained.undecided}."),
            *wording.findings_of_explain(rest)[1:],
        ]
    if is_refuted:
        lines.append(f"This refutes its entry in {equivalents_file.FILE}.")
    return "\n  ".join([f"\n{wording.location(result)}  {result.id}  {one_line(result.name)}", *lines])


def _summary(explained: Sequence[Explained], inventory: Inventory, refuted: set[str]) -> str:
    survivors = [each for each in explained if each.mutant.id not in inventory.exemptions]
    lines = []
    if survivors:
        causes = Counter(each.cause or "unknown" for each in survivors)
        counts = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common())
        found = sum(bool(each.finding.witness) for each in survivors)
        lines.append(
            f"{wording.plural(len(survivors), 'survivor')}: {counts}. Found a witness for {found:,}."
        )
    if equivalents := len(explained) - len(survivors):
        outcome = f"{len(refuted):,} refuted" if refuted else "none refuted, which is no proof"
        lines.append(f"{wording.plural(equivalents, 'equivalent')}: {outcome}.")
    return "\n".join(lines)


def _written(file: str, caught: dict[str, str], total: int) -> str:
    if not caught:
        return f"There is no test to write, so {file} was left alone."
    tests = wording.plural(len(set(caught.values())), "test")
    return f"Wrote {tests} in {file}, catching {len(caught):,} of {total:,}. Check that what they expect is right."


def _document(
    explained: Explained, result: MutantResult, is_refuted: bool, caught: dict[str, str]
) -> dict[str, object]:
    witness = explained.witness
    return {
        "id": result.id,
        "file": result.file,
        "line": result.line,
        "name": result.name,
        "cause": explained.cause,
        "unchecked": explained.unchecked and asdict(explained.unchecked),
        "witness": witness and {"call": witness.call, "original": witness.original, "mutant": witness.mutant},
        "inputs": explained.finding.inputs,
        "unexplored": explained.finding.unexplored,
        "refuted": is_refuted,
        "test": caught.get(result.id),
    }
