"""A run: gather mutants, take the baseline, test, judge and gate."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from doubleunder import assemble
from doubleunder.cache import history, standings
from doubleunder.cache.fingerprints import Fingerprints
from doubleunder.cache.generation import generated
from doubleunder.cache.journal import Journal
from doubleunder.cache.state import state_folder
from doubleunder.engine import matrix
from doubleunder.engine.execute.workspace import Target, Workspace, open_workspace
from doubleunder.engine.judge.column import Column, Engine
from doubleunder.engine.survey import baseline
from doubleunder.engine.survey.baseline import Baseline, LackingError
from doubleunder.model import gate
from doubleunder.model.results import MutantResult, Results, Scope
from doubleunder.mutate.inventory import Inventory, Recalled, gather
from doubleunder.project.config import Config, Subject
from doubleunder.project.copy import Project, survey
from doubleunder.report import folder, tally, terminal, wording
from doubleunder.report.progress import Progress

LOG = "run.log"
DEFAULT_ENGINE: Engine = "fast" if hasattr(os, "fork") else "plain"
T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    scope: Scope
    engine: Engine
    jobs: int
    fresh: bool
    variables: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))  # for the tests
    recalled: Recalled = field(default_factory=Recalled)


def run(
    config: Config, options: Options, progress: Progress, cancelled: threading.Event | None = None
) -> Results:
    return with_all_it_needs(config, partial(_run, config, options, progress, cancelled))


def _run(config: Config, options: Options, progress: Progress, cancelled: threading.Event | None) -> Results:
    scope, fresh = options.scope, options.fresh
    with prepared(config, options, cancelled) as workspace:
        progress.say("Gathering the mutants.")
        workspace.log.info("generating")
        inventory = take_inventory(
            config, workspace.pristine, scope, fresh=fresh, jobs=options.jobs, recalled=options.recalled
        )
        workspace.log.info("generated %d mutants", len(inventory.mutants))
        progress.say(f"{wording.plural(len(inventory.mutants), 'mutant')}, for the {options.engine} engine.")
        with ThreadPoolExecutor(1) as meanwhile:  # a rerun is little more than the baseline and the reports
            meanwhile.submit(folder.warm_up)
            columns = take_baselines(workspace, inventory, options, progress)
        workspace.log.info("ready, after %.2f s of processor time", sum(os.times()[:4]))
        hashes = workspace.pristine.hashes()
        for column in columns:
            fingerprints = Fingerprints(workspace, hashes, column.baseline, options.engine)
            column.on_cell = Journal(config.root, column, fingerprints, fresh=fresh).add
            history.keep_reach(config.root, column)
        urgent = _urgent(inventory, standings.read(config.root))
        try:
            filled = matrix.fill(
                workspace, inventory, columns, progress, first_catch=scope.first_catch, urgent=urgent
            )
        except KeyboardInterrupt:
            _report_so_far(config.root, inventory, columns, scope, progress)
            raise
        workspace.log.info("finished")
    results = assemble.results(
        config, hashes, scope, inventory, [column.baseline for column in columns], filled
    )
    _keep_standings(config.root, inventory, results.mutants, scope, is_whole=not wording.is_partial(scope))
    return results


def with_all_it_needs(config: Config, work: Callable[[], T]) -> T:
    """Starts the work again whenever a suite turns out to use more of the repository than was copied."""
    while True:
        try:
            return work()
        except LackingError as error:
            history.keep_needs(config.root, error.names)


def learn_needs(config: Config, options: Options, progress: Progress, subjects: Sequence[Subject]) -> None:
    """Runs the unmutated suites, only to find what they use of the repository that the copy links to."""

    def attempt() -> None:
        with prepared(config, options) as workspace, progress.waiting("Running the unmutated tests"):
            suites = (suite for subject in subjects for suite in subject.suites)
            baseline.measure_all(
                workspace, {Target(suite, (), False): [] for suite in suites}, lambda _: None
            )

    if survey_of(config).borrowed:
        with_all_it_needs(config, attempt)


def survey_of(config: Config) -> Project:
    needed = history.needs(config.root) if config.top != config.root else ()
    return survey(config.root, config.ignore, config.top, needed)


@contextlib.contextmanager
def prepared(
    config: Config, options: Options, cancelled: threading.Event | None = None, log_name: str = LOG
) -> Iterator[Workspace]:
    with (
        _open_log(state_folder(config.root) / log_name) as log,
        open_workspace(
            config, survey_of(config), options.jobs, log, options.variables, cancelled
        ) as workspace,
    ):
        yield workspace


def take_inventory(
    config: Config,
    project: Project,
    scope: Scope,
    *,
    fresh: bool = False,
    jobs: int = 1,
    recalled: Recalled | None = None,
) -> Inventory:
    return gather(
        config, project, scope, partial(generated, config, project, fresh=fresh, jobs=jobs), recalled
    )


def take_baselines(
    workspace: Workspace,
    inventory: Inventory,
    options: Options,
    progress: Progress,
    only: tuple[str, ...] = (),
    without: tuple[str, ...] = (),
) -> list[Column]:
    """An empty column for each suite, once it has passed. A suite that `only` and `without` empty is left out."""

    def announce(passed: Baseline) -> None:
        suite = passed.target.suite
        progress.say(
            f"Baseline {suite}: {wording.test_counts(passed.passed, passed.not_run, passed.deselected)}"
        )
        for test in sorted(passed.fails_any_edit):
            progress.say(f"{test} fails after an edit that changes nothing, so it catches nothing.")
        if passed.unmapped and options.engine == "fast":
            progress.say(f"Suite {suite} needs the plain engine: {passed.unmapped}.")
        _log_steps(workspace.log, passed)
        steps = passed.coverage_map.steps
        if shared := next((step for step in steps if "shares" in step["effects"]), None):
            progress.say(f"Suite {suite} gets one worker: {shared['name']} {shared['effects']['shares']}.")

    edits = matrix.edits(inventory)
    traps = matrix.traps(workspace, inventory, edits, independent=options.scope.independent_tests)
    traps = {replace(target, only=only, without=without): laid for target, laid in traps.items()}
    with progress.waiting("Running the unmutated tests"):
        baselines = baseline.measure_all(workspace, traps, announce)
    return [
        Column(
            each,
            options.engine,
            [one for one in inventory.mutants if one.subject == each.target.suite.subject and one.sites],
            edits,
        )
        for each in baselines
    ]


def _urgent(inventory: Inventory, earlier: standings.Standings | None) -> set[str]:
    """The mutants of code that has changed since the last run, and those that it left open."""
    if earlier is None:
        return set()
    return {
        each.id
        for each in inventory.mutants
        if earlier.states.get(each.id, ("open",))[0] == "open"
        or (each.claim and each.claim.fingerprint != earlier.functions.get(each.id))
    }


def _keep_standings(
    root: Path, inventory: Inventory, mutants: tuple[MutantResult, ...], scope: Scope, *, is_whole: bool
) -> None:
    states = standings.states(mutants, gate.problems(mutants, (), scope, len(mutants)))
    functions = {
        each.id: each.claim.fingerprint for each in inventory.mutants if each.claim and each.id in states
    }
    standings.keep(root, standings.Standings(states, functions), is_whole=is_whole)


def _report_so_far(
    root: Path, inventory: Inventory, columns: list[Column], scope: Scope, progress: Progress
) -> None:
    mutants = tuple(assemble.judged(mutant, cells, inventory) for mutant, cells in matrix.decided(columns))
    _keep_standings(root, inventory, mutants, scope, is_whole=False)
    findings = tally.paired(gate.problems(mutants, (), scope, inventory.in_scope), mutants)
    progress.say("\n" + terminal.so_far(mutants, findings, len(inventory.mutants)))


def _log_steps(log: logging.Logger, passed: Baseline) -> None:
    suite, steps = passed.target.suite, passed.coverage_map
    drawing, opaque = set(steps.drawing), set(steps.opaque)
    log.info("%s: the first test is step %d", suite, steps.tests.first)
    for number, step in enumerate(steps.steps):
        notes = [
            *(text for kind, text in step["effects"].items() if kind != "waits"),
            *(f"reads {file}" for file in sorted({*step["read"]})),
            *(["draws random numbers"] if number in drawing else []),
            *(["goes another way with traps laid"] if number in opaque else []),
            *([f"no snapshot, as {step['obstacle']}"] if step["obstacle"] else []),
        ]
        if notes:
            log.info("%s: step %d, %s: %s", suite, number, step["name"], "; ".join(dict.fromkeys(notes)))


@contextlib.contextmanager
def _open_log(path: Path) -> Iterator[logging.Logger]:
    """Each line starts with the seconds since the run did."""
    log, began = logging.Logger("doubleunder"), time.monotonic()

    def stamp(record: logging.LogRecord) -> bool:
        record.elapsed = time.monotonic() - began
        return True

    handler = logging.FileHandler(path, "w", "utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(elapsed).2f %(message)s"))
    log.addFilter(stamp)
    log.addHandler(handler)
    with contextlib.closing(handler):
        try:
            yield log
        except LackingError:
            raise
        except Exception:
            log.exception("stopped")
            raise
