"""Finds the tests that change the project's files, without looking at every file after every test."""

import contextlib
import os
import time
from collections.abc import Callable
from typing import Any

from . import watching
from .protocol import Step

# How many of each event's first arguments are paths.
CHANGES = dict.fromkeys(("os.rename", "os.link", "os.symlink"), 2) | dict.fromkeys(
    ("open", "os.mkdir", "os.rmdir", "os.remove", "os.chmod", "os.truncate", "os.utime", "sqlite3.connect"), 1
)
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class Litter:
    """Looks round any test that Python says may change a file. For C libraries, it also looks now and then."""

    def __init__(self, root: str, fingerprint: Callable[[], int]) -> None:
        self.root = root + os.sep
        self.fingerprint = fingerprint
        self.state = 0
        self.unchecked: list[Step] = []
        self.is_expected = False  # a change, in the current step
        self.clock = time.perf_counter
        self.waited, self.cost = 0.0, 0.0

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_expected and self._may_change(event, arguments):
            self.is_expected = True
            if self.unchecked:
                self._look()  # before this test can undo what earlier ones did

    def has_changed(self, step: Step, *, is_last: bool) -> bool:
        """Call it after each step. Earlier steps that may be to blame are marked as loud."""
        self.unchecked.append(step)
        self.waited += step["seconds"]
        is_due = is_last or self.is_expected or step["opaque"] or self.waited >= self.cost
        self.is_expected = False
        return is_due and self._look()

    def _look(self) -> bool:
        began, earlier = self.clock(), self.state
        self.state += 1  # if it can't be taken, it has changed
        with contextlib.suppress(Exception):
            self.state = self.fingerprint()
        for step in self.unchecked if self.state != earlier else ():
            step["loud"] = True
        self.unchecked, self.waited, self.cost = [], 0, self.clock() - began
        return self.state != earlier

    def _may_change(self, event: str, arguments: tuple[Any, ...]) -> bool:
        if event in watching.SPAWN_EVENTS:
            return True
        if event == "open" and not arguments[2] & WRITING:
            return False
        given = arguments[: CHANGES.get(event, 0)]
        paths = (os.fsdecode(each) for each in given if isinstance(each, str | bytes | os.PathLike))
        return any(
            "__pycache__" not in path and (path.startswith(self.root) or not os.path.isabs(path))
            for path in paths
        )
