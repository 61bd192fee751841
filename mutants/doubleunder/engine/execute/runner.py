"""Runs one worker's trials: in a fork server that it moves to wherever the next one starts, or in a new process."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace

from doubleunder.engine.execute.fork_server import ForkServer, SnapshotError
from doubleunder.engine.execute.fresh_process import run_session
from doubleunder.engine.execute.limits import Watchdog
from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.execute.workspace import Workspace
from doubleunder.engine.plan.planner import FRESH
from doubleunder.engine.survey import inputs
from doubleunder.engine.survey.baseline import Baseline
from doubleunder.engine.survey.comments import with_comment
from doubleunder_worker.protocol import GuardRules, MutantTrial, Trial, UnmutatedTrial, function_of

__all__ = ["Runner", "SnapshotError"]
# A trial may make new files in at most this many extra folders outside its copy.
MAX_NEW_FOLDERS = 8


class Runner:
    """Runs trials one at a time, and keeps its fork server between them."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.server: ForkServer | None = None
        self.on_blocked: Callable[[], None] = lambda: None  # called while a trial needs no processor

    def can_reach(self, baseline: Baseline, snapshot: int) -> bool:
        """Say whether its server can get to a snapshot of this suite without starting again."""
        return bool(self.server and self.server.baseline is baseline and self.server.can_reach(snapshot))

    def is_old(self) -> bool:
        return bool(self.server and self.server.is_old())

    def run(
        self, baseline: Baseline, snapshot: int, trial: Trial, files: Mapping[str, bytes] | None = None
    ) -> Outcome:
        """Run a trial from this snapshot. `files` has the contents of those that a mutant edits.

        Raises SnapshotError if the unmutated session doesn't get as far as the snapshot.
        """
        if isinstance(trial, MutantTrial):
            what, outcome = trial.mutant, self._run_guarded(baseline, snapshot, trial, files or {})
            outcome = inputs.beyond_baseline(self.workspace, baseline.inputs, outcome)
        else:
            what, outcome = "unmutated", self._run_unmutated(baseline, snapshot, trial)
        ending = f"{outcome.kind} at {outcome.step} in {outcome.seconds:.3f} s"
        self.workspace.log.info("%s: %s from step %d: %s", baseline.target.suite, what, snapshot, ending)
        return outcome

    def close(self) -> None:
        if self.server:
            self.server.close()
        self.server = None

    def _run_unmutated(self, baseline: Baseline, snapshot: int, trial: UnmutatedTrial) -> Outcome:
        """Run an unmutated trial, with a comment added to each of its `edited` files.

        A test that is skipped here, but wasn't in the survey, counts as failed, since it has not been shown to pass.
        """
        root = self.workspace.pristine.root
        files = {file: with_comment(file, (root / file).read_bytes()) for file in trial.edited}
        one_for_each_function = {(swap.file, swap.old): swap for swap in trial.swaps}
        trial = replace(trial, swaps=tuple(one_for_each_function.values()))
        outcome = self._run_guarded(baseline, snapshot, trial, files)
        skipped = sorted(test for test in outcome.skipped if function_of(test) not in baseline.skipped)
        if outcome.kind == "passed" and skipped:
            return replace(outcome, kind="failed", step=skipped[0], detail="it is now skipped")
        return outcome

    def _run_guarded(
        self, baseline: Baseline, snapshot: int, trial: Trial, files: Mapping[str, bytes]
    ) -> Outcome:
        """Run under the suite's guard rules, and again with wider ones if it only wants to make new files.

        One trial at a time gets wider rules, so that no two meet in a file that both make.
        """
        rules = baseline.rules
        outcome = self._run_once(baseline, snapshot, trial, files, rules)
        if outcome.refusal is None:
            return outcome
        with self.workspace.new_files_lock:
            for _ in range(MAX_NEW_FOLDERS):
                if outcome.refusal.folder:
                    rules = rules._replace(folders=rules.folders | {outcome.refusal.folder})
                # Retry even with the same rules: the refused file may have been another trial's, and be gone now.
                outcome = self._run_once(baseline, snapshot, trial, files, rules)
                if outcome.refusal is None or outcome.refusal.folder is None:
                    break
        return outcome

    def _run_once(
        self, baseline: Baseline, snapshot: int, trial: Trial, files: Mapping[str, bytes], rules: GuardRules
    ) -> Outcome:
        workspace = self.workspace
        watchdog = Watchdog(baseline.limits, workspace.cancelled, self.on_blocked)
        if snapshot == FRESH:
            if baseline.target.isolated:  # a project may have only as many databases as there are workers
                self.close()
            with contextlib.closing(workspace.new_workdir()) as workdir:
                session = workspace.session(baseline.target, workdir)
                session = replace(session, trial=trial, listening=baseline.listening)
                return run_session(workspace, workdir, session, files, watchdog, rules=rules)
        if self.server and self.can_reach(baseline, snapshot):
            with contextlib.suppress(SnapshotError):
                outcome = self.server.run(snapshot, trial, files, rules, watchdog)
                # If the server was lost, earlier trials may be to blame, so retry on a new one. Don't if it was
                # lending its database: a new database would hide what those trials left in the old one.
                if not self.server.is_lost or self.server.is_lending():
                    return outcome
        self.close()
        self.server = ForkServer(workspace, baseline, trial.forgiven)
        return self.server.run(snapshot, trial, files, rules, watchdog)
