"""Has coverage.py turn the arcs that a baseline ran into counts of lines and branches."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from doubleunder.analysis.deep_stack import call_with_deep_stack
from doubleunder.model.results import Coverage

Arcs = Mapping[str, Sequence[tuple[int, int]]]  # by file


def counts(root: Path, arcs: Arcs, *, has_branches: bool) -> dict[str, Coverage]:
    """Return how many lines and branches each file has, and how many of them ran. Unmeasured branches count as none."""
    import coverage  # slow to import, and only a run needs it

    analyst = coverage.Coverage(data_file=None, config_file=False, branch=has_branches)
    if has_branches:
        analyst.get_data().add_arcs({str(root / file): own for file, own in arcs.items()})
    else:
        analyst.get_data().add_lines({str(root / file): lines for file, lines in lines_run(arcs).items()})

    def analysis_of(path: str) -> tuple[Any, list[tuple[int, int]]]:
        analysis = analyst._analyze(path)  # the public calls would parse the file twice
        return analysis, list(analysis.branch_stats().values())

    found = {}
    for file in arcs:
        analysis, branches = call_with_deep_stack(partial(analysis_of, str(root / file)))
        found[file] = Coverage(
            lines=len(analysis.statements),
            lines_run=len(analysis.statements) - len(analysis.missing),
            branches=sum(exits for exits, _ in branches),
            branches_run=sum(taken for _, taken in branches),
        )
    return found


def lines_run(arcs: Arcs) -> dict[str, frozenset[int]]:
    """Return the lines of each file that ran."""
    return {file: frozenset(line for arc in own for line in arc if line > 0) for file, own in arcs.items()}
