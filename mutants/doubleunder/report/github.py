"""Writes the annotations and the step summary for GitHub Actions."""

from collections.abc import Sequence
from typing import NamedTuple

from doubleunder.model.results import MutantResult, ProblemKind, Results
from doubleunder.report import advice, entries, gfm, markdown, numbers, run_wording, tables, tally, wording
from doubleunder.report.entries import Entry
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import hunks, one_line, visible

# GitHub drops a step's whole summary at 1 MiB, and the step may write to it too.
_SUMMARY_BYTES = 900_000
MOST_ERRORS = 10  # that GitHub shows for a step
MOST_CHARACTERS = 4096  # GitHub's runner cuts a longer message short
_MOST_CHARACTERS_IN_A_PART = 1500  # so that no name or diff crowds out what follows it
_MOST_NAMED = 5  # of an entry's folded survivors
_WHERE_THE_REST_IS = "The step's summary and index.html have the rest."
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


class _Annotation(NamedTuple):
    command: str
    kind: ProblemKind
    problems: int  # how many it stands for


def annotations(results: Results, prefix: str) -> str:
    """Return workflow commands, one a line. `prefix` is the project's folder in the repository: "", or ends in "/"."""
    problems = tally.problems(results)
    notes = run_wording.notes(results)
    if problems and (share_caught := run_wording.share_caught(results)):
        notes.append(share_caught)
    commands = [_command("notice", {"title": "doubleunder"}, note) for note in notes]

    others, found = entries.of_problems(problems, results.sources)
    noun = run_wording.survivor_noun(results.mutants)
    errors = [_Annotation(_of_problem(reported, prefix), reported.problem.kind, 1) for reported in others]
    errors += [
        _Annotation(_of_entry(entry, noun, prefix), "survivor", len(entry.survivors)) for entry in found
    ]
    errors = tally.in_turns(errors, lambda error: error.kind)
    shown = errors if len(errors) <= MOST_ERRORS else errors[: MOST_ERRORS - 1]
    commands += [error.command for error in shown]
    if not_shown := len(problems) - sum(error.problems for error in shown):
        message = f"{run_wording.headline(results)} {_WHERE_THE_REST_IS}"
        commands.append(_command("error", {"title": f"And {not_shown:,} more"}, message))
    return "".join(commands)


def summary(results: Results) -> str:
    """Return Markdown with the gate's result, the tables, and as many problems as there is room for."""
    parts = [
        f"**{gfm.text(run_wording.headline(results))}**",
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


def _of_problem(reported: ReportedProblem, prefix: str) -> str:
    """Return the annotation of a problem that is not a survivor."""
    problem, mutant = reported
    properties: dict[str, object] = {"file": prefix + problem.file} if problem.file else {}
    if mutant:
        properties = _span(mutant, prefix)
    properties["title"] = f"{wording.title(reported)} {problem.id or ''}".rstrip()
    parts = _in_full(mutant) if mutant else []
    return _command("error", properties, _fitted(parts, advice.for_problem(reported)))


def _of_entry(entry: Entry, noun: str, prefix: str) -> str:
    """Return one annotation for an entry. Its most telling survivor is shown in full, and the others are named."""
    lead = entry.lead
    if entry.function:
        properties: dict[str, object] = {"file": prefix + lead.file, "line": entry.function.line}
        title = f"No test runs {entry.function.name}"
        parts = [f"It has {numbers.plural(len(entry.survivors), noun)}, such as {one_line(lead.id)}:"]
    else:
        properties = _span(lead, prefix)
        title = f"{noun.capitalize()} {lead.id}"
        title += f" and {len(entry.folded):,} more in {wording.statement(entry)}" if entry.folded else ""
        parts = []
    parts += _in_full(lead)
    parts += [f"Also {one_line(other.id)}: {one_line(other.name)}" for other in entry.folded[:_MOST_NAMED]]
    if len(entry.folded) > _MOST_NAMED:
        parts.append(f"And {len(entry.folded) - _MOST_NAMED:,} more.")
    return _command("error", properties | {"title": title}, _fitted(parts, advice.for_survivor(lead)))


def _span(mutant: MutantResult, prefix: str) -> dict[str, object]:
    properties: dict[str, object] = {
        "file": prefix + mutant.file,
        "line": mutant.line,
        "endLine": mutant.end_line,
    }
    if mutant.line == mutant.end_line:  # GitHub takes columns only within one line
        properties |= {"col": mutant.column, "endColumn": max(mutant.column, mutant.end_column - 1)}
    return properties


def _in_full(mutant: MutantResult) -> list[str]:
    findings = wording.findings_of_explain(mutant.explanation)
    return [one_line(mutant.name), hunks(mutant.diff), wording.grounds(mutant), *findings]


def _fitted(parts: Sequence[str], next_step: str) -> str:
    """Join as many parts of a message as fit, and end with the advice, which the runner would otherwise cut off."""
    room = MOST_CHARACTERS - _length(f"{_WHERE_THE_REST_IS}\n{next_step}")
    lines = []
    for part in parts:
        line = _cut(part, _MOST_CHARACTERS_IN_A_PART)
        room -= _length(line) + len("\n")
        if room < 0:
            break
        lines.append(line)
    if lines != list(parts):
        lines.append(_WHERE_THE_REST_IS)
    return "\n".join([*lines, next_step])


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
