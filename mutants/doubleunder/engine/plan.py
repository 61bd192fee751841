"""For one mutant and one suite: where to fork, and which tests may be passed over. Pure.

Tests always run in their own order, and one that leaves state is never passed over on the way to another.
"""

from dataclasses import dataclass
from functools import lru_cache

from doubleunder.engine.chart import Chart, members
from doubleunder.mutant import Mutant
from doubleunder.probe.protocol import Stop

# A shortened trial has to be checked by a later run, so it must save this much of the surveyed time.
WORTH_SKIPPING_SECONDS = 0.03
WORTH_SKIPPING_SHARE = 0.1


@dataclass(frozen=True)
class Attempt:
    stop: Stop
    tests: tuple[int, ...] | None = None  # None runs everything from the stop to the end of the session
    swaps: bool = False
    glances: int = 0  # steps to call directly
    twice: int = 0  # as in a trial
    watches_state: bool = False  # it relies on the mutant leaving no state for the tests that it passes over


@dataclass(frozen=True)
class Plan:
    attempts: tuple[Attempt, ...]
    conclusive: bool  # if they all pass, nothing is left to check
    check: Attempt | None = (
        None  # otherwise, one that would be conclusive after them, without collecting again
    )


def plan(chart: Chart, mutant: Mutant, *, is_unread: bool) -> Plan | None:
    """None if nothing was seen to reach the mutant. `is_unread` marks a constant that no code names."""
    seen = opaque = 0
    for site in mutant.sites:
        seen |= chart.seen_by(site)
        opaque |= chart.may_reach(site) if mutant.origin == "generated" else chart.opaque
    if not seen | opaque:
        return None
    if is_unread and _worth_skipping(chart, chart.tests, 0) and not chart.opaque & 1:
        return Plan((), conclusive=False)

    site, *other_sites = mutant.sites
    outside_tests = (seen | opaque) & ~chart.tests
    if (
        other_sites
        or site.at_load
        or outside_tests
        or (site.file in chart.inspectors and mutant.shifts_lines)
    ):
        return _from_import(chart, mutant)

    wanted = seen | (opaque & chart.loud)
    attempts, covered, conclusive = [], 0, False
    for steps in (wanted, opaque):
        if steps := steps & ~covered:
            first = steps | seen  # a lead that has run the unmutated lines is no place to start
            start = (chart.forkable & (first ^ (first - 1))).bit_length() - 1
            if start < 1:
                return _from_import(chart, mutant)
            rest = chart.tests >> start << start
            # State that the mutant had a hand in can fail any later test.
            chosen = rest if steps & chart.loud else with_state(chart, steps) & rest
            parts = _shortened(chart, mutant, rest, chosen)
            glances = chart.glanceable & ~(steps & -steps)  # the first will most likely fail
            attempts += [
                Attempt(
                    start - 1,
                    numbers(part),
                    swaps=True,
                    glances=glances,
                    watches_state=chosen != rest,
                )
                for part in parts
            ] or [Attempt(start - 1, swaps=True)]
            covered |= chosen if parts else rest
            conclusive |= not parts and not wanted & ~rest
    # A lead makes sure that it hasn't reached the mutant, but can't speak for its children.
    if mutant.shifts_lines or chart.opaque & ~opaque & ~tests_from(chart, attempts[0].stop):
        return Plan(tuple(attempts), conclusive=False)
    return Plan(tuple(attempts), conclusive, check=Attempt(attempts[0].stop, swaps=True) if seen else None)


def seconds(chart: Chart, attempt: Attempt) -> float:
    """Of an attempt that runs to the end, going by the survey."""
    return sum(chart.seconds[attempt.stop + 1 if isinstance(attempt.stop, int) else 0 :])


def before_opening(chart: Chart, files: set[str]) -> Attempt:
    """Everything, from the last safe moment before any of the files is opened. The edit on disk does the rest."""
    stop: Stop = None
    first = min((chart.opened[file][0] for file in files if file in chart.opened), default=len(chart.names))
    for file, (step, is_safe) in chart.opened.items():
        stop = file if is_safe and step == 0 else stop
        if file in files:
            break
    first = min(first, next(members(chart.opaque), first))  # a child process opens files unseen
    start = (chart.forkable & ((2 << first) - 1)).bit_length() - 1
    return Attempt(start - 1 if start >= 1 else stop)


def order(chart: Chart) -> dict[Stop, int]:
    """The stops, in the order that a lead comes to them."""
    stops: list[Stop] = [None, *chart.opened, *range(len(chart.names))]
    return {stop: place for place, stop in enumerate(stops)}


def with_state(chart: Chart, steps: int) -> int:
    """These steps, and the earlier ones that they may depend on."""
    chosen = steps | (chart.loud & ((1 << steps.bit_length()) - 1))
    for block in chart.blocks:
        if block & steps:
            chosen |= block
    return chosen


def tests_from(chart: Chart, stop: Stop) -> int:
    return chart.tests >> stop + 1 << stop + 1 if isinstance(stop, int) else chart.tests


@lru_cache(maxsize=1024)  # mutants of one statement share the answer
def numbers(steps: int) -> tuple[int, ...]:
    return tuple(step - 1 for step in members(steps))


def _from_import(chart: Chart, mutant: Mutant) -> Plan:
    whole = before_opening(chart, {site.file for site in mutant.sites})
    rest = tests_from(chart, whole.stop)
    if parts := [] if whole.stop is None else _shortened(chart, mutant, rest, rest):
        return Plan(
            tuple(Attempt(whole.stop, numbers(part), glances=chart.glanceable) for part in parts),
            conclusive=False,
        )
    return Plan((whole,), conclusive=True)


def _shortened(chart: Chart, mutant: Mutant, rest: int, chosen: int) -> list[int]:
    """The chosen tests, with the slow ones apart. Empty if pytest might as well run all the rest."""
    slow = chosen & chart.slow
    quick = chosen & ~slow
    slow &= (1 << quick.bit_length()) - 1  # the others are in nobody's way
    in_full = chosen & ~chart.small
    if mutant.origin == "catalog" or not _worth_skipping(chart, rest & ~in_full, in_full):
        return []
    return [chosen & ~slow, with_state(chart, slow) & rest] if slow else [chosen]


def _worth_skipping(chart: Chart, skipped: int, run: int) -> bool:
    running = sum(chart.seconds[step] for step in members(run))
    enough, saved = max(WORTH_SKIPPING_SECONDS, WORTH_SKIPPING_SHARE * running), 0.0
    return any((saved := saved + chart.seconds[step]) > enough for step in members(skipped))
