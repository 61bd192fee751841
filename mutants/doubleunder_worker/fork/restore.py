"""This module undoes the side effects of forking.

A fork loses some of its parent's state, and it changes the open files that it shares with its parent.
"""

import contextlib
import stat
import sys
from collections.abc import Callable
from fcntl import F_GETFL, fcntl
from os import stat_result

from ..system.originals import os


def keep_process() -> Callable[[], None]:
    """Save asyncio's event loop and the current folder, and return a function that restores them in a new fork.

    A fork loses the loop, and the folder may have been removed and made again after an earlier trial.
    """
    policy = getattr(sys.modules.get("asyncio.events"), "_event_loop_policy", None)
    settings = dict(vars(policy)) if policy else {}
    folder = "."
    with contextlib.suppress(OSError):  # a test has removed it
        folder = os.getcwd()

    def restore() -> None:
        if policy:
            vars(policy).update(settings)
        with contextlib.suppress(OSError):
            os.chdir(folder)

    return restore


def keep_files() -> Callable[[], None]:
    """Return what to call after each fork, to restore the offsets of open files, and the output pytest has captured.

    That output is in files with no name, which winding back the copy would miss.
    """
    files = {
        descriptor: status for descriptor, status in open_files().items() if stat.S_ISREG(status.st_mode)
    }
    offsets = {descriptor: os.lseek(descriptor, 0, os.SEEK_CUR) for descriptor in files}
    contents = {
        descriptor: os.pread(descriptor, status.st_size, 0)
        for descriptor, status in files.items()
        if not status.st_nlink and fcntl(descriptor, F_GETFL) & os.O_RDWR
    }

    def restore() -> None:
        for descriptor, content in contents.items():
            if content or os.fstat(descriptor).st_size:
                os.ftruncate(descriptor, 0)
                os.pwrite(descriptor, content, 0)
        for descriptor, offset in offsets.items():
            os.lseek(descriptor, offset, os.SEEK_SET)

    return restore


def count_named_files() -> int:
    """Count the open files that have not been deleted.

    If a trial deletes one, restoring the copy makes a new file, while the server still has the old one open.
    """
    return sum(stat.S_ISREG(status.st_mode) and status.st_nlink > 0 for status in open_files().values())


def open_files() -> dict[int, stat_result]:
    """Return the status of each file, pipe or socket that this process has open, by its descriptor."""
    files = {}
    for descriptor in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):  # the listing's own has been closed
            files[descriptor] = os.fstat(descriptor)
    return files
