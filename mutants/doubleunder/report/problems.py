"""The gate's problems as plain text, in a screenful however many there are."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from doubleunder.model.results import MutantResult
from doubleunder.report import tally, wording
from doubleunder.report.invocation import Invocation
from doubleunder.report.tally import Finding
from doubleunder.report.text import hunks, one_line, prose

SURVIVORS_LINES = 30
MOST_ON_A_LINE = 4
MOST_CHANGED_LINES = 3  # on each side of a diff
WIDEST_LINE = 160


def paragraphs(findings: Sequence[Finding], room: int, invocation: Invocation) -> list[str]:
    """The first few, the count of the rest, and each piece of advice once.

    They keep to `room` lines, but always show a survivor and another problem, if there are any.
    """
    others, survivors = tally.by_place(findings)
    room -= len(_advice(findings)) + 3
    shown = _first_few(others, room - min(sum(map(_height, survivors[:room])), room // 2))
    shown += _first_few(survivors, min(room - sum(map(_height, shown)), SURVIVORS_LINES))
    more = len(findings) - sum(len(group[:MOST_ON_A_LINE]) for group in shown)
    return [
        *("\n".join(_lines(group)) for group in shown),
        f"And {more:,} more, which index.html in the reports has." if more else "",
        invocation.adapt("\n".join(_advice(chain(*shown, findings)))),
    ]


def _advice(findings: Iterable[Finding]) -> list[str]:
    """Each sentence once, with the id of the first problem that it is for."""
    found: dict[str, str] = {}
    for finding in findings:
        sentences = (_sentences(wording.advice(finding, id)) for id in ("ID", None))
        for general, own in zip(*sentences, strict=False):
            found.setdefault(general, own)
    return list(found.values())


def _height(group: Sequence[Finding]) -> int:
    return len(list(_lines(group))) + 1


def _first_few(groups: list[list[Finding]], room: int) -> list[list[Finding]]:
    shown: list[list[Finding]] = []
    for group in groups:
        room -= _height(group)
        if room < 0 and shown:
            break
        shown.append(group)
    return shown


def _lines(group: Sequence[Finding]) -> Iterator[str]:
    """Of problems at one place. The code as it is appears once."""
    first, shown_before = group[0].mutant, None
    where = f"  in {one_line(first.function)}" if first and first.function else ""
    if place := wording.place(group[0]):
        yield place + where + ("  (unreached)" if first and tally.unreached(first) else "")
    for finding in group[:MOST_ON_A_LINE]:
        problem, mutant = finding
        head = wording.title(finding), one_line(problem.id or ""), one_line(mutant.name if mutant else "")
        yield "  " + "  ".join(filter(None, head))
        if mutant:
            before, after = _changed(mutant, "-"), _changed(mutant, "+")
            yield from [*(before if before != shown_before else ()), *after]
            shown_before = before
            yield from [f"    Guards: {prose(mutant.why)}"] if mutant.why else ()
            yield from [f"    {wording.explanation(mutant)}"] if problem.kind != "survivor" else ()
            if mutant.explanation and mutant.explanation.witness:
                yield f"    {wording.findings_of_explain(mutant.explanation)[-1]}"


def _changed(mutant: MutantResult, sign: str) -> list[str]:
    lines = [line for line in hunks(mutant.diff).split("\n") if line.startswith(sign)]
    shown = [
        line if len(line) <= WIDEST_LINE else f"{line[:WIDEST_LINE]}…" for line in lines[:MOST_CHANGED_LINES]
    ]
    return [f"    {line}" for line in (*shown, *([f"{sign} …"] if len(lines) > len(shown) else []))]


def _sentences(text: str) -> list[str]:
    """One a line keeps each command whole in a narrow terminal."""
    return text.replace(". ", ".\n").splitlines()
