"""Annotations and the step summary for GitHub Actions."""

from itertools import chain

from doubleunder.model.results import Results
from doubleunder.report import gfm, markdown, tables, tally, wording
from doubleunder.report.tally import Finding
from doubleunder.report.text import hunks, one_line, visible

# GitHub drops a step's whole summary at 1 MiB, and the step may write to it too.
_SUMMARY_BYTES = 900_000
MOST_ERRORS = 10  # that GitHub shows for a step
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(results: Results, prefix: str) -> str:
    """A workflow command a line. `prefix` is the project's folder in the repository: "" or ending in "/"."""
    notes = [_command("notice", {"title": "doubleunder"}, note) for note in wording.notes(results)]
    findings = tally.findings(results)
    groups = tally.in_turns(chain(*tally.by_place(findings)), lambda group: group[0].problem.kind)
    shown = groups if len(groups) <= MOST_ERRORS else groups[: MOST_ERRORS - 1]
    errors = [_annotation(group, prefix) for group in shown]
    if more := len(findings) - sum(map(len, shown)):
        message = f"{wording.headline(results)} The step's summary and index.html have the rest."
        errors.append(_command("error", {"title": f"And {more:,} more"}, message))
    return "".join([*notes, *errors])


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


def _annotation(group: list[Finding], prefix: str) -> str:
    """For problems at one place."""
    (problem, mutant), *others = group
    properties: dict[str, object] = {"file": prefix + problem.file} if problem.file else {}
    if mutant:
        properties = {"file": prefix + mutant.file, "line": mutant.line, "endLine": mutant.end_line}
        if mutant.line == mutant.end_line and not others:  # GitHub takes columns only within one line
            properties |= {"col": mutant.column, "endColumn": max(mutant.column, mutant.end_column - 1)}
    more = f" and {len(others):,} more on this line" if others else ""
    properties["title"] = f"{wording.title(group[0])} {problem.id or ''}".rstrip() + more
    lines = [one_line(mutant.name), hunks(mutant.diff), wording.explanation(mutant)] if mutant else []
    lines += wording.findings_of_explain(mutant.explanation if mutant else None)
    for _, other in others:
        if other:
            lines += [
                f"Also {one_line(other.id)}: {one_line(other.name)}",
                *wording.findings_of_explain(other.explanation),
            ]
    return _command("error", properties, "\n".join([*lines, wording.advice(group[0])]))


def _command(name: str, properties: dict[str, object], message: str) -> str:
    pairs = ",".join(f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    return visible(f"::{name} {pairs}::{message.translate(_MESSAGE_ESCAPES)}\n")
