"""Reads `[tool.doubleunder]` in pyproject.toml, checks it, and works out what it leaves unsaid."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import Field

from doubleunder.errors import InputError
from doubleunder.model.results import OperatorSet, Rule
from doubleunder.project import interpreter, layout, members, mutmut_settings, pytest_settings
from doubleunder.project.config import FILE, OPERATORS, RULES, Config, Subject, Suite, matches
from doubleunder.project.documents import Table, read_toml, validate, value_at
from doubleunder.project.interpreter import Interpreter
from doubleunder.project.mutmut_settings import MutmutSettings
from doubleunder.project.pytest_settings import Ask, AskInProject, PytestSettings

TABLE = "tool.doubleunder"
SUBJECT_NAME = re.compile(r"(?!readme$)\w[\w.-]*", re.IGNORECASE)  # it names a report file


class SubjectTable(Table):
    """Lists the keys that a subject's table takes."""

    source: Annotated[list[str], Field(min_length=1)] | None = None
    exclude: list[str] = Field(default=[])
    suites: Annotated[dict[str, list[str]], Field(min_length=1)] | None = None
    independent_tests: bool | None = Field(default=None, alias="independent-tests")
    isolated_services: bool | None = Field(default=None, alias="isolated-services")
    operators: list[OperatorSet] | None = None


class ProjectTable(SubjectTable):
    """Lists the keys that `[tool.doubleunder]` takes."""

    subjects: Annotated[dict[str, SubjectTable], Field(min_length=1)] | None = None
    ignore: list[str] = Field(default=[])
    timeout: float = Field(default=5.0, ge=1, allow_inf_nan=False)
    skip: list[Rule] = Field(default=list(RULES))
    skip_calls: list[str] = Field(default=[], alias="skip-calls")


def load(
    root: Path,
    pytest_arguments: Sequence[str] = (),
    ask: Ask = pytest_settings.ask,
    top: Path | None = None,
    python: Interpreter | None = None,
) -> Config:
    """Return the settings of the project at `root`, or raise an InputError that names the key at fault.

    `pytest_arguments` are added to every suite's. `top` is given for a copy, which has no repository to show where
    it ends. `python` is the tests' Python, and by default our own.
    """
    python = python or interpreter.inspect(sys.executable)
    ask_pytest = partial(ask, python, root)
    pyproject = read_toml(root, FILE) if (root / FILE).exists() else {}
    written = value_at(pyproject, "tool", "doubleunder")
    table = validate(ProjectTable, {} if written is None else written, FILE, TABLE)
    mutmut = mutmut_settings.read(root, value_at(pyproject, "tool", "mutmut"))

    if table.subjects is not None:
        subjects, notes = _named_subjects(root, table.subjects, table), list[str]()
    elif table.source:
        subjects, notes = [_unnamed_subject(root, _project_name(pyproject), table.source, table)], []
    else:
        subjects, notes = _found_subjects(root, pyproject, table, mutmut, python, ask_pytest)
    _check_apart(subjects)
    _check_not_ignored(subjects, table)

    suites = [suite for subject in subjects for suite in subject.suites]
    answers = ask_pytest([[*suite.arguments, *pytest_arguments] for suite in suites])
    pytest_says = dict(zip(suites, answers, strict=True))
    top = top or layout.find_top(root, _pytest_folders(answers))
    for suite in suites:
        _check_tests_are_copied(root, top, suite, table)
    return Config(
        root=root,
        top=top,
        python=python,
        name=_project_name(pyproject) or root.name,
        subjects=tuple(_completed(subject, pytest_arguments, pytest_says) for subject in subjects),
        ignore=(*table.ignore, *mutmut_settings.leftovers(root, mutmut)),
        timeout=table.timeout,
        notes=tuple(notes),
        skip=tuple(table.skip),
        skip_calls=tuple(table.skip_calls),
        pytest_arguments=tuple(pytest_arguments),
    )


def _project_name(pyproject: object) -> str:
    return str(value_at(pyproject, "project", "name") or "")


def _named_subjects(root: Path, tables: dict[str, SubjectTable], shared: ProjectTable) -> list[Subject]:
    if shared.source or shared.suites:
        raise _fault(TABLE, "with `subjects`, put `source` and `suites` inside each subject.")
    return [_subject(root, name, table, f"{TABLE}.subjects.{name}", shared) for name, table in tables.items()]


def _found_subjects(
    root: Path,
    pyproject: object,
    table: ProjectTable,
    mutmut: MutmutSettings | None,
    python: Interpreter,
    ask_pytest: AskInProject,
) -> tuple[list[Subject], list[str]]:
    """Return the subjects of a project that configures no source, and sentences that say how they were found."""
    project_name = _project_name(pyproject)
    source = []
    notes = []
    if mutmut:
        source = [
            _existing(root, path, f"{mutmut.section}.source_paths", mutmut.file) for path in mutmut.source()
        ]
        notes.append(mutmut.account())

    if source:
        subjects = [_unnamed_subject(root, project_name, source, table)]
    else:
        subjects, guesses = _guessed_subjects(root, pyproject, table, python, ask_pytest)
        notes += guesses

    if mutmut:
        only = tuple(mutmut.paths("only_mutate"))
        subjects = [
            replace(subject, exclude=(*subject.exclude, *mutmut.exclusions(root, subject.source)), only=only)
            for subject in subjects
        ]
    return subjects, notes


def _guessed_subjects(
    root: Path, pyproject: object, table: ProjectTable, python: Interpreter, ask_pytest: AskInProject
) -> tuple[list[Subject], list[str]]:
    """Return a subject for each member of a workspace, or else one for the project's package.

    The second list has sentences that tell the user what was guessed.
    """
    project_name = _project_name(pyproject)
    source = layout.guess_source(root, project_name, _test_patterns(ask_pytest([[]])))
    subjects = []
    notes = []
    if folders := members.folders(root, pyproject, source):
        found = members.read(root, folders, source if project_name else (), ask_pytest)
        suites = members.suites(root, found, python.stdlib_names)
        for member in found:
            name = project_name if member.folder == "." else member.name
            if member.source:
                subjects.append(_unnamed_subject(root, name, member.source, table, suites[member.folder]))
            elif member.folder != ".":
                notes.append(f"Found no package in the member {member.folder}, so nothing there is mutated.")
    if source and not subjects:
        subjects.append(_unnamed_subject(root, project_name, source, table))
    if not subjects:
        raise _fault(f"{TABLE}.source", f"found no package in {root}. Name its folder here.")
    for subject in subjects:
        suite_names = ", ".join(suite.name for suite in subject.suites)
        notes.append(
            f"No source is configured, so mutating {', '.join(subject.source)}. Suites: {suite_names}."
        )
    return subjects, notes


def _unnamed_subject(
    root: Path,
    project_name: str,
    source: Sequence[str],
    table: ProjectTable,
    suites: dict[str, list[str]] | None = None,
) -> Subject:
    """Return a subject that has no table of its own. It is named after its project, or else after its source."""
    name = next(filter(SUBJECT_NAME.fullmatch, (project_name, PurePosixPath(source[0]).stem, "project")))
    own_table = SubjectTable(source=list(source), suites=table.suites or suites or None)
    return _subject(root, name, own_table, TABLE, table)


def _subject(root: Path, name: str, table: SubjectTable, key: str, shared: SubjectTable) -> Subject:
    """Check a subject's table, which is at `key`, and fill in what it leaves out from the `shared` one."""
    if not SUBJECT_NAME.fullmatch(name):
        raise _fault(key, "a subject's name takes letters, digits, '.', '-' and '_', and can't be README.")
    if table.source is None:
        raise _fault(f"{key}.source", "this key is required")
    suite_tables = table.suites or {"tests": []}
    suites = tuple(Suite(name, suite, tuple(arguments)) for suite, arguments in suite_tables.items())
    for suite in suites:
        _check_suite(root, suite, key)
    source = tuple(_existing(root, path, f"{key}.source") for path in table.source)
    for path in source:
        if (root / path).is_file() and not path.endswith(".py"):
            raise _fault(f"{key}.source", f"{path} is neither a folder nor a .py file.")
    independent = shared.independent_tests if table.independent_tests is None else table.independent_tests
    isolated = shared.isolated_services if table.isolated_services is None else table.isolated_services
    operators = shared.operators if table.operators is None else table.operators
    return Subject(
        name=name,
        source=source,
        exclude=(*shared.exclude, *table.exclude),
        suites=suites,
        independent_tests=bool(independent),
        isolated_services=bool(isolated),
        operators=OPERATORS if operators is None else tuple(operators),
    )


def _completed(
    subject: Subject, pytest_arguments: Sequence[str], pytest_says: dict[Suite, PytestSettings]
) -> Subject:
    """Add the command line's arguments to a subject's suites, and pytest's patterns for test files to the subject."""
    return replace(
        subject,
        suites=tuple(
            replace(suite, arguments=(*suite.arguments, *pytest_arguments)) for suite in subject.suites
        ),
        test_patterns=_test_patterns(pytest_says[suite] for suite in subject.suites),
    )


def _pytest_folders(answers: Sequence[PytestSettings]) -> list[Path]:
    """Return the folders where pytest has its root and its settings."""
    roots = [Path(answer.root) for answer in answers if answer.root]
    return roots + [Path(answer.file).parent for answer in answers if answer.file]


def _test_patterns(answers: Iterable[PytestSettings]) -> tuple[str, ...]:
    """Return pytest's patterns for test files, without any that matches every file and so tells us nothing."""
    patterns = [
        pattern for answer in answers for pattern in answer.python_files if pattern not in ("*", "*.py")
    ]
    return tuple(dict.fromkeys(patterns)) or layout.TEST_PATTERNS


def _test_paths(arguments: tuple[str, ...]) -> list[str]:
    """Return those of pytest's arguments that must be paths, as they can be neither an option nor its value."""
    if "--pyargs" in arguments:
        return []
    return [
        argument.partition("::")[0]
        for previous, argument in pairwise(("", *arguments))
        if not argument.startswith(("-", "@")) and (not previous.startswith("-") or "=" in previous)
    ]


def _existing(root: Path, path: str, key: str, file: str = FILE) -> str:
    """Return a configured path's name from the root, once it is known to exist inside the project."""
    if not os.path.exists(root / path):
        raise _fault(key, f"{path} does not exist.", file)
    name = layout.relative(root, root / path)
    if name is None:
        raise _fault(key, f"{path} is outside the project.", file)
    return name


def _check_suite(root: Path, suite: Suite, subject_key: str) -> None:
    if not suite.name.strip():
        raise _fault(f"{subject_key}.suites", "a suite's name must not be blank.")
    key = f"{subject_key}.suites.{suite.name}"
    for path in _test_paths(suite.arguments):
        if not os.path.exists(root / path):
            raise _fault(key, f"{path} does not exist.")
        if Path(path).is_absolute():
            raise _fault(key, f"{path} must be relative, as suites run in a copy.")


def _check_tests_are_copied(root: Path, top: Path, suite: Suite, table: ProjectTable) -> None:
    subject_key = f"{TABLE}.subjects.{suite.subject}" if table.subjects else TABLE
    for path in _test_paths(suite.arguments):
        if not layout.relative(top, root / path):
            raise _fault(f"{subject_key}.suites.{suite.name}", f"{path} is outside the project.")


def _check_not_ignored(subjects: Sequence[Subject], table: ProjectTable) -> None:
    for path in (FILE, *(path for subject in subjects for path in subject.source)):
        if matches(path, tuple(table.ignore)):
            raise _fault(f"{TABLE}.ignore", f"it leaves out {path}, which the run needs.")


def _check_apart(subjects: Sequence[Subject]) -> None:
    for one, other in combinations(subjects, 2):
        key = f"{TABLE}.subjects.{other.name}"
        if one.name.lower() == other.name.lower():
            raise _fault(key, f"its report would replace that of {one.name} where file names ignore case.")
        if any(layout.overlap(path, other_path) for path in one.source for other_path in other.source):
            raise _fault(f"{key}.source", f"it overlaps the source of {one.name}.")


def _fault(key: str, message: str, file: str = FILE) -> InputError:
    return InputError(f"{file}: {key}: {message}")
