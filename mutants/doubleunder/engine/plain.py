"""The plain engine: a fresh copy, the edit on disk, a fresh process. It defines what a verdict is."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import IO, Literal

from doubleunder.engine.outcome import Outcome, read_outcome
from doubleunder.engine.processes import Guarded, Limits, family, supervise
from doubleunder.engine.workshop import Target, Workshop


def run(
    workshop: Workshop,
    target: Target,
    files: Mapping[str, bytes],
    limits: Limits | None,
    forgiven: frozenset[str] = frozenset(),
    mode: Literal["plain", "baseline", "survey"] = "plain",
    output: IO[bytes] | None = None,
) -> Outcome:
    with contextlib.closing(workshop.sandbox()) as sandbox:
        spec = sandbox.home / "spec.json"
        spec.write_text(json.dumps(workshop.spec(mode, target, sandbox, forgiven)))
        sandbox.log.touch()
        with sandbox.edited(files):
            with contextlib.closing(Guarded(["run", str(spec)], workshop.environment(), output)) as process:
                pid = process.guard.pid
                overrun = supervise(
                    process.has_ended, lambda: family(pid), sandbox.log, limits, workshop.cancelled
                )
            if process.guard.returncode < 0:
                return Outcome("void", detail="its worker was killed")
            outcome = read_outcome(sandbox.log, process.guard.returncode, overrun)
        return replace(outcome, opened=sandbox.opened)
