"""Chooses the tests to write, and has the engine show that each passes and catches what it claims."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from doubleunder import pipeline
from doubleunder.engine import Assignment
from doubleunder.engine.execute import subprocess_runner
from doubleunder.engine.execute.process import Watchdog
from doubleunder.engine.execute.workspace import Target, Workspace
from doubleunder.errors import IncompleteError
from doubleunder.explain import testfile
from doubleunder.explain.differences import Witness
from doubleunder.explain.explorer import Explorer
from doubleunder.explain.testfile import Test
from doubleunder.model.mutant import Mutant
from doubleunder.model.results import Cell, Scope
from doubleunder.mutate.inventory import Inventory
from doubleunder.project import layout
from doubleunder.project.config import Config, Suite
from doubleunder.report.progress import Progress, Show

SUITE = "written"
LOG = "explain-tests.log"


@dataclass(frozen=True)
class Choice:
    witnesses: tuple[Witness, ...] = ()
    mutants: tuple[Mutant, ...] = ()  # that they expose, and on which none of them is stopped

    def __add__(self, other: "Choice") -> "Choice":
        return Choice(self.witnesses + other.witnesses, self.mutants + other.mutants)


@dataclass(frozen=True)
class Written:
    text: str
    caught: dict[str, str]  # by mutant id, the new test that catches it


def choose(explorer: Explorer, found: Mapping[Mutant, Witness]) -> Choice:
    """As few witnesses as expose all these mutants, greedily."""
    mutants = list(found)
    numbers = {
        key: number
        for number, key in enumerate(dict.fromkeys((one.call, one.check) for one in found.values()))
    }
    witnesses = list({(each.call, each.check): each for each in found.values()}.values())
    exposures = dict(zip(mutants, explorer.exposures(mutants, witnesses), strict=True))
    exposed: dict[int, set[str]] = {number: set() for number in numbers.values()}
    for mutant, own in found.items():
        for number in exposures[mutant].exposing | {numbers[own.call, own.check]}:
            exposed[number].add(mutant.id)
    chosen, left = [], {mutant.id for mutant in mutants}
    while left:
        chosen.append(best := max(exposed, key=lambda number: len(exposed[number] & left)))
        left -= exposed[best]
    safe = (mutant for mutant in mutants if exposures[mutant].stopped.isdisjoint(chosen))
    return Choice(tuple(witnesses[number] for number in sorted(chosen)), tuple(safe))


def verified(
    config: Config,
    inventory: Inventory,
    choice: Choice,
    file: str,
    earlier: str,
    jobs: int,
    progress: Progress,
) -> Written:
    """The file's text, with only the tests that the engine has borne out. `earlier` is its text so far."""
    tests = testfile.tests(choice.witnesses, earlier)
    options = pipeline.Options(Scope(), "fast", jobs, fresh=True)
    claims: dict[str, list[str]] = {}
    own = {
        name.partition(".")[0]
        for name in layout.import_names(config.root, inventory.sources, config.python.stdlib_names)
    }

    @contextmanager
    def drafted(some: Sequence[Test]) -> Iterator[Workspace]:
        """Only the copy gets them, so that the project never holds a test that hasn't been borne out."""
        draft = testfile.text(earlier, some, {}, own).encode()
        with pipeline.prepared(config, options, log_name=LOG) as prepared:
            yield replace(prepared, pristine=prepared.pristine.with_contents({file: draft}))

    def failing_of(some: Sequence[Test]) -> set[str]:
        with drafted(some) as workspace:
            return _failing(workspace, inventory, choice, file, {each.name for each in some})

    while tests:
        with progress.waiting("Running the written tests"):
            failing = _culprits(tests, failing_of)
        if not failing:
            with drafted(tests) as workspace:
                claims = _catches(workspace, inventory, choice, file, tests, options, progress)
        kept = [each for each in tests if (each.name not in failing if failing else each.name in claims)]
        if kept == tests:
            break
        tests = kept  # a claim is about the file as it will be, so it is made again
    caught = {mutant: each.name for each in tests for mutant in claims[each.name]}
    return Written(testfile.text(earlier, tests, claims, own), caught)


def _culprits(tests: Sequence[Test], failing_of: Callable[[Sequence[Test]], set[str]]) -> set[str]:
    """Some that fail, or else one that makes another test fail, as by leaving a global changed."""
    try:
        return failing_of(tests)
    except IncompleteError:
        failing_of([])  # raises if the new tests are not to blame
    good, bad = 0, len(tests)
    while bad - good > 1:
        middle = (good + bad) // 2
        try:
            failing_of(tests[:middle])
            good = middle
        except IncompleteError:
            bad = middle
    return {tests[good].name}


def _failing(
    workspace: Workspace, inventory: Inventory, choice: Choice, file: str, new: set[str]
) -> set[str]:
    """The new tests that fail on the unmutated code, alone or among each suite's own."""
    subjects = [
        each for each in inventory.subjects if any(one.subject == each.name for one in choice.mutants)
    ]
    runs: list[tuple[str, ...]] = [(file,)] if new else []
    for suite in (suite for each in subjects for suite in each.suites):
        has_paths = any(
            os.path.exists(workspace.pristine.root / each.partition("::")[0]) for each in suite.arguments
        )
        runs.append((*suite.arguments, file) if has_paths else suite.arguments)
    for arguments in dict.fromkeys(runs):
        workdir = workspace.take_workdir()
        spec = workspace.spec(
            "whole", Target(Suite("", SUITE, arguments), (), independent=False), workdir, {}
        )
        outcome = subprocess_runner.run(workspace, workdir, spec, {}, Watchdog(None, workspace.cancelled))
        workspace.give_back(workdir)
        if failing := {name for step in outcome.failed if (name := _test_in(file, step)) in new}:
            workspace.log.info("written tests that fail on the unmutated code: %s", sorted(failing))
            return failing
        if outcome.kind != "passed":
            raise IncompleteError(
                f"{file} was not written. With it, pytest fails on the unmutated code, "
                f"at {outcome.step}: {outcome.detail}."
            )
    return set()


def _catches(
    workspace: Workspace,
    inventory: Inventory,
    choice: Choice,
    file: str,
    tests: Sequence[Test],
    options: pipeline.Options,
    progress: Progress,
) -> dict[str, list[str]]:
    """By the name of the first test that fails with each."""
    subjects = tuple(
        replace(each, suites=(Suite(each.name, SUITE, (file,)),), independent_tests=False)
        for each in inventory.subjects
        if any(mutant.subject == each.name for mutant in choice.mutants)
    )
    narrowed = replace(inventory, subjects=subjects, mutants=choice.mutants)
    filled = pipeline.fill_matrix(workspace, narrowed, Assignment(options.engine), _Counting(progress))
    flaky = {_test_in(file, test) for each in filled.flaky.values() for test in each}
    claims = defaultdict(list)
    for mutant in choice.mutants:
        cell: Cell = filled.cells[mutant.id][SUITE]
        if (
            cell.result == "caught"
            and (name := _test_in(file, cell.test or "") or tests[0].name) not in flaky
        ):
            claims[name].append(mutant.id)  # if the file can't even be collected, any test will do
    return claims


def _test_in(file: str, step: str) -> str:
    path, _, name = step.partition("::")
    return name if PurePosixPath(path).name == PurePosixPath(file).name else ""


class _Counting(Progress):
    """Shows how far the engine is, but none of its remarks, which would be about a suite that no one has seen."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress

    def counting(self, title: str, total: int) -> AbstractContextManager[Show]:
        return self.progress.counting("Checking the written tests", total)
