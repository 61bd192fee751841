"""Writes the gate's problems as plain text, in one screenful however many there are."""

from collections.abc import Iterable, Sequence
from itertools import chain

from doubleunder.model.results import MutantResult
from doubleunder.report import tally, wording
from doubleunder.report.invocation import Invocation
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import hunks, one_line, prose

MOST_LINES_OF_SURVIVORS = 30
MOST_ON_A_LINE = 4  # survivors shown for one line of source
MOST_CHANGED_LINES = 3  # on each side of a diff
WIDEST_LINE = 160
LINES_AROUND_THE_COUNT = 3  # "And N more", with a blank line on either side

Group = list[ReportedProblem]  # the problems at one place


def paragraphs(problems: Sequence[ReportedProblem], room: int, invocation: Invocation) -> list[str]:
    """Return the first few problems, the count of the rest, and each piece of advice once.

    They keep to `room` lines, but always show one survivor and one other problem, if there are any.
    """
    others, survivors = tally.by_place(problems)
    room -= len(_advice(problems)) + LINES_AROUND_THE_COUNT
    kept_for_survivors = min(_height(survivors[:room]), room // 2)
    shown = _first_few(others, room - kept_for_survivors)
    shown += _first_few(survivors, min(room - _height(shown), MOST_LINES_OF_SURVIVORS))
    not_shown = len(problems) - sum(len(group[:MOST_ON_A_LINE]) for group in shown)
    return [
        *("\n".join(_lines(group)) for group in shown),
        f"And {not_shown:,} more, which index.html in the reports has." if not_shown else "",
        invocation.adapt("\n".join(_advice(chain(*shown, problems)))),
    ]


def _advice(problems: Iterable[ReportedProblem]) -> list[str]:
    """Return each sentence of advice once, with the id of the first problem that it is for."""
    first_by_sentence: dict[str, str] = {}
    for problem in problems:
        without_id = _sentences(wording.advice(problem, "ID"))
        with_id = _sentences(wording.advice(problem))
        for general, particular in zip(without_id, with_id, strict=False):
            first_by_sentence.setdefault(general, particular)
    return list(first_by_sentence.values())


def _sentences(text: str) -> list[str]:
    """Split advice into sentences. With one on a line, a command stays whole in a narrow terminal."""
    return text.replace(". ", ".\n").splitlines()


def _height(groups: Iterable[Group]) -> int:
    """Return how many lines the groups take, with a blank one after each."""
    return sum(len(_lines(group)) + 1 for group in groups)


def _first_few(groups: list[Group], room: int) -> list[Group]:
    """Return as many groups as fit in `room` lines, and at least one."""
    shown: list[Group] = []
    for group in groups:
        room -= _height([group])
        if room < 0 and shown:
            break
        shown.append(group)
    return shown


def _lines(group: Group) -> list[str]:
    """Describe the problems at one place. The real code is shown once, however many mutants edit it."""
    lines = [heading] if (heading := _heading(group[0])) else []
    real_code_shown = None
    for reported in group[:MOST_ON_A_LINE]:
        problem, mutant = reported
        words = [wording.title(reported), one_line(problem.id or ""), one_line(mutant.name if mutant else "")]
        lines.append("  " + "  ".join(filter(None, words)))
        if not mutant:
            continue
        real_code = _changed_lines(mutant, "-")
        if real_code != real_code_shown:
            lines += real_code
            real_code_shown = real_code
        lines += _changed_lines(mutant, "+")
        if mutant.why:
            lines.append(f"    Guards: {prose(mutant.why)}")
        if problem.kind != "survivor":
            lines.append(f"    {wording.grounds(mutant)}")
        if mutant.explanation and mutant.explanation.witness:
            lines.append(f"    {wording.findings_of_explain(mutant.explanation)[-1]}")
    return lines


def _heading(reported: ReportedProblem) -> str:
    heading = wording.place(reported)
    mutant = reported.mutant
    if mutant and mutant.function:
        heading += f"  in {one_line(mutant.function)}"
    if mutant and tally.unreached(mutant):
        heading += "  (unreached)"
    return heading


def _changed_lines(mutant: MutantResult, sign: str) -> list[str]:
    """Return the first few lines of one side of a diff, indented and cut to fit."""
    lines = [line for line in hunks(mutant.diff).split("\n") if line.startswith(sign)]
    shown = [
        line if len(line) <= WIDEST_LINE else f"{line[:WIDEST_LINE]}…" for line in lines[:MOST_CHANGED_LINES]
    ]
    if len(lines) > len(shown):
        shown.append(f"{sign} …")
    return [f"    {line}" for line in shown]
