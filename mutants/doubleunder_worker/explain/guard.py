"""Keeps made-up inputs from doing harm through Python. It is no sandbox against code that means to."""

import atexit
import contextlib
import gc
import os
import resource
import socket
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, NoReturn

import psutil

from ..system import outside

MORE_MEMORY = 2**30  # of address space, on top of what the process has once the subject is loaded
LONGEST_SLEEP = 0.01
CHANGES, PROCESSES, NETWORK = "change a file", "start or signal a process", "use the network"
REFUSED = (
    dict.fromkeys((*outside.CHANGES, "os.chown", "os.chflags", "os.setxattr", "os.removexattr"), CHANGES)
    | dict.fromkeys((*outside.SPAWNS, "os.exec", "os.kill", "os.killpg", "webbrowser.open"), PROCESSES)
    | dict.fromkeys((*outside.SOCKETS, "socket.__new__", "socket.sendto", "socket.sendmsg"), NETWORK)
    | dict.fromkeys(("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"), NETWORK)
    | dict.fromkeys(("socket.getnameinfo", "socket.sethostname", "syslog.syslog"), NETWORK)
)
# These raise no audit event.
UNAUDITED = {
    "os": {"mkfifo": CHANGES, "mknod": CHANGES},
    "_posixsubprocess": {"fork_exec": PROCESSES},
    "_posixshmem": {"shm_open": CHANGES, "shm_unlink": CHANGES},
    "_dbm": {"open": CHANGES},
    "_gdbm": {"open": CHANGES},
}
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
LOOKUPS = ("stat", "lstat", "access")  # of `os`; listings have audit events
DESTRUCTIVE = frozenset(
    ("remove", "removedirs", "unlink", "rmdir", "rmtree", "rename", "move", "truncate", "system")
) | {"write", "write_text", "write_bytes"}


class Guard:
    """Once made, it holds for the rest of the process's life, in every thread and fork."""

    def __init__(self, kept_fd: int, sources: Collection[str]) -> None:
        self.sources = sources
        self.refusal = ""  # the latest, even if the subject has swallowed the error
        self._trusted: int | None = None
        _disconnect(kept_fd)
        for name in [name for name in sys.modules if _is_native_client(name)]:
            del sys.modules[name]
        for module, functions in UNAUDITED.items():
            with contextlib.suppress(ImportError):
                vars(__import__(module)).update({name: self._refuser(act) for name, act in functions.items()})
        vars(os).update({name: self._looking(getattr(os, name)) for name in LOOKUPS})
        sleep = time.sleep
        vars(time)["sleep"] = lambda seconds: (
            sleep(seconds) if seconds <= LONGEST_SLEEP else self._refuse("wait")
        )
        sys.dont_write_bytecode = True
        for limit in (resource.RLIMIT_FSIZE, resource.RLIMIT_CORE):
            resource.setrlimit(limit, (0, 0))
        sys.addaudithook(self._hear)

    @contextlib.contextmanager
    def trusting(self) -> Iterator[None]:
        """For our own forks."""
        self._trusted = threading.get_ident()
        try:
            yield
        finally:
            self._trusted = None

    def settle(self, earlier: Collection[threading.Thread], *, is_thorough: bool) -> None:
        """Brings on the work that a call has put off, which its test would do with no guard."""
        gc.collect(2 if is_thorough else 1)
        atexit._run_exitfuncs()
        for thread in set(threading.enumerate()).difference(earlier):
            if thread.is_alive() and not self.refusal:
                thread.join(LONGEST_SLEEP)
                self.refusal = "it would leave a thread running" if thread.is_alive() else self.refusal

    def _looking(self, look: Callable[..., Any]) -> Callable[..., Any]:
        def noted(*arguments: Any, **keywords: Any) -> Any:
            self._note_lookup()
            return look(*arguments, **keywords)

        return noted

    def _note_lookup(self) -> None:
        """A file that is missing from this copy, today, may be there when the test runs."""
        frame: Any = sys._getframe()
        while (frame := frame.f_back) and frame.f_globals.get("__name__") != "importlib._bootstrap":
            is_own = frame.f_globals.get("__file__") in self.sources
            if is_own and not DESTRUCTIVE.isdisjoint(frame.f_code.co_names):
                self.refusal = self.refusal or f"it may {CHANGES}, if it finds one"

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in outside.LISTINGS:
            self._note_lookup()
        if event == "import" and _is_native_client(arguments[0]):
            self._refuse(f"load {arguments[0]}, which opens sockets of its own", ImportError)
        if event in REFUSED and self._trusted != threading.get_ident() and not _is_harmless(event, arguments):
            self._refuse(REFUSED[event])

    def _refuser(self, act: str) -> Callable[..., NoReturn]:
        return lambda *_, **__: self._refuse(act)

    def _refuse(self, act: str, error: type[Exception] = PermissionError) -> NoReturn:
        self.refusal = f"it would {act}"
        raise error(self.refusal)


def limit_memory() -> None:
    with contextlib.suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
        limit = psutil.Process().memory_info().vms + MORE_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))


def _is_harmless(event: str, arguments: tuple[Any, ...]) -> bool:
    match event:
        case "open":
            return not arguments[2] & WRITING or arguments[0] == os.devnull
        case "sqlite3.connect":
            return bool(arguments[0] == ":memory:")
        case "socket.__new__":  # an event loop needs a pair, and it can't be connected to anything else
            return bool(arguments[1] == socket.AF_UNIX)
    return False


def _is_native_client(module: str) -> bool:
    return any(name in module for name in outside.NATIVE_CLIENTS)


def _disconnect(kept_fd: int) -> None:
    """From every file and connection that a plugin or a conftest.py has opened."""
    null = os.open(os.devnull, os.O_RDWR)
    for fd in map(int, os.listdir("/dev/fd")):
        if fd not in (kept_fd, null):
            os.dup2(null, fd)
