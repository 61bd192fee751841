"""Holds what one unmutated session reached in each of its steps, and where it can be forked."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress, count

from doubleunder.engine.plan.planner import FRESH, Reach, StepSet
from doubleunder_worker.protocol import COLLECTING, STARTUP, MapFacts, Step, Trap, function_of
from doubleunder_worker.source.places import Footprint

NONE = StepSet()
# pytest names a case after its value, or else after its place, as in `test_fee[order3]`.
NUMBERED_ID = re.compile(r"(?<=[A-Za-z_])\d+(?=[-\]])")


@dataclass(frozen=True)
class CoverageMap:
    """Answers a planner's questions about one suite. Steps go by their numbers."""

    steps: Sequence[Step]
    hits: Mapping[Trap, StepSet]  # the steps that fired each trap
    opaque: StepSet  # these behave differently when the source is instrumented, so they may reach anything
    drawing: StepSet  # these use a random generator that nobody seeded
    unordered: Mapping[str, StepSet]  # test functions whose cases may come in another order next time
    is_isolated: bool = False  # the project declares that each worker has services of its own

    def reach(self, footprint: Footprint, *, is_covered: bool) -> Reach:
        """Return where the session may notice an edit. `is_covered` says that the baseline ran its lines."""
        file = footprint.file
        unseen = self.reads.get(file, NONE) | self.opaque
        if is_covered and not self.hits.get(footprint.reach):  # the two runs went different ways
            unseen |= self.everything - StepSet.of(FRESH)
        # A swap leaves the code below the edit with its old line numbers, which such steps may look at.
        can_swap = footprint.swap and not (footprint.shifts_lines and unseen)
        return Reach(
            file,
            noticed=self.hits.get(footprint.effect, NONE) | unseen,
            loaded=self._loads[file].first if file in self._loads else len(self.steps),
            swappable=self.everything - self._running.get(file, NONE) if can_swap else NONE,
        )

    def position(self, name: str) -> int:
        """Return the number of the step that has this name.

        If the name covers several steps, as STARTUP or a test function does, it is the last of them. An unknown name
        gives the shutdown.
        """
        if name == STARTUP:
            return self.tests.first - 1
        return self._positions.get(name) or self._positions.get(function_of(name)) or len(self.steps) - 1

    def name(self, step: int) -> str:
        """Return a name that is sure to cover the same test in another process: its own, or its function's."""
        name = self.steps[step].name
        return function_of(name) if function_of(name) in self.unordered else name

    def collected_in(self, step: int) -> list[str]:
        """Return the file that pytest is collecting during a step, as a list that is empty if there is none."""
        if self.steps[step].kind != "startup":
            return []
        names = (earlier.name for earlier in reversed(self.steps[: step + 1]))
        return [name.removeprefix(COLLECTING) for name in names if name.startswith(COLLECTING)][:1]

    def with_all_cases(self, steps: StepSet) -> StepSet:
        """Add the other cases of each function whose cases may come in another order."""
        return _with_all_cases(steps, self.unordered.values())

    def seconds(self, first: int, last: int) -> float:
        """Return how long the steps from `first` to `last` took, including both."""
        return self._elapsed[last + 1] - self._elapsed[first]

    def having(self, *effects: str) -> StepSet:
        """Return the steps that have any of these effects."""
        return StepSet.of(
            *(number for number, step in enumerate(self.steps) if step.effects.keys() & effects)
        )

    @cached_property
    def everything(self) -> StepSet:
        return StepSet.of(*range(len(self.steps)))

    @cached_property
    def tests(self) -> StepSet:
        return StepSet.of(*(number for number, step in enumerate(self.steps) if step.kind == "test"))

    @cached_property
    def setup(self) -> StepSet:
        """Return the steps before the first test."""
        return self.everything.up_to(self.tests.first - 1)

    @cached_property
    def unseen(self) -> StepSet:
        """Return the steps that leave work to another process or a server, where nothing sees what is read."""
        return self.having("child", "service") | self.lasting

    @cached_property
    def external(self) -> StepSet:
        """Return the steps that deal with the world outside the copy, or may."""
        return (self.having("child") - self.having("contained")) | self.lasting

    @cached_property
    def lasting(self) -> StepSet:
        """Return the steps that may leave something outside the copy, or find it there."""
        return self.having("lasting") | self.shared

    @cached_property
    def shared(self) -> StepSet:
        """Return the steps that use a file, port or service which all workers would share."""
        return self.having("shares") if self.is_isolated else self.having("shares", "service")

    @cached_property
    def own_services(self) -> StepSet:
        """Return the steps that use a service, if each worker has its own."""
        seen = self.having("service") if self.is_isolated else NONE
        # Any later step may use a connection that is already open, with no sign of it.
        return self.everything - self.everything.up_to(seen.first - 1) if seen else NONE

    @cached_property
    def lends_from(self) -> int:
        """Return the first step at whose snapshot a fork server has set up a service, which forks would borrow."""
        return self.own_services.first + 1 if self.own_services else len(self.steps)

    @cached_property
    def snapshots(self) -> StepSet:
        """Return the steps before which a fork is safe.

        Nothing can wind back the outside world, so there is none between two steps that may meet there.
        """
        usable = (not (step.obstacle or step.is_passed_over) for step in self.steps)
        safe = StepSet.of(*compress(count(), usable))
        if not self.lasting:
            return safe
        between = safe.up_to(self.lasting.last) - safe.up_to(self.lasting.first)
        return safe - between

    @cached_property
    def reads(self) -> dict[str, StepSet]:
        """Return, for each source file, the steps that opened it rather than ran it with its traps."""
        return self._by_file(step.read for step in self.steps)

    @cached_property
    def inspected(self) -> set[str]:
        """Return the source files that a test, or a process that the suite started, read for what they say."""
        steps = (step for step in self.steps if step.effects.keys() & {"inspects", "child"})
        return {file for step in steps for file in step.read}

    @cached_property
    def _loads(self) -> dict[str, StepSet]:
        return self._by_file(step.loaded for step in self.steps)

    @cached_property
    def _running(self) -> dict[str, StepSet]:
        return self._by_file(step.running for step in self.steps)

    @cached_property
    def _elapsed(self) -> list[float]:
        return [0, *accumulate(step.seconds for step in self.steps)]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: step for step in self.tests for name in (self.name(step), function_of(self.name(step)))}

    def _by_file(self, files_by_step: Iterable[list[str]]) -> dict[str, StepSet]:
        found: dict[str, StepSet] = defaultdict(StepSet)
        for number, files in enumerate(files_by_step):
            for file in files:
                found[file] |= StepSet.of(number)
        return {file: self.with_all_cases(steps) for file, steps in found.items()}


def build(
    facts: MapFacts,
    traps: Sequence[Trap],
    behaved_differently: Collection[str],
    in_baseline: Sequence[Step],
    *,
    is_isolated: bool,
) -> CoverageMap:
    """Make the map from the facts of its run, and from how that differed from the baseline.

    The two runs have the same test functions in the same order. `behaved_differently` names the tests that failed or
    skipped only with the traps laid.
    """
    steps = facts.steps
    numbers = (number for number, step in enumerate(steps) if step.kind != "startup")
    twins = dict(zip(numbers, (step for step in in_baseline if step.kind != "startup"), strict=True))
    unordered = _unordered(steps, twins)
    groups = list(unordered.values())
    widened = {bits: _with_all_cases(StepSet(int(bits, 16)), groups) for bits in set(facts.hits)}
    opaque = StepSet.of(*(number for number in twins if steps[number].name in behaved_differently))
    return CoverageMap(
        steps,
        hits={trap: widened[bits] for trap, bits in zip(traps, facts.hits, strict=False)},
        opaque=_with_all_cases(opaque, groups),
        drawing=StepSet.of(
            *(number - 1 for number in twins if _drew(steps[number - 1], steps[number], twins[number]))
        ),
        unordered=unordered,
        is_isolated=is_isolated,
    )


def blind(in_baseline: Sequence[Step], reason: str) -> CoverageMap:
    """Make a map in which anything may happen in any step, so that every mutant needs a fresh process."""
    steps = [
        Step(step.name, step.kind, seconds=step.seconds, obstacle=reason, effects={"child": reason})
        for step in in_baseline
    ]
    everything = StepSet.of(*range(len(steps)))
    return CoverageMap(steps, hits={}, opaque=everything, drawing=everything, unordered={})


def _unordered(steps: Sequence[Step], twins: Mapping[int, Step]) -> dict[str, StepSet]:
    """Return the test functions whose cases are named by their places, or had other names in the baseline."""
    names = {number: steps[number].name for number in twins}
    without_numbers = Counter(NUMBERED_ID.sub("", name) for name in names.values() if "[" in name)
    functions = {function_of(name) for name, times in without_numbers.items() if times > 1}
    functions |= {function_of(name) for number, name in names.items() if name != twins[number].name}
    unordered: dict[str, StepSet] = defaultdict(StepSet)
    for number, name in names.items():
        if function_of(name) in functions:
            unordered[function_of(name)] |= StepSet.of(number)
    return dict(unordered)


def _drew(step: Step, next_step: Step, next_in_baseline: Step) -> bool:
    """Say whether a step changed a generator's state, and left it in another state than the baseline had there."""
    states = zip(step.random_states, next_step.random_states, next_in_baseline.random_states, strict=True)
    return any(after not in (before, in_baseline) for before, after, in_baseline in states)


def _with_all_cases(steps: StepSet, groups: Iterable[StepSet]) -> StepSet:
    return StepSet(steps.bits | sum(group.bits for group in groups if group.bits & steps.bits))
