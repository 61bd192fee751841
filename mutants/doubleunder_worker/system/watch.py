"""Hears which files are opened or changed below a folder, whatever process or library does it."""

import ctypes
import os
import struct
import sys
from os import read  # bound now, as a test may replace it
from typing import NamedTuple

OPENED = 0x20
CHANGED = 0x3CE  # written, given attributes, closed after writing, moved, created or deleted
OVERFLOWED = 0x4000
HEADER = struct.Struct("iIII")


class Activity(NamedTuple):
    """Paths below the folder. None if unknown, so possibly any."""

    changed: set[str] | None
    opened: set[str] | None


class Watch:
    """Uses Linux's inotify. Elsewhere, or past its limits, anything may always have happened."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.folders: dict[int, str] = {}
        self.libc = ctypes.CDLL(None) if sys.platform == "linux" else None
        self.fd = self.libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if self.libc else -1

    def add(self, folder: str) -> None:
        if self.libc and self.fd >= 0:
            handle = self.libc.inotify_add_watch(
                self.fd, os.fsencode(f"{self.root}/{folder}"), OPENED | CHANGED
            )
            self.folders[handle] = folder
            if handle < 0 and os.path.isdir(f"{self.root}/{folder}"):
                self.close()

    def drain(self) -> Activity:
        """What has happened since the last call."""
        events = self._events() if self.fd >= 0 else None
        if events is None or any(kind & OVERFLOWED for _, kind, _ in events):
            return Activity(None, None)
        changed, opened = set[str](), set[str]()
        for handle, kind, name in events:
            if kind & (CHANGED | OPENED):
                (changed if kind & CHANGED else opened).add(f"{self.folders[handle]}/{name}".strip("/"))
        return Activity(changed, opened)

    def close(self) -> None:
        if self.fd >= 0:
            os.close(self.fd)
            self.fd = -1

    def _events(self) -> list[tuple[int, int, str]]:
        events: list[tuple[int, int, str]] = []
        while True:
            try:
                data = read(self.fd, 65536)
            except BlockingIOError:
                return events
            offset = 0
            while offset < len(data):
                handle, kind, _, size = HEADER.unpack_from(data, offset)
                offset += HEADER.size + size
                events.append((handle, kind, os.fsdecode(data[offset - size : offset].rstrip(b"\0"))))
