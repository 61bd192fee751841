"""Has the engine show that each written test passes, and find which mutants it catches.

Only a copy of the project gets the tests meanwhile, so the project never holds one that hasn't been checked.
"""

import contextlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from doubleunder import pipeline
from doubleunder.engine import DEFAULT_ENGINE, Assignment, SuiteRun, Workspace, run_suite
from doubleunder.errors import IncompleteError
from doubleunder.explain.choose import ChosenWitnesses
from doubleunder.explain.destination import DestinationFile
from doubleunder.explain.testcases import WrittenTest, as_tests
from doubleunder.explain.testfile import FileOfTests
from doubleunder.model.results import Scope
from doubleunder.mutate.inventory import Inventory
from doubleunder.project import layout
from doubleunder.project.config import Config, Suite
from doubleunder.report.progress import Progress, Show

SUITE = "written"
LOG = "explain-tests.log"


@dataclass(frozen=True)
class CheckedTests:
    text: str  # of the whole file
    caught_by: dict[str, str]  # for each mutant's id, the new test that catches it


class BrokenSuiteError(IncompleteError):
    """Reports that pytest fails on the unmutated code, and not in one of the new tests."""


class WrittenTestChecker:
    def __init__(
        self,
        config: Config,
        inventory: Inventory,
        chosen: ChosenWitnesses,
        destination: DestinationFile,
        jobs: int,
        progress: Progress,
    ) -> None:
        self._config = config
        self._inventory = inventory
        self._chosen = chosen
        self._file = destination.file
        self._options = pipeline.Options(Scope(), DEFAULT_ENGINE, jobs, fresh=True)
        self._progress = progress
        subject_names = {mutant.subject for mutant in chosen.mutants}
        self._subjects = [subject for subject in inventory.subjects if subject.name in subject_names]
        standard_modules = config.python.stdlib_names
        modules = layout.import_names(config.root, inventory.sources, standard_modules)
        project_modules = {module.partition(".")[0] for module in modules}
        self._contents = FileOfTests(destination.text, standard_modules, project_modules)

    def check(self) -> CheckedTests:
        """Drop tests until all of them pass and each catches something.

        Whenever one is dropped the rest are checked again, since what we claim must hold for the final file.
        """
        tests = as_tests(self._chosen.witnesses, self._contents.function_names())
        catches: dict[str, list[str]] = {}
        while tests:
            with self._progress.waiting("Running the written tests"):
                unwanted = find_culprits(tests, self._failing_tests)
            if not unwanted:
                catches = self._catches(tests)
                unwanted = {test.name for test in tests if test.name not in catches}
            if not unwanted:
                break
            kept = [witness for test in tests if test.name not in unwanted for witness in test.witnesses]
            tests = as_tests(kept, self._contents.function_names())  # so that no name is numbered needlessly
        caught_by = {mutant_id: test.name for test in tests for mutant_id in catches[test.name]}
        return CheckedTests(self._contents.with_tests(tests, catches), caught_by)

    @contextlib.contextmanager
    def _copy_with(self, tests: Sequence[WrittenTest]) -> Iterator[Workspace]:
        text = self._contents.with_tests(tests, {})
        with pipeline.prepared(self._config, self._options, log_name=LOG) as workspace:
            yield replace(workspace, pristine=workspace.pristine.with_contents({self._file: text.encode()}))

    def _failing_tests(self, tests: Sequence[WrittenTest]) -> set[str]:
        """Return new tests that fail on the unmutated code, alone or with a suite. Raises BrokenSuiteError."""
        runs: list[tuple[str, ...]] = [(self._file,)] if tests else []
        runs += [self._arguments_with_file(suite) for subject in self._subjects for suite in subject.suites]
        with self._copy_with(tests) as workspace:
            for arguments in dict.fromkeys(runs):
                outcome, _ = run_suite(workspace, SuiteRun(Suite("", SUITE, arguments)))
                if failing := {test.name for test in tests} & set(map(self._test_name, outcome.failed)):
                    workspace.log.info("written tests that fail on the unmutated code: %s", sorted(failing))
                    return failing
                if outcome.kind != "passed":
                    raise BrokenSuiteError(
                        f"{self._file} was not written. With it, pytest fails on the unmutated code, "
                        f"at {outcome.step}: {outcome.detail}."
                    )
        return set()

    def _arguments_with_file(self, suite: Suite) -> tuple[str, ...]:
        """Return a suite's arguments, with the new file added if they name paths.

        A suite that names none is left to collect the file or not, as the user's own pytest would.
        """
        paths = (self._config.root / argument.partition("::")[0] for argument in suite.arguments)
        return (*suite.arguments, self._file) if any(map(os.path.exists, paths)) else suite.arguments

    def _catches(self, tests: Sequence[WrittenTest]) -> dict[str, list[str]]:
        """Run the file against the mutants. Return, for each test, the mutants with which it is the first to fail."""
        subjects = tuple(
            replace(subject, suites=(Suite(subject.name, SUITE, (self._file,)),), independent_tests=False)
            for subject in self._subjects
        )
        inventory = replace(self._inventory, subjects=subjects, mutants=self._chosen.mutants)
        with self._copy_with(tests) as workspace:
            matrix = pipeline.fill_matrix(workspace, inventory, Assignment(), _CountOnly(self._progress))
        flaky = {self._test_name(step) for steps in matrix.flaky.values() for step in steps}
        catches = defaultdict(list)
        for mutant in self._chosen.mutants:
            cell = matrix.cells[mutant.id][SUITE]
            # If the file can't even be collected with the mutant, any of its tests will do.
            name = self._test_name(cell.test or "") or tests[0].name
            if cell.result == "caught" and name not in flaky:
                catches[name].append(mutant.id)
        return dict(catches)

    def _test_name(self, step: str) -> str:
        """Return the name of the test that a step runs, if it is in our file."""
        path, _, name = step.partition("::")
        return name if PurePosixPath(path).name == PurePosixPath(self._file).name else ""


def find_culprits(
    tests: Sequence[WrittenTest], failing_tests: Callable[[Sequence[WrittenTest]], set[str]]
) -> set[str]:
    """Return new tests that fail, or else one that breaks the suite, as it might by leaving a global changed."""
    try:
        return failing_tests(tests)
    except BrokenSuiteError:
        failing_tests([])  # this raises again if the suite is broken without them
    # The suite passes with the first `good` tests, and is broken by the first `bad`.
    good, bad = 0, len(tests)
    while bad - good > 1:
        middle = (good + bad) // 2
        try:
            failing_tests(tests[:middle])
            good = middle
        except BrokenSuiteError:
            bad = middle
    return {tests[good].name}


class _CountOnly(Progress):
    """Shows how far the engine has got, but none of its remarks, which are about a suite that the user hasn't seen."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def counting(self, title: str, total: int) -> contextlib.AbstractContextManager[Show]:
        return self._progress.counting("Checking the written tests", total)
