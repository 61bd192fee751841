"""The latest runs, and the tests that reached each line, for `show` and `audit`. No verdict is taken from here."""

from dataclasses import dataclass
from pathlib import Path

from doubleunder.cache.shelf import Shelf, state_folder
from doubleunder.config import Suite
from doubleunder.core.ids import digest
from doubleunder.engine.chart import Chart, members
from doubleunder.files.ownership import write_whole
from doubleunder.mutant import Mutant
from doubleunder.results import Scope

KEPT_RUNS = 10


@dataclass(frozen=True)
class Reach:
    tests: tuple[str, ...]
    lines: list[tuple[str, int, bool, str]]  # a chart's lines, with each set of tests in hexadecimal


def keep_run(root: Path, scope: Scope, results: bytes) -> None:
    write_whole(state_folder(root) / "runs" / f"{digest(ascii(scope))}.json", results)
    for old in runs(root)[KEPT_RUNS:]:
        old.unlink()


def runs(root: Path) -> list[Path]:
    """Newest first."""
    return sorted((state_folder(root) / "runs").glob("*.json"), key=lambda path: -path.stat().st_mtime_ns)


def keep_reach(root: Path, suite: Suite, chart: Chart) -> None:
    reach = Reach(chart.names, [(*line, hex(tests)) for line, tests in chart.lines.items()])
    Shelf(root, "reach", digest(suite)).write([reach], "")


def reaching(root: Path, suite: Suite, mutant: Mutant) -> list[str]:
    wanted = {(site.file, line, site.in_lambda) for site in mutant.sites for line in site.lines}
    for reach in Shelf(root, "reach", digest(suite)).read(Reach, ""):
        steps = {
            step for *line, tests in reach.lines if tuple(line) in wanted for step in members(int(tests, 16))
        }
        return [reach.tests[step] for step in sorted(steps)]
    return []
