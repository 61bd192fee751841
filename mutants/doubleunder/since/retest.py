"""Decides which mutants must run again because something has changed on the tests' side.

The text of the change says which tests it counts for. Runs of the suites, at the ref and now, say which tests use
each file, and which mutants those tests checked. Wherever that can't be told, the whole suite's mutants run again.
"""

from collections.abc import Mapping

from doubleunder.errors import BaselineError
from doubleunder.model.results import Cell
from doubleunder.project.config import Suite
from doubleunder.report.progress import Progress
from doubleunder.since.changed_tests import ChangedTests
from doubleunder.since.observed import Observed, file_of, less_reached, stopped_running
from doubleunder.since.python_edits import Impact
from doubleunder.since.versions import BrokenRefError, Versions
from doubleunder_worker.protocol import function_of

MOST_NAMED = 3  # tests, in a line of progress


def mutants_to_retest(changed: ChangedTests, versions: Versions, ref: str, progress: Progress) -> set[str]:
    """Return the ids of the mutants that the change may have left unchecked."""
    if cause := changed.cause_to_run_everything():
        progress.say(f"The change to {cause} may weaken any test, so every mutant runs.")
        return {mutant.id for mutant in versions.inventory.mutants}
    impacts = {file: changed.impact(file) for file in changed.files}
    if not impacts:
        return set()
    progress.say(f"Finding what the tests used at {ref}, and what they use now.")
    try:
        at_ref = versions.observe_at_ref()
    except BrokenRefError:
        progress.say(f"The tests can't be run at {ref}, so every mutant runs.")
        return {mutant.id for mutant in versions.inventory.mutants}
    if not any(changed.is_new(file) or run.uses(file) for file in impacts for run in at_ref.values()):
        return set()
    weakened = _RefAgainstNow(changed, impacts, versions, at_ref, progress).mutants_to_retest()
    return weakened | _newly_captured(versions, at_ref)


def _newly_captured(versions: Versions, at_ref: Mapping[Suite, Observed]) -> set[str]:
    """Return the mutants of the logging calls that a log-capturing test reaches now, where none did at the ref."""
    captured = {mutant.id for mutant in versions.inventory.mutants if mutant.runs_if_captured}
    return captured.difference(*(run.reached_by for run in at_ref.values()))


class _RefAgainstNow:
    """Compares each suite's run at the ref with its run now."""

    def __init__(
        self,
        changed: ChangedTests,
        impacts: Mapping[str, Impact],
        versions: Versions,
        at_ref: Mapping[Suite, Observed],
        progress: Progress,
    ) -> None:
        self._changed, self._impacts, self._versions, self._progress = changed, impacts, versions, progress
        self._at_ref = at_ref
        self._old_functions = {function for run in at_ref.values() for function in run.functions}
        # The runs that are made only when they are needed. They cover every suite, so they are kept.
        self._now: Mapping[Suite, Observed] | None = None
        self._old_tests_now: Mapping[Suite, Observed] | None = None
        self._without_file: dict[str, Mapping[Suite, Observed]] = {}

    def mutants_to_retest(self) -> set[str]:
        found: set[str] = set()
        for suite, then in self._at_ref.items():
            if found.issuperset(then.reached_by):
                continue
            if cause := self._cause_to_run_all(suite, then):
                self._progress.say(
                    f"The change to {cause} may weaken any test of {suite}, so all its mutants run."
                )
                found.update(then.reached_by)
                continue
            now = self._run_now()[suite]
            found |= less_reached(then, now)
            if functions := self._changed_functions(then) | stopped_running(then, now):
                self._progress.say(f"The change may weaken {_some_of(functions)}. Finding what that checked.")
                found |= then.reached_in(functions) | now.reached_in(functions)
                found |= self._caught_at_ref(suite, then, functions, already=found)
        return found

    def _cause_to_run_all(self, suite: Suite, then: Observed) -> str | None:
        """Name a change that may affect all of a suite's tests, if there is one. Checks that need no run come first.

        The tests of a suite share one process, so a file that any of them loads or opens counts for them all.
        """
        used = {file: impact for file, impact in self._impacts.items() if then.uses(file)}
        for file, impact in used.items():
            # A function that no suite runs as a test is a helper, whatever its name.
            edits_a_helper = any(f"{file}::{name}" not in self._old_functions for name in impact.edited)
            if impact.every_user or edits_a_helper:
                return file

        now = self._run_now().get(suite)
        if now is None:
            return "the suite's arguments"
        for file in sorted((now.opened or frozenset()) - (then.opened or frozenset())):
            if self._changed.acts_when_loaded(file):
                return file
        for file, impact in self._impacts.items():
            is_newly_used = impact.every_user and now.uses(file)
            if is_newly_used and (file.endswith(".py") or self._do_old_tests_use(suite, file)):
                return file

        for file, impact in used.items():
            if impact.edited and self._do_other_tests_use(suite, file):
                return file
        return None

    def _changed_functions(self, then: Observed) -> set[str]:
        """Return the suite's test functions at the ref that an edit counts for."""
        found = set()
        for function in then.functions:
            file, _, name = function.partition("::")
            impact = self._impacts.get(file, Impact())
            if impact.own_tests or name in impact.edited or name in impact.added:
                found.add(function)
        return found

    def _caught_at_ref(
        self, suite: Suite, then: Observed, functions: set[str], already: set[str]
    ) -> set[str]:
        """Return the mutants that these tests caught at the ref without running their code.

        A test can check what an import or an earlier test has left, such as a constant, a cached value or a leak.
        Only a trial shows that, so the mutants are tried against the suite as far as the last of these tests.
        Tests that are declared independent are tried alone.
        """
        candidates = set(then.noticed) - already
        if not candidates:
            return set()
        only, without = (functions, ()) if then.is_independent else ((), then.tests_after(functions))
        try:
            cells = self._versions.cells_at_ref(suite, candidates, only, without)
        except BrokenRefError:
            return candidates
        unchanged = then.functions - functions
        return {mutant for mutant, cell in cells.items() if _may_rest_on_the_change(cell, unchanged)}

    def _run_now(self) -> Mapping[Suite, Observed]:
        if self._now is None:
            self._now = self._versions.observe_now()
        return self._now

    def _do_old_tests_use(self, suite: Suite, file: str) -> bool:
        """Say whether a data file that the ref didn't use is now used by more than the new tests."""
        if self._old_tests_now is None:
            try:
                self._old_tests_now = self._versions.observe_now(only=self._old_functions)
            except BaselineError:
                return True
        return suite in self._old_tests_now and self._old_tests_now[suite].uses(file)

    def _do_other_tests_use(self, suite: Suite, file: str) -> bool:
        """Say whether the ref's suite loaded a test file even without that file's own tests."""
        others = set(map(file_of, self._old_functions)) - {file}
        if not others:
            return False
        if file not in self._without_file:
            try:
                self._without_file[file] = self._versions.observe_at_ref(only=others)
            except BrokenRefError:
                return True
        return suite in self._without_file[file] and self._without_file[file][suite].uses(file)


def _may_rest_on_the_change(cell: Cell, unchanged_functions: frozenset[str]) -> bool:
    """Say whether a mutant's result at the ref may have been a catch that only a changed test made."""
    if cell.result in ("missed", "unreached"):
        return False
    return function_of(cell.test or "") not in unchanged_functions


def _some_of(tests: set[str]) -> str:
    named = ", ".join(sorted(tests)[:MOST_NAMED])
    return f"{named} and more" if len(tests) > MOST_NAMED else named
