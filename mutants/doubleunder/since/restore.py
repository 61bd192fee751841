"""Turns a copy of the project back into what it was at the ref."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path, PurePosixPath

from doubleunder.project import layout
from doubleunder.project.copy import Project
from doubleunder.since.git_diff import EXECUTABLE, LINK, GitDiff


def restored(copy: Project, diff: GitDiff, real_top: Path) -> Project:
    """Undo the change in a copy, and return the copy's new description. `real_top` is what it is a copy of.

    What the copy only links to is left alone, as that is the user's own file.
    """
    files = [file for file in diff.files if not any(layout.is_within(file, link) for link in copy.borrowed)]
    copy = _without(copy, files)

    modes = {file: mode for file in files if (mode := diff.mode_at_ref(file))}
    copy = copy.with_contents({file: diff.at_ref(file) for file in modes})
    written = {*copy.files, *copy.around}
    old_links = {}
    for file in written.intersection(modes):
        if modes[file] == EXECUTABLE:
            (copy.root / file).chmod(0o755)
        elif modes[file] == LINK:
            old_links[file] = _link_destination(diff, file, real_top)

    copy = copy.with_contents(dict.fromkeys(old_links))  # they were written only to get their folders made
    for file, destination in old_links.items():
        (copy.root / file).symlink_to(destination)
    return replace(copy, links=copy.links | old_links)


def _without(copy: Project, files: list[str]) -> Project:
    """Remove these files and links, and the folders that this leaves empty."""
    links = dict(copy.links)
    for file in files:
        if links.pop(file, None):
            (copy.root / file).unlink()
    copy = replace(copy, links=links).with_contents(dict.fromkeys(files))

    folders = dict.fromkeys(copy.folders)
    parents = {str(parent) for file in files for parent in PurePosixPath(file).parents}
    for folder in sorted(parents.intersection(folders), reverse=True):
        with contextlib.suppress(OSError):
            (copy.root / folder).rmdir()
            del folders[folder]
    return replace(copy, folders=tuple(folders))


def _link_destination(diff: GitDiff, link: str, real_top: Path) -> str:
    """Say where an old link must lead: within the copy if it stayed in the repository, and otherwise as before."""
    folder = os.path.normpath((diff.root / link).parent)
    destination = os.path.normpath(os.path.join(folder, os.fsdecode(diff.at_ref(link) or b"")))
    return os.path.relpath(destination, folder) if Path(destination).is_relative_to(real_top) else destination
