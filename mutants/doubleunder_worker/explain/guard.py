"""Keeps a made-up call from changing files, starting processes or using the network through Python.

The engine's own guard, which also covers C code, protects only the files outside the copy. This one is stricter,
because a call that it lets through may end up in a written test, which the user runs with no guard at all.
It is no defence against code that means to do harm.
"""

import atexit
import contextlib
import gc
import os
import pathlib
import resource
import socket
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from types import FrameType
from typing import Any, NoReturn

from ..system import events, originals
from ..system.changes import WRITING
from .mentions import is_database_library
from .protocol import LEAVES_A_THREAD

LONGEST_SLEEP = 0.01  # seconds

# What a call may not do. Each completes the sentence "it would ...".
CHANGE_A_FILE = "change a file"
USE_A_PROCESS = "start or signal a process"
USE_THE_NETWORK = "use the network"
OPEN_A_DATABASE = "open an SQLite database file"

_REFUSED_ACTIONS: dict[type, str] = {
    events.ChangesFiles: CHANGE_A_FILE,  # even if it would fail here, since it may not fail in the user's folder
    events.StartsProcess: USE_A_PROCESS,
    events.UsesSocket: USE_THE_NETWORK,
}
# The classifier passes over these audit events, since the engine has no need of them.
_OTHER_REFUSED_EVENTS = {
    **dict.fromkeys(("os.exec", "os.kill", "os.killpg", "webbrowser.open"), USE_A_PROCESS),
    **dict.fromkeys(
        ("socket.sendto", "socket.sendmsg", "socket.sethostname", "syslog.syslog"), USE_THE_NETWORK
    ),
    **dict.fromkeys(("socket.getaddrinfo", "socket.getnameinfo"), USE_THE_NETWORK),
    **dict.fromkeys(("socket.gethostbyname", "socket.gethostbyaddr"), USE_THE_NETWORK),
}
# These functions raise no audit event, so they are replaced.
_UNAUDITED_FUNCTIONS = {
    "os": {"mkfifo": CHANGE_A_FILE, "mknod": CHANGE_A_FILE},
    "_posixsubprocess": {"fork_exec": USE_A_PROCESS},
    "_posixshmem": {"shm_open": CHANGE_A_FILE, "shm_unlink": CHANGE_A_FILE},
    "_dbm": {"open": CHANGE_A_FILE},
    "_gdbm": {"open": CHANGE_A_FILE},
}
_LOOKUP_FUNCTIONS = ("stat", "lstat", "access")  # of `os`
_DESTRUCTIVE_NAMES = frozenset({
    "remove", "removedirs", "unlink", "rmdir", "rmtree", "rename", "move", "truncate", "system",
    "write", "write_text", "write_bytes",
})  # fmt: skip


class CallGuard:
    """Refuses what a made-up call may not do. Once installed, it holds for good, in every thread and fork."""

    def __init__(self, source_files: Collection[str], session_log: str) -> None:
        self._source_files = source_files
        self._session_log = session_log
        self._session_log_size = 0
        self._refusal = ""
        self._trusted_thread: int | None = None

    def install(self, kept_descriptor: int) -> None:
        _disconnect_all_but(kept_descriptor)
        self._session_log_size = os.path.getsize(self._session_log)
        for name in list(filter(events.is_native_client, sys.modules)):
            del sys.modules[name]  # so that the subject must import it again, which is refused
        self._replace_unaudited_functions()
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        sys.addaudithook(self._on_audit_event)

    def take_refusal(self) -> str:
        """Return why something was refused since the last call of this, even if the subject swallowed the error."""
        refusal, self._refusal = self._refusal, ""
        if originals.os.stat(self._session_log).st_size > self._session_log_size:
            # The engine's guard has logged that it stopped C code. It logs nothing twice, so we erase the entry.
            with self.suspended():
                os.truncate(self._session_log, self._session_log_size)
            return f"it would {CHANGE_A_FILE}"
        return refusal

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        """Let the current thread do work of our own, such as forking."""
        self._trusted_thread = threading.get_ident()
        try:
            yield
        finally:
            self._trusted_thread = None

    def run_deferred_work(self, earlier_threads: Collection[threading.Thread], *, is_thorough: bool) -> None:
        """Run the finalizers and exit handlers that a call has left, since its test would run them unguarded."""
        gc.collect(2 if is_thorough else 1)
        atexit._run_exitfuncs()
        for thread in set(threading.enumerate()).difference(earlier_threads):
            if thread.is_alive() and not self._refusal:
                thread.join(LONGEST_SLEEP)
                if thread.is_alive():
                    self._refusal = LEAVES_A_THREAD

    def _replace_unaudited_functions(self) -> None:
        for module_name, acts in _UNAUDITED_FUNCTIONS.items():
            with contextlib.suppress(ImportError):
                module = __import__(module_name)
                for name, act in acts.items():
                    setattr(module, name, self._function_that_refuses(act))
        for name in _LOOKUP_FUNCTIONS:
            setattr(os, name, self._noting_lookups(getattr(os, name)))
        # Python 3.10's pathlib keeps its own reference to the real `stat`.
        if accessor := getattr(pathlib, "_NormalAccessor", None):
            accessor.stat = staticmethod(os.stat)
        vars(time)["sleep"] = self._sleep_briefly

    def _function_that_refuses(self, act: str) -> Callable[..., NoReturn]:
        return lambda *_, **__: self._refuse(act)

    def _noting_lookups(self, look_up: Callable[..., Any]) -> Callable[..., Any]:
        def note_and_look_up(*arguments: Any, **keywords: Any) -> Any:
            self._note_lookup()
            return look_up(*arguments, **keywords)

        return note_and_look_up

    def _sleep_briefly(self, seconds: float) -> None:
        if seconds > LONGEST_SLEEP:
            self._refuse("wait")
        originals.time.sleep(seconds)

    def _note_lookup(self) -> None:
        """Count it as a refusal if a function that could change a file looks for one.

        The file may be missing only from this copy, and be there when the written test runs.
        """
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__") != "importlib._bootstrap":
            is_subjects = frame.f_globals.get("__file__") in self._source_files
            if is_subjects and not _DESTRUCTIVE_NAMES.isdisjoint(frame.f_code.co_names):
                self._refusal = self._refusal or f"it may {CHANGE_A_FILE}, if it finds one"
            frame = frame.f_back

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._trusted_thread is not None and self._trusted_thread == threading.get_ident():
            return
        action = events.classify(event, arguments)
        if isinstance(action, events.ListsFolder):
            self._note_lookup()
        elif event == "import" or isinstance(action, events.LoadsLibrary):
            if events.is_native_client(str(arguments[0])):
                purpose = "a database" if is_database_library(str(arguments[0])) else "a server"
                self._refuse(f"load {arguments[0]}, to reach {purpose}", ImportError)
        elif act := _forbidden_act(event, arguments, action):
            self._refuse(act)

    def _refuse(self, act: str, error: type[Exception] = PermissionError) -> NoReturn:
        self._refusal = f"it would {act}"
        raise error(self._refusal)


def _forbidden_act(event: str, arguments: tuple[Any, ...], action: events.Action | None) -> str | None:
    if event == "open" and arguments[0] == os.devnull:
        return None
    if event == "open" and isinstance(arguments[0], int):  # in a test, that descriptor could be any file's
        return CHANGE_A_FILE if arguments[2] & WRITING else None
    if event == "sqlite3.connect" and isinstance(action, events.ChangesFiles):
        return OPEN_A_DATABASE
    if event == "socket.__new__":  # an event loop needs a pair of Unix sockets
        return None if arguments[1] == socket.AF_UNIX else USE_THE_NETWORK
    return _REFUSED_ACTIONS.get(type(action)) or _OTHER_REFUSED_EVENTS.get(event)


def _disconnect_all_but(kept_descriptor: int) -> None:
    """Point every file and connection that a plugin or a conftest.py has opened at the null device."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor not in (kept_descriptor, null):
            os.dup2(null, descriptor)
