"""Annotations and the step summary for GitHub Actions."""

from ..results import Results
from . import gfm, markdown, tables, tally, wording
from .tally import Finding
from .text import hunks, one_line, visible

# GitHub drops a step's whole summary at 1 MiB, and the step may write to it too.
_SUMMARY_BYTES = 900_000
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(results: Results, prefix: str) -> str:
    """A workflow command a line. `prefix` is the project's folder in the repository: "" or ending in "/"."""
    notes = [_command("notice", {"title": "doubleunder"}, note) for note in wording.notes(results)]
    return "".join([*notes, *(_annotation(finding, prefix) for finding in tally.findings(results))])


def summary(results: Results) -> str:
    """The result, the tables and as many problems as there is room for."""
    parts = [
        f"**{gfm.text(wording.headline(results))}**",
        markdown.notes(results),
        markdown.figures(tables.verdicts(results)),
    ]
    for subject, mutants in tally.by_subject(results):
        suites = markdown.figures(tables.suites(subject, mutants, results.scope.first_catch))
        parts.append(gfm.section(gfm.text(subject.name), suites))
    if findings := tally.findings(results):
        parts += ["## Problems", *map(markdown.problem_block, findings)]
    kept = []
    room = _SUMMARY_BYTES
    for part in parts:
        if (size := len(part.encode()) + len("\n\n")) <= room:
            kept.append(part)
            room -= size
    if dropped := len(parts) - len(kept):
        kept.append(f"No room for {dropped:,} more: `index.html` in the output folder has everything.")
    return gfm.document("# Mutation report", *kept)


def _annotation(finding: Finding, prefix: str) -> str:
    problem, mutant = finding
    properties: dict[str, object] = {}
    lines = [wording.advice(finding)]
    if mutant:
        properties = {"file": prefix + mutant.file, "line": mutant.line, "endLine": mutant.end_line}
        if mutant.line == mutant.end_line:  # GitHub takes columns only within one line
            properties |= {"col": mutant.column, "endColumn": max(mutant.column, mutant.end_column - 1)}
        lines = [one_line(mutant.name), hunks(mutant.diff), wording.explanation(mutant), *lines]
    elif problem.file:
        properties = {"file": prefix + problem.file}
    properties["title"] = f"{wording.title(finding)} {problem.id or ''}".rstrip()
    return _command("error", properties, "\n".join(lines))


def _command(name: str, properties: dict[str, object], message: str) -> str:
    pairs = ",".join(f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    return visible(f"::{name} {pairs}::{message.translate(_MESSAGE_ESCAPES)}\n")
