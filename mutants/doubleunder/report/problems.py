"""Writes the gate's problems as plain text, in one screenful however many there are."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from doubleunder.model.results import MutantResult
from doubleunder.report import advice, entries, tally, wording
from doubleunder.report.entries import Entry
from doubleunder.report.invocation import Invocation
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import changed_lines, one_line, prose

MOST_LINES_OF_SURVIVORS = 36
MOST_FOLDED_IDS = 4
LINES_AROUND_THE_COUNT = 3  # "And N more", with a blank line on either side


class _Paragraph(NamedTuple):
    lines: list[str]
    first: ReportedProblem  # the one that it describes
    problems: int  # how many it stands for


def paragraphs(
    problems: Sequence[ReportedProblem],
    sources: Mapping[str, str],
    survivor_title: str,
    room: int,
    invocation: Invocation,
) -> list[str]:
    """Return the first few problems, the count of the rest, and each piece of advice once.

    They keep to `room` lines, but always show one entry of survivors and one other problem, if there are any.
    """
    other_problems, found = entries.of_problems(problems, sources)
    others = [_Paragraph(_problem_lines(reported), reported, 1) for reported in other_problems]
    survivors = [
        _Paragraph(_entry_lines(entry, survivor_title), tally.as_problem(entry.lead), len(entry.survivors))
        for entry in found[:MOST_LINES_OF_SURVIVORS]
    ]
    room -= len(_advice([*others, *survivors])) + LINES_AROUND_THE_COUNT
    kept_for_survivors = min(_height(survivors), room // 2)
    shown_others = _first_few(others, room - kept_for_survivors)
    shown = shown_others + _first_few(survivors, min(room - _height(shown_others), MOST_LINES_OF_SURVIVORS))
    not_shown = len(problems) - sum(paragraph.problems for paragraph in shown)
    return [
        *("\n".join(paragraph.lines) for paragraph in shown),
        f"And {not_shown:,} more. The report index.html has them all." if not_shown else "",
        invocation.adapt("\n".join(_advice([*shown, *others]))),
    ]


def _advice(described: Iterable[_Paragraph]) -> list[str]:
    """Return each sentence of advice once, with the id of the first problem that it is for."""
    first_by_sentence: dict[str, str] = {}
    for paragraph in described:
        without_id = advice.line_by_line(advice.for_problem(paragraph.first, "ID")).splitlines()
        with_id = advice.line_by_line(advice.for_problem(paragraph.first)).splitlines()
        for general, particular in zip(without_id, with_id, strict=False):
            first_by_sentence.setdefault(general, particular)
    return list(first_by_sentence.values())


def _height(described: Iterable[_Paragraph]) -> int:
    """Return how many lines the paragraphs take, with a blank one after each."""
    return sum(len(paragraph.lines) + 1 for paragraph in described)


def _first_few(described: list[_Paragraph], room: int) -> list[_Paragraph]:
    """Return as many paragraphs as fit in `room` lines, and at least one."""
    shown: list[_Paragraph] = []
    for paragraph in described:
        room -= _height([paragraph])
        if room < 0 and shown:
            break
        shown.append(paragraph)
    return shown


def _problem_lines(reported: ReportedProblem) -> list[str]:
    problem, mutant = reported
    if mutant:
        return _mutant_lines(mutant, wording.title(reported), wording.grounds(mutant))
    named = f"  {wording.title(reported)}  {one_line(problem.id or '')}".rstrip()
    return [wording.place(reported), named] if problem.file else [named]


def _entry_lines(entry: Entry, title: str) -> list[str]:
    """Describe a statement's most telling survivor and count the others, or describe a function as a whole."""
    if entry.function:
        place = f"{one_line(entry.lead.file)}:{entry.function.line}  in {one_line(entry.function.name)}"
        count = wording.plural(len(entry.survivors), title.lower())
        return [place, f"  No test runs this function. It has {count}: {_ids(entry.survivors)}"]
    lines = _mutant_lines(entry.lead, title)
    if entry.folded:
        lines.append(f"  and {len(entry.folded):,} more in this statement: {_ids(entry.folded)}")
    return lines


def _mutant_lines(mutant: MutantResult, title: str, grounds: str = "") -> list[str]:
    place = wording.location(mutant)
    if mutant.function:
        place += f"  in {one_line(mutant.function)}"
    if tally.unreached(mutant):
        place += "  (no test runs this code)"
    details = [
        *changed_lines(mutant.diff),
        f"Guards: {prose(mutant.why)}" if mutant.why else "",
        grounds,
        wording.best_evidence(mutant),
    ]
    named = f"  {title}  {one_line(mutant.id)}  {one_line(mutant.name)}"
    return [place, named, *(f"    {detail}" for detail in details if detail)]


def _ids(mutants: Sequence[MutantResult]) -> str:
    ids = " ".join(one_line(mutant.id) for mutant in mutants[:MOST_FOLDED_IDS])
    return f"{ids} …" if len(mutants) > MOST_FOLDED_IDS else ids
