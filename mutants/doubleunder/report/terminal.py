"""Writes what `run` and `show` print, as plain text."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tabulate import tabulate

from doubleunder.model.results import Cell, MutantResult, Results
from doubleunder.report import problems, tables, tally, wording
from doubleunder.report.invocation import AS_INSTALLED, Invocation
from doubleunder.report.tally import ReportedProblem
from doubleunder.report.text import hunks, one_line, prose, visible

# A CI runner obeys a log line that starts with "::", or holds "##[".
_LOG_COMMAND = re.compile(r"^([^\S\n]*:):|(##)\[", re.MULTILINE)
MOST_LINES = 80  # so that a whole run, with its progress, fits in a hundred
MOST_LISTED = 3
MOST_FILES = 4
MOST_FUNCTIONS = 8


def printable(text: str) -> str:
    """Make control characters, escape sequences and CI log commands visible. Newlines and tabs stay."""

    def with_last_character_spelt_out(command: re.Match[str]) -> str:
        return rf"{command[0][:-1]}\x{ord(command[0][-1]):x}"

    return _LOG_COMMAND.sub(with_last_character_spelt_out, visible(text))


def summary(results: Results, invocation: Invocation = AS_INSTALLED) -> str:
    """Return a run's problems and what to do about them, and then its tables. The headline is not included."""
    flaky = []
    fail_on_any_edit = []
    for subject in results.subjects:
        for suite in subject.suites:
            flaky += [f"{test} ({subject.name}, {suite.name})" for test in suite.flaky]
            fail_on_any_edit += [f"{test} ({subject.name}, {suite.name})" for test in suite.fails_any_edit]
    timeouts = [
        f"{wording.location(result)}  {result.id}  {result.name}"
        for result in results.mutants
        if result.verdict == "timeout"
    ]
    above = _paragraphs(
        _first_few("Timeouts, which count as catches:", timeouts),
        _first_few("Flaky tests, which both pass and fail on the same code:", flaky),
        _first_few("Tests that fail on any edit, and so catch nothing:", fail_on_any_edit),
        _first_few("Out of scope:", wording.unmutated(results)),
        _hotspots(results.mutants),
    )
    below = _paragraphs(
        *_suite_tables(results),
        _table(tables.operator_sets(results.mutants)),
        _table(tables.verdicts(results)) if results.mutants else "",
        "\n".join(wording.notes(results)),
    )
    return _around_problems(above, tally.problems(results), below, invocation)


def so_far(
    mutants: Sequence[MutantResult],
    reported: Sequence[ReportedProblem],
    total: int,
    invocation: Invocation = AS_INSTALLED,
) -> str:
    """Return the summary of an interrupted run. `mutants` are those that have a verdict, out of `total`."""
    count = f"{len(mutants):,} of {total:,} have a verdict so far. {wording.counts(mutants)}."
    return _around_problems(_paragraphs(_hotspots(mutants)), reported, count, invocation)


def mutant(result: MutantResult, reaching: Mapping[str, Sequence[str]]) -> str:
    """Describe one mutant in full. `reaching` gives, for each suite, the tests that run the edited code."""
    place = f"{wording.location(result)}  {one_line(result.id)}"
    if result.function:
        place += f"  in {one_line(result.function)}"
    origin = wording.operator_set(result)
    if result.operator:
        origin += f": {one_line(result.operator)}"
    head = [place, f"{one_line(result.name)} ({one_line(result.subject)}, {origin})"]
    if result.why:
        head.append(f"Guards: {prose(result.why)}")
    return _paragraphs(
        "\n".join(head),
        _indent(hunks(result.diff)),
        *(_cell(suite, cell, reaching.get(suite, ())) for suite, cell in result.suites.items()),
        f"Verdict: {result.verdict}. {wording.grounds(result)}",
        "\n".join(wording.findings_of_explain(result.explanation)),
    )


def _cell(suite: str, cell: Cell, reaching_tests: Sequence[str]) -> str:
    """Describe what one suite made of a mutant."""
    text = f"{one_line(suite)}: {cell.result}"
    if cell.how:
        text += f" by {cell.how}"
    if cell.test:
        text += f" ({one_line(cell.test)})"
    if cell.detail:
        text += "\n" + _indent(cell.detail.replace("\r\n", "\n").rstrip())
    if reaching_tests:
        title = f"Reached by {wording.plural(len(reaching_tests), 'test')}:"
        text += "\n" + _indent(_listing(title, reaching_tests))
    return text


def _around_problems(
    above: str, reported: Sequence[ReportedProblem], below: str, invocation: Invocation
) -> str:
    """Put as many problems between two texts as the summary has room for."""
    room = MOST_LINES - len(f"{above}\n\n{below}".splitlines())
    middle = _paragraphs(*problems.paragraphs(reported, room, invocation))
    return "\n\n".join(filter(None, (above, middle, below)))


def _suite_tables(results: Results) -> list[str]:
    texts = []
    for subject, mutants in tally.by_subject(results):
        if mutants:
            table = tables.suites(subject, mutants, results.scope.first_catch, is_narrow=True)
            texts.append(f"{one_line(subject.name)}\n{_table(table)}")
    return texts


def _hotspots(mutants: Sequence[MutantResult]) -> str:
    """Return a table of the worst files and functions, or nothing if all the survivors are in one function."""
    files = tally.hotspots(mutants)
    if sum(len(file.functions) for file in files) < 2:
        return ""
    shown, rest = files[:MOST_FILES], files[MOST_FILES:]
    table = tables.hotspots(shown, MOST_FUNCTIONS // len(shown))
    if rest:
        reached = sum(file.reached for file in rest)
        unreached = sum(file.unreached for file in rest)
        table.rows.append([wording.plural(len(rest), "other file"), f"{reached:,}", f"{unreached:,}"])
    return _table(table)


def _table(table: tables.FigureTable) -> str:
    if not table.rows:
        return ""
    rows = [[one_line(name), *figures] for name, *figures in table.rows]
    align = ["left"] + ["right"] * (len(table.headers) - 1)
    cells = [table.headers, *rows]  # pass the headers as a row, or tabulate would pad them
    return tabulate(cells, tablefmt="plain", colalign=align, disable_numparse=True, preserve_whitespace=True)


def _first_few(title: str, items: Sequence[str]) -> str:
    more = len(items) - MOST_LISTED
    if more > 1:
        items = [*items[:MOST_LISTED], f"and {more:,} more"]
    return _listing(title, items)


def _listing(title: str, items: Iterable[str]) -> str:
    """Return a title with an item on each line below it, or nothing if there are no items."""
    lines = [f"  {one_line(item)}" for item in items]
    return "\n".join([title, *lines]) if lines else ""


def _indent(block: str) -> str:
    return "    " + block.replace("\n", "\n    ")


def _paragraphs(*parts: str) -> str:
    return printable("\n\n".join(part for part in parts if part))
