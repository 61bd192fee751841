"""This module holds a run from start to end, and the steps that other commands share with it."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from doubleunder import assemble, engine
from doubleunder.cache import captured_logs, history, standings
from doubleunder.cache.generation import generated
from doubleunder.cache.journal import Journals
from doubleunder.cache.run_log import open_log
from doubleunder.commentary import Commentary
from doubleunder.engine import Assignment, EngineName, Event, Matrix, Workspace
from doubleunder.model.results import Results, Scope
from doubleunder.mutate.inventory import Inventory, Recalled, gather
from doubleunder.project.config import Config
from doubleunder.project.copy import Project, survey
from doubleunder.report import folder, numbers, run_wording
from doubleunder.report.progress import Progress

LOG = "run.log"
DEFAULT_ENGINE = engine.DEFAULT_ENGINE
T = TypeVar("T")
Listener = Callable[[Event], None]


@dataclass(frozen=True)
class Options:
    """These are the choices that the user makes for one run."""

    scope: Scope
    engine: EngineName
    jobs: int
    fresh: bool  # reuse nothing that earlier runs have stored
    variables: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))  # the tests' environment
    recalled: Recalled = field(default_factory=Recalled)


def run(
    config: Config,
    options: Options,
    progress: Progress,
    cancelled: threading.Event | None = None,
    on_event: Listener = lambda _: None,
) -> Results:
    """Test the mutants that are in scope, and return the results that the reports are drawn from."""
    return with_all_it_needs(config, partial(_run, config, options, progress, cancelled, on_event))


def _run(
    config: Config,
    options: Options,
    progress: Progress,
    cancelled: threading.Event | None,
    on_event: Listener,
) -> Results:
    scope = options.scope
    with prepared(config, options, cancelled) as workspace:
        # Select the mutants.
        inventory = _select(workspace, options, progress)

        # Survey the suites, and test the mutants. The engine judges each failure, and each cell is stored.
        hashes = workspace.pristine.hashes()
        journals = Journals(workspace, hashes, options.engine, fresh=options.fresh)
        assignment = Assignment(
            options.engine,
            independent_tests=scope.independent_tests,
            isolated_services=scope.isolated_services,
            first_catch=scope.first_catch,
            urgent=standings.urgent(config.root, inventory),
            # A sample reuses no result, since its time is used to predict a whole run's.
            recall=partial(_recall_no_result, journals) if scope.sample else journals.recall,
        )
        try:
            matrix = _test(workspace, inventory, assignment, (journals.record, on_event), scope, progress)
        except KeyboardInterrupt:
            if not scope.sample and journals.count():
                next_run = "The next run without --fresh" if options.fresh else "The next run"
                progress.say(
                    f"{next_run} goes on from here, with {numbers.plural(journals.count(), 'stored result')}."
                )
            raise

    # Give each mutant its verdict, and decide the gate. The caller writes the reports.
    results = assemble.results(config, hashes, scope, inventory, matrix)
    standings.keep_run(
        config.root, inventory, results.mutants, scope, is_whole=not run_wording.is_partial(scope)
    )
    return results


def _recall_no_result(journals: Journals, surveyed: engine.SurveyedSuite) -> engine.Stored:
    return replace(journals.recall(surveyed), cells={}, passed={})


def _select(workspace: Workspace, options: Options, progress: Progress) -> Inventory:
    progress.say("Gathering the mutants.")
    workspace.log.info("generating")
    inventory = take_inventory(
        workspace.config,
        workspace.pristine,
        options.scope,
        fresh=options.fresh,
        jobs=options.jobs,
        recalled=options.recalled,
        workspace=workspace,
    )
    workspace.log.info("generated %d mutants", len(inventory.mutants))
    progress.say(f"{numbers.plural(len(inventory.mutants), 'mutant')}, for the {options.engine} engine.")
    return inventory


def _test(
    workspace: Workspace,
    inventory: Inventory,
    assignment: Assignment,
    listeners: Sequence[Listener],
    scope: Scope,
    progress: Progress,
) -> Matrix:
    """Run the engine and store what it finds. If the user interrupts it, show the verdicts so far."""
    root = workspace.config.root

    def keep(event: Event) -> None:
        for listener in listeners:
            listener(event)
        if isinstance(event, engine.Surveyed):
            history.keep_reach(root, event.surveyed)

    commentary = Commentary(inventory, progress)
    try:
        # Import the reports' libraries while the engine runs. In a rerun, that is a noticeable part of the time.
        with ThreadPoolExecutor(1) as meanwhile:
            meanwhile.submit(folder.warm_up)
            return _follow(workspace, inventory, assignment, commentary, keep)
    except KeyboardInterrupt:
        verdicts = commentary.verdicts_so_far()
        if verdicts:
            standings.keep_run(root, inventory, verdicts, scope, is_whole=False)
        commentary.sum_up(verdicts, scope)
        raise


def fill_matrix(
    workspace: Workspace,
    inventory: Inventory,
    assignment: Assignment,
    progress: Progress,
    on_event: Listener = lambda _: None,
) -> Matrix:
    """Run the engine to its end and show its progress. Nothing is stored, unless `on_event` stores it."""
    return _follow(workspace, inventory, assignment, Commentary(inventory, progress), on_event)


def _follow(
    workspace: Workspace,
    inventory: Inventory,
    assignment: Assignment,
    commentary: Commentary,
    on_event: Listener,
) -> Matrix:
    with commentary, engine.test(workspace, inventory, assignment) as events:
        for event in events:
            on_event(event)
            commentary.follow(event)
    assert isinstance(event, engine.Finished)
    return event.matrix


def take_inventory(
    config: Config,
    project: Project,
    scope: Scope,
    *,
    fresh: bool = False,
    jobs: int = 1,
    recalled: Recalled | None = None,
    workspace: Workspace | None = None,
) -> Inventory:
    """Gather the mutants that are in scope. Generated ones come from the cache if their file hasn't changed.

    With a `workspace`, the tests that capture logs may be run, to see which logging calls are to have mutants.
    """
    generate = partial(generated, config, project, jobs=jobs)
    inventory = gather(config, project, scope, partial(generate, fresh=fresh), recalled)
    if captured := captured_logs.reached(config, project, inventory, workspace, fresh=fresh):
        return gather(config, project, scope, generate, replace(recalled or Recalled(), captured=captured))
    return inventory


@contextlib.contextmanager
def prepared(
    config: Config, options: Options, cancelled: threading.Event | None = None, log_name: str = LOG
) -> Iterator[Workspace]:
    """Copy the project and open a log, for the engine to work with. The copy is removed afterwards."""
    with (
        open_log(config.root, log_name) as log,
        engine.open_workspace(
            config, files_of(config), options.jobs, log, options.variables, cancelled
        ) as workspace,
    ):
        yield workspace


def files_of(config: Config) -> Project:
    """List the files to copy: the project's own, and those around it that its suites are known to use."""
    needed = history.needs(config.root) if config.top != config.root else ()
    return survey(config.root, config.ignore, config.top, needed)


def with_all_it_needs(config: Config, work: Callable[[], T]) -> T:
    """Do the work, and start it again whenever a suite turns out to use more of the repository than was copied."""
    while True:
        try:
            return work()
        except engine.LackingError as error:
            history.keep_needs(config.root, error.names)
