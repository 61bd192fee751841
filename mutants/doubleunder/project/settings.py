"""Reads `[tool.doubleunder]` in pyproject.toml, checks it, and finds what it leaves unsaid."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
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
from doubleunder.project.pytest_settings import Ask, PytestSettings

TABLE = "tool.doubleunder"
SUBJECT_NAME = re.compile(r"(?!readme$)\w[\w.-]*", re.IGNORECASE)  # it names a report file


class SubjectTable(Table):
    source: Annotated[list[str], Field(min_length=1)] | None = None
    exclude: list[str] = Field(default=[])
    suites: Annotated[dict[str, list[str]], Field(min_length=1)] | None = None
    independent_tests: bool | None = Field(default=None, alias="independent-tests")
    operators: list[OperatorSet] | None = None


class ProjectTable(SubjectTable):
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
    """`pytest_arguments` are added to every suite's. `top` is given for a copy, which has no repository to show it."""
    document = read_toml(root, FILE) if (root / FILE).exists() else {}
    own = value_at(document, "tool", "doubleunder")
    table = validate(ProjectTable, {} if own is None else own, FILE, TABLE)
    mutmuts = mutmut_settings.read(root, value_at(document, "tool", "mutmut"))
    project_name, notes = str(value_at(document, "project", "name") or ""), list[str]()
    if table.subjects is None:
        subjects, notes = _found(root, document, table, mutmuts, ask)
    elif table.source or table.suites:
        raise _fault(TABLE, "with `subjects`, put `source` and `suites` inside each subject.")
    else:
        subjects = [
            _subject(root, name, entry, f"{TABLE}.subjects.{name}", table)
            for name, entry in table.subjects.items()
        ]
    _check_apart(subjects)
    for path in (FILE, *(path for subject in subjects for path in subject.source)):
        if matches(path, tuple(table.ignore)):
            raise _fault(f"{TABLE}.ignore", f"it leaves out {path}, which the run needs.")

    arguments = {suite: (*suite.arguments, *pytest_arguments) for each in subjects for suite in each.suites}
    answers = dict(zip(arguments, ask(root, list(map(list, arguments.values()))), strict=True))
    roots = (place for each in answers.values() for place in (each.root, os.path.dirname(each.file or "")))
    top = top or layout.find_top(root, map(Path, filter(None, roots)))
    for suite in arguments:
        for path in (path for path in _test_paths(suite.arguments) if not layout.relative(top, root / path)):
            key = f"{TABLE}.subjects.{suite.subject}" if table.subjects else TABLE
            raise _fault(f"{key}.suites.{suite.name}", f"{path} is outside the project.")
    return Config(
        root=root,
        top=top,
        python=python or interpreter.inspect(sys.executable),
        name=project_name or root.name,
        subjects=tuple(
            replace(
                each,
                suites=tuple(replace(suite, arguments=arguments[suite]) for suite in each.suites),
                test_patterns=_test_patterns(answers[suite] for suite in each.suites),
            )
            for each in subjects
        ),
        ignore=(*table.ignore, *mutmut_settings.leftovers(root, mutmuts)),
        timeout=table.timeout,
        notes=tuple(notes),
        skip=tuple(table.skip),
        skip_calls=tuple(table.skip_calls),
        pytest_arguments=tuple(pytest_arguments),
    )


def _found(
    root: Path, document: object, table: ProjectTable, mutmuts: MutmutSettings | None, ask: Ask
) -> tuple[list[Subject], list[str]]:
    """The subjects of a project that names none, and what to say of how they were found."""
    project_name, source, notes = str(value_at(document, "project", "name") or ""), table.source, []
    only: tuple[str, ...] = ()
    if not source and mutmuts:
        key, paths = f"{mutmuts.section}.source_paths", mutmuts.paths("source_paths", "paths_to_mutate")
        source, only = (
            [_existing(root, path, key, mutmuts.file) for path in paths],
            (*mutmuts.paths("only_mutate"),),
        )
        excluded = [*table.exclude, *mutmuts.paths("do_not_mutate", "paths_to_exclude")]
        table = table.model_copy(update={"exclude": excluded})
        notes.append(mutmuts.account())

    def subject(name: str, source: Sequence[str], suites: dict[str, list[str]] | None = None) -> Subject:
        name = next(filter(SUBJECT_NAME.fullmatch, (name, PurePosixPath(source[0]).stem, "project")))
        entry = SubjectTable(source=list(source), suites=table.suites or suites or None)
        return replace(_subject(root, name, entry, TABLE, table), only=only)

    if source:
        return [subject(project_name, source)], notes
    source = layout.guess_source(root, project_name, _test_patterns(ask(root, [[]])))
    subjects = [subject(project_name, source)] if source else []
    if folders := members.folders(root, document, source):
        found = members.read(root, folders, source if project_name else (), ask)
        suites = members.suites(root, found)
        subjects = [
            subject(project_name if each.folder == "." else each.name, each.source, suites[each.folder])
            for each in found
            if each.source
        ] or subjects
        notes += [
            f"Found no package in the member {each.folder}, so nothing there is mutated."
            for each in found
            if not each.source and each.folder != "."
        ]
    if not subjects:
        raise _fault(f"{TABLE}.source", f"found no package in {root}. Name its folder here.")
    for each in subjects:
        names = ", ".join(suite.name for suite in each.suites)
        notes.append(f"No source is configured, so mutating {', '.join(each.source)}. Suites: {names}.")
    return subjects, notes


def _test_patterns(answers: Iterable[PytestSettings]) -> tuple[str, ...]:
    """One that takes every file says nothing of which are tests."""
    patterns = (pattern for each in answers for pattern in each.python_files if pattern not in ("*", "*.py"))
    return tuple(dict.fromkeys(patterns)) or layout.TEST_PATTERNS


def _subject(root: Path, name: str, table: SubjectTable, key: str, shared: SubjectTable) -> Subject:
    if not SUBJECT_NAME.fullmatch(name):
        raise _fault(key, "a subject's name takes letters, digits, '.', '-' and '_', and can't be README.")
    if table.source is None:
        raise _fault(f"{key}.source", "this key is required")
    suites = tuple(
        Suite(name, suite, tuple(arguments)) for suite, arguments in (table.suites or {"tests": []}).items()
    )
    for suite in suites:
        if not suite.name.strip():
            raise _fault(f"{key}.suites", "a suite's name must not be blank.")
        for path in _test_paths(suite.arguments):
            if not os.path.exists(root / path):
                raise _fault(f"{key}.suites.{suite.name}", f"{path} does not exist.")
            if Path(path).is_absolute():
                raise _fault(
                    f"{key}.suites.{suite.name}", f"{path} must be relative, as suites run in a copy."
                )
    source = tuple(_existing(root, path, f"{key}.source") for path in table.source)
    for path in source:
        if (root / path).is_file() and not path.endswith(".py"):
            raise _fault(f"{key}.source", f"{path} is neither a folder nor a .py file.")
    independent = shared.independent_tests if table.independent_tests is None else table.independent_tests
    operators = next(each for each in (table.operators, shared.operators, OPERATORS) if each is not None)
    exclude = (*shared.exclude, *table.exclude)
    return Subject(name, source, exclude, suites, bool(independent), tuple(operators))


def _test_paths(arguments: tuple[str, ...]) -> list[str]:
    """The arguments that must be paths: neither an option nor, possibly, an option's value."""
    if "--pyargs" in arguments:
        return []
    return [
        argument.partition("::")[0]
        for previous, argument in pairwise(("", *arguments))
        if not argument.startswith(("-", "@")) and (not previous.startswith("-") or "=" in previous)
    ]


def _existing(root: Path, path: str, key: str, file: str = FILE) -> str:
    if not os.path.exists(root / path):
        raise _fault(key, f"{path} does not exist.", file)
    inside = layout.relative(root, root / path)
    if inside is None:
        raise _fault(key, f"{path} is outside the project.", file)
    return inside


def _check_apart(subjects: list[Subject]) -> None:
    for one, other in combinations(subjects, 2):
        key = f"{TABLE}.subjects.{other.name}"
        if one.name.lower() == other.name.lower():
            raise _fault(key, f"its report would replace that of {one.name} where file names ignore case.")
        if any(layout.overlap(a, b) for a in one.source for b in other.source):
            raise _fault(f"{key}.source", f"it overlaps the source of {one.name}.")


def _fault(key: str, message: str, file: str = FILE) -> InputError:
    return InputError(f"{file}: {key}: {message}")
