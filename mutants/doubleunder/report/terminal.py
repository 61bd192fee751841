"""Writes what `run` and `show` print, as plain text."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tabulate import tabulate

from doubleunder.model.results import Cell, MutantResult, Results
from doubleunder.records import known
from doubleunder.report import advice, entries, numbers, problems, run_wording, tables, tally, wording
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
    generated = sorted({mutant.file for mutant in results.skipped if mutant.rule == "generated"})
    above = _paragraphs(
        _first_few("Timeouts, which count as catches:", timeouts),
        _first_few("Flaky tests, which both pass and fail on the same code:", flaky),
        _first_few("Tests that fail on any edit, and so catch nothing:", fail_on_any_edit),
        _first_few("Out of scope:", run_wording.unmutated(results)),
        _first_few("Skipped as generated:", generated),
        _where_survivors_are(results.mutants, results.sources),
    )
    below = _paragraphs(
        *_suite_tables(results),
        _operator_sets(results.mutants),
        _table(tables.verdicts(results)) if results.mutants else "",
        "\n".join(filter(None, [*run_wording.notes(results), run_wording.share_caught(results)])),
    )
    return _around_problems(
        above, below, results.mutants, tally.problems(results), results.sources, invocation
    )


def so_far(
    mutants: Sequence[MutantResult],
    reported: Sequence[ReportedProblem],
    sources: Mapping[str, str],
    total: int,
    invocation: Invocation = AS_INSTALLED,
) -> str:
    """Return the summary of an interrupted run. `mutants` are those that have a verdict, out of `total`."""
    count = f"{len(mutants):,} of {total:,} have a verdict so far. {run_wording.counts(mutants)}."
    above = _paragraphs(_where_survivors_are(mutants, sources))
    return _around_problems(above, count, mutants, reported, sources, invocation)


def mutant(
    result: MutantResult, reaching: Mapping[str, Sequence[str]], invocation: Invocation = AS_INSTALLED
) -> str:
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
    next_steps = advice.sentences(advice.for_survivor(result))
    next_steps = [step for step in next_steps if not step.startswith("`doubleunder show ")]  # this is `show`
    return _paragraphs(
        "\n".join(head),
        _indent(hunks(result.diff)),
        *(_cell(suite, cell, reaching.get(suite, ())) for suite, cell in result.suites.items()),
        f"Verdict: {result.verdict}. {wording.grounds(result)}",
        "\n".join(wording.findings_of_explain(result.explanation)),
        invocation.adapt("\n".join(next_steps)),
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
        title = f"Reached by {numbers.plural(len(reaching_tests), 'test')}:"
        text += "\n" + _indent(_listing(title, reaching_tests))
    return text


def _around_problems(
    above: str,
    below: str,
    mutants: Sequence[MutantResult],
    reported: Sequence[ReportedProblem],
    sources: Mapping[str, str],
    invocation: Invocation,
) -> str:
    """Put as many problems between two texts as the summary has room for."""
    room = MOST_LINES - len(f"{above}\n\n{below}".splitlines())
    middle = _paragraphs(*problems.paragraphs(reported, mutants, sources, room, invocation))
    return "\n\n".join(filter(None, (above, middle, below)))


def _suite_tables(results: Results) -> list[str]:
    texts = []
    for subject, mutants in tally.by_subject(results):
        if mutants:
            table = tables.suites(subject, mutants, results.scope.first_catch, is_narrow=True)
            texts.append(f"{one_line(subject.name)}\n{_table(table)}")
    if texts:
        texts[-1] = "\n".join([texts[-1], *tables.suites_key(results.subjects, results.mutants)])
    return texts


def _terms(mutants: Sequence[MutantResult]) -> list[str]:
    """Say what the words mean that the entries of these mutants will use."""
    sentences = ["A mutant is your code with one small edit. It survives if all the tests still pass."]
    sentences.append(
        f"The gate is this run's pass or fail, and any {run_wording.survivor_noun(mutants)} fails it."
    )
    if tally.labelled(mutants, "known"):
        sentences.append(
            f"A known survivor is on record in {known.FILE}, to be caught later, and fails nothing."
        )
    if any(map(tally.witness, tally.labelled(mutants, "survived"))):
        sentences.append("A witness is a call that gives a different result with the edit.")
    return sentences


def _where_survivors_are(mutants: Sequence[MutantResult], sources: Mapping[str, str]) -> str:
    """Say what survivors are and how they are spread. If they are in several functions, add a table of the worst."""
    survivors = tally.labelled(mutants, "survived")
    if not survivors:
        return ""
    noun = run_wording.survivor_noun(mutants)
    sentences = "\n".join([*_terms(mutants), *run_wording.spread(entries.entries(survivors, sources), noun)])
    files = tally.hotspots(survivors)
    if sum(len(file.functions) for file in files) < 2:
        return sentences
    return f"{sentences}\n\n{_table(tables.hotspots(files, noun, MOST_FILES, MOST_FUNCTIONS))}"


def _operator_sets(mutants: Sequence[MutantResult]) -> str:
    table = tables.operator_sets(mutants)
    return (
        f"{_table(table)}\n{tables.operator_sets_key(name for name, *_ in table.rows)}" if table.rows else ""
    )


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
