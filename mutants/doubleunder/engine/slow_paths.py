"""Tells the user what makes a run slower than it need be, and what that costs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from doubleunder.engine.costs import PROCESS_SECONDS, expected_seconds
from doubleunder.engine.judge.column import Cause, Column
from doubleunder.engine.plan.planner import FRESH, Plan, StepSet, noticed_in
from doubleunder.model.mutant import Mutant

WORTH_SAYING = 0.05  # of the whole
MOST_SAID = 3
LONG_RUN_SECONDS = 60

Plans = Mapping[tuple[Column, Mutant], Plan]
Costs = Iterable[tuple[Cause, float]]  # one for each trial, in seconds


def foreseen(plans: Plans) -> Costs:
    """What keeps mutants from the snapshots that their own traps would allow."""
    for (column, mutant), plan in plans.items():
        if column.engine == "fast" and plan and plan[0].tests is None:
            hits = (
                column.map.hits.get(each.effect, StepSet()) for each in column.edits.footprints[mutant.id]
            )
            ideal = min(each.first if each else len(column.map.steps) for each in hits)
            if cause := _cause(column, noticed_in(column.reaches(mutant)).first, ideal):
                start = PROCESS_SECONDS if plan[0].snapshot == FRESH else 0
                yield cause, start + column.map.seconds(plan[0].snapshot, ideal - 1)


def met(columns: Sequence[Column]) -> Costs:
    """What came up only as the trials ran."""
    for column in columns:
        yield from column.diagnoses
        yield from ((cause, column.seconds.get(mutant, 0)) for mutant, cause in column.setbacks.items())


def lines(costs: Costs, whole_seconds: float) -> Iterator[tuple[str, bool]]:
    """The costliest cause first, each with whether it is worth a user's attention."""
    by_cause: dict[Cause, list[float]] = defaultdict(list)
    for cause, seconds in costs:
        by_cause[cause].append(seconds)
    for place, (cause, each) in enumerate(sorted(by_cause.items(), key=lambda item: -sum(item[1]))):
        cost = f"{len(each):,} trial{'s' * (len(each) > 1)}, adding about {sum(each):,.1f} s"
        is_notable = place < MOST_SAID and sum(each) >= WORTH_SAYING * whole_seconds
        yield f"Slow path for {cost}: {cause.culprit}: {cause.reason}.", is_notable


def advice(plans: Plans, whole_seconds: float) -> str | None:
    if whole_seconds < LONG_RUN_SECONDS or any(column.engine == "plain" for column, _ in plans):
        return None
    other = sum(expected_seconds(column, each, column.plan(each, independent=True)) for column, each in plans)
    if other > whole_seconds / 2:
        return None
    saving = f"would save about {1 - other / whole_seconds:.0%} of this run"
    return f"If no test depends on another, `independent-tests = true` {saving}."


def _cause(column: Column, noticed: int, ideal: int) -> Cause | None:
    steps, snapshot = column.map.steps, max(column.map.snapshots.up_to(noticed).last, FRESH)
    if noticed < ideal:
        child = steps[noticed]["effects"].get("child")
        reads = f"{child}, and reads the source" if child else "reads the source"
        is_opaque = column.map.opaque.up_to(noticed)
        return Cause(steps[noticed]["name"], "goes another way with traps laid" if is_opaque else reads)
    if snapshot == noticed:
        return None
    effects, obstacle = steps[snapshot]["effects"], steps[noticed]["obstacle"]
    lasting = f"{effects.get('lasting') or effects.get('shares')}, which later tests may rely on"
    return Cause(steps[snapshot]["name"], f"afterwards {obstacle}" if obstacle else lasting)
