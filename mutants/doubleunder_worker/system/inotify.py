"""Hears which files are opened or changed below a folder, whatever process or library does it."""

import ctypes
import struct
import sys
from typing import NamedTuple

from .originals import os

OPENED = 0x20
CHANGED = 0x3CE  # written, given attributes, closed after writing, moved, created or deleted
OVERFLOWED = 0x4000
HEADER = struct.Struct("iIII")


class Activity(NamedTuple):
    """Lists the paths below the folder that were changed, and those that were opened. None stands for any."""

    changed: set[str] | None
    opened: set[str] | None


class Watch:
    """Watches a folder with Linux's inotify. Elsewhere, or past its limits, it says that anything may have happened."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.folders: dict[int, str] = {}
        self.libc = ctypes.CDLL(None) if sys.platform == "linux" else None
        self.fd = self.libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if self.libc else -1

    def add(self, folder: str) -> None:
        """Also watch the files directly in this folder, which is named from the root."""
        if self.libc and self.fd >= 0:
            handle = self.libc.inotify_add_watch(
                self.fd, os.fsencode(f"{self.root}/{folder}"), OPENED | CHANGED
            )
            self.folders[handle] = folder
            if handle < 0 and os.path.isdir(f"{self.root}/{folder}"):
                self.close()

    def drain(self) -> Activity:
        """Return what has happened since the last call."""
        events = self._events() if self.fd >= 0 else None
        if events is None or any(kind & OVERFLOWED for _, kind, _ in events):
            return Activity(None, None)
        changed, opened = set[str](), set[str]()
        for handle, kind, name in events:
            path = f"{self.folders[handle]}/{name}".strip("/")
            if kind & CHANGED:
                changed.add(path)
            elif kind & OPENED:
                opened.add(path)
        return Activity(changed, opened)

    def close(self) -> None:
        if self.fd >= 0:
            os.close(self.fd)
            self.fd = -1

    def _events(self) -> list[tuple[int, int, str]]:
        """Read the waiting events. Each has the handle of a folder, what happened, and a name in that folder."""
        events: list[tuple[int, int, str]] = []
        while True:
            try:
                data = os.read(self.fd, 65536)
            except BlockingIOError:
                return events
            offset = 0
            while offset < len(data):
                handle, kind, _, size = HEADER.unpack_from(data, offset)
                offset += HEADER.size + size
                events.append((handle, kind, os.fsdecode(data[offset - size : offset].rstrip(b"\0"))))
