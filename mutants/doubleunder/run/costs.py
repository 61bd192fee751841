"""Estimates of how long trials take, and what makes them slower than they need be. No verdict rests on these."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from doubleunder.mutant import Mutant
from doubleunder.run.column import Column
from doubleunder.run.coverage_map import NONE
from doubleunder.run.planner import FRESH, Plan, noticed_in

FORK_SECONDS = 0.015
PROCESS_SECONDS = 0.3
LATE_SHARE = 0.25  # of mutants get past the first test that may notice them
WORTH_SAYING = 0.05  # of the whole


class Cause(NamedTuple):
    culprit: str  # a test, or another step
    reason: str


def expected_seconds(column: Column, mutant: Mutant, plan: Plan) -> float:
    if not plan:
        return 0
    steps, attempt = column.map, plan[0]
    start = PROCESS_SECONDS if attempt.snapshot == FRESH else FORK_SECONDS
    first = max((noticed_in(column.reaches(mutant)) & steps.tests).first, steps.tests.first, attempt.snapshot)
    if attempt.tests is None:
        return (
            start
            + steps.seconds(attempt.snapshot, first)
            + LATE_SHARE * steps.seconds(first, len(steps.steps) - 1)
        )
    if attempt.is_guess:
        return 3 * start + LATE_SHARE * expected_seconds(column, mutant, plan[1:])
    share = attempt.tests.bits.bit_count() / len(steps.steps)
    return start + LATE_SHARE * share * steps.seconds(steps.tests.first, steps.tests.last)


def early_start(column: Column, mutant: Mutant, plan: Plan) -> tuple[Cause, float] | None:
    """What keeps a mutant from the snapshot that its own traps would allow, and the seconds that this adds."""
    steps = column.map
    if not plan or plan[0].tests is not None:
        return None
    footprints, snapshot = column.edits.footprints[mutant.id], plan[0].snapshot
    ideal = min(steps.hits.get(each.effect, NONE).first % (len(steps.steps) + 1) for each in footprints)
    first = noticed_in(column.reaches(mutant)).first
    if first < ideal:
        step = steps.steps[first]
        unseen = (
            f"{step['effects'].get('child', 'lets something')} that reads"
            if "child" in step["effects"]
            else "reads"
        )
        reason = "goes another way with traps laid" if steps.opaque.up_to(first) else f"{unseen} the source"
        cause = Cause(step["name"], reason)
    elif steps.snapshots.up_to(first).last < first:
        step = steps.steps[max(steps.snapshots.up_to(first).last, FRESH)]
        effect = step["effects"].get("lasting") or step["effects"].get("shares")
        obstacle = steps.steps[first]["obstacle"]
        cause = Cause(
            step["name"], f"afterwards {obstacle}" if obstacle else f"{effect}, which later tests may rely on"
        )
    else:
        return None
    return cause, steps.seconds(snapshot, ideal - 1) + (PROCESS_SECONDS if snapshot == FRESH else 0)


class SlowPaths:
    """Adds up what each cause costs."""

    def __init__(self) -> None:
        self.counts = Counter[Cause]()
        self.seconds: dict[Cause, float] = defaultdict(float)

    def add(self, cause: Cause, seconds: float) -> None:
        self.counts[cause] += 1
        self.seconds[cause] += seconds

    def lines(self, whole_seconds: float) -> Iterator[tuple[str, bool]]:
        """The costliest first, each with whether it is worth a user's attention. They are then forgotten."""
        for place, cause in enumerate(sorted(self.counts, key=lambda each: -self.seconds[each])):
            count, seconds = self.counts.pop(cause), self.seconds.pop(cause)
            trials = f"{count:,} trial{'s' * (count != 1)}"
            line = f"Slow path for {trials}, adding about {seconds:,.1f} s: {cause.culprit}: {cause.reason}."
            yield line, place < 3 and seconds >= WORTH_SAYING * whole_seconds
