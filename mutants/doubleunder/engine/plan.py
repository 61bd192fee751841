"""For one mutant and one suite: where to fork, and which tests may be passed over. Pure.

Tests always run in their own order. One is passed over only if it neither reaches the mutant nor leaves any state.
"""

from dataclasses import dataclass
from functools import lru_cache

from doubleunder.engine.chart import Chart, members
from doubleunder.mutant import Mutant
from doubleunder.probe.protocol import Stop

# Passing over tests has to be checked by a later run, which is only worth it if they take this long when surveyed.
WORTH_SKIPPING_SECONDS = 0.15
WORTH_SKIPPING_SHARE = 0.3
FEW_TESTS_SHARE = 0.05


@dataclass(frozen=True)
class Attempt:
    stop: Stop
    tests: tuple[int, ...] | None = None  # None runs everything from the stop to the end of the session
    swaps: bool = False
    glances: bool = False


@dataclass(frozen=True)
class Plan:
    attempts: tuple[Attempt, ...]
    conclusive: bool  # if they all pass, nothing is left to check


def plan(chart: Chart, mutant: Mutant, *, is_unread: bool) -> Plan | None:
    """None if nothing was seen to reach the mutant. `is_unread` marks a constant that no code names."""
    seen = 0
    for site in mutant.sites:
        seen |= chart.seen_by(site)
    if not seen | chart.opaque:
        return None
    if is_unread and _worth_skipping(chart, chart.tests, 0) and not chart.opaque & 1:
        return Plan((), conclusive=False)

    site, *other_sites = mutant.sites
    wanted = seen | (chart.opaque & chart.loud)
    outside_tests = (seen | chart.opaque) & ~chart.tests
    if (
        other_sites
        or site.at_load
        or outside_tests
        or (site.file in chart.inspectors and mutant.shifts_lines)
    ):
        return _from_import(chart, mutant)

    attempts, covered, conclusive = [], 0, False
    for steps in (wanted, 0 if seen and _can_wait(chart, mutant) else chart.opaque):
        if steps := steps & ~covered:
            start = (chart.forkable & (steps ^ (steps - 1))).bit_length() - 1
            if start < 1:
                return _from_import(chart, mutant)
            rest = chart.tests >> start << start
            # State that the mutant had a hand in can fail any later test.
            chosen = rest if steps & chart.loud else _with_state(chart, steps) & rest
            tests = _shortened(chart, mutant, rest, chosen)
            attempts.append(Attempt(start - 1, tests, swaps=True, glances=tests is not None))
            covered |= rest if tests is None else chosen
            conclusive |= tests is None and not wanted & ~rest
    return Plan(tuple(attempts), conclusive and not mutant.shifts_lines)


def _can_wait(chart: Chart, mutant: Mutant) -> bool:
    """Whether tests that start processes can be left to the later check, as they are a small part of the suite."""
    return (
        mutant.origin == "generated" and chart.opaque.bit_count() < FEW_TESTS_SHARE * chart.tests.bit_count()
    )


def _from_import(chart: Chart, mutant: Mutant) -> Plan:
    stop = before_opening(chart, {site.file for site in mutant.sites}).stop
    rest = chart.tests >> stop + 1 << stop + 1 if isinstance(stop, int) else chart.tests
    tests = None if stop is None else _shortened(chart, mutant, rest, rest)
    return Plan((Attempt(stop, tests, glances=tests is not None),), conclusive=tests is None)


def _shortened(chart: Chart, mutant: Mutant, rest: int, chosen: int) -> tuple[int, ...] | None:
    """The chosen tests, or None if pytest might as well run all the rest."""
    in_full = chosen & ~chart.plain
    if mutant.origin == "catalog" or not _worth_skipping(chart, rest & ~in_full, in_full):
        return None
    return _numbers(chosen)


@lru_cache(maxsize=1024)  # mutants of one statement share the answer
def _numbers(steps: int) -> tuple[int, ...]:
    return tuple(step - 1 for step in members(steps))


def before_opening(chart: Chart, files: set[str]) -> Attempt:
    """Everything, from the last safe moment before any of the files is opened. The edit on disk does the rest."""
    stop: Stop = None
    first = min((chart.opened[file][0] for file in files if file in chart.opened), default=len(chart.names))
    for file, (step, is_safe) in chart.opened.items():
        stop = file if is_safe and step == 0 else stop
        if file in files:
            break
    # A child process opens files unseen.
    first = min(first, next(members(chart.opaque), first))
    start = (chart.forkable & ((2 << first) - 1)).bit_length() - 1
    return Attempt(start - 1 if start >= 1 else stop)


def order(chart: Chart) -> dict[Stop, int]:
    """The stops, in the order that a lead comes to them."""
    stops: list[Stop] = [None, *chart.opened, *range(len(chart.names))]
    return {stop: place for place, stop in enumerate(stops)}


def _with_state(chart: Chart, steps: int) -> int:
    chosen = steps | (chart.loud & ((1 << steps.bit_length()) - 1))
    for block in chart.blocks:
        if block & steps:
            chosen |= block
    return chosen


def _worth_skipping(chart: Chart, skipped: int, run: int) -> bool:
    enough = max(
        WORTH_SKIPPING_SECONDS, WORTH_SKIPPING_SHARE * sum(chart.seconds[step] for step in members(run))
    )
    saved = 0.0
    return any((saved := saved + chart.seconds[step]) > enough for step in members(skipped))
