"""Whether a fork would be a true copy of this process, sharing nothing with it that a test could change."""

import contextlib
import os
import re
import signal
import socket
import stat
import sys
import threading
import warnings
from collections.abc import Callable
from fcntl import F_GETFL, fcntl
from os import chdir, fstat, listdir, readlink  # bound now, as a test may replace them
from time import sleep
from typing import Any

import pytest

from ..system import stack
from ..system.outside import absolute

THREAD_EXIT_MS = 200
SHARED_MEMORY = re.compile(rb" rw.s ")


class ForkSafety:
    def __init__(self, scratch: str) -> None:
        self.scratch = scratch + os.sep
        self.inherited = {_identity(status) for status in _open_files().values()}
        self.is_configuring = True
        self.configured: set[tuple[int, int]] = set()
        self.plugin_threads: set[int] = set()
        self.lasting_threads = 0  # native ones that a fork is known not to stop

    def end_configuration(self, config: pytest.Config) -> None:
        """What plugins have opened and started by now is theirs, and waits idly for the end of the session."""
        self.is_configuring = False
        self.configured = {_identity(status) for status in _open_files().values()}
        plugins = {
            getattr(plugin, "__file__", "") for plugin, _ in config.pluginmanager.list_plugin_distinfo()
        }
        frames = sys._current_frames()
        for thread in threading.enumerate():
            own = {file for file in stack.files(frames.get(thread.ident or 0)) if not stack.is_stdlib(file)}
            if thread.daemon and thread.ident and own and own <= plugins:
                self.plugin_threads.add(thread.ident)

    def obstacle(self) -> str | None:
        if has_children():
            return "a child process is running"
        if self._has_threads():
            return "a thread is running"
        if any(signal.getitimer(timer)[0] for timer in (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL)):
            return "an alarm is set"
        if not all(self._is_harmless(fd, status) for fd, status in _open_files().items()):
            return "a file, pipe or socket is open"
        return None

    def _is_harmless(self, fd: int, status: os.stat_result) -> bool:
        """A regular file is, if `keep_files` or the copy's rewinding undoes all that a fork can do to it."""
        mode, is_configured = status.st_mode, self.is_configuring or _identity(status) in self.configured
        if stat.S_ISREG(mode):
            return is_configured or not fcntl(fd, F_GETFL) & (os.O_WRONLY | os.O_RDWR) or self._is_log(fd)
        if stat.S_ISSOCK(mode) and is_configured and self.plugin_threads and _is_listening(fd):
            return True
        return stat.S_ISCHR(mode) or _identity(status) in self.inherited

    def _is_log(self, fd: int, _open: Any = open) -> bool:
        """Open only for appending, in the copy, and with no lock that a fork could release."""
        with contextlib.suppress(OSError), _open(f"/proc/self/fdinfo/{fd}") as details:
            only_appends = fcntl(fd, F_GETFL) & (os.O_APPEND | os.O_RDWR) == os.O_APPEND
            is_ours = readlink(f"/proc/self/fd/{fd}").startswith(self.scratch)
            return only_appends and is_ours and "lock:" not in details.read()
        return False

    def _has_threads(self) -> bool:
        pythons = {thread.ident for thread in threading.enumerate()}
        if len(pythons - self.plugin_threads) > 1:
            return True
        if sys.platform != "linux" or not (native := _thread_count() - len(pythons)):
            return False
        if native != self.lasting_threads:
            # BLAS stops its threads for a fork, and a thread outlives its `join` by a moment.
            if not (child := fork()):
                os._exit(0)
            os.waitpid(child, 0)
            patience = THREAD_EXIT_MS
            while (native := _thread_count() - len(pythons)) and (patience := patience - 1):
                sleep(0.001)
            self.lasting_threads = native
        return native > 0


def fork(_fork: Callable[[], int] = os.fork) -> int:
    """Without Python's warning about threads, which the session would record."""
    if threading.active_count() == 1 and (sys.platform != "linux" or _thread_count() == 1):
        return _fork()
    with warnings.catch_warnings(action="ignore"):
        return _fork()


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    except AttributeError:  # macOS, before Python 3.13
        import psutil

        return bool(psutil.Process().children())
    return True


def shares_memory(_open: Any = open) -> bool:
    """Such as a lock or a counter of `multiprocessing`. Too slow to ask before every test."""
    with contextlib.suppress(OSError), _open("/proc/self/maps", "rb") as maps:
        return bool(SHARED_MEMORY.search(maps.read()))
    return False


def keep_process() -> Callable[[], None]:
    """Returns what to call in a fork, which forgets asyncio's loop, and whose folder may have been made anew."""
    policy = getattr(sys.modules.get("asyncio.events"), "_event_loop_policy", None)
    settings, folder = dict(vars(policy)) if policy else {}, absolute(".")

    def restore() -> None:
        if policy:
            vars(policy).update(settings)
        with contextlib.suppress(OSError):
            chdir(folder or ".")

    return restore


def named_files() -> int:
    """How many open files still have a name. Putting back one that a trial has removed doesn't reopen it."""
    return sum(stat.S_ISREG(status.st_mode) and status.st_nlink > 0 for status in _open_files().values())


def keep_files() -> Callable[[], None]:
    """Returns what puts back the offsets that forks share with us, and the nameless files of pytest's capture."""
    files = {fd: status for fd, status in _open_files().items() if stat.S_ISREG(status.st_mode)}
    offsets = {fd: os.lseek(fd, 0, os.SEEK_CUR) for fd in files}
    contents = {
        fd: os.pread(fd, status.st_size, 0)
        for fd, status in files.items()
        if not status.st_nlink and fcntl(fd, F_GETFL) & os.O_RDWR
    }

    def restore() -> None:
        for fd, content in contents.items():
            if content or fstat(fd).st_size:
                os.ftruncate(fd, 0)
                os.pwrite(fd, content, 0)
        for fd, offset in offsets.items():
            os.lseek(fd, offset, os.SEEK_SET)

    return restore


def _thread_count() -> int:
    return len(listdir("/proc/self/task"))


def _open_files() -> dict[int, os.stat_result]:
    files = {}
    for fd in map(int, listdir("/dev/fd")):
        with contextlib.suppress(OSError):  # the listing's own
            files[fd] = fstat(fd)
    return files


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _is_listening(fd: int) -> bool:
    with socket.socket(fileno=os.dup(fd)) as borrowed:
        return bool(borrowed.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN))
