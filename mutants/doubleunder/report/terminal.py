"""What `run` and `show` print, as plain text."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tabulate import tabulate

from doubleunder.model.results import MutantResult, Results
from doubleunder.report import problems, tables, tally, wording
from doubleunder.report.invocation import AS_INSTALLED, Invocation
from doubleunder.report.tally import Finding
from doubleunder.report.text import hunks, one_line, prose, visible

# A CI runner obeys a log line that starts with "::", or holds "##[".
_LOG_COMMAND = re.compile(r"^([^\S\n]*:):|(##)\[", re.MULTILINE)
MOST_LINES = 80  # which leaves a run's progress 20 of a hundred
MOST_LISTED = 3
MOST_FILES = 4
MOST_FUNCTIONS = 8


def printable(text: str) -> str:
    """Make control characters, escape sequences and CI log commands visible. Newlines and tabs stay."""
    return _LOG_COMMAND.sub(lambda match: rf"{match[0][:-1]}\x{ord(match[0][-1]):x}", visible(text))


def summary(results: Results, invocation: Invocation = AS_INSTALLED) -> str:
    """The problems and what to do about them, then the tables. The headline is not part of it."""
    suites = [(suite, f"({each.name}, {suite.name})") for each in results.subjects for suite in each.suites]
    flaky = [f"{test} {where}" for suite, where in suites for test in suite.flaky]
    fail_any_edit = [f"{test} {where}" for suite, where in suites for test in suite.fails_any_edit]
    timeouts = [f"{wording.location(m)}  {m.id}  {m.name}" for m in results.mutants if m.verdict == "timeout"]
    first_catch = results.scope.first_catch
    above = _paragraphs(
        _few("Timeouts, which count as catches:", timeouts),
        _few("Flaky tests, which both pass and fail on the same code:", flaky),
        _few("Tests that fail on any edit, and so catch nothing:", fail_any_edit),
        _few("Out of scope:", wording.unmutated(results)),
        _hotspots(results.mutants),
    )
    below = _paragraphs(
        *(
            f"{one_line(subject.name)}\n{_table(tables.suites(subject, mutants, first_catch, is_narrow=True))}"
            for subject, mutants in tally.by_subject(results)
            if mutants
        ),
        _table(tables.operator_sets(results.mutants)),
        _table(tables.verdicts(results)) if results.mutants else "",
        "\n".join(wording.notes(results)),
    )
    return _around_problems(above, tally.findings(results), below, invocation)


def so_far(
    mutants: Sequence[MutantResult],
    findings: Sequence[Finding],
    total: int,
    invocation: Invocation = AS_INSTALLED,
) -> str:
    """What an interrupted run has: `mutants` are those with a verdict."""
    count = f"{len(mutants):,} of {total:,} have a verdict so far. {wording.counts(mutants)}."
    return _around_problems(_paragraphs(_hotspots(mutants)), findings, count, invocation)


def mutant(result: MutantResult, reaching: Mapping[str, Sequence[str]]) -> str:
    """One mutant in full. `reaching` gives, for each suite, the tests that run the edited code."""
    origin = wording.operator_set(result) + (f": {one_line(result.operator)}" if result.operator else "")
    head = [
        f"{wording.location(result)}  {one_line(result.id)}"
        + (f"  in {one_line(result.function)}" if result.function else ""),
        f"{one_line(result.name)} ({one_line(result.subject)}, {origin})",
    ]
    if result.why:
        head.append(f"Guards: {prose(result.why)}")
    suites = []
    for name, cell in result.suites.items():
        how, test = cell.how and f"by {cell.how}", cell.test and f"({one_line(cell.test)})"
        lines = [" ".join(filter(None, (f"{one_line(name)}: {cell.result}", how, test)))]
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
        "\n".join(wording.findings_of_explain(result.explanation)),
    )


def _around_problems(above: str, findings: Sequence[Finding], below: str, invocation: Invocation) -> str:
    room = MOST_LINES - len(f"{above}\n\n{below}".splitlines())
    return "\n\n".join(
        filter(None, (above, _paragraphs(*problems.paragraphs(findings, room, invocation)), below))
    )


def _hotspots(mutants: Sequence[MutantResult]) -> str:
    """Nothing if all the survivors are in one function."""
    spots = tally.hotspots(mutants)
    if sum(len(spot.functions) for spot in spots) < 2:
        return ""
    shown, rest = spots[:MOST_FILES], spots[MOST_FILES:]
    table = tables.hotspots(shown, MOST_FUNCTIONS // len(shown))
    if rest:
        counts = sum(each.unchecked for each in rest), sum(each.unreached for each in rest)
        table.rows.append([wording.plural(len(rest), "other file"), *(f"{count:,}" for count in counts)])
    return _table(table)


def _table(table: tables.Table) -> str:
    if not table.rows:
        return ""
    rows = [[one_line(name), *figures] for name, *figures in table.rows]
    align = ["left", *["right"] * (len(table.headers) - 1)]
    # As a plain row, the headers get no padding.
    cells = [table.headers, *rows]
    return tabulate(cells, tablefmt="plain", colalign=align, disable_numparse=True, preserve_whitespace=True)


def _few(title: str, items: Sequence[str]) -> str:
    more = len(items) - MOST_LISTED
    return _listing(title, [*items[:MOST_LISTED], f"and {more:,} more"] if more > 1 else items)


def _listing(title: str, items: Iterable[str]) -> str:
    lines = [f"  {one_line(item)}" for item in items]
    return "\n".join([title, *lines]) if lines else ""


def _indent(block: str) -> str:
    return "    " + block.replace("\n", "\n    ")


def _paragraphs(*parts: str) -> str:
    return printable("\n\n".join(part for part in parts if part))
