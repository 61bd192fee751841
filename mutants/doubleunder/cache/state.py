"""The project's state folder, and its lock."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from doubleunder.project.copy import STATE_FOLDER
from doubleunder.project.ownership import write_whole


@contextlib.contextmanager
def locked(root: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """One command at a time changes a project's state and reports. The system frees the lock if we die."""
    lock = filelock.FileLock(state_folder(root) / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def state_folder(root: Path) -> Path:
    folder = root / STATE_FOLDER
    ignore = folder / ".gitignore"
    if not ignore.is_file() or ignore.read_bytes() != b"*\n":
        write_whole(ignore, b"*\n")
    return folder
