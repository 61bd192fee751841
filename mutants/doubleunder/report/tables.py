"""Builds the tables that the terminal, the Markdown and the page all show. Names in them are not yet escaped."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from doubleunder.model.results import How, MutantResult, OperatorSet, Results, SubjectResult
from doubleunder.report import tally, wording


class FigureTable(NamedTuple):
    """Holds a table in which each row has a name, and then figures."""

    headers: list[str]
    rows: list[list[str]]

    def add_column(self, header: str, counts: Iterable[int]) -> None:
        self.headers.append(header)
        for row, count in zip(self.rows, counts, strict=True):
            row.append(f"{count:,}")


def verdicts(results: Results) -> FigureTable:
    """Count each subject's verdicts, controls and skipped mutants, with a total if there are several subjects."""
    groups = [(subject.name, mutants) for subject, mutants in tally.by_subject(results)]
    skipped_by_subject = Counter(mutant.subject for mutant in results.skipped)
    skipped = [skipped_by_subject[subject.name] for subject in results.subjects]
    if len(groups) > 1:
        groups.append(("Total", list(results.mutants)))
        skipped.append(len(results.skipped))
    table = _by_label("Subject", groups)
    table.add_column("Controls", [sum(mutant.control for mutant in mutants) for _, mutants in groups])
    if results.skipped:
        table.add_column("Skipped", skipped)
    return table


def operator_sets(mutants: Iterable[MutantResult]) -> FigureTable:
    """Count the verdicts of each set of operators. There are no rows if mutmut's is the only set."""
    hand_written = wording.ORIGINS["catalog"]
    by_set = tally.grouped(tally.counted(mutants), wording.operator_set)
    if by_set.keys() <= {hand_written, "mutmut"}:
        return _by_label("Operators", [])
    names = [name for name in (hand_written, *get_args(OperatorSet)) if name in by_set]
    return _by_label("Operators", [(name, by_set[name]) for name in names])


def suites(
    subject: SubjectResult, mutants: Sequence[MutantResult], first_catch: bool, *, is_narrow: bool = False
) -> FigureTable:
    """Give each suite's coverage and catches. A narrow table has coverage only as percentages."""
    tallies = tally.suites(subject, mutants, first_catch)
    hows = [how for how in get_args(How) if any(suite_tally.hows[how] for suite_tally in tallies)]
    share = wording.percentage if is_narrow else wording.share
    rows = [
        [
            suite.name,
            f"{suite.passed:,}",
            share(suite.coverage.lines_run, suite.coverage.lines),
            share(suite.coverage.branches_run, suite.coverage.branches),
            f"{catches:,}",
            *(f"{by_how[how]:,}" for how in hows),
            f"{timeouts:,}",
            "unknown" if alone is None else f"{alone:,}",
        ]
        for suite, catches, timeouts, alone, by_how in tallies
    ]
    headers = ["Suite", "Tests", "Lines", "Branches", "Catches", *map(str.title, hows), "Timeout", "Alone"]
    return FigureTable(headers, rows)


def hotspots(files: Sequence[tally.Hotspot], functions_each: int) -> FigureTable:
    """Count each file's survivors, and below it those of its worst functions."""
    rows = []
    for file in files:
        rows.append([file.file, f"{file.reached:,}", f"{file.unreached:,}"])
        for spot in file.functions[:functions_each]:
            rows.append(
                [f"  {spot.function or 'outside any function'}", f"{spot.reached:,}", f"{spot.unreached:,}"]
            )
    return FigureTable(["Survivors in", "Unchecked", "Unreached"], rows)


def _by_label(title: str, groups: Sequence[tuple[str, Sequence[MutantResult]]]) -> FigureTable:
    """Count each group's mutants by label. Known and inherited survivors have a column only if there are any."""
    counts = [tally.labels(mutants) for _, mutants in groups]
    table = FigureTable([title], [[name] for name, _ in groups])
    table.add_column("Mutants", [by_label.total() for by_label in counts])
    for label in tally.LABELS:
        column = [by_label[label] for by_label in counts]
        if label in tally.COUNTED or any(column):
            table.add_column(label.title(), column)
    return table
