"""Whether results are of the code as it is now."""

import hashlib
from collections.abc import Mapping

from doubleunder.model.ids import ID_LENGTH
from doubleunder.project import git as repository
from doubleunder.project import pytest_settings
from doubleunder.project.copy import Project, as_copied
from doubleunder.project.layout import is_around
from doubleunder.records import catalog, equivalents_file, known

RECORDS = (equivalents_file.FILE, known.FILE)


def is_code(file: str) -> bool:
    """Whether every run rests on it, whatever the suites read."""
    return not is_around(file) and (
        file.endswith(".py") or file.startswith((catalog.FOLDER, *RECORDS)) or file in pytest_settings.FILES
    )


def differences(files: Mapping[str, str], project: Project) -> list[str]:
    """From the files that some results list. Git-ignored ones don't count, as each machine builds its own."""

    def differs(file: str) -> bool:
        if not (path := project.root / file).is_file():
            return file in files
        return hashlib.sha256(as_copied(file, path.read_bytes())).hexdigest()[:ID_LENGTH] != files.get(file)

    found = set(filter(differs, {*files, *filter(is_code, project.files)}))
    if found and repository.tracks(project.root):  # a repository may ignore a whole project that lies in it
        found -= repository.ignored(project.root, found) - {*RECORDS, *catalog.files(project.root)}
    return sorted(found)
