"""A run after one test is edited, and another after one function is, against the cold run."""

import contextlib
import re

from tests.benchmarks.speed import tools
from tests.benchmarks.speed.table import Table, going_on, number

# Each renames a local variable. That changes the syntax tree, but not which mutants fall in the sample.
EDITS = {
    "one test edited": ("tests/test_utils.py", "def test_get_value_for_nested_object(", ("tri", "triangle")),
    "one function edited": ("src/marshmallow/utils.py", "def from_timestamp(", ("exc", "error")),
}


def run(plan):
    projects = plan.projects(["marshmallow"])
    table = Table(
        "Reruns on marshmallow",
        *("Mode".ljust(9), "Run".ljust(17), "Mutants".ljust(10), "CPU s", "Wall s"),
        *("Times faster, CPU", "Times faster, clock"),
    )
    for project in projects:
        for mode in tools.MODES:
            with going_on(f"rerun, {mode}"):
                for label, cold, run in _runs(plan, project, mode):
                    gains = number(cold.cpu / run.cpu, 2), number(cold.wall / run.wall, 2)
                    table.add(mode, label, run.sample, number(run.cpu), number(run.wall), *gains)


def _runs(plan, project, mode):
    cold = plan.cold(project, mode)
    yield "cold", cold, cold
    for label, (file, function, names) in EDITS.items():
        project.restore_state(mode)
        with _renamed(project.root / file, function, *names):
            run = tools.doubleunder(project, mode, plan.one_in(project, mode))
        yield label, cold, run


@contextlib.contextmanager
def _renamed(file, function, old, new):
    original = file.read_text("utf-8")
    start = original.index(function)
    end = original.index("\n\n\n", start)
    edited = re.sub(rf"\b{old}\b", new, original[start:end])
    try:
        file.write_text(original[:start] + edited + original[end:], "utf-8")
        yield
    finally:
        file.write_text(original, "utf-8")
