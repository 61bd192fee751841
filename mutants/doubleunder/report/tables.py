"""The two tables that the terminal, Markdown and the page all show. Names in them are not yet escaped."""

from collections.abc import Sequence
from typing import NamedTuple

from ..results import MutantResult, Results, SubjectResult
from . import tally, wording


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[str]]  # a name, then figures


def verdicts(results: Results) -> Table:
    groups = [(subject.name, mutants) for subject, mutants in tally.by_subject(results)]
    if len(groups) > 1:
        groups.append(("Total", list(results.mutants)))
    rows = []
    for name, mutants in groups:
        found = tally.verdicts(mutants)
        controls = sum(mutant.control for mutant in mutants)
        figures = [found.total(), *(found[verdict] for verdict in tally.COUNTED), controls]
        rows.append([name, *(f"{figure:,}" for figure in figures)])
    return Table(["Subject", "Mutants", *(verdict.title() for verdict in tally.COUNTED), "Controls"], rows)


def suites(subject: SubjectResult, mutants: Sequence[MutantResult], first_catch: bool) -> Table:
    rows = [
        [
            suite.name,
            f"{suite.passed:,}",
            wording.share(suite.coverage.lines_run, suite.coverage.lines),
            wording.share(suite.coverage.branches_run, suite.coverage.branches),
            f"{catches:,}",
            f"{timeouts:,}",
            "unknown" if alone is None else f"{alone:,}",
        ]
        for suite, catches, timeouts, alone in tally.suites(subject, mutants, first_catch)
    ]
    return Table(["Suite", "Tests", "Lines", "Branches", "Catches", "By timeout", "Alone"], rows)
