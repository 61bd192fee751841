"""Builds the tables that the terminal, the Markdown and the page all show. Names in them are not yet escaped."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from doubleunder.model.results import How, MutantResult, OperatorSet, Results, SubjectResult
from doubleunder.report import numbers, tally, wording

UNREACHED_COLUMN = "In code that no test runs"
# What each set of operators edits.
_OPERATOR_SETS = {
    "hand-written": "the project's own rules",
    "mutmut": "values and operators",
    "structure": "statements and conditions",
    "idioms": "safeguards such as decorators",
    "siblings": "which field is read",
}
_WAYS_TO_FAIL = {
    "assertion": "on an assertion",
    "exception": "with another exception",
    "import": "on import",
    "crash": "in a crash",
    "timeout": "out of time",
}


class FigureTable(NamedTuple):
    """Holds a table in which each row has a name, and then figures. No column is there only to say 0."""

    headers: list[str]
    rows: list[list[str]]
    labels: dict[str, str]  # by header, the label of the mutants that a column counts

    def add_column(self, header: str, figures: Iterable[int | str], label: str | None = None) -> None:
        self.headers.append(header)
        if label:
            self.labels[header] = label
        for row, figure in zip(self.rows, figures, strict=True):
            row.append(figure if isinstance(figure, str) else f"{figure:,}")

    def add_column_if_any(self, header: str, counts: Sequence[int], label: str | None = None) -> None:
        if any(counts):
            self.add_column(header, counts, label)


def verdicts(results: Results) -> FigureTable:
    """Count each subject's verdicts, controls and skipped mutants, with a total if there are several subjects."""
    groups = [(subject.name, mutants) for subject, mutants in tally.by_subject(results)]
    skipped_by_subject = Counter(mutant.subject for mutant in results.skipped)
    skipped = [skipped_by_subject[subject.name] for subject in results.subjects]
    if len(groups) > 1:
        groups.append(("Total", list(results.mutants)))
        skipped.append(len(results.skipped))
    table = _by_label("Subject" if len(groups) > 1 else "Code", groups)
    controls = [sum(mutant.control for mutant in mutants) for _, mutants in groups]
    table.add_column_if_any("Controls", controls, "control")
    table.add_column_if_any("Skipped", skipped, "skipped")
    return table


def operator_sets(mutants: Iterable[MutantResult]) -> FigureTable:
    """Count the verdicts of each set of operators. There are no rows if mutmut's is the only set."""
    hand_written = wording.ORIGINS["catalog"]
    by_set = tally.grouped(tally.counted(mutants), wording.operator_set)
    if by_set.keys() <= {hand_written, "mutmut"}:
        return _by_label("Kind of edit", [])
    names = [name for name in (hand_written, *get_args(OperatorSet)) if name in by_set]
    return _by_label("Kind of edit", [(name, by_set[name]) for name in names])


def suites(
    subject: SubjectResult, mutants: Sequence[MutantResult], first_catch: bool, *, is_narrow: bool = False
) -> FigureTable:
    """Give each suite's coverage and catches. A narrow table has coverage only as percentages."""
    tallies = tally.suites(subject, mutants, first_catch)
    share = numbers.percentage if is_narrow else numbers.share
    coverages = [suite.coverage for suite in subject.suites]
    table = _named("Suite", [suite.name for suite in subject.suites])
    table.add_column("Tests", [suite.passed for suite in subject.suites])
    table.add_column("Lines", [share(coverage.lines_run, coverage.lines) for coverage in coverages])
    table.add_column("Branches", [share(coverage.branches_run, coverage.branches) for coverage in coverages])
    table.add_column("Catches", [tallied.catches for tallied in tallies])
    for how in get_args(How):
        table.add_column_if_any(how.title(), [tallied.hows[how] for tallied in tallies])
    table.add_column_if_any("Timeout", [tallied.timeouts for tallied in tallies])
    if len(tallies) > 1:
        table.add_column(
            "Alone", ["unknown" if tallied.alone is None else tallied.alone for tallied in tallies]
        )
    return table


def suites_key(subjects: Iterable[SubjectResult], mutants: Iterable[MutantResult]) -> list[str]:
    """Explain the words in a table of these subjects' suites."""
    cells = [cell for mutant in tally.counted(mutants) for cell in mutant.suites.values()]
    ways = {cell.how or cell.result for cell in cells}
    sentences = ["Lines and branches are the share of the code that the tests run."]
    if explained := [words for way, words in _WAYS_TO_FAIL.items() if way in ways]:
        sentences.append(f"Catches are split by how a test failed: {', '.join(explained)}.")
    if any(len(subject.suites) > 1 for subject in subjects):
        sentences.append("Alone counts the mutants that no other suite catches.")
    return sentences


def operator_sets_key(names: Iterable[str]) -> str:
    """Explain the rows of a table of these sets of operators."""
    return f"The edits are to {', '.join(f'{_OPERATOR_SETS[name]} ({name})' for name in names)}."


def hotspots(files: Sequence[tally.Hotspot], noun: str, most_files: int, most_functions: int) -> FigureTable:
    """Count the survivors of the worst files, and below each those of its worst functions. A row sums up the rest."""
    shown = files[:most_files]
    rows: list[tuple[str, Sequence[tally.Hotspot]]] = []
    for file in shown:
        rows.append((file.file, [file]))
        functions = file.functions[: most_functions // len(shown)]
        rows += [(f"  {spot.function or 'outside any function'}", [spot]) for spot in functions]
        if rest := file.functions[len(functions) :]:
            rows.append(("  the rest of the file", rest))
    if other_files := files[most_files:]:
        rows.append((numbers.plural(len(other_files), "other file"), other_files))
    table = _named("File and function", [name for name, _ in rows])
    table.add_column(f"{noun.capitalize()}s", [sum(spot.survivors for spot in spots) for _, spots in rows])
    table.add_column_if_any(UNREACHED_COLUMN, [sum(spot.unreached for spot in spots) for _, spots in rows])
    return table


def _named(title: str, names: Iterable[str]) -> FigureTable:
    """Return a table that has only the names of its rows so far."""
    return FigureTable([title], [[name] for name in names], {})


def _by_label(title: str, groups: Sequence[tuple[str, Sequence[MutantResult]]]) -> FigureTable:
    """Count each group's mutants by label, and give the share of them that is caught."""
    counts = [tally.labels(mutants) for _, mutants in groups]
    has_old_survivors = any(tally.has_old_survivors(mutants) for _, mutants in groups)
    table = _named(title, [name for name, _ in groups])
    table.add_column("Mutants", [by_label.total() for by_label in counts], "counted")
    for label in tally.LABELS:
        column = [by_label[label] for by_label in counts]
        if label in ("caught", "survived") or any(column):
            name = wording.label_name(label, has_old_survivors, is_plural=True)
            table.add_column("+ Timeouts" if label == "timeout" else name.capitalize(), column, label)
    table.add_column("Share caught", [numbers.percentage(*tally.caught_of(mutants)) for _, mutants in groups])
    return table
