"""Notices what a session does beyond computing, and what it depends on beyond its files' contents.

| Effect    | Meaning                                                                        |
| waits     | It blocked, so it may depend on threads or the clock                           |
| child     | It started a process, or called C code directly: what that read can't be known |
| contained | Its children were Pythons, which reported no change outside the copy           |
| lasting   | A child may have left something outside the copy for a later step              |
| shares    | It used a file, port or server outside the copy, so two runs at once may clash |
"""

import contextlib
import functools
import io
import os
import socket
import subprocess
import sys
import weakref
from collections.abc import Callable
from json import loads
from os import getpid
from os.path import basename, isdir, realpath
from typing import Any

from ..protocol import Spec, StepKind
from ..session.import_paths import tell_children
from ..system import stack
from ..system.outside import (
    CHANGES,
    LISTINGS,
    NATIVE_CLIENTS,
    SOCKETS,
    SPAWNS,
    absolute,
    changed,
    is_outside,
    named_by,
    note,
    report,
    through_links,
)

try:
    from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

    HAS_USAGE = True
except ImportError:  # Windows
    HAS_USAGE = False

EVENTS = SPAWNS | CHANGES.keys() | SOCKETS | LISTINGS | {"ctypes.dlopen", "fcntl.flock", "fcntl.lockf"}
VERSION_CONTROL = ("git", "hg", "jj", "svn", "bzr")  # they keep to the copy


class SideEffects:
    def __init__(self, spec: Spec) -> None:
        self.root, self.scratch, self.pid = spec["top"], spec["scratch"], getpid()
        self.original = spec["original"]
        self.effects: dict[str, str] = {}
        self.opened: set[str] = set()
        self.paths: set[str] = set()  # asked about or listed
        self.listed: set[str] = set()
        self.changed: set[str] = set()
        self.variables: set[str] = set()
        self.kind: StepKind = "startup"
        self.is_excused = False  # the step's only children ran for a library that was setting itself up
        self.has_asked_pid = False
        self.pythons = 0  # that the step has started
        self.notes = io.FileIO(spec["log"] + ".notes", "w+")
        tell_children(spec, report, self.notes.name, self.scratch, spec["original"])
        self.listeners = weakref.WeakSet[socket.socket]()  # on ports of the system's choosing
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
            if self.kind == "test" and (client := _native_client()):
                self.effects.setdefault("shares", f"may reach a server through {client}")
        notes = [loads(line) for line in self.notes.readlines()]
        self.listed.update(path for kind, *paths in notes if kind == "listed" for path in paths)
        notes = [each for each in notes if each[0] != "listed"]
        self.changed.update(path for _, *paths in notes for path in paths)
        if "child" in self.effects and notes.count(["started"]) < max(len(notes), self.pythons):
            self.effects.setdefault("lasting", "starts a Python that may change the world outside the copy")
        elif self.pythons and self.effects["child"].startswith("starts python"):
            self.effects["contained"] = "its children keep to the copy"
        effects, self.effects, self.is_excused, self.pythons = self.effects, {}, False, 0
        return effects

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """For the audit events in EVENTS."""
        if event in LISTINGS:
            name = self._asked_about(arguments[0] or ".")
            if name and "importlib" not in next(stack.files(sys._getframe())):  # it looks for packages
                self.listed.add(name)
        elif event in SPAWNS:
            asked, self.paths = self.paths, set()  # what we ask about the command's words is not the suite's
            self._spawned(event, arguments)
            self.paths = asked
        elif event in SOCKETS:
            self._connected(*arguments, binds=event == "socket.bind")
        elif event.startswith("fcntl."):
            if is_outside(name := realpath(f"/dev/fd/{arguments[0]}"), self.scratch):
                self._shares(f"locks {name}")
        elif event == "ctypes.dlopen":
            if stack.is_projects(sys._getframe(), self.root):
                self.effects.setdefault("child", f"loads {arguments[0]}")
        elif names := changed(event, arguments, self.scratch):
            self.changed.update(names)
            self._shares(f"changes {names[0]}", *names)
        elif event == "open":
            self.opened.update(filter(None, [absolute(arguments[0])]))

    def _spawned(self, event: str, arguments: tuple[Any, ...]) -> None:
        for path in through_links(event, arguments, self.scratch, self.original):
            note(str(self.notes.name), "listed", path)  # where a fork's count too
        is_fork = event.startswith("os.fork")
        program = "a fork" if is_fork else arguments[event == "os.spawn"] or arguments[1]
        name = program if is_fork else basename(os.fsdecode(program).split()[0])
        is_routine = self.kind == "startup" or (self.kind == "shutdown" and name in VERSION_CONTROL)
        if stack.is_setup(sys._getframe(), self.root) or (
            is_routine and not stack.is_projects(sys._getframe(), self.root)
        ):
            self.is_excused = True
            return
        self.effects.setdefault("child", f"starts {name}")
        if name.startswith("python") and self.kind == "test":
            self.pythons += (
                event != "os.posix_spawn" or next(stack.files(sys._getframe())) != subprocess.__file__
            )
        elif name not in VERSION_CONTROL and not is_fork:  # a fork's own hook reports for it
            self.effects.setdefault("lasting", f"starts {name}")
            self.listed.update(filter(isdir, named_by(event, arguments)[1]))  # it may walk them

    def _connected(self, end: socket.socket, address: Any, *, binds: bool) -> None:
        """A fixed port is shared between workers, and so is a server that the suite didn't start."""
        if not isinstance(address, tuple):
            if address and address[0] in (0, "\0"):  # a name that no file stands for
                self._shares("uses an abstract socket")
            elif (name := absolute(address)) and is_outside(name, self.scratch):
                self._shares(f"uses {name}")
        elif binds and not address[1]:
            self.listeners.update([end] if isinstance(end, socket.socket) else [])
        elif binds or not any(
            each.fileno() >= 0 and each.getsockname()[1] == address[1] for each in self.listeners
        ):
            self._shares(f"uses port {address[1]}")

    def _shares(self, example: str, *paths: str) -> None:
        if getpid() != self.pid:
            note(str(self.notes.name), "strayed", *paths)
        elif not stack.is_setup(sys._getframe(), self.root):
            self.effects.setdefault("shares", example)

    def _asked_about(self, path: object, *_: object) -> str | None:
        asker = stack.caller(sys._getframe())
        if not asker.startswith(stack.IMPORTLIB) and not stack.is_tool(asker) and (name := absolute(path)):
            self.paths.add(name)
            return name
        return None

    def _asked_pid(self, *_: object) -> None:
        self.has_asked_pid |= next(stack.files(sys._getframe()), "").startswith(self.root + os.sep)


def children_time() -> object:
    """Changes when a child process has ended and been waited for."""
    return getrusage(RUSAGE_CHILDREN).ru_minflt if HAS_USAGE else None


def _waits() -> object:
    return getrusage(RUSAGE_SELF).ru_nvcsw if HAS_USAGE else object()


def _native_client(_open: Any = open) -> str | None:
    with contextlib.suppress(OSError), _open("/proc/self/maps", errors="replace") as libraries:
        loaded = " ".join(line.partition("-packages/")[2] or line.rpartition("/")[2] for line in libraries)
        return next((name for name in NATIVE_CLIENTS if name in loaded), None)
    return None


def _spy_on(owner: object, name: str, tell: Callable[..., object]) -> None:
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
    for supported in (vars(os)[each] for each in dir(os) if each.startswith("supports_")):
        if isinstance(supported, set) and function in supported:
            supported.add(replacement)
    setattr(owner, name, replacement)
