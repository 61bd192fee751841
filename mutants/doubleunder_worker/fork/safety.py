"""Tells whether a fork would be a true copy of this process, sharing nothing with it that a test could change."""

import contextlib
import ctypes
import re
import stat
import sys
import threading
import warnings
from _socket import (  # the C class, which a mock of `socket.socket` leaves alone
    SO_ACCEPTCONN,
    SOL_SOCKET,
    socket,
)
from fcntl import F_GETFL, fcntl
from os import stat_result

import pytest

from ..system import stack
from ..system.originals import os, signal, time
from .restore import open_files

THREAD_EXIT_MS = 200
SHARED_MEMORY = re.compile(rb" rw.s ")  # a line of /proc/self/maps that is writable and shared
ANY_CHILD, CHILD_STATUS_BYTES = 0, 256

Identity = tuple[int, int]  # of an open file


class ForkSafety:
    """This finds the obstacles to forking, such as threads, children and open files.

    It ignores what was open or running before the project did anything, since that does no harm.
    """

    def __init__(self, scratch: str) -> None:
        self.scratch = scratch + os.sep
        self.inherited = _open_identities()
        self.configured: set[Identity] | None = None  # open once pytest was configured; None until then
        self.plugin_threads: set[int] = set()
        self.lasting_threads = 0  # native threads that a fork is known not to stop

    def end_configuration(self, config: pytest.Config) -> None:
        """Note what plugins have opened and started by now. It is theirs, and waits idly for the session's end."""
        self.configured = _open_identities()
        plugins = {
            getattr(plugin, "__file__", "") for plugin, _ in config.pluginmanager.list_plugin_distinfo()
        }
        frames = sys._current_frames()
        for thread in threading.enumerate():
            files = {file for file in stack.files(frames.get(thread.ident or 0)) if not stack.is_stdlib(file)}
            if thread.daemon and thread.ident and files and files <= plugins:
                self.plugin_threads.add(thread.ident)

    def obstacle(self, *, lends_connections: bool) -> str | None:
        """Return why a fork would be no true copy now, if it wouldn't.

        With `lends_connections`, a connection to a service is no obstacle, as one fork at a time may use it.
        """
        if has_children():
            return "a child process is running"
        if self._has_threads():
            return "a thread is running"
        if any(signal.getitimer(timer)[0] for timer in (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL)):
            return "an alarm is set"
        for descriptor, status in open_files().items():
            is_lent = lends_connections and stat.S_ISSOCK(status.st_mode) and _is_connection(descriptor)
            if not is_lent and not self._is_harmless(descriptor, status):
                return "a file, pipe or socket is open"
        return None

    def _is_harmless(self, descriptor: int, status: stat_result) -> bool:
        """Say whether all that a fork can do through an open file is undone after it."""
        is_plugins = self.configured is None or _identity(status) in self.configured
        if stat.S_ISREG(status.st_mode):
            only_reads = not fcntl(descriptor, F_GETFL) & (os.O_WRONLY | os.O_RDWR)
            return is_plugins or only_reads or self._is_log(descriptor)
        if stat.S_ISSOCK(status.st_mode) and is_plugins and self.plugin_threads and _is_listening(descriptor):
            return True
        return stat.S_ISCHR(status.st_mode) or _identity(status) in self.inherited

    def _is_log(self, descriptor: int) -> bool:
        """Say whether a file is open only for appending, in the copy, and with no lock that a fork could release."""
        with contextlib.suppress(OSError), open(f"/proc/self/fdinfo/{descriptor}") as details:
            only_appends = fcntl(descriptor, F_GETFL) & (os.O_APPEND | os.O_RDWR) == os.O_APPEND
            is_ours = os.readlink(f"/proc/self/fd/{descriptor}").startswith(self.scratch)
            return only_appends and is_ours and "lock:" not in details.read()
        return False

    def _has_threads(self) -> bool:
        pythons = {thread.ident for thread in threading.enumerate()}
        if len(pythons - self.plugin_threads) > 1:
            return True
        if sys.platform != "linux" or _thread_count() == len(pythons):
            return False
        if _thread_count() - len(pythons) != self.lasting_threads:
            _stop_passing_threads(len(pythons))
            self.lasting_threads = _thread_count() - len(pythons)
        return self.lasting_threads > 0


def fork() -> int:
    """Fork, without Python's warning about threads, which pytest would record as the session's."""
    if threading.active_count() == 1 and (sys.platform != "linux" or _thread_count() == 1):
        return os.fork()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return os.fork()


def has_children() -> bool:
    """Say whether this process has any child, without collecting one that has ended."""
    only_look = os.WEXITED | os.WNOHANG | os.WNOWAIT
    if not hasattr(os, "waitid"):  # macOS has the call, but its Python lacks it before 3.13
        status = ctypes.create_string_buffer(CHILD_STATUS_BYTES)
        return bool(ctypes.CDLL(None).waitid(ANY_CHILD, 0, status, only_look) == 0)
    try:
        os.waitid(os.P_ALL, 0, only_look)
    except ChildProcessError:
        return False
    return True


def shares_memory() -> bool:
    """Say whether any memory is shared, as a lock of `multiprocessing` is. It is too slow to ask at every test."""
    with contextlib.suppress(OSError), open("/proc/self/maps", "rb") as maps:
        return bool(SHARED_MEMORY.search(maps.read()))
    return False


def _stop_passing_threads(python_threads: int) -> None:
    """Give native threads a chance to end. BLAS stops its own at a fork, and a thread outlives `join` by a moment."""
    child = fork()
    if not child:
        os._exit(0)
    os.waitpid(child, 0)
    for _ in range(THREAD_EXIT_MS):
        if _thread_count() <= python_threads:
            break
        time.sleep(0.001)


def _thread_count() -> int:
    return len(os.listdir("/proc/self/task"))


def _identity(status: stat_result) -> Identity:
    return status.st_dev, status.st_ino


def _open_identities() -> set[Identity]:
    return {_identity(status) for status in open_files().values()}


def _is_connection(descriptor: int) -> bool:
    """Say whether a socket is connected to an address. One end of a pair of sockets isn't."""
    borrowed = socket(fileno=descriptor)
    try:
        return bool(borrowed.getpeername())
    except OSError:
        return False
    finally:
        borrowed.detach()


def _is_listening(descriptor: int) -> bool:
    borrowed = socket(fileno=descriptor)
    try:
        return bool(borrowed.getsockopt(SOL_SOCKET, SO_ACCEPTCONN))
    finally:
        borrowed.detach()
