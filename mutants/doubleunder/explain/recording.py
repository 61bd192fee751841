"""Holds what was seen while one suite ran. It is pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from doubleunder_worker.explain.expressions import Expr
from doubleunder_worker.explain.protocol import RecordedCall, RecordedStep


@dataclass(frozen=True)
class Recording:
    """Joins the recorded steps of a suite into one. RecordedStep explains the fields."""

    # The calls that a test file makes while it is collected are under the file's name.
    calls_by_test: dict[str, list[RecordedCall]] = field(default_factory=dict)
    inner_calls: list[Expr] = field(default_factory=list)
    changed_paths: frozenset[str] = frozenset()
    uses_outside_world: bool = False
    has_missed_calls: bool = False

    def calls(self) -> Iterator[RecordedCall]:
        for calls in self.calls_by_test.values():
            yield from calls


def join_steps(steps: Sequence[RecordedStep]) -> Recording:
    if not steps:
        return Recording()
    return Recording(
        calls_by_test={step.name: step.calls for step in steps},
        inner_calls=[call for step in steps for call in step.inner_calls],
        changed_paths=steps[-1].changed_paths,
        uses_outside_world=steps[-1].uses_outside_world,
        has_missed_calls=steps[-1].has_missed_calls,
    )
