"""What `run` and `show` print, as plain text."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tabulate import tabulate

from ..results import MutantResult, Results
from . import tables, tally, wording
from .tally import Finding
from .text import hunks, one_line, prose, visible

# A CI runner obeys a log line that starts with "::", or holds "##[".
_LOG_COMMAND = re.compile(r"^([^\S\n]*:):|(##)\[", re.MULTILINE)


def printable(text: str) -> str:
    """Make control characters, escape sequences and CI log commands visible. Newlines and tabs stay."""
    return _LOG_COMMAND.sub(lambda match: rf"{match[0][:-1]}\x{ord(match[0][-1]):x}", visible(text))


def summary(results: Results) -> str:
    """The tables, then each problem with what to do about it. The headline is not part of it."""
    parts = [
        f"{one_line(subject.name)}\n{_table(tables.suites(subject, mutants, results.scope.first_catch))}"
        for subject, mutants in tally.by_subject(results)
        if mutants
    ]
    if results.mutants:
        parts.append(_table(tables.verdicts(results)))
    suites = [(suite, f"({each.name}, {suite.name})") for each in results.subjects for suite in each.suites]
    flaky = [f"{test} {where}" for suite, where in suites for test in suite.flaky]
    fail_any_edit = [f"{test} {where}" for suite, where in suites for test in suite.fails_any_edit]
    timeouts = [f"{wording.location(m)}  {m.id}  {m.name}" for m in results.mutants if m.verdict == "timeout"]
    return _paragraphs(
        *parts,
        "\n".join(wording.notes(results)),
        _listing("Timeouts, which count as catches:", timeouts),
        _listing("Flaky tests, which both pass and fail on the same code:", flaky),
        _listing("Tests that fail on any edit, and so catch nothing:", fail_any_edit),
        *map(_problem, tally.findings(results)),
    )


def mutant(result: MutantResult, reaching: Mapping[str, Sequence[str]]) -> str:
    """One mutant in full. `reaching` gives, for each suite, the tests that run the edited code."""
    origin = wording.ORIGINS[result.origin] + (f" by {one_line(result.operator)}" if result.operator else "")
    head = [
        f"{wording.location(result)}  {one_line(result.id)}",
        f"{one_line(result.name)} ({one_line(result.subject)}, {origin})",
    ]
    if result.why:
        head.append(f"Guards: {prose(result.why)}")
    suites = []
    for name, cell in result.suites.items():
        lines = [f"{one_line(name)}: {cell.result}" + (f" ({one_line(cell.test)})" if cell.test else "")]
        if cell.detail:
            lines.append(_indent(cell.detail.replace("\r\n", "\n").rstrip()))
        if tests := reaching.get(name):
            lines.append(_indent(_listing(f"Reached by {wording.plural(len(tests), 'test')}:", tests)))
        suites.append("\n".join(lines))
    return _paragraphs(
        "\n".join(head),
        _indent(hunks(result.diff)),
        *suites,
        f"Verdict: {result.verdict}. {wording.explanation(result)}",
    )


def _problem(finding: Finding) -> str:
    problem, result = finding
    head = (wording.place(finding), wording.title(finding), one_line(problem.id or ""))
    lines = ["  ".join(filter(None, head))]
    if result:
        lines.append(f"  {one_line(result.name)}")
        if result.why:
            lines.append(f"  Guards: {prose(result.why)}")
        lines += [_indent(hunks(result.diff)), f"  {wording.explanation(result)}"]
    # One sentence a line keeps each command whole in a narrow terminal.
    lines += [f"  {sentence}" for sentence in re.split(r"(?<=\.) ", wording.advice(finding))]
    return "\n".join(lines)


def _table(table: tables.Table) -> str:
    rows = [[one_line(name), *figures] for name, *figures in table.rows]
    align = ["left", *["right"] * (len(table.headers) - 1)]
    # As a plain row, the headers get no padding, and the table fits 80 columns.
    return tabulate([table.headers, *rows], tablefmt="plain", colalign=align, disable_numparse=True)


def _listing(title: str, items: Iterable[str]) -> str:
    lines = [f"  {one_line(item)}" for item in items]
    return "\n".join([title, *lines]) if lines else ""


def _indent(block: str) -> str:
    return "    " + block.replace("\n", "\n    ")


def _paragraphs(*parts: str) -> str:
    return printable("\n\n".join(part for part in parts if part))
