"""Notices what a session does beyond computing, and what it depends on beyond its files' contents.

| Effect  | Meaning                                                                        |
| waits   | It blocked, so it may depend on threads or the clock                           |
| child   | It started a process, or called C code directly: what that did can't be known  |
| lasting | That may have left something outside the copy for a later step                 |
| shares  | It used a file, port or server outside the copy, so two runs at once may clash |
"""

import contextlib
import functools
import os
import re
import sys
from collections.abc import Callable
from os import getcwd
from os.path import basename, isabs, join, normpath
from typing import Any

from . import stack
from .protocol import Spec

if sys.platform != "win32":
    from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

SPAWNS = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty"})
CHANGES = frozenset({"os.mkdir", "os.rmdir", "os.rename", "os.remove", "os.truncate", "sqlite3.connect"})
LISTINGS = frozenset({"os.listdir", "os.scandir"})
EVENTS = SPAWNS | CHANGES | LISTINGS | {"open", "socket.bind", "socket.connect", "ctypes.dlopen"}
VERSION_CONTROL = ("git", "hg", "jj", "svn", "bzr")
WRITING = os.O_WRONLY | os.O_RDWR
SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")
# They open their own sockets, which raises no audit event.
NATIVE_CLIENTS = re.compile(
    rb"lib(pq|mysqlclient|mariadb|odbc|clntsh|sybdb|rdkafka|zmq|curl|memcached)\b|_psycopg|_mysql|cygrpc|uvloop"
)


class SideEffects:
    def __init__(self, spec: Spec) -> None:
        self.root, self.scratch = spec["root"], spec["scratch"] + os.sep
        self.effects: dict[str, str] = {}
        self.paths: set[str] = set()  # read outside the copy, or asked about or listed anywhere
        self.variables: set[str] = set()
        self.is_excused = False  # the step's only children ran for a library that was setting itself up
        self.has_asked_pid = self.is_in_test = self.listens = False
        self.counts = _waits(), children_time()
        for name in ("stat", "lstat", "access"):
            _spy_on(os, name, self._asked_about)
        for name in ("getpid", "register_at_fork"):
            _spy_on(os, name, self._asked_pid)
        _spy_on(type(os.environ), "__getitem__", lambda _, name: self.variables.add(os.fsdecode(name)))

    def take(self, *, has_children: bool) -> dict[str, str]:
        """The effects since the last call."""
        before, self.counts = self.counts, (_waits(), children_time())
        if has_children or (self.counts[1] != before[1] and not self.is_excused):
            self.effects.setdefault("child", "starts a process")
        if self.counts[0] != before[0]:
            self.effects["waits"] = "waits"
            if self.is_in_test and (client := _native_client()):
                self.effects.setdefault("shares", f"may reach a server through {client}")
        effects, self.effects, self.is_excused = self.effects, {}, False
        return effects

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """For the audit events in EVENTS."""
        if event == "open":
            self._used(arguments[0], changes=bool(arguments[2] & WRITING))
        elif event in LISTINGS:
            self._asked_about(arguments[0] or ".")
        elif event in CHANGES:
            self._changed(event, arguments)
        elif event in SPAWNS:
            self._spawned(event, arguments)
        elif event == "ctypes.dlopen":
            if stack.is_projects(sys._getframe(), self.root):
                self.effects.setdefault("child", f"loads {arguments[0]}")
        elif isinstance(address := arguments[1], tuple):
            self._connected(address, binds=event == "socket.bind")
        else:
            self._used(address, changes=True)

    def _changed(self, event: str, arguments: tuple[Any, ...]) -> None:
        is_relative_to_folder = (
            event != "os.truncate" and isinstance(arguments[-1], int) and arguments[-1] >= 0
        )
        if not is_relative_to_folder and not (event == "os.mkdir" and os.path.isdir(arguments[0])):
            for path in arguments[: 2 if event == "os.rename" else 1]:
                self._used(path, changes=True)

    def _spawned(self, event: str, arguments: tuple[Any, ...]) -> None:
        program = sys.executable if event.startswith("os.fork") else arguments[event == "os.spawn"]
        name = basename(os.fsdecode(program or arguments[1]).split()[0])
        frame = sys._getframe()
        is_setup = not stack.is_projects(frame, self.root) and (
            any(file.startswith(stack.IMPORTLIB) for file in stack.files(frame))
            or (name in VERSION_CONTROL and not self.is_in_test)
        )
        if is_setup:
            self.is_excused = True
            return
        self.effects.setdefault("child", f"starts {name}")
        # Those keep to the copy. A test's own Python is taken to clean up after itself, until a control says not.
        if name not in VERSION_CONTROL and not (self.is_in_test and name.startswith("python")):
            self.effects.setdefault("lasting", f"starts {name}")

    def _connected(self, address: tuple[Any, ...], *, binds: bool) -> None:
        """A fixed port is shared between workers, and so is a server that the suite didn't start."""
        if binds and not address[1]:
            self.listens = True
        elif binds or not self.listens:
            self.effects.setdefault("shares", f"uses port {address[1]}")

    def _used(self, path: object, *, changes: bool) -> None:
        name = _absolute(path)
        if not name or name.startswith((self.scratch, *SYSTEM_FOLDERS)) or "__pycache__" in name:
            return
        frame = sys._getframe()
        if not changes:
            self.paths.add(name)
        elif stack.is_projects(frame, self.root) or stack.IMPORTLIB not in "".join(stack.files(frame)):
            self.effects.setdefault("shares", f"changes {name}")

    def _asked_about(self, path: object, *_: object) -> None:
        asker = stack.caller(sys._getframe())
        if not asker.startswith(stack.IMPORTLIB) and not stack.is_tool(asker) and (name := _absolute(path)):
            self.paths.add(name)

    def _asked_pid(self, *_: object) -> None:
        self.has_asked_pid |= next(stack.files(sys._getframe()), "").startswith(self.root + os.sep)


def children_time() -> object:
    """Changes when a child process has ended and been waited for."""
    return None if sys.platform == "win32" else getrusage(RUSAGE_CHILDREN).ru_minflt


def _waits() -> object:
    return object() if sys.platform == "win32" else getrusage(RUSAGE_SELF).ru_nvcsw


def _native_client(_open: Any = open) -> str | None:
    with contextlib.suppress(OSError), _open("/proc/self/maps", "rb") as libraries:
        if found := NATIVE_CLIENTS.search(libraries.read()):
            return str(found[0].decode())
    return None


def _absolute(path: object) -> str | None:
    if isinstance(path, str | bytes | os.PathLike):
        with contextlib.suppress(OSError, TypeError):  # a test has removed its folder
            name = os.fsdecode(path).removeprefix("file:")
            return normpath(name if isabs(name) else join(getcwd(), name))
    return None


def _spy_on(owner: object, name: str, tell: Callable[..., None]) -> None:
    """For the few calls that raise no audit event. Only the map's run is spied on, and it decides no verdict."""
    if (function := getattr(owner, name, None)) is None:
        return

    @functools.wraps(function)
    def spy(*arguments: Any, **options: Any) -> Any:
        if arguments or name in ("getpid", "register_at_fork"):
            tell(*arguments)
        return function(*arguments, **options)

    # Kept in a class, a built-in function doesn't bind as a method.
    replacement: Any = spy if isinstance(owner, type) else functools.wraps(function)(functools.partial(spy))
    for supported in (
        os.supports_dir_fd,
        os.supports_fd,
        os.supports_follow_symlinks,
        os.supports_effective_ids,
    ):
        if function in supported:
            supported.add(replacement)
    setattr(owner, name, replacement)
