"""Finds the source that gets no mutants because it is ignored, excluded or behind a link.

None of it may drop out of the gate unnoticed: it is either an error, or listed in the reports.
"""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from doubleunder.errors import InputError
from doubleunder.project import layout
from doubleunder.project.config import Config, Subject, matches
from doubleunder.project.copy import CACHES, Project
from doubleunder.records import catalog, equivalents_file, known


def check(config: Config, project: Project) -> None:
    """Raise an error if `ignore` hides one of the project's records, or if source lies outside the project."""
    for file in (*catalog.files(config.root), equivalents_file.FILE, known.FILE):
        if matches(file, config.ignore) and (config.root / file).exists():
            raise InputError(
                f"pyproject.toml: tool.doubleunder.ignore: it leaves out {file}, which the run needs."
            )
    for subject, link, files in _links_in_source(config, project):
        if not _real_path(config, link) and any(map(subject.generates_from, files)):
            kind = "folder" if (config.root / link).is_dir() else "file"
            raise InputError(
                f"{link} links to a {kind} outside the project, which can't be mutated. Add it to `exclude`."
            )


def find(config: Config, project: Project, generating: Collection[str]) -> dict[str, str]:
    """Return the source that has no mutants and that no subject's report lists, with the reason for each path.

    `generating` names the subjects that have mutants in scope, or any file to generate mutants from.
    """
    reasons: dict[str, str] = {}
    for subject in config.subjects:
        if subject.name not in generating:
            if owned := list(filter(subject.owns, project.files)):
                reasons |= dict.fromkeys(owned, f"all of the subject {subject.name} is excluded")
            else:
                reasons |= dict.fromkeys(subject.source, "it holds no Python")
        reasons |= dict.fromkeys(
            _ignored_source(config, project, subject), "`ignore` leaves it out of the copy"
        )
    for _, link, files in _links_in_source(config, project):
        if not all(_is_mutated_at_real_path(config, file) for file in files):
            reasons[link] = f"it links to {_real_path(config, link) or 'a place outside the project'}"
    return dict(sorted(reasons.items()))


def _ignored_source(config: Config, project: Project, subject: Subject) -> list[str]:
    """Return the files that a subject would generate mutants from, if `ignore` didn't keep them out of the copy."""
    if not config.ignore:
        return []
    copied = {*project.files, *project.links}
    return [
        file
        for path in subject.source
        for file in _python_files(config.root, path)
        if file not in copied and matches(file, config.ignore) and subject.generates_from(file)
    ]


def _links_in_source(config: Config, project: Project) -> Iterator[tuple[Subject, str, list[str]]]:
    """Yield each symbolic link in a subject's source, with the Python files that it leads to."""
    for link in project.links:
        for subject in config.subjects:
            if subject.owns(f"{link}/any.py") and (files := list(_python_files(config.root, link))):
                yield subject, link, files


def _is_mutated_at_real_path(config: Config, file: str) -> bool:
    real = _real_path(config, file)
    return real is not None and any(subject.generates_from(real) for subject in config.subjects)


def _real_path(config: Config, path: str) -> str | None:
    """Follow the links in a path. Return None if they lead out of the project."""
    return layout.relative(config.root, config.root / path)


def _python_files(root: Path, path: str) -> Iterator[str]:
    """Yield the Python files at or below a path in the user's own folder, outside caches and environments."""
    if path.endswith(".py") and (root / path).is_file():
        yield path
    for folder, subfolders, names in os.walk(root / path):
        subfolders[:] = [
            name
            for name in subfolders
            if name not in CACHES and not layout.is_environment(f"{folder}/{name}")
        ]
        yield from (layout.from_root(root, f"{folder}/{name}") for name in names if name.endswith(".py"))
