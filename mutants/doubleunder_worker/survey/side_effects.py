"""Notices what each step of the map's run does beyond computing.

| Effect    | Meaning                                                                        |
| waits     | It blocked, so it may depend on threads or the clock                           |
| child     | It started a process, or called C code directly: what that read can't be known |
| contained | Its children were Pythons, which reported no change outside the copy           |
| lasting   | A child may have left something outside the copy for a later step              |
| shares    | It used a file or port outside the copy, so two runs at once may clash         |
| service   | It used a server that the suite didn't start, such as a database               |
| client    | It blocked with a database's C library loaded, so it may have used a server    |
| inspects  | It read a source file for what it says; `tracer.py` notices this one           |
"""

import contextlib
import io
import subprocess
import sys
import weakref
from socket import socket
from typing import Any

from ..protocol import Places, StepKind
from ..session.children import Children
from ..system import log, stack
from ..system.changes import is_outside
from ..system.events import (
    NATIVE_CLIENTS,
    Action,
    ChangesFiles,
    LoadsLibrary,
    LocksFile,
    ReadsFile,
    StartsProcess,
    UsesSocket,
    absolute,
    reached_through_links,
)
from ..system.originals import os
from ..system.usage import children_mark, switching_mark, waiting_mark
from ..wire import decode
from .child_notes import ChildListed, ChildStarted, ChildStrayed, notes_file, report_to_map

VERSION_CONTROL = ("git", "hg", "jj", "svn", "bzr")  # these programs keep to the copy


class SideEffects:
    """Gathers the effects of one step at a time, and the paths that all the steps use."""

    def __init__(self, places: Places, children: Children, *, is_isolated: bool) -> None:
        self.places = places
        self.is_isolated = is_isolated
        self.pid = os.getpid()
        self.notes = io.FileIO(notes_file(places), "w+")
        children.will_call(report_to_map, places)
        self.native_client: str | None = None
        self.has_used_client = False
        self.opened: set[str] = set()
        self.changed: set[str] = set()
        self.listed_by_children: set[str] = set()
        self.own_servers: weakref.WeakSet[socket] = weakref.WeakSet()  # on ports that the system chose
        self.begin_step("startup")

    def begin_step(self, kind: StepKind) -> None:
        """Start afresh, forgetting whatever we ourselves have done since the last step ended."""
        self.kind = kind
        self.effects: dict[str, str] = {}
        # This says that the step ran a child for a plugin, or for a library that was setting itself up.
        self.is_excused = False
        self.pythons_started = 0
        self.waiting_at_start, self.children_at_start = waiting_mark(), children_mark()
        self.switching_at_start = switching_mark()

    def end_step(self, *, has_children: bool) -> dict[str, str]:
        """Return an example of each kind of effect that the step has had."""
        has_waited = waiting_mark() != self.waiting_at_start
        if has_children or (children_mark() != self.children_at_start and not self.is_excused):
            self.effects.setdefault("child", "starts a process")
        if has_waited:
            self.effects["waits"] = "waits"
            # Outside the tests, a wait is mostly for the disk. It counts only if the suite is known to use services.
            if (self.kind == "test" or self.is_isolated) and (client := self._native_client()):
                self.effects.setdefault("client", f"may reach a server through {client}")
                self.has_used_client = True
        elif self.has_used_client and switching_mark() != self.switching_at_start:
            # A local server may take our core and answer at once. Only connecting to it is sure to block.
            self.effects.setdefault("client", f"may reach a server through {self.native_client}")
        reporting, has_strayed = self._read_notes()
        if "child" in self.effects and (has_strayed or reporting < self.pythons_started):
            self.effects.setdefault("lasting", "starts a Python that may change the world outside the copy")
        elif self.pythons_started and self.effects["child"].startswith("starts python"):
            self.effects["contained"] = "its children keep to the copy"
        return self.effects

    def hear(self, event: str, action: Action) -> None:
        """Note what an audit event says that the step is doing."""
        match action:
            case ReadsFile(path):
                self.opened.add(path)
            case ChangesFiles(changes):
                paths = [change.path for change in changes if is_outside(change.path, self.places.private)]
                if paths:
                    self.changed.update(paths)
                    self._went_outside("shares", f"changes {paths[0]}", *paths)
            case LocksFile(path) if is_outside(path, self.places.private):
                self._went_outside("shares", f"locks {path}")
            case UsesSocket():
                self._used_socket(action)
            case StartsProcess():
                # `subprocess` may start its process by `os.posix_spawn`, which is then heard of twice.
                is_echo = (
                    event == "os.posix_spawn" and next(stack.files(sys._getframe())) == subprocess.__file__
                )
                self._started(action, is_echo=is_echo)
            case LoadsLibrary(name) if stack.is_projects(sys._getframe(), self.places.top):
                self.effects.setdefault("child", f"loads {name}")

    def _native_client(self) -> str | None:
        self.native_client = self.native_client or _loaded_native_client()  # a library is never unloaded
        return self.native_client

    def _read_notes(self) -> tuple[int, bool]:
        """Take in the children's new notes. Return how many Pythons reported, and whether any strayed."""
        notes = [decode(line) for line in self.notes.readlines()]
        for note in notes:
            if isinstance(note, ChildListed):
                self.listed_by_children.add(note.folder)
            elif isinstance(note, ChildStrayed):
                self.changed.update(note.changed)
        kinds = [type(note) for note in notes]
        return kinds.count(ChildStarted), ChildStrayed in kinds

    def _started(self, process: StartsProcess, *, is_echo: bool) -> None:
        for path in reached_through_links(process, self.places.private, self.places.original):
            # It goes in a note, since this process may be a test's fork.
            log.append(notes_file(self.places), ChildListed(path))
        name, frame = process.program or "a fork", sys._getframe()
        is_routine = self.kind == "startup" or (self.kind == "shutdown" and name in VERSION_CONTROL)
        if stack.is_setup(frame, self.places.top) or (
            is_routine and not stack.is_projects(frame, self.places.top)
        ):
            self.is_excused = True
            return
        self.effects.setdefault("child", f"starts {name}")
        if name.startswith("python") and self.kind == "test":
            self.pythons_started += 0 if is_echo else 1
        elif process.program and name not in VERSION_CONTROL:  # a fork has our hook, and reports for itself
            self.effects.setdefault("lasting", f"starts {name}")
            self.listed_by_children.update(filter(os.path.isdir, process.paths))  # it may walk them

    def _used_socket(self, use: UsesSocket) -> None:
        """Note a fixed port, which workers would share, or a server that the suite didn't start."""
        effect = "shares" if use.binds else "service"
        if not isinstance(use.address, tuple):
            self._used_unix_socket(effect, use.address)
            return
        port = use.address[1]
        if use.binds and not port:
            if isinstance(use.socket, socket):
                self.own_servers.add(use.socket)
        elif use.binds or port not in {own.getsockname()[1] for own in self.own_servers if own.fileno() >= 0}:
            self._went_outside(effect, f"uses port {port}")

    def _used_unix_socket(self, effect: str, address: Any) -> None:
        if address and address[0] in (0, "\0"):  # a name that no file stands for
            self._went_outside(effect, "uses an abstract socket")
            return
        with contextlib.suppress(OSError, TypeError):
            path = os.path.normpath(absolute(address))
            if is_outside(path, self.places.private):
                self._went_outside(effect, f"uses {path}")

    def _went_outside(self, effect: str, example: str, *changed: str) -> None:
        if os.getpid() != self.pid:
            log.append(notes_file(self.places), ChildStrayed(changed))
        elif not stack.is_setup(sys._getframe(), self.places.top):
            self.effects.setdefault(effect, example)


def _loaded_native_client() -> str | None:
    """Return the name of a loaded library that opens sockets with no audit event."""
    with contextlib.suppress(OSError), open("/proc/self/maps", errors="replace") as libraries:
        loaded = " ".join(line.partition("-packages/")[2] or line.rpartition("/")[2] for line in libraries)
        return next((name for name in NATIVE_CLIENTS if name in loaded), None)
    return None
