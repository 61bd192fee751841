"""Runs the engine on the two versions of a project: as it is now, and as it was at the ref.

Mutants go in and come out under the ids that they have now. Each question is answered in a fresh copy.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

from doubleunder import assemble, engine, pipeline
from doubleunder.cache import history
from doubleunder.cache.run_log import open_log
from doubleunder.errors import BaselineError, InputError
from doubleunder.model.results import Cell, Scope
from doubleunder.mutate.inventory import Inventory
from doubleunder.pipeline import Options
from doubleunder.project import settings
from doubleunder.project.config import Config, Suite
from doubleunder.project.copy import survey
from doubleunder.report.progress import Progress
from doubleunder.since.changed_mutants import successors
from doubleunder.since.git_diff import GitDiff
from doubleunder.since.observed import Observed
from doubleunder.since.restore import restored
from doubleunder_worker.protocol import function_of

LOG = "since.log"
T = TypeVar("T")


class BrokenRefError(Exception):
    """Reports that the project as it was at the ref can't be run, even without the tests that failed there."""


@dataclass(frozen=True)
class _Copy:
    """Holds a copy of one version of the project, with those of its mutants that are in scope now."""

    workspace: engine.Workspace
    inventory: Inventory
    ids_now: Mapping[str, str]  # by the id that each has in this version
    assignment: engine.Assignment


class Versions:
    """Runs suites and mutants in the project as it is now, or as it was at the ref."""

    def __init__(self, config: Config, options: Options, diff: GitDiff, progress: Progress) -> None:
        self._config, self._options, self._diff = config, options, diff
        self._progress = _OnlyCounting(progress)
        self._failed_at_ref: set[str] = set()  # these tests are left out of later runs at the ref
        self._config_at_ref: Config | None = None

    @cached_property
    def inventory(self) -> Inventory:
        """Return all of today's mutants within the run's targets, changed or not."""
        scope = Scope(self._options.scope.targets, self._options.scope.only)
        take = partial(pipeline.take_inventory, self._config, scope=scope, jobs=self._options.jobs)
        inventory = take(pipeline.files_of(self._config))
        if not any(mutant.runs_if_captured for mutant in inventory.mutants):
            return inventory
        # Some of those logging calls may only be listed because no run has shown yet what the tests capture.
        self._in_a_copy(lambda workspace: take(workspace.pristine, workspace=workspace))
        return take(pipeline.files_of(self._config))

    def observe_now(self, only: Collection[str] = ()) -> dict[Suite, Observed]:
        """Run today's suites without a mutant. If `only` names tests or files, the others are left out."""
        same_ids = {mutant.id: mutant.id for mutant in self.inventory.mutants}

        def observe(workspace: engine.Workspace) -> dict[Suite, Observed]:
            return self._observe(_Copy(workspace, self.inventory, same_ids, self._assignment()), only)

        return self._in_a_copy(observe)

    def observe_at_ref(self, only: Collection[str] = ()) -> dict[Suite, Observed]:
        """Run the ref's suites without a mutant. If `only` names tests or files, the others are left out."""
        return self._at_ref(lambda copy: self._observe(copy, only), can_leave_tests_out=not only)

    def cells_at_ref(
        self, suite: Suite, mutants: Collection[str], only: Collection[str], without: Collection[str]
    ) -> dict[str, Cell]:
        """Run these mutants against a part of one of the ref's suites."""

        def run(copy: _Copy) -> dict[str, Cell]:
            inventory = _narrowed(copy.inventory, lambda old_id: copy.ids_now[old_id] in mutants)
            subjects = tuple(replace(subject, suites=(suite,)) for subject in inventory.subjects)
            assignment = replace(
                copy.assignment, only=tuple(only), without=(*copy.assignment.without, *without)
            )
            matrix = self._fill(copy, replace(inventory, subjects=subjects), assignment)
            return {
                copy.ids_now[old_id]: cells[suite.name] for old_id, cells in matrix.cells.items() if cells
            }

        return self._at_ref(run, can_leave_tests_out=False)

    def survivors_at_ref(self, mutants: Collection[str]) -> set[str]:
        """Return those of these mutants that the ref had too, and that survived all its suites."""

        def run(copy: _Copy) -> set[str]:
            inventory = _narrowed(copy.inventory, lambda old_id: copy.ids_now[old_id] in mutants)
            cells = self._fill(copy, inventory, replace(copy.assignment, first_catch=True)).cells
            results = (assemble.judged(mutant, cells[mutant.id], inventory) for mutant in inventory.mutants)
            return {copy.ids_now[result.id] for result in results if result.verdict == "survived"}

        return self._at_ref(run, can_leave_tests_out=True)

    def _observe(self, copy: _Copy, only: Collection[str]) -> dict[Suite, Observed]:
        assignment = replace(copy.assignment, only=tuple(only), choose=lambda _: ())
        suites = self._fill(copy, copy.inventory, assignment).suites
        return {surveyed.suite: _observed(surveyed, copy.ids_now) for surveyed in suites}

    def _fill(self, copy: _Copy, inventory: Inventory, assignment: engine.Assignment) -> engine.Matrix:
        return pipeline.fill_matrix(copy.workspace, inventory, assignment, self._progress)

    def _assignment(self, without: Collection[str] = ()) -> engine.Assignment:
        options = self._options
        return engine.Assignment(
            options.engine,
            options.scope.independent_tests,
            options.scope.isolated_services,
            without=tuple(sorted(without)),
        )

    def _at_ref(self, ask: Callable[[_Copy], T], *, can_leave_tests_out: bool) -> T:
        """Call `ask` with a copy of the project at the ref, or raise BrokenRefError if its tests can't be run.

        With `can_leave_tests_out`, tests that fail are left out and `ask` is called again. That is right for a whole
        suite, where a failing test checked nothing. In a part of a suite, it may fail only for lack of the others.
        """
        now = self.inventory  # this may need a copy of its own, and there can be only one at a time
        while True:
            try:
                return self._in_a_copy(lambda workspace: ask(self._copy_of_ref(workspace, now)))
            except (BaselineError, InputError) as error:
                failed = error.failed if isinstance(error, BaselineError) else ()
                if not can_leave_tests_out or self._failed_at_ref.issuperset(failed):
                    raise BrokenRefError(str(error).partition("\nTo go on")[0]) from error
                self._failed_at_ref.update(failed)

    def _copy_of_ref(self, workspace: engine.Workspace, now: Inventory) -> _Copy:
        """Wind a copy of today's project back to the ref, and match its mutants with today's."""
        scope = self._options.scope
        project = restored(workspace.pristine, self._diff, self._config.top)
        if self._config_at_ref is None:
            old = settings.load(
                project.root, scope.pytest_arguments, top=project.top, python=self._config.python
            )
            self._config_at_ref = replace(old, root=self._config.root, top=self._config.top)
        config = replace(self._config_at_ref, ignore=self._config.ignore)
        workspace = replace(workspace, config=config, pristine=project)
        # Which logging calls the ref's tests captured matters only if today's capture any.
        captures_logs = any(mutant.runs_if_captured for mutant in now.mutants)
        whole = pipeline.take_inventory(
            config,
            project,
            Scope(only=scope.only),
            jobs=self._options.jobs,
            workspace=workspace if captures_logs else None,
        )
        matched = successors(self._diff, whole.mutants, whole.sources, now.mutants, now.sources)
        return _Copy(
            workspace,
            _narrowed(whole, matched.__contains__),
            {old_id: mutant.id for old_id, mutant in matched.items()},
            self._assignment(without=self._failed_at_ref),
        )

    def _in_a_copy(self, work: Callable[[engine.Workspace], T]) -> T:
        """Do the work in a new copy of today's project."""
        config, options = self._config, self._options
        # Count each deleted file as needed, so that its folder is copied, not linked, and it can be restored there. No
        # run of today's suites could show that it is needed.
        gone = [file for file in self._diff.files if not (config.root / file).exists()]

        def attempt() -> T:
            project = survey(config.root, config.ignore, config.top, {*history.needs(config.root), *gone})
            with (
                open_log(config.root, LOG) as log,
                engine.open_workspace(config, project, options.jobs, log, options.variables) as workspace,
            ):
                return work(workspace)

        return pipeline.with_all_it_needs(config, attempt)


def _narrowed(inventory: Inventory, keeps: Callable[[str], bool]) -> Inventory:
    """Keep some mutants, by their ids, and only the subjects that they belong to."""
    mutants = tuple(mutant for mutant in inventory.mutants if keeps(mutant.id))
    names = {mutant.subject for mutant in mutants}
    subjects = tuple(subject for subject in inventory.subjects if subject.name in names)
    return replace(inventory, mutants=mutants, subjects=subjects)


def _observed(surveyed: engine.SurveyedSuite, ids_now: Mapping[str, str]) -> Observed:
    steps, noticed = {}, set()
    for mutant in surveyed.mutants:
        noticing = surveyed.steps_noticing(mutant)
        steps[ids_now[mutant.id]] = noticing | surveyed.steps_reaching(mutant)
        if noticing:
            noticed.add(ids_now[mutant.id])
    # Most mutants share their steps with others, so each set is named once.
    functions = {own: frozenset(map(function_of, surveyed.names(own))) for own in set(steps.values())}
    baseline = surveyed.baseline
    return Observed(
        tests=baseline.tests,
        opened=baseline.opened,
        looked_for=baseline.inputs.paths,
        listed=baseline.inputs.listed,
        reached_by={mutant: functions[own] for mutant, own in steps.items()},
        noticed=frozenset(noticed),
        is_independent=surveyed.is_independent,
    )


class _OnlyCounting(Progress):
    """Shows how far the work has come, but not its findings, which aren't those of the run itself."""

    def __init__(self, shown: Progress) -> None:
        self.counting, self.waiting = shown.counting, shown.waiting  # type: ignore[method-assign]
