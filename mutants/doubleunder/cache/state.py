"""Makes and locks `.doubleunder/`, the folder where a project's cache and logs are kept."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from doubleunder.project.copy import STATE_FOLDER
from doubleunder.project.ownership import write_whole

IGNORE_EVERYTHING = b"*\n"


@contextlib.contextmanager
def locked(root: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the project's lock, so that one command at a time changes its cache and reports.

    `on_wait` is called if another command has the lock. The system frees it if we are killed.
    """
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
    """Return the project's `.doubleunder/`, once it exists and git ignores it."""
    folder = root / STATE_FOLDER
    gitignore = folder / ".gitignore"
    if not gitignore.is_file() or gitignore.read_bytes() != IGNORE_EVERYTHING:
        write_whole(gitignore, IGNORE_EVERYTHING)
    return folder
