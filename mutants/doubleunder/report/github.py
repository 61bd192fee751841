"""Writes the annotations and the step summary for GitHub Actions."""

from collections.abc import Sequence
from itertools import chain

from doubleunder.model.results import Results
from doubleunder.report import gfm, markdown, tables, tally, wording
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import hunks, one_line, visible

# GitHub drops a step's whole summary at 1 MiB, and the step may write to it too.
_SUMMARY_BYTES = 900_000
MOST_ERRORS = 10  # that GitHub shows for a step
MOST_CHARACTERS = 4096  # GitHub's runner cuts a longer message short
_MOST_CHARACTERS_IN_A_PART = 1500  # so that no name or diff crowds out what follows it
_WHERE_THE_REST_IS = "The step's summary and index.html have the rest."
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(results: Results, prefix: str) -> str:
    """Return workflow commands, one a line. `prefix` is the project's folder in the repository: "", or ends in "/"."""
    commands = [_command("notice", {"title": "doubleunder"}, note) for note in wording.notes(results)]
    problems = tally.problems(results)
    groups = tally.in_turns(chain(*tally.by_place(problems)), lambda group: group[0].problem.kind)
    shown = groups if len(groups) <= MOST_ERRORS else groups[: MOST_ERRORS - 1]
    commands += [_annotation(group, prefix) for group in shown]
    if not_shown := len(problems) - sum(map(len, shown)):
        message = f"{wording.headline(results)} {_WHERE_THE_REST_IS}"
        commands.append(_command("error", {"title": f"And {not_shown:,} more"}, message))
    return "".join(commands)


def summary(results: Results) -> str:
    """Return Markdown with the gate's result, the tables, and as many problems as there is room for."""
    parts = [
        f"**{gfm.text(wording.headline(results))}**",
        markdown.notes(results),
        markdown.figures(tables.verdicts(results)),
    ]
    for subject, mutants in tally.by_subject(results):
        suites = markdown.figures(tables.suites(subject, mutants, results.scope.first_catch))
        parts.append(gfm.section(gfm.text(subject.name), suites))
    if problems := tally.problems(results):
        parts += ["## Problems", *map(markdown.problem_block, problems)]
    kept = []
    room = _SUMMARY_BYTES
    for part in parts:
        size = len(part.encode()) + len("\n\n")
        if size <= room:
            kept.append(part)
            room -= size
    if dropped := len(parts) - len(kept):
        kept.append(f"No room for {dropped:,} more: `index.html` in the output folder has everything.")
    return gfm.document("# Mutation report", *kept)


def _annotation(group: list[ReportedProblem], prefix: str) -> str:
    """Return one annotation for the problems at one place. The first is shown in full, and the others are named."""
    first, *others = group
    problem, mutant = first
    properties: dict[str, object] = {}
    parts = []
    if mutant:
        properties = {"file": prefix + mutant.file, "line": mutant.line, "endLine": mutant.end_line}
        if mutant.line == mutant.end_line and not others:  # GitHub takes columns only within one line
            properties |= {"col": mutant.column, "endColumn": max(mutant.column, mutant.end_column - 1)}
        parts = [one_line(mutant.name), hunks(mutant.diff), wording.grounds(mutant)]
        parts += wording.findings_of_explain(mutant.explanation)
    elif problem.file:
        properties = {"file": prefix + problem.file}
    for _, other in others:
        if other:
            parts.append(f"Also {one_line(other.id)}: {one_line(other.name)}")
            parts += wording.findings_of_explain(other.explanation)

    title = f"{wording.title(first)} {problem.id or ''}".rstrip()
    if others:
        title += f" and {len(others):,} more on this line"
    return _command("error", properties | {"title": title}, _fitted(parts, wording.advice(first)))


def _fitted(parts: Sequence[str], advice: str) -> str:
    """Join as many parts of a message as fit, and end with the advice, which the runner would otherwise cut off."""
    room = MOST_CHARACTERS - _length(f"{_WHERE_THE_REST_IS}\n{advice}")
    lines = []
    for part in parts:
        line = _cut(part, _MOST_CHARACTERS_IN_A_PART)
        room -= _length(line) + len("\n")
        if room < 0:
            break
        lines.append(line)
    if lines != list(parts):
        lines.append(_WHERE_THE_REST_IS)
    return "\n".join([*lines, advice])


def _length(text: str) -> int:
    """Count characters as the runner does, in units of UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def _cut(text: str, most: int) -> str:
    if _length(text) <= most:
        return text
    return text.encode("utf-16-le")[: 2 * (most - 1)].decode("utf-16-le", "ignore") + "…"


def _command(name: str, properties: dict[str, object], message: str) -> str:
    pairs = ",".join(f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    escaped = _cut(visible(message), MOST_CHARACTERS).translate(_MESSAGE_ESCAPES)
    return f"::{name} {visible(pairs)}::{escaped}\n"
