"""What one unmutated session reached in each of its steps, and where it can be forked."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from doubleunder.engine.plan.planner import FRESH, Reach, StepSet
from doubleunder_worker.protocol import COLLECTING, STARTUP, Step, Trap, function_of
from doubleunder_worker.source.places import Footprint

NONE = StepSet()
NUMBERED_ID = re.compile(r"(?<=[A-Za-z_])\d+(?=[-\]])")  # pytest names a case by its value, or else its place


@dataclass(frozen=True)
class CoverageMap:
    steps: Sequence[Step]
    hits: Mapping[Trap, StepSet]
    opaque: StepSet  # they went otherwise with the traps laid, so may reach anything
    drawing: StepSet  # they use a random generator that nobody seeded
    unordered: Mapping[str, StepSet]  # test functions whose cases may come in another order next time

    def reach(self, footprint: Footprint, *, is_covered: bool) -> Reach:
        """`is_covered` says that the baseline ran its lines. If no trap fired, the two runs went different ways."""
        file, went_otherwise = footprint.file, is_covered and not self.hits.get(footprint.reach)
        unseen = (
            self.reads.get(file, NONE)
            | self.opaque
            | (self.everything - StepSet.of(FRESH) if went_otherwise else NONE)
        )
        # A swap leaves the code below the edit with its old line numbers.
        can_swap = footprint.swap and not (footprint.shifts_lines and unseen)
        return Reach(
            file,
            noticed=self.hits.get(footprint.effect, NONE) | unseen,
            loaded=self._loads[file].first if file in self._loads else len(self.steps),
            swappable=self.everything - self._running.get(file, NONE) if can_swap else NONE,
        )

    def position(self, name: str) -> int:
        """The last step that a failure of this name may have been in."""
        if name == STARTUP:
            return self.tests.first - 1
        return self._positions.get(name) or self._positions.get(function_of(name)) or len(self.steps) - 1

    def name(self, step: int) -> str:
        """What is sure to name the same tests in another process."""
        name = self.steps[step]["name"]
        return function_of(name) if function_of(name) in self.unordered else name

    def collected_in(self, step: int) -> list[str]:
        """The file that pytest is collecting during a step, if any."""
        names = (
            each["name"] for each in reversed(self.steps[: step + 1]) if self.steps[step]["kind"] == "startup"
        )
        return [name.removeprefix(COLLECTING) for name in names if name.startswith(COLLECTING)][:1]

    def with_all_cases(self, steps: StepSet) -> StepSet:
        return _with_all_cases(steps, self.unordered.values())

    def seconds(self, first: int, last: int) -> float:
        return self._elapsed[last + 1] - self._elapsed[first]

    def having(self, *effects: str) -> StepSet:
        return StepSet.of(*(n for n, step in enumerate(self.steps) if step["effects"].keys() & effects))

    @cached_property
    def everything(self) -> StepSet:
        return StepSet.of(*range(len(self.steps)))

    @cached_property
    def tests(self) -> StepSet:
        return StepSet.of(*(n for n, step in enumerate(self.steps) if step["kind"] == "test"))

    @cached_property
    def setup(self) -> StepSet:
        return self.everything.up_to(self.tests.first - 1)

    @cached_property
    def unseen(self) -> StepSet:
        """Part of their work is done by a process or a server, where nothing sees what is read."""
        return self.having("child") | self.lasting

    @cached_property
    def external(self) -> StepSet:
        """They deal with the world outside the copy, or may."""
        return self.unseen - self.having("contained") | self.lasting

    @cached_property
    def lasting(self) -> StepSet:
        return self.having("lasting", "shares")

    @cached_property
    def snapshots(self) -> StepSet:
        """Nothing can wind back the outside world, so none lies between two steps that may meet there."""
        safe = StepSet.of(*(n for n, step in enumerate(self.steps) if not step["obstacle"]))
        if not self.lasting:
            return safe
        return safe - (safe.up_to(self.lasting.last) - safe.up_to(self.lasting.first))

    @cached_property
    def reads(self) -> dict[str, StepSet]:
        return self._by_file(step["read"] for step in self.steps)

    @cached_property
    def inspected(self) -> set[str]:
        """The source files that a test, or a process that the suite started, read for what they say."""
        steps = (step for step in self.steps if step["effects"].keys() & {"inspects", "child"})
        return {file for step in steps for file in step["read"]}

    @cached_property
    def _loads(self) -> dict[str, StepSet]:
        return self._by_file(step["loaded"] for step in self.steps)

    @cached_property
    def _running(self) -> dict[str, StepSet]:
        return self._by_file(step["running"] for step in self.steps)

    @cached_property
    def _elapsed(self) -> list[float]:
        return [0, *accumulate(step["seconds"] for step in self.steps)]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: step for step in self.tests for name in (self.name(step), function_of(self.name(step)))}

    def _by_file(self, lists: Iterable[list[str]]) -> dict[str, StepSet]:
        found: dict[str, StepSet] = defaultdict(StepSet)
        for number, files in enumerate(lists):
            for file in files:
                found[file] |= StepSet.of(number)
        return {file: self.with_all_cases(steps) for file, steps in found.items()}


def build(
    steps: Sequence[Step],
    hits: Mapping[Trap, StepSet],
    went_otherwise: Collection[str],
    in_baseline: Sequence[tuple[str, tuple[int, ...]]],
) -> CoverageMap:
    """`in_baseline` has the name and the random states of each test there, and of the shutdown."""
    late = [number for number, step in enumerate(steps) if step["kind"] != "startup"]
    names = [steps[number]["name"] for number in late]
    by_value = Counter(NUMBERED_ID.sub("", name) for name in names if "[" in name)
    functions = {function_of(name) for name, count in by_value.items() if count > 1}
    functions |= {
        function_of(name) for name, (other, _) in zip(names, in_baseline, strict=True) if name != other
    }
    unordered: dict[str, StepSet] = defaultdict(StepSet)
    for number, name in zip(late, names, strict=True):
        if function_of(name) in functions:
            unordered[function_of(name)] |= StepSet.of(number)

    def drew(after: int, theirs: tuple[int, ...]) -> bool:
        states = zip(steps[after - 1]["random_states"], steps[after]["random_states"], theirs, strict=True)
        return any(before != ours != other for before, ours, other in states)

    groups, opaque = list(unordered.values()), (n for n in late if steps[n]["name"] in went_otherwise)
    widened = {each: _with_all_cases(each, groups) for each in set(hits.values())}
    return CoverageMap(
        steps,
        hits={trap: widened[each] for trap, each in hits.items()},
        opaque=_with_all_cases(StepSet.of(*opaque), groups),
        drawing=StepSet.of(
            *(n - 1 for n, (_, theirs) in zip(late, in_baseline, strict=True) if drew(n, theirs))
        ),
        unordered=dict(unordered),
    )


def _with_all_cases(steps: StepSet, groups: Iterable[StepSet]) -> StepSet:
    return StepSet(steps.bits | sum(group.bits for group in groups if group.bits & steps.bits))
