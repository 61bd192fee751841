"""Carries out the rounds of `watch`: chooses mutants and test files, runs them, and keeps the open survivors."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from doubleunder import assemble, engine, pipeline
from doubleunder.analysis.parsing import read_source
from doubleunder.cache import checkout, history, standings
from doubleunder.engine import Workspace
from doubleunder.errors import InputError
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell, MutantResult, Scope
from doubleunder.mutate.inventory import Inventory, Recalled
from doubleunder.pipeline import Options
from doubleunder.project.config import Config
from doubleunder.report.progress import Progress
from doubleunder.since.changed_mutants import find_change
from doubleunder.since.git_diff import GitDiff, GitError
from doubleunder.watch.edits import in_changed_code
from doubleunder.watch.reach import TestsByFunction

LOG = "watch.log"


@dataclass(frozen=True)
class Round:
    """Holds what one round found."""

    tried: int  # how many mutants
    caught: int
    test_files: tuple[str, ...]
    survivors: tuple[MutantResult, ...]  # every open one, whether or not this round tried it
    undecided: tuple[MutantResult, ...]


class Rounds:
    """This runs the rounds of `watch`, and keeps what one round needs to know of the last.

    Files are compared with the last round that finished. So an edit that was saved while a test was failing still gets
    its mutants tried once the tests pass.
    """

    def __init__(self, options: Options, progress: Progress) -> None:
        self._options, self._progress = options, progress
        self._hashes: dict[str, str] | None = None  # each project file's digest; None before the first round
        self._texts: dict[str, str] = {}  # each source file's text
        self._data_files: set[str] = set()  # other files that the tests have opened
        self._open: dict[str, str] = {}  # the file of each open survivor, by its id
        # The same for the mutants that got no verdict, to be tried again.
        self._undecided: dict[str, str] = {}
        # The same for the watched mutants of logging calls that no log-capturing test reaches yet.
        self._uncaptured: dict[str, str] = {}
        # The test files that are uncommitted, or have changed while we watched.
        self._edited_tests: set[str] = set()
        self._reach = TestsByFunction()

    def watched(self, hashes: dict[str, str]) -> dict[str, str]:
        """Return those of the project's files, with their digests, whose change calls for a round."""
        return {
            file: own for file, own in hashes.items() if checkout.is_code(file) or file in self._data_files
        }

    def run(self, config: Config) -> Round:
        """Run a round on the files as they are now. The caller holds the project's lock."""
        return pipeline.with_all_it_needs(config, lambda: self._run(config))

    def _run(self, config: Config) -> Round:
        with pipeline.prepared(config, self._options, log_name=LOG) as workspace:
            hashes = workspace.pristine.hashes()
            if self._hashes is None:
                diff = _uncommitted(config)
                self._edited_tests = set(diff.files if diff else ())
                changed = set[str]()
                fresh = self._first_mutants(workspace, diff)
            else:
                changed = {
                    file for file, own in self.watched(hashes).items() if own != self._hashes.get(file)
                }
                fresh = self._undecided | self._uncaptured | self._in_changed_code(workspace, changed)
            inventory = self._inventory(workspace, self._open | fresh)
            test_files = self._test_files(workspace, inventory, fresh.keys(), changed)
            on_tests_side = any(not _is_source(config, file) for file in changed)
            to_try = {mutant.id for mutant in inventory.mutants if mutant.id in fresh or on_tests_side}
            results = self._test(workspace, inventory, to_try, test_files)
            self._hashes = hashes
            self._texts = {
                file: read_source(workspace.pristine.root, file).text
                for file in hashes
                if _is_source(config, file)
            }
        survivors = [result for result in results if _is_open(result)]
        undecided = [result for result in results if result.verdict == "error" and result.suites]
        self._open = {result.id: result.file for result in survivors}
        self._undecided = {result.id: result.file for result in undecided}
        self._uncaptured = {mutant.id: mutant.file for mutant in inventory.skipped if mutant.runs_if_captured}
        return Round(
            tried=len(to_try),
            caught=sum(result.verdict in ("caught", "timeout") for result in results),
            test_files=tuple(sorted(test_files)),
            survivors=tuple(survivors),
            undecided=tuple(undecided),
        )

    def _first_mutants(self, workspace: Workspace, diff: GitDiff | None) -> dict[str, str]:
        """Return the first round's mutants, as the file of each by its id.

        They are the targets' mutants. With no target, they are the last run's open survivors, and the mutants that
        uncommitted changes bear on.
        """
        config, scope = workspace.config, self._options.scope
        if scope.targets:
            return {mutant.id: mutant.file for mutant in _with_skipped(self._gather(workspace, scope))}
        earlier = standings.read(config.root)
        states = earlier.states if earlier else {}
        survivors = {mutant_id: file for mutant_id, (state, file) in states.items() if state == "open"}
        if diff is None:
            return survivors
        return survivors | dict(find_change(config, diff, scope, self._options.jobs).mutants)

    def _in_changed_code(self, workspace: Workspace, changed: Collection[str]) -> dict[str, str]:
        """Return the mutants of the functions that have changed since the last round."""
        files = tuple(file for file in changed if _is_source(workspace.config, file))
        if not files:
            return {}
        inventory = self._gather(workspace, Scope(targets=files))
        found = {}
        for file in files:
            own = [mutant for mutant in _with_skipped(inventory) if mutant.file == file]
            for mutant in in_changed_code(self._texts.get(file, ""), inventory.outline(file), own):
                found[mutant.id] = file
        return found

    def _inventory(self, workspace: Workspace, wanted: dict[str, str]) -> Inventory:
        """Return the inventory of those of the wanted mutants that still exist, and that the targets take in."""
        scope = replace(self._options.scope, survivors=True)
        return self._gather(workspace, scope, Recalled(open=wanted))

    def _gather(self, workspace: Workspace, scope: Scope, recalled: Recalled | None = None) -> Inventory:
        return pipeline.take_inventory(
            workspace.config,
            workspace.pristine,
            scope,
            jobs=self._options.jobs,
            recalled=recalled,
            workspace=workspace,
        )

    def _test_files(
        self, workspace: Workspace, inventory: Inventory, fresh: Collection[str], changed: Collection[str]
    ) -> set[str]:
        """Return the test files to run: those that have changed, and those that reach a mutant in `fresh`.

        If a helper, a conftest.py or a data file has changed, add those that reach any mutant of the inventory.
        """
        config = workspace.config
        on_tests_side = {file for file in changed if not _is_source(config, file)}
        changed_tests = {file for file in on_tests_side if _holds_tests(config, file)}
        helper_has_changed = on_tests_side != changed_tests
        mutants = [mutant for mutant in inventory.mutants if mutant.id in fresh or helper_has_changed]
        self._learn_reach(workspace, [mutant for mutant in mutants if mutant.sites])
        every_test_file = {file for file in workspace.pristine.files if _holds_tests(config, file)}
        reaching = (self._reach.test_files(mutant, every_test_file) for mutant in mutants)
        # No earlier run can say what a test file that has been edited since then reaches.
        self._edited_tests = (self._edited_tests | changed_tests) & every_test_file
        return changed_tests.union(*reaching, self._edited_tests if mutants else ())

    def _learn_reach(self, workspace: Workspace, mutants: Sequence[Mutant]) -> None:
        """Find out which test files reach these mutants: from earlier runs, or else by running the whole suites."""
        root = workspace.config.root
        for is_last_resort in (False, True):
            self._reach.forget_moved_tests(workspace.pristine.files)
            files = sorted({mutant.file for mutant in mutants if self._reach.is_unknown(mutant)})
            if not files:
                return
            inventory = self._gather(workspace, Scope(targets=tuple(files)))
            if is_last_resort:
                self._progress.say(
                    f"Running all the tests once, to find those that reach {', '.join(files)}."
                )
                for surveyed in self._fill(workspace, inventory, set(), ()).suites:
                    history.keep_reach(root, surveyed)
            for subject in inventory.subjects:
                for suite in subject.suites:
                    self._reach.add_whole_run(inventory.mutants, history.files_reaching(root, suite))

    def _test(
        self, workspace: Workspace, inventory: Inventory, to_try: Collection[str], test_files: Collection[str]
    ) -> list[MutantResult]:
        """Return a result for each of the inventory's mutants. One that meets no test counts as unreached."""
        cells: dict[str, dict[str, Cell]] = {}
        if test_files:
            matrix = self._fill(workspace, inventory, to_try, test_files)
            cells = matrix.cells
            for surveyed in matrix.suites:
                self._note_what_it_used(surveyed)
        return [
            assemble.judged(mutant, cells.get(mutant.id) or {"": Cell("unreached")}, inventory)
            for mutant in inventory.mutants
        ]

    def _note_what_it_used(self, surveyed: engine.SurveyedSuite) -> None:
        self._data_files |= surveyed.baseline.opened or set()
        for mutant in surveyed.mutants:
            tests = surveyed.names(surveyed.steps_reaching(mutant) & surveyed.map.tests)
            self._reach.add(mutant, {test.partition("::")[0] for test in tests})

    def _fill(
        self, workspace: Workspace, inventory: Inventory, to_try: Collection[str], test_files: Collection[str]
    ) -> engine.Matrix:
        scope = self._options.scope
        assignment = engine.Assignment(
            self._options.engine,
            scope.independent_tests,
            scope.isolated_services,
            first_catch=True,
            only=tuple(sorted(test_files)),
            choose=lambda surveyed: [mutant for mutant in surveyed.mutants if mutant.id in to_try],
        )
        return pipeline.fill_matrix(workspace, inventory, assignment, _OnlyBars(self._progress))


def lasting_scope(config: Config, scope: Scope, jobs: int) -> Scope:
    """Return the scope with each id replaced by its mutant's function or file, as an edit can do away with an id.

    Raises InputError for a mistyped target, which no save could put right.
    """
    if not scope.targets:
        return scope
    inventory = pipeline.take_inventory(config, pipeline.files_of(config), scope, jobs=jobs)
    places = {
        mutant.id: f"{mutant.file}::{mutant.function}" if mutant.function else mutant.file
        for mutant in _with_skipped(inventory)
    }
    return replace(scope, targets=tuple(places.get(target, target) for target in scope.targets))


class _OnlyBars(Progress):
    """Shows the bars of another `Progress` and none of its lines, which would bury a round's own few."""

    def __init__(self, progress: Progress) -> None:
        vars(self).update(counting=progress.counting, waiting=progress.waiting)


def _with_skipped(inventory: Inventory) -> tuple[Mutant, ...]:
    """Return the skipped mutants too, since a new test that captures logs can bring some of them in."""
    return (*inventory.mutants, *inventory.skipped)


def _uncommitted(config: Config) -> GitDiff | None:
    try:
        return GitDiff(config.root, "HEAD")
    except (GitError, InputError):  # there is no repository, or no commit yet
        return None


def _is_source(config: Config, file: str) -> bool:
    return any(subject.generates_from(file) for subject in config.subjects)


def _holds_tests(config: Config, file: str) -> bool:
    """Say whether pytest collects tests from a file. A conftest.py or a helper holds none."""
    patterns = {pattern for subject in config.subjects for pattern in subject.test_patterns}
    return any(PurePosixPath(file).match(pattern) for pattern in patterns)


def _is_open(result: MutantResult) -> bool:
    """Say whether a mutant survived and so needs a test. A known survivor does, though it wouldn't fail the gate."""
    return result.verdict == "survived" and not result.control
