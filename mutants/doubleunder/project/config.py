"""A project's subjects, suites and other settings, with their defaults filled in."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import get_args

from doubleunder.model.results import OperatorSet, Rule
from doubleunder.project import layout
from doubleunder.project.interpreter import Interpreter

FILE = "pyproject.toml"
OPERATORS: tuple[OperatorSet, ...] = ("mutmut", "structure")
RULES: tuple[Rule, ...] = get_args(Rule)


@dataclass(frozen=True)
class Suite:
    subject: str
    name: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.subject}/{self.name}"


@dataclass(frozen=True)
class Subject:
    name: str
    source: tuple[str, ...]
    exclude: tuple[str, ...]
    suites: tuple[Suite, ...]
    independent_tests: bool = False
    operators: tuple[OperatorSet, ...] = OPERATORS
    only: tuple[str, ...] = ()  # if there are any globs here, the files that none matches are excluded
    test_patterns: tuple[str, ...] = layout.TEST_PATTERNS

    def owns(self, file: str) -> bool:
        is_code = file.endswith(".py") and not layout.is_around(file)
        return is_code and any(layout.is_within(file, path) for path in self.source)

    def generates_from(self, file: str) -> bool:
        """Tests and hidden files in a source folder are left alone, unless the configuration names them outright."""
        if not self.owns(file) or matches(file, self.exclude) or (self.only and not matches(file, self.only)):
            return False
        names = (file.removeprefix(f"{path}/") for path in self.source if layout.is_within(file, path))
        return file in self.source or any(
            not layout.is_test(name, self.test_patterns) and "/." not in f"/{name}" for name in names
        )


@dataclass(frozen=True)
class Config:
    root: Path
    top: Path  # the root, or the folder around it that plain pytest may depend on
    python: Interpreter  # that runs the tests
    name: str
    subjects: tuple[Subject, ...]
    ignore: tuple[str, ...]
    timeout: float
    notes: tuple[str, ...]  # on what was found, rather than configured
    skip: tuple[Rule, ...]
    skip_calls: tuple[str, ...]  # globs for more calls to treat as logging
    pytest_arguments: tuple[str, ...] = ()  # from the command line; every suite's own end with them

    def is_test(self, file: str) -> bool:
        return any(layout.is_test(file, subject.test_patterns) for subject in self.subjects)


def matches(file: str, globs: tuple[str, ...]) -> bool:
    """Whether a glob matches the file or a folder above it. `*` crosses folders, and `**/` may match none."""
    path = PurePosixPath(file)
    patterns = {str(PurePosixPath(form)) for glob in globs for form in (glob, glob.replace("**/", ""))}
    return any(fnmatchcase(str(name), pattern) for pattern in patterns for name in (path, *path.parents[:-1]))
