"""For one mutant and one suite: which snapshots to run it from, and which tests. Pure.

The one rule: a mutant runs in a snapshot of the unmutated session, taken before its edit can first make a
difference, and from there every test runs, in order. Only `independent-tests` shortens the list.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

FRESH = 0  # the step before which nothing has happened: its snapshot is a new process


@dataclass(frozen=True)
class StepSet:
    """Steps of a session, by their numbers."""

    bits: int = 0

    @staticmethod
    def of(*steps: int) -> "StepSet":
        return StepSet(sum({1 << step for step in steps}))

    def __or__(self, other: "StepSet") -> "StepSet":
        return StepSet(self.bits | other.bits)

    def __and__(self, other: "StepSet") -> "StepSet":
        return StepSet(self.bits & other.bits)

    def __sub__(self, other: "StepSet") -> "StepSet":
        return StepSet(self.bits & ~other.bits)

    def __len__(self) -> int:
        return self.bits.bit_count()

    def __iter__(self) -> Iterator[int]:
        return (step for step, digit in enumerate(reversed(f"{self.bits:b}")) if int(digit))

    @property
    def first(self) -> int:
        return StepSet(self.bits & -self.bits).last

    @property
    def last(self) -> int:
        return self.bits.bit_length() - 1

    def up_to(self, step: int) -> "StepSet":
        """With that step."""
        return StepSet(self.bits % (1 << step + 1))


@dataclass(frozen=True)
class Reach:
    """What the coverage map says of the edit to one file."""

    file: str
    noticed: StepSet  # in any other step, the edit makes no difference
    loaded: int  # the step in which the session's own process first runs the file
    swappable: StepSet  # before these, the edit can be made in the loaded module


@dataclass(frozen=True)
class Attempt:
    snapshot: int
    swaps: tuple[str, ...] = ()  # the edited files that are loaded by then
    tests: StepSet | None = None  # None runs the rest of the session
    is_guess: bool = False  # only a few of `tests` run, and if they pass, the next attempt follows


Plan = tuple[Attempt, ...]  # each is the fallback of the one before; with none, the mutant can't be noticed


def plan(reaches: Sequence[Reach], snapshots: StepSet) -> Plan:
    """`snapshots` are the steps before which a fork is safe."""
    if not (noticed := noticed_in(reaches)):
        return ()
    swapped = unloaded = snapshots.up_to(noticed.first) | StepSet.of(FRESH)
    for reach in reaches:
        swapped &= swapped.up_to(reach.loaded) | reach.swappable
        unloaded = unloaded.up_to(reach.loaded)
    return tuple(
        Attempt(step, tuple(reach.file for reach in reaches if reach.loaded < step))
        for step in dict.fromkeys((swapped.last, unloaded.last, FRESH))
    )


def plan_independent(reaches: Sequence[Reach], snapshots: StepSet, tests: StepSet, passed: StepSet) -> Plan:
    """For tests that don't depend on each other. `passed` are known to pass with the mutant already."""
    noticed, in_order = noticed_in(reaches), plan(reaches, snapshots)
    if not noticed or noticed.last > tests.last:  # it matters at shutdown, which only a whole session has
        return in_order
    # The first test warms up what the others use. Any later, and its state would be no use to most of them.
    start = plan(reaches, snapshots.up_to(tests.first + 1))[0]
    is_static = noticed.first < tests.first  # any test may rest on what the startup has done
    if not (wanted := (tests if is_static else noticed) - passed):
        return ()
    attempts = replace(start, tests=wanted), *in_order
    return (replace(attempts[0], is_guess=True), *attempts) if is_static and not passed else attempts


def noticed_in(reaches: Sequence[Reach]) -> StepSet:
    return reduce(or_, (reach.noticed for reach in reaches))
