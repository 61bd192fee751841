"""Source that gets no mutants for want of being in the copy. None of it may drop out of the gate unnoticed."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from doubleunder.errors import InputError
from doubleunder.project import layout
from doubleunder.project.config import Config, Subject, matches
from doubleunder.project.copy import CACHES, Project
from doubleunder.records import catalog, equivalents_file, known


def check(config: Config, project: Project) -> None:
    for file in (*catalog.files(config.root), equivalents_file.FILE, known.FILE):
        if matches(file, config.ignore) and (config.root / file).exists():
            raise InputError(
                f"pyproject.toml: tool.doubleunder.ignore: it leaves out {file}, which the run needs."
            )
    for subject, link, files in _linked(config, project):
        if not layout.relative(config.root, config.root / link) and any(map(subject.generates_from, files)):
            kind = "folder" if (config.root / link).is_dir() else "file"
            raise InputError(
                f"{link} links to a {kind} outside the project, which can't be mutated. Add it to `exclude`."
            )


def find(config: Config, project: Project, generating: Collection[str]) -> dict[str, str]:
    """By path, with the reason. `generating` names the subjects that have a page, or a file to generate from."""
    found, copied = dict[str, str](), {*project.files, *project.links}
    for subject in config.subjects:
        if subject.name not in generating:
            why = f"all of the subject {subject.name} is excluded"
            found |= dict.fromkeys(filter(subject.owns, project.files), why) or dict.fromkeys(
                subject.source, "it holds no Python"
            )
        for path in subject.source if config.ignore else ():
            lost = (
                file
                for file in _python_files(config.root, path)
                if file not in copied and matches(file, config.ignore)
            )
            found |= dict.fromkeys(filter(subject.generates_from, lost), "`ignore` leaves it out of the copy")
    for _, link, files in _linked(config, project):
        places = [layout.relative(config.root, config.root / file) for file in files]
        if not all(place and any(each.generates_from(place) for each in config.subjects) for place in places):
            found[link] = (
                f"it links to {layout.relative(config.root, config.root / link) or 'a place outside the project'}"
            )
    return dict(sorted(found.items()))


def _linked(config: Config, project: Project) -> Iterator[tuple[Subject, str, list[str]]]:
    """Each link in a subject's source, with the Python files that it leads to."""
    for link in project.links:
        for subject in config.subjects:
            if subject.owns(f"{link}/any.py") and (files := list(_python_files(config.root, link))):
                yield subject, link, files


def _python_files(root: Path, path: str) -> Iterator[str]:
    if path.endswith(".py") and (root / path).is_file():
        yield path
    for folder, inner, names in os.walk(root / path):
        inner[:] = [
            name for name in inner if name not in CACHES and not layout.is_environment(f"{folder}/{name}")
        ]
        yield from (layout.from_root(root, f"{folder}/{name}") for name in names if name.endswith(".py"))
