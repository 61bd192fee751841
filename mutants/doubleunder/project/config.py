"""Holds a project's subjects, suites and other settings, with their defaults filled in."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import get_args

from doubleunder.model.results import OperatorSet, Rule
from doubleunder.project import layout
from doubleunder.project.interpreter import Interpreter

FILE = "pyproject.toml"
OPERATORS: tuple[OperatorSet, ...] = ("mutmut", "structure", "idioms")
RULES: tuple[Rule, ...] = get_args(Rule)


@dataclass(frozen=True)
class Suite:
    """Describes one run of pytest that tests a subject's mutants."""

    subject: str
    name: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.subject}/{self.name}"


@dataclass(frozen=True)
class Subject:
    """Describes a part of the project's source, with the suites that test it."""

    name: str
    source: tuple[str, ...]
    exclude: tuple[str, ...]  # globs for source that gets no generated mutants
    suites: tuple[Suite, ...]
    independent_tests: bool = False
    isolated_services: bool = False
    operators: tuple[OperatorSet, ...] = OPERATORS
    only: tuple[str, ...] = ()  # if there are any globs here, the files that none matches are excluded
    test_patterns: tuple[str, ...] = layout.TEST_PATTERNS

    def owns(self, file: str) -> bool:
        """Say whether this is a Python file in the subject's source."""
        is_code = file.endswith(".py") and not layout.is_around(file)
        return is_code and any(layout.is_within(file, path) for path in self.source)

    def generates_from(self, file: str) -> bool:
        """Say whether the file gets generated mutants. Tests and hidden files get none, unless `source` names them."""
        if not self.owns(file) or matches(file, self.exclude):
            return False
        if self.only and not matches(file, self.only):
            return False
        if file in self.source:
            return True
        names_in_source = [
            file.removeprefix(f"{path}/") for path in self.source if layout.is_within(file, path)
        ]
        return any(
            not layout.is_test(name, self.test_patterns) and not _is_hidden(name) for name in names_in_source
        )


@dataclass(frozen=True)
class Config:
    """Holds the settings of a whole project."""

    root: Path
    top: Path  # the root, or the folder around it that plain pytest may depend on
    python: Interpreter  # that runs the tests
    name: str
    subjects: tuple[Subject, ...]
    ignore: tuple[str, ...]  # globs for what to leave out of a copy
    timeout: float
    notes: tuple[str, ...]  # sentences for the user, on what was guessed and not configured
    skip: tuple[Rule, ...]
    skip_calls: tuple[str, ...]  # globs for more calls to treat as logging
    pytest_arguments: tuple[str, ...] = ()  # from the command line; they are already added to each suite's

    def is_test(self, file: str) -> bool:
        """Say whether the file is a test of any subject, or lies among the tests."""
        return any(layout.is_test(file, subject.test_patterns) for subject in self.subjects)


def matches(file: str, globs: tuple[str, ...]) -> bool:
    """Say whether a glob matches the file or a folder above it. `*` crosses folders, and `**/` may match none."""
    path = PurePosixPath(file)
    patterns = {str(PurePosixPath(form)) for glob in globs for form in (glob, glob.replace("**/", ""))}
    return any(fnmatchcase(str(name), pattern) for pattern in patterns for name in (path, *path.parents[:-1]))


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") for part in name.split("/"))
