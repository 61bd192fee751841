"""Tells whether earlier results are of the project's files as they are now."""

import hashlib
from collections.abc import Mapping

from doubleunder.model.ids import ID_LENGTH
from doubleunder.project import git, pytest_settings
from doubleunder.project.copy import Project, as_copied
from doubleunder.project.layout import is_around
from doubleunder.records import catalog, equivalents_file, known

RECORDS = (equivalents_file.FILE, known.FILE)  # they bear on the gate, but not on what a suite catches


def is_code(file: str) -> bool:
    """Say whether every run depends on this file, even if no suite reads it."""
    if is_around(file):
        return False
    return (
        file.endswith(".py") or file.startswith((catalog.FOLDER, *RECORDS)) or file in pytest_settings.FILES
    )


def differences(files: Mapping[str, str], project: Project) -> list[str]:
    """Return the files that have changed, come or gone since a run. `files` has the digests that it recorded.

    Git-ignored files don't count, since each machine builds its own. The catalogue and the records always do.
    """
    candidates = {*files, *filter(is_code, project.files)}
    changed = {file for file in candidates if _digest_now(project, file) != files.get(file)}
    if changed and git.tracks(project.root):  # a repository may ignore a whole project that lies in it
        always_counted = {*RECORDS, *catalog.files(project.root)}
        changed -= git.ignored(project.root, changed) - always_counted
    return sorted(changed)


def _digest_now(project: Project, file: str) -> str | None:
    path = project.root / file
    if not path.is_file():
        return None
    return hashlib.sha256(as_copied(file, path.read_bytes())).hexdigest()[:ID_LENGTH]
