"""Writes the gate's problems as plain text, in one screenful however many there are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from doubleunder.model.results import MutantResult
from doubleunder.report import advice, entries, numbers, run_wording, tally, wording
from doubleunder.report.entries import Entry
from doubleunder.report.invocation import Invocation
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import changed_lines, one_line, prose

MOST_LINES_OF_SURVIVORS = 36
MOST_FOLDED_IDS = 4
LINES_AROUND_THE_COUNT = 3  # "And N more", with a blank line on either side


class _Paragraph(NamedTuple):
    lines: list[str]
    problems: int  # how many it stands for


def paragraphs(
    problems: Sequence[ReportedProblem],
    mutants: Sequence[MutantResult],
    sources: Mapping[str, str],
    room: int,
    invocation: Invocation,
) -> list[str]:
    """Return the first few problems of a run of these mutants, the count of the rest, and each piece of advice once.

    They keep to `room` lines, but always show one entry of survivors and one other problem, if there are any.
    """
    other_problems, found = entries.of_problems(problems, sources)
    found = found[:MOST_LINES_OF_SURVIVORS]  # no more than this could fit
    noun = run_wording.survivor_noun(mutants)
    may_defer = not tally.has_old_survivors(mutants)  # a project that has debt on record knows how
    others = list(_with_advice(other_problems, invocation))
    survivors = [_Paragraph(_entry_lines(entry, noun), len(entry.survivors)) for entry in found]

    room -= len(_advice(found, may_defer)) + LINES_AROUND_THE_COUNT
    kept_for_survivors = min(_height(survivors), room // 2)
    others = _first_few(others, room - kept_for_survivors)
    survivors = _first_few(survivors, min(room - _height(others), MOST_LINES_OF_SURVIVORS))
    shown = [*others, *survivors]
    not_shown = len(problems) - sum(paragraph.problems for paragraph in shown)
    rest = numbers.plural(not_shown, f"more {noun if len(others) == len(other_problems) else 'problem'}")
    return [
        *("\n".join(paragraph.lines) for paragraph in shown),
        f"And {rest}, which the report lists." if not_shown else "",
        invocation.adapt("\n".join(_advice(found[: len(survivors)], may_defer))),
    ]


def _with_advice(problems: Iterable[ReportedProblem], invocation: Invocation) -> Iterator[_Paragraph]:
    """Describe problems that aren't survivors. The first that a piece of advice is for has it underneath."""
    given = set()
    for reported in problems:
        lines = _problem_lines(reported)
        general = advice.for_problem(reported, "ID")
        if general not in given:
            given.add(general)
            sentences = advice.sentences(invocation.adapt(advice.for_problem(reported)))
            lines += [f"    {sentence}" for sentence in sentences]
        yield _Paragraph(lines, 1)


def _advice(found: Sequence[Entry], may_defer: bool) -> list[str]:
    """Return each sentence of advice on these entries once, with the id of the first survivor that it is for."""
    first_by_sentence: dict[str, str] = {}
    for entry in found:
        without_id = advice.sentences(advice.for_survivor(entry.lead, "ID"))
        with_id = advice.sentences(advice.for_survivor(entry.lead))
        for general, particular in zip(without_id, with_id, strict=False):
            first_by_sentence.setdefault(general, particular)
    sentences = [*first_by_sentence.values(), *([advice.DEFER_THEM_ALL] if may_defer else [])]
    # A sentence that starts with a command helps with the choice above it.
    choices = [f"    {sentence}" if sentence.startswith("`") else f"  - {sentence}" for sentence in sentences]
    return ["What you can do about a survivor:", *choices] if found else []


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


def _entry_lines(entry: Entry, noun: str) -> list[str]:
    """Describe a statement's most telling survivor and count the others, or describe a function as a whole."""
    if entry.function:
        place = f"{one_line(entry.lead.file)}:{entry.function.line}  in {one_line(entry.function.name)}"
        count = numbers.plural(len(entry.survivors), noun)
        return [place, f"  No test runs this function. It has {count}: {_ids(entry.survivors)}"]
    lines = _mutant_lines(entry.lead, noun.capitalize())
    if entry.folded:
        lines.append(f"  and {len(entry.folded):,} more in {wording.statement(entry)}: {_ids(entry.folded)}")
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
