"""Reads how one run of a suite ended from the events that it logged."""

import contextlib
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from doubleunder.engine.execute.workdir import remove
from doubleunder.errors import IncompleteError
from doubleunder.model.results import How
from doubleunder_worker.protocol import (
    LOG_FAILED,
    STARTUP,
    BaselineFacts,
    DiskFull,
    FailureRepeated,
    Heard,
    Lookups,
    Made,
    MapFacts,
    Refused,
    StepBegan,
    StepFailed,
    StepSkipped,
    TrialBegan,
    TrialEnded,
    WorkerError,
)
from doubleunder_worker.wire import decode_all, select_lines

MIN_FREE_BYTES = 4 * 2**20
MIN_FREE_BYTES_AFTER_AN_ERROR = 2**30  # a test that has filled the disk may have cleared up since
Overrun = Literal["cpu", "idle", "deadlock", "memory", "output"]
OVERRUNS = {
    "cpu": "it exceeded the limit on processor time",
    "idle": "it was blocked for longer than the limit",
    "deadlock": "it was deadlocked: every thread waited for another",
    "memory": "it exceeded the memory limit",
    "output": "it wrote more than the limit",
}
OUT_OF_MEMORY = "the kernel killed a process for memory"

Events = dict[type, list[Any]]  # by their class, in order


@dataclass(frozen=True)
class Outcome:
    """Says how one run ended. "inconclusive" says nothing of the code: the harness broke, or turned the trial down."""

    kind: Literal["passed", "failed", "died", "timeout", "inconclusive"]
    step: str = STARTUP  # where it first failed, or ended
    detail: str = ""
    how: How = "crash"  # for a failure, or a death
    collector: str = ""  # the file that could not be collected
    error: str = ""  # the traceback of an error in pytest or the worker
    refusal: Refused | None = None  # the first change that the guard refused
    failed: frozenset[str] = frozenset()  # all the failed steps, if the run goes on after a failure
    skipped: frozenset[str] = frozenset()
    fails_alike: bool = False  # the failing test was run again at once, and failed in the same way
    drew: bool = False  # it used a global random generator
    seconds: float = 0

    # What it depended on:
    is_reusable: bool = False  # all that it depended on is known, so its result may be stored
    calls: frozenset[str] | None = None  # the project's functions that ran; None if unknown
    opened: frozenset[str] | None = None  # the project's files; None if unknown
    # The paths and variables that it asked for. A `Runner` keeps only those that the baseline didn't ask for.
    lookups: Lookups = field(default_factory=Lookups)

    # What a survey found:
    facts: BaselineFacts | MapFacts | None = None
    heard: Heard | None = None


def inconclusive(reason: str) -> Outcome:
    return Outcome("inconclusive", detail=reason)


def read_outcome(log: Path, status: int, overrun: Overrun | None, *, was_oom: bool) -> Outcome:
    """Return the outcome of a run whose processes have all ended.

    `was_oom` says that the kernel killed some process for memory meanwhile, which may be all that went wrong.
    """
    events: Events = defaultdict(list)
    for event in decode_all(log.read_bytes()):
        events[type(event)].append(event)
    if events[Refused]:
        refusal = events[Refused][0]
        return Outcome("inconclusive", detail=refusal.reason, refusal=refusal)
    outcome = _ending(events, status, overrun)
    if outcome.kind != "passed":
        needed = MIN_FREE_BYTES_AFTER_AN_ERROR if events[DiskFull] else MIN_FREE_BYTES
        if shutil.disk_usage(log).free < needed:
            raise IncompleteError(
                f"The disk that holds {log.parents[2]} is full, so a failure there proves nothing."
            )
        if was_oom and overrun != "memory":
            return inconclusive(OUT_OF_MEMORY)
    outcome = replace(
        outcome,
        error="".join(error.traceback for error in events[WorkerError]),
        failed=frozenset(failure.step for failure in events[StepFailed]),
        skipped=frozenset(skip.step for skip in events[StepSkipped]),
        facts=_last([*events[BaselineFacts], *events[MapFacts]]),
        heard=_last(events[Heard]),
    )
    end: TrialEnded | None = _last(events[TrialEnded])
    if end is None:
        return outcome
    repeat: FailureRepeated | None = _last(events[FailureRepeated])
    return replace(
        outcome,
        fails_alike=repeat is not None and repeat.failed_alike,
        drew=end.drew,
        is_reusable=not end.spawned and not events[Made],
        calls=end.calls,
        lookups=end.lookups,
    )


def remove_what_it_made(log: Path) -> None:
    """Remove what a trial has made outside its copy. A folder stays if anyone else has put something in it."""
    for path, with_contents in reversed(decode_all(select_lines(log.read_bytes(), Made))):
        made = Path(path)
        with contextlib.suppress(OSError):
            if made.is_dir() and not made.is_symlink() and not with_contents:
                shutil.rmtree(made / "__pycache__", ignore_errors=True)  # the guard doesn't note bytecode
                made.rmdir()
            else:
                remove(made)


def _ending(events: Events, status: int, overrun: Overrun | None) -> Outcome:
    step = events[StepBegan][-1].step if events[StepBegan] else STARTUP
    if events[StepFailed]:
        first: StepFailed = events[StepFailed][0]
        return Outcome("failed", first.step, first.detail, first.how, first.collector)
    if overrun:
        return Outcome("died" if overrun in ("memory", "output") else "timeout", step, OVERRUNS[overrun])
    if status == 0 and events[TrialEnded]:
        return Outcome("passed", step)
    if not events[TrialBegan] or status == LOG_FAILED:
        return inconclusive("the worker could not run the suite")
    return Outcome("died", step, "the process ended before the suite did")


def _last(events: Sequence[Any]) -> Any:
    return events[-1] if events else None
