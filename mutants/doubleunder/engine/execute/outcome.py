"""How one run of a suite ended, read from the events that it logged."""

import json
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from doubleunder.engine.execute.workdir import remove
from doubleunder.errors import IncompleteError
from doubleunder.model.results import How
from doubleunder_worker.protocol import LOG_FAILED, STARTUP

MIN_FREE_BYTES = 4 * 2**20
Overrun = Literal["cpu", "idle", "memory", "output"]
OVERRUNS = {
    "cpu": "it passed the limit on processor time",
    "idle": "it was blocked for longer than the limit",
    "memory": "it passed the memory limit",
    "output": "it wrote more than the limit",
}
OUT_OF_MEMORY = "the kernel killed a process for memory"


@dataclass(frozen=True)
class Outcome:
    # "inconclusive" says nothing about the code: the harness broke, or turned the trial down.
    kind: Literal["passed", "failed", "died", "timeout", "inconclusive"]
    step: str = STARTUP  # where it first failed, or ended
    detail: str = ""
    how: How = "crash"  # for a failure, or a death
    collector: str = ""  # the file that could not be collected
    error: str = ""  # the traceback of an error in pytest or the worker
    failed: frozenset[str] = frozenset()  # every step that did, in a run that goes on after a failure
    skipped: frozenset[str] = frozenset()
    fails_alike: bool = False  # when the test was run again at once
    luck: frozenset[tuple[str, int]] = frozenset()  # in a replay, the generators' states in each test
    drew: bool = False  # it used a global random generator
    spawned: bool = False  # or dealt with the world outside the copy in another way
    calls: frozenset[str] | None = None  # the project's functions that ran; None if unknown
    opened: frozenset[str] | None = None  # the project's files; None if unknown
    heard: list[str] | None = None  # in a baseline, every path that any code opened; None if unknown
    seconds: float = 0
    facts: dict[str, Any] = field(default_factory=dict)


def inconclusive(reason: str) -> Outcome:
    return Outcome("inconclusive", detail=reason)


def read_outcome(log: Path, status: int, overrun: Overrun | None, *, was_oom: bool) -> Outcome:
    """`was_oom` says that the kernel killed some process for memory meanwhile, which may be all that went wrong."""
    events: dict[str, list[list[Any]]] = {}
    for kind, *values in json.loads(b"[%s]" % b",".join(log.read_bytes().split(b"\n")[1:-1])):
        events.setdefault(kind, []).append(values)
    for [path] in reversed(events.get("made", ())):  # outside the copy, where no rewinding reaches
        remove(Path(path))
    if "refused" in events:
        return inconclusive(events["refused"][0][0])
    outcome = _ending(events, status, overrun)
    if outcome.kind != "passed":
        if shutil.disk_usage(log).free < (2**30 if "disk-full" in events else MIN_FREE_BYTES):
            raise IncompleteError(
                f"The disk that holds {log.parents[2]} is full, so a failure there proves nothing."
            )
        if was_oom and overrun != "memory":
            return inconclusive(OUT_OF_MEMORY)
    drew, spawned, calls = events.get("finished", [[False, True, None]])[-1]
    return replace(
        outcome,
        error="".join(text for [text] in events.get("error", ())),
        failed=frozenset(step for step, *_ in events.get("failed", ())),
        skipped=frozenset(step for [step] in events.get("skipped", ())),
        fails_alike=events.get("repeated", [[False]])[-1][0] and "finished" in events,
        luck=frozenset((step, states) for step, states in events.get("luck", ())),
        drew=drew,
        spawned=spawned or "made" in events,
        calls=None if calls is None else frozenset(calls),
        heard=events.get("opened", [[None]])[0][0],
        facts=events.get("facts", [[{}]])[0][0],
    )


def _ending(events: dict[str, list[list[Any]]], status: int, overrun: Overrun | None) -> Outcome:
    step = events.get("began", [[STARTUP]])[-1][0]
    if "failed" in events:
        return Outcome("failed", *events["failed"][0])
    if overrun:
        return Outcome("timeout" if overrun in ("cpu", "idle") else "died", step, OVERRUNS[overrun])
    if status == 0 and "finished" in events:
        return Outcome("passed", step)
    if "ready" not in events or status == LOG_FAILED:
        return inconclusive("the worker could not run the suite")
    return Outcome("died", step, "the process ended before the suite did")
