"""The tables that the terminal, Markdown and the page all show. Names in them are not yet escaped."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from doubleunder.model.results import How, MutantResult, OperatorSet, Results, SubjectResult
from doubleunder.report import tally, wording


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[str]]  # a name, then figures


def verdicts(results: Results) -> Table:
    groups = [(subject.name, mutants) for subject, mutants in tally.by_subject(results)]
    skipped = Counter(each.subject for each in results.skipped)
    counts = [skipped[name] for name, _ in groups]
    if len(groups) > 1:
        groups.append(("Total", list(results.mutants)))
        counts.append(len(results.skipped))
    table = standings("Subject", groups)
    table.headers.extend(["Controls", *(["Skipped"] if skipped else [])])
    for row, (_, mutants), count in zip(table.rows, groups, counts, strict=True):
        row += [f"{sum(mutant.control for mutant in mutants):,}", *([f"{count:,}"] if skipped else [])]
    return table


def operator_sets(mutants: Iterable[MutantResult]) -> Table:
    """No rows unless there is a set other than mutmut's, which can then be read alone."""
    groups = tally.grouped(tally.counted(mutants), wording.operator_set)
    names = [name for name in (wording.ORIGINS["catalog"], *get_args(OperatorSet)) if name in groups]
    is_mixed = groups.keys() - {wording.ORIGINS["catalog"], "mutmut"}
    return standings("Operators", [(name, groups[name]) for name in names if is_mixed])


def standings(title: str, groups: Sequence[tuple[str, Sequence[MutantResult]]]) -> Table:
    found = [(name, tally.standings(mutants)) for name, mutants in groups]
    shown = [each for each in tally.STANDINGS if each in tally.COUNTED or any(own[each] for _, own in found)]
    rows = [[name, f"{own.total():,}", *(f"{own[each]:,}" for each in shown)] for name, own in found]
    return Table([title, "Mutants", *map(str.title, shown)], rows)


def suites(
    subject: SubjectResult, mutants: Sequence[MutantResult], first_catch: bool, *, is_narrow: bool = False
) -> Table:
    """A narrow one has coverage only as percentages."""
    tallies = tally.suites(subject, mutants, first_catch)
    hows = [how for how in get_args(How) if any(each.hows[how] for each in tallies)]

    def share(run: int, total: int) -> str:
        return wording.share(run, total).split()[0] if is_narrow else wording.share(run, total)

    rows = [
        [
            suite.name,
            f"{suite.passed:,}",
            share(suite.coverage.lines_run, suite.coverage.lines),
            share(suite.coverage.branches_run, suite.coverage.branches),
            *(f"{count:,}" for count in (catches, *(own[how] for how in hows), timeouts)),
            "unknown" if alone is None else f"{alone:,}",
        ]
        for suite, catches, timeouts, alone, own in tallies
    ]
    return Table(
        ["Suite", "Tests", "Lines", "Branches", "Catches", *map(str.title, hows), "Timeout", "Alone"], rows
    )


def hotspots(spots: Sequence[tally.Hotspot], functions_each: int) -> Table:
    rows = []
    for spot in spots:
        rows.append([spot.file, f"{spot.unchecked:,}", f"{spot.unreached:,}"])
        rows += [
            [f"  {each.function or 'outside any function'}", f"{each.unchecked:,}", f"{each.unreached:,}"]
            for each in spot.functions[:functions_each]
        ]
    return Table(["Survivors in", "Unchecked", "Unreached"], rows)
