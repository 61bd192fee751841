"""Shows that a suite passes the unmutated code, and keeps what that run says about it."""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import psutil

from doubleunder.engine import plain
from doubleunder.engine.outcome import Outcome
from doubleunder.engine.processes import Limits
from doubleunder.engine.workshop import Target, Workshop
from doubleunder.errors import BaselineError, IncompleteError
from doubleunder.files import layout
from doubleunder.mutant import Mutant
from doubleunder.results import Coverage

SLOWDOWN = 10  # a step may take this many times as long as the baseline's slowest, on top of `timeout`
GIB = 2**30
MAX_MEMORY = 4 * GIB
OUTPUT_TAIL_BYTES = 6000


@dataclass(frozen=True)
class Baseline:
    target: Target
    passed: int
    skipped: int
    coverage: dict[str, Coverage]
    lines_run: dict[str, frozenset[int]]
    inspected: frozenset[str]  # source files that a test read as text
    spawns: bool  # it starts processes, which may reach anything
    shares: bool  # it uses files or ports outside its copy, so two runs at once would collide
    limits: Limits
    modules: dict[str, str]  # all that it imported, with their files
    opened: frozenset[str] | None
    outside_files: tuple[str, ...]
    variables: tuple[str, ...]
    patterns: list[tuple[str, int]]  # the regular expressions that it compiled, with their flags

    def reaches(self, mutant: Mutant) -> bool:
        return self.spawns or any(
            site.file in self.inspected or not self.lines_run[site.file].isdisjoint(site.lines)
            for site in mutant.sites
        )


def measure_all(
    workshop: Workshop, targets: Sequence[Target], announce: Callable[[Baseline], None]
) -> list[Baseline]:
    def measure(target: Target, *, has_company: bool) -> Baseline | None:
        outcome, output = _run(workshop, target)
        if has_company and outcome.kind != "passed" and outcome.facts.get("shares"):
            return None  # it may have collided with another suite
        announce(baseline := _check(workshop, target, outcome, output))
        return baseline

    def measure_alone(target: Target) -> Baseline:
        with workshop.alone(if_shared=True):
            baseline = measure(target, has_company=False)
        assert baseline
        return baseline

    has_company = min(len(targets), workshop.jobs) > 1
    first_tries = workshop.each(lambda _, target: measure(target, has_company=has_company), targets)
    return [baseline or measure_alone(target) for target, baseline in zip(targets, first_tries, strict=True)]


def _run(workshop: Workshop, target: Target) -> tuple[Outcome, str]:
    with tempfile.TemporaryFile(dir=workshop.scratch) as output:
        outcome = plain.run(workshop, target, {}, None, mode="baseline", output=output)
        output.seek(max(output.seek(0, os.SEEK_END) - OUTPUT_TAIL_BYTES, 0))
        return outcome, output.read().decode(errors="replace")


def _check(workshop: Workshop, target: Target, outcome: Outcome, output: str) -> Baseline:
    suite, facts = target.suite, outcome.facts
    if outcome.kind == "void":
        raise IncompleteError(f"{output}\nSuite {suite} has no baseline: {outcome.detail}.")
    if outcome.kind != "passed":
        raise BaselineError(
            f"{output}\nSuite {suite} fails on the unmutated code, at {outcome.step}: {outcome.detail}."
        )
    if not facts["passed"]:
        raise BaselineError(f"Suite {suite} runs no test ({facts['skipped']} skipped).")
    if stray := _other_copy(workshop, target, facts["modules"]):
        raise BaselineError(
            f"Suite {suite} tests another copy of the source, which no mutant would change: {stray}"
        )

    libraries = {file for file in facts["modules"].values() if not file.startswith(str(workshop.scratch))}
    return Baseline(
        target=target,
        passed=facts["passed"],
        skipped=facts["skipped"],
        coverage={file: Coverage(*measured["counts"]) for file, measured in facts["files"].items()},
        lines_run={file: frozenset(measured["run"]) for file, measured in facts["files"].items()},
        inspected=frozenset(facts["inspected"]),
        spawns=facts["spawns"],
        shares=facts["shares"],
        limits=_limits(workshop, facts),
        modules=facts["modules"],
        opened=outcome.opened,
        outside_files=tuple(sorted({*facts["outside_files"], *libraries})),
        variables=tuple(facts["variables"]),
        patterns=facts["patterns"],
    )


def _limits(workshop: Workshop, facts: dict[str, Any]) -> Limits:
    startup, *tests = facts["seconds"]
    floor = workshop.config.timeout
    share = min(MAX_MEMORY, psutil.virtual_memory().total // (2 * workshop.jobs))
    return Limits(
        startup=floor + SLOWDOWN * startup,
        test=floor + SLOWDOWN * max(tests),
        memory=max(share, 4 * facts["memory"], GIB),
        output=GIB + SLOWDOWN * facts["written"],
    )


def _other_copy(workshop: Workshop, target: Target, modules: dict[str, str]) -> str | None:
    """A source file that was imported from the user's own folder, or a module of its name from anywhere else."""
    names = layout.import_names(workshop.pristine.root, target.files)
    originals = {str(workshop.config.root / file) for file in target.files}
    basenames = {os.path.basename(file) for file in target.files}
    for name, file in modules.items():
        if file.startswith(str(workshop.scratch)):
            continue
        is_namesake = name in names and name.partition(".")[0] not in sys.stdlib_module_names
        is_probe = name == "__main__" or name.startswith("_doubleunder_probe")
        if not is_probe and (
            is_namesake or (os.path.basename(file) in basenames and os.path.realpath(file) in originals)
        ):
            return f"it imported {name} from {file}"
    return None
