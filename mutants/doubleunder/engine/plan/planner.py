"""This module plans one mutant's attempts against one suite: which snapshots to start from, and which tests to run.

There is one rule. A mutant runs in a snapshot of the unmutated session, taken before its edit can first make a
difference, and from there every test runs, in order. Only `independent-tests` shortens the list of tests.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

FRESH = 0  # the first step. Nothing has happened before it, so its snapshot is simply a new process


@dataclass(frozen=True)
class StepSet:
    """This is a set of a session's steps, by their numbers. An empty one has -1 as its first and its last."""

    bits: int = 0

    @staticmethod
    def of(*steps: int) -> "StepSet":
        return StepSet(reduce(or_, (1 << step for step in steps), 0))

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
        """Return the steps up to and including `step`."""
        return StepSet(self.bits % (1 << step + 1))


@dataclass(frozen=True)
class Reach:
    """This is what the coverage map says about a mutant's edit to one file."""

    file: str
    noticed: StepSet  # in any other step, the edit makes no difference
    loaded: int  # the step in which the session's own process first runs the file
    swappable: StepSet  # the steps at whose snapshots the edit can be made in the loaded module


@dataclass(frozen=True)
class Attempt:
    """This is one way to run a mutant."""

    snapshot: int  # it starts just before this step
    swaps: tuple[str, ...] = ()  # the edited files that are loaded by then, and so need the edit in memory
    tests: StepSet | None = None  # None runs the rest of the session
    is_guess: bool = False  # it can only catch the mutant: if it passes, the next attempt follows
    borrows: bool = False  # it uses a service, such as a database, that its fork server has set up
    is_scout: bool = False  # it decides nothing, and only looks for a test that the next attempt should try


LAST_RESORT = Attempt(FRESH)  # a whole session in a new process, which is what plain pytest would run

# Each attempt is the fallback of the one before it. An empty plan means that no step can notice the mutant.
Plan = tuple[Attempt, ...]


def plan(reaches: Sequence[Reach], snapshots: StepSet) -> Plan:
    """Plan for tests that run in order. `snapshots` are the steps before which a fork is safe.

    The attempts start from the latest snapshot at which the edit can be swapped in, from the latest one before
    its files are imported, and from a new process.
    """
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
    """Plan for tests that don't depend on each other. Those in `passed` have already passed with the mutant.

    It first tries only the tests that may notice the edit, and falls back on the plan that runs them all in order.
    """
    noticed, in_order = noticed_in(reaches), plan(reaches, snapshots)
    if not noticed or noticed.last > tests.last:  # it matters at shutdown, which only a whole session has
        return in_order
    # Start no later than just after the first test, which has warmed up what the others use.
    start = plan(reaches, snapshots.up_to(tests.first + 1))[0]
    is_static = noticed.first < tests.first  # then any test may depend on what the edit did at startup
    if not (wanted := (tests if is_static else noticed) - passed):
        return ()
    attempts = replace(start, tests=wanted), *in_order
    return (replace(attempts[0], is_guess=True), *attempts) if is_static and not passed else attempts


def plan_scouting(reaches: Sequence[Reach], snapshots: StepSet, tests: StepSet) -> Plan:
    """Plan a quick look for an independent test that catches a static mutant, if the edit can be swapped in.

    The edit is made after the collection, which saves most of a trial's time. But the session has then started
    without it, so the outcome proves nothing.
    """
    in_tests = [replace(reach, noticed=reach.noticed & tests) for reach in reaches]
    return tuple(
        replace(attempt, tests=noticed_in(in_tests), is_scout=True)
        for attempt in plan(in_tests, snapshots.up_to(tests.first + 1))
        if attempt.snapshot >= tests.first
    )[:1]


def plan_borrowing(reaches: Sequence[Reach], snapshots: StepSet, lends_from: int) -> Plan:
    """Plan the attempt that borrows its server's database, if any snapshot from `lends_from` on will serve.

    It is only a guess. It can't run the session's teardown, and an earlier trial may have left a row that hides the
    edit. So a mutant that passes goes on to an attempt that sets up a database of its own.
    """
    return tuple(
        replace(attempt, is_guess=True, borrows=True)
        for attempt in plan(reaches, snapshots)
        if attempt.snapshot >= lends_from
    )[:1]


def noticed_in(reaches: Sequence[Reach]) -> StepSet:
    """Return the steps that may notice the edit to any of a mutant's files."""
    return reduce(or_, (reach.noticed for reach in reaches))
