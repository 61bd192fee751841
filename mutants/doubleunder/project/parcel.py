"""Packs a project for another machine, without the contents of the git-ignored files that its suites don't read."""

import io
import os
import tarfile
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from doubleunder.errors import InputError
from doubleunder.project import git
from doubleunder.project.copy import Project


@dataclass(frozen=True)
class Parcel:
    """Holds a project as an archive. All names are from the project's root."""

    archive: bytes
    place: str  # the root's path in the archive
    ignored_but_sent: tuple[str, ...]
    # The archive has an empty stand-in for each of these, for a test that only asks whether it exists.
    withheld: frozenset[str]

    def unpack(self, folder: Path) -> tuple[Path, Path]:
        """Unpack the project in an empty folder, and return its root and its top folder."""
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as tar:
            tar.extraction_filter = getattr(tarfile, "tar_filter", None)  # Python has it from 3.11.4
            tar.extractall(folder)
        [top] = folder.resolve().iterdir()
        return folder.resolve() / self.place, top


def pack(project: Project, needed: Collection[str] | None) -> Parcel:
    """Pack the project. `needed` has the files that the run reads, or is None if that isn't known."""
    public = git.not_ignored(project.top)
    files = (*project.files, *project.around)
    ignored = {file for file in files if Path(os.path.normpath(project.root / file)) not in public}
    if ignored and needed is None:
        raise InputError(
            "This system doesn't tell which files the tests read, so --cluster can send no git-ignored file, "
            f"such as {min(ignored)}. List them under tool.doubleunder.ignore, or run shards with --shard."
        )
    sent = ignored.intersection(needed or ())
    withheld = frozenset(ignored - sent).union(project.borrowed)

    without_withheld = replace(
        project,
        files=tuple(file for file in project.files if file not in withheld),
        around=tuple(file for file in project.around if file not in withheld),
        borrowed={},
    )
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=archive, mode="w:gz") as tar:
        copy = without_withheld.copy_to(Path(folder))
        for name in withheld:
            if (project.root / name).is_dir():
                (copy.root / name).mkdir()
            else:
                (copy.root / name).touch()
        tar.add(copy.top, copy.top.name, filter=_unless_bytecode)
    return Parcel(archive.getvalue(), project.place, tuple(sorted(sent)), withheld)


def _unless_bytecode(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leave out the bytecode that a copy takes along, since it could be a withheld file's."""
    return None if entry.name.endswith("/__pycache__") else entry
