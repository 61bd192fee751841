"""Works out which file a call is about to change, whether Python or the kernel has told us of the call."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..protocol import BYTECODE
from .originals import os

# "create" fails if the path exists, "alter" fails if it doesn't, and "write" does whichever is needed.
Intent = Literal["create", "alter", "write"]
SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/", "\\\\.\\")  # the last holds Windows's devices
SHARED_MEMORY = "/dev/shm/"  # an ordinary folder, though it lies among the devices
WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC
NAMELESS: int = getattr(os, "O_TMPFILE", -1)


class Change(NamedTuple):
    """Names a file or folder that is about to be made, altered or removed."""

    path: str  # real, with its links followed
    is_new: bool
    source: str | None = None  # the path that is being moved or linked to here


def change_of(path: str, intent: Intent, *, follows: bool, source: str | None = None) -> Change | None:
    """Return what a call with this absolute path would change, or None if the call will fail by itself.

    `follows` says whether the call follows a link at the end of the path. Every call follows those on the way.
    """
    if is_system(path) or "\0" in path:
        return None
    folder, name = os.path.split(path.rstrip(os.sep))
    follows |= name in (".", "..")
    real = os.path.realpath(path) if follows else os.path.join(os.path.realpath(folder), name)
    if os.path.lexists(real):
        is_read_only = intent == "write" and source is None and not os.access(real, os.W_OK)
        return None if intent == "create" or is_read_only else Change(real, False, source)
    # Tests of errors write to folders that don't exist, or that they may not write to.
    can_be_made = intent != "alter" and os.access(os.path.dirname(real), os.W_OK)
    return Change(real, True, source) if can_be_made else None


def change_of_opening(path: str, flags: int) -> Change | None:
    """Return what opening a file with these flags would change."""
    if flags & NAMELESS == NAMELESS:
        return change_of(os.path.join(path, "(a file with no name)"), "create", follows=True)
    if not flags & os.O_CREAT:
        return change_of(path, "alter", follows=True) if flags & WRITING else None
    can_alter = flags & WRITING and not flags & os.O_EXCL
    return change_of(path, "write" if can_alter else "create", follows=True)


def changes_of_moving(source: str, destination: str) -> list[Change]:
    """Return what a rename or a hard link would change. A link's source counts, as it can be written through."""
    taken = change_of(source, "alter", follows=False)
    placed = taken and change_of(destination, "write", follows=False, source=taken.path)
    return [taken, placed] if taken and placed else []


def is_system(path: str) -> bool:
    """Say whether the path names a device or a process, rather than a file."""
    return path.startswith(SYSTEM_FOLDERS) and not path.startswith(SHARED_MEMORY)


def is_within(path: str, folders: Iterable[str]) -> bool:
    """Say whether the path is one of the folders, or lies below one."""
    return any(path == folder or path.startswith(folder + os.sep) for folder in folders)


def is_outside(path: str, private: Iterable[str]) -> bool:
    """Say whether a change to this path would outlast a trial and could matter. Cached bytecode can't."""
    is_bytecode = path.endswith("__pycache__") or BYTECODE.search(path.replace(os.sep, "/"))
    return not (is_within(path, private) or is_system(path) or is_bytecode)
