"""How one run of a suite ended, read from the events that it logged."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from doubleunder.errors import IncompleteError
from doubleunder.probe.protocol import LOG_FAILED, STARTUP

MIN_FREE_BYTES = 4 * 2**20
Overrun = Literal["cpu", "idle", "memory", "output"]
OVERRUNS = {
    "cpu": "it passed the limit on processor time",
    "idle": "it was blocked for longer than the limit",
    "memory": "it passed the memory limit",
    "output": "it wrote more than the limit",
}


@dataclass(frozen=True)
class Outcome:
    # "void" says nothing about the code: the harness broke, or turned the trial down.
    kind: Literal["passed", "failed", "died", "timeout", "void"]
    step: str = STARTUP
    detail: str = ""
    steps_begun: int = 0
    glanced: int | None = field(
        default=None, kw_only=True
    )  # the test that ended the run, if it was glanced at
    drew: frozenset[str] = field(default=frozenset(), kw_only=True)  # the steps that used `random`
    seconds: float = field(default=0, kw_only=True)  # by the clock, for a fork
    facts: dict[str, Any] = field(default_factory=dict)
    opened: frozenset[str] | None = None  # project files; None if unknown


def read_outcome(log: Path, status: int, overrun: Overrun | None) -> Outcome:
    events = json.loads(b"[%s]" % b",".join(log.read_bytes().split(b"\n")[:-1]))
    kinds = {event[0] for event in events}
    facts: dict[str, Any] = next((event[1] for event in events if event[0] == "facts"), {})
    if "disk-full" in kinds and shutil.disk_usage(log).free < 2**30:
        raise _disk_full(log)

    step, begun = STARTUP, 0
    failure = None
    for kind, *values in events:
        if kind == "began":
            step, begun = values[0], begun + 1
        elif kind == "failed":
            step, failure = values
            break

    glanced = next((event[1] for event in reversed(events) if event[0] == "glanced"), None)
    if "undecided" in kinds and failure is None:
        return Outcome("void", step, "a shortcut did not hold", glanced=glanced)
    if failure is None and overrun is None and status == 0 and "finished" in kinds:
        drew = frozenset(event[1] for event in events if event[0] == "drew")
        return Outcome("passed", step, "", begun, facts, drew=drew)
    if shutil.disk_usage(log).free < MIN_FREE_BYTES:
        raise _disk_full(log)
    if failure is not None:
        return Outcome("failed", step, failure, begun, facts, glanced=glanced)
    if overrun is None and ("ready" not in kinds or status == LOG_FAILED):
        return Outcome("void", step, "the worker could not run the suite")
    if overrun:
        return Outcome("timeout" if overrun in ("cpu", "idle") else "died", step, OVERRUNS[overrun], begun)
    return Outcome("died", step, "the process ended before the suite did", begun)


def _disk_full(log: Path) -> IncompleteError:
    return IncompleteError(
        f"The disk that holds {log.parents[2]} is full, so a failure there proves nothing."
    )
