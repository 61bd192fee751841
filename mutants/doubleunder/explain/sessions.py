"""Starts the pytest sessions that `explain` needs: to record a suite, to rerun tests, and to serve as a sandbox."""

import contextlib
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from doubleunder import engine
from doubleunder.engine import Outcome, SuiteRun, Workspace
from doubleunder.errors import BaselineError
from doubleunder.explain.reaching import tests_to_record
from doubleunder.explain.recording import Recording, join_steps
from doubleunder.explain.sandbox import SandboxProcess
from doubleunder.explain.variables import changed_globals
from doubleunder.model.mutant import Mutant
from doubleunder.mutate.inventory import Inventory
from doubleunder.project import layout
from doubleunder.project.config import Subject, Suite
from doubleunder_worker.explain.protocol import RecordCalls, ServeSandbox, SubjectFiles
from doubleunder_worker.protocol import (
    ChosenTests,
    GuardRules,
    Listening,
    MutantTrial,
    RestOfSession,
    UnmutatedTrial,
)

SANDBOX_STARTUP_SECONDS = 600  # it imports the whole subject
# A step of a rerun may take this many times as long as the whole recording, on top of `timeout`.
SLOWDOWN = 10


class UnknownCauseError(Exception):
    """Reports that the tests' calls can't be compared with and without the edit. The message says why."""


@dataclass(frozen=True)
class RecordedSuite:
    """Holds a suite's recording, and the guard's rules and the time limit for running its tests again."""

    suite: Suite
    recording: Recording
    rules: GuardRules
    listening: Listening | None
    step_seconds: float
    only: tuple[str, ...]  # if not empty, the only tests that were recorded


class SubjectSessions:
    def __init__(self, workspace: Workspace, inventory: Inventory, subject: Subject) -> None:
        self.workspace = workspace
        self._subject = subject
        config, files = workspace.config, workspace.pristine.files
        # `line_id` numbers the files in this order.
        self.source_files = sorted(
            {*filter(subject.generates_from, files), *inventory.edited_by_hand[subject.name]}
        )
        python_files = [file for file in files if file.endswith(".py") and file not in self.source_files]
        self.test_files = tuple(filter(config.is_test, python_files))
        file_of_module = layout.import_names(
            workspace.pristine.root, self.source_files, config.python.stdlib_names
        )
        module_of_file = {file: module for module, file in file_of_module.items()}
        self._files = SubjectFiles(
            {file: module_of_file.get(file, "") for file in self.source_files}, self.test_files
        )
        self._changed_globals = {
            (file, function): tuple(sorted(variables))
            for file in self.source_files
            for function, variables in changed_globals(inventory.outline(file).tree).items()
        }

    def record(self, suite: Suite, max_seconds: float, mutants: Sequence[Mutant]) -> RecordedSuite:
        """Record the unmutated tests that reach these mutants. No test begins after `max_seconds`."""
        run = SuiteRun(
            suite, listening="changes", only=tests_to_record(self.workspace.config.root, suite, mutants)
        )
        outcome, recording = self._watch(run, None, max_seconds)
        if run.only and outcome.kind != "passed":  # a test may need one that was left out
            run = replace(run, only=())
            outcome, recording = self._watch(run, None, max_seconds)
        if outcome.heard and outcome.heard.lost_privileges:  # sudo doesn't work under the listener
            run = replace(run, listening=None)
            outcome, recording = self._watch(run, None, max_seconds)
        # A test may fail only because it is traced, so that is no error.
        is_broken = not _has_run_its_tests(outcome) or outcome.collector or outcome.error
        if is_broken and max_seconds == math.inf:
            raise BaselineError(
                f"Suite {suite} fails on the unmutated code, at {outcome.step}: {outcome.detail}."
            )
        changed = recording.changed_paths.union(outcome.heard.changed if outcome.heard else ())
        return RecordedSuite(
            suite,
            replace(recording, uses_outside_world=recording.uses_outside_world or bool(changed)),
            GuardRules(allowed=changed, folders=frozenset(map(os.path.dirname, changed))),
            run.listening,
            step_seconds=self.workspace.config.timeout + SLOWDOWN * outcome.seconds,
            only=run.only,
        )

    def rerun(
        self,
        recorded: RecordedSuite,
        wanted_calls: dict[str, set[int]],
        mutant_id: str | None = None,
        edited: Mapping[str, bytes] | None = None,
    ) -> Recording:
        """Run tests again under the guard, and record the facts of the wanted calls. Raises UnknownCauseError."""
        names = tuple(test for test in recorded.recording.calls_by_test if test in wanted_calls)
        # If one of the tests fails, it may need another that was left out, so then the whole suite is run.
        for tests in (ChosenTests(names), RestOfSession()):
            run = SuiteRun(
                recorded.suite,
                trial=MutantTrial(mutant_id, tests) if mutant_id else UnmutatedTrial(tests),
                edited=edited or {},
                rules=recorded.rules,
                listening=recorded.listening,
                step_seconds=recorded.step_seconds,
                only=recorded.only,
            )
            outcome, recording = self._watch(run, wanted_calls, math.inf)
            if outcome.kind != "failed":
                break
        if not _has_run_its_tests(outcome):
            raise UnknownCauseError(f"its tests could not be watched, as {outcome.detail}")
        return recording

    @contextlib.contextmanager
    def sandbox(self, *, is_elsewhere: bool) -> Iterator[SandboxProcess]:
        """Start a sandbox. Raises SandboxLostError if it can't start."""
        variables = {}
        if is_elsewhere:
            variables["PYTHONHASHSEED"] = "2" if self.workspace.environment["PYTHONHASHSEED"] == "1" else "1"
        suite = _capturing_in_memory(self._subject.suites[0])
        with engine.serve_job(
            self.workspace, suite, ServeSandbox(self._files, is_elsewhere), variables
        ) as channel:
            yield SandboxProcess(channel, SANDBOX_STARTUP_SECONDS)

    def _watch(
        self, run: SuiteRun, wanted_calls: dict[str, set[int]] | None, max_seconds: float
    ) -> tuple[Outcome, Recording]:
        def make_job(output: str) -> RecordCalls:
            return RecordCalls(self._files, self._changed_globals, output, wanted_calls, max_seconds)

        watched_run = replace(run, suite=_capturing_in_memory(run.suite), make_job=make_job)
        outcome, steps = engine.run_suite(self.workspace, watched_run)
        self.workspace.log.info("watched %s: %s in %.2f s", run.suite, outcome.kind, outcome.seconds)
        return outcome, join_steps(steps)


def _capturing_in_memory(suite: Suite) -> Suite:
    """Have pytest capture output in memory, where it can be read after each call, and not in files."""
    return replace(suite, arguments=(*suite.arguments, "--capture=sys"))


def _has_run_its_tests(outcome: Outcome) -> bool:
    return outcome.kind in ("passed", "failed")
