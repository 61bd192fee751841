"""One worker's means of running trials: a fork server, moved to wherever the next one starts, or a new process."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace

from doubleunder.engine.execute import subprocess_runner
from doubleunder.engine.execute.fork_runner import ForkServer, ServerLostError
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.process import Watchdog
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.judge.column import Column
from doubleunder.engine.plan.planner import FRESH
from doubleunder.engine.survey.baseline import with_comment
from doubleunder_worker.protocol import Trial, function_of


class DoubtError(Exception):
    """Something other than a mutant may be deciding how runs of this suite end. `outcome` is the sign of it."""

    def __init__(self, outcome: Outcome, snapshot: int, trial: Trial) -> None:
        self.outcome, self.snapshot, self.trial = outcome, snapshot, trial


class Runner:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.server: ForkServer | None = None
        self.on_blocked: Callable[[], None] = lambda: None

    def can_reach(self, column: Column, snapshot: int) -> bool:
        """Without starting again."""
        return bool(
            self.server and self.server.baseline is column.baseline and self.server.can_reach(snapshot)
        )

    def is_old(self) -> bool:
        return bool(self.server and self.server.is_old())

    def run(self, column: Column, snapshot: int, trial: Trial, files: Mapping[str, bytes]) -> Outcome:
        """Raises DoubtError if the unmutated session doesn't get as far as the snapshot."""
        outcome = self._run(column, snapshot, trial, files)
        what, how = (
            trial.get("mutant", "unmutated"),
            f"{outcome.kind} at {outcome.step} in {outcome.seconds:.3f} s",
        )
        self.workspace.log.info("%s: %s from step %d: %s", column.suite, what, snapshot, how)
        return outcome

    def _run(self, column: Column, snapshot: int, trial: Trial, files: Mapping[str, bytes]) -> Outcome:
        baseline = column.baseline
        watchdog = Watchdog(baseline.limits, self.workspace.cancelled, self.on_blocked)
        if snapshot == FRESH:
            return subprocess_runner.run_fresh(self.workspace, baseline.target, trial, files, watchdog)
        if self.server and self.can_reach(column, snapshot):
            with contextlib.suppress(ServerLostError):
                outcome = self.server.run(snapshot, trial, files, watchdog)
                if not self.server.is_lost:  # or earlier trials may have worn it out
                    return outcome
        self.close()
        self.server = ForkServer(self.workspace, baseline, column.forgiven)
        try:
            return self.server.run(snapshot, trial, files, watchdog)
        except ServerLostError as lost:
            until = max(snapshot - column.map.tests.first, 0)
            raise DoubtError(lost.outcome, snapshot, column.unmutated() | Trial(until=until)) from lost

    def run_unmutated(self, column: Column, snapshot: int, trial: Trial) -> Outcome:
        """Files that the trial calls edited get an edit that changes nothing, as a test may see any edit arrive.

        A test that now skips has not been shown to pass, so that counts as its failure.
        """
        root = self.workspace.pristine.root
        files = {file: with_comment(file, (root / file).read_bytes()) for file in trial.get("edited", ())}
        outcome = self.run(column, snapshot, trial | Trial(shuffles_memory=True), files)
        skipped = sorted(test for test in outcome.skipped if function_of(test) not in column.baseline.skipped)
        if outcome.kind == "passed" and skipped:
            return replace(outcome, kind="failed", step=skipped[0], detail="it is now skipped")
        return outcome

    def close(self) -> None:
        if self.server:
            self.server.close()
        self.server = None
