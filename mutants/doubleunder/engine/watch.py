"""Hears which files are opened or changed below a folder, whatever process or library does it."""

import ctypes
import os
import struct
import sys
from dataclasses import dataclass, field
from pathlib import Path

OPENED = 0x20
CHANGED = (
    0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200
)  # written, attributes, closed, moved, created, deleted
OVERFLOWED = 0x4000
HEADER = struct.Struct("iIII")


@dataclass
class Activity:
    changed: bool = False
    opened: set[str] | None = field(default_factory=set)  # None if unknown, so possibly anything


class Watch:
    """Uses Linux's inotify. Elsewhere, or past its limits, anything may always have happened."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folders: dict[int, str] = {}
        self.libc = ctypes.CDLL(None) if sys.platform == "linux" else None
        self.fd = self.libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if self.libc else -1

    def add(self, folder: str) -> None:
        if self.libc and self.fd >= 0:
            handle = self.libc.inotify_add_watch(self.fd, os.fsencode(self.root / folder), OPENED | CHANGED)
            self.folders[handle] = folder
            if handle < 0:
                self.close()

    def drain(self) -> Activity:
        """What has happened since the last call."""
        if self.fd < 0:
            return Activity(changed=True, opened=None)
        activity = Activity()
        for handle, kind, name in self._events():
            if kind & OVERFLOWED:
                activity = Activity(changed=True, opened=None)
            elif kind & CHANGED:
                activity.changed |= name != "__pycache__"
            elif kind & OPENED and activity.opened is not None:
                activity.opened.add(f"{self.folders[handle]}/{name}")
        return activity

    def close(self) -> None:
        if self.fd >= 0:
            os.close(self.fd)
            self.fd = -1

    def _events(self) -> list[tuple[int, int, str]]:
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
