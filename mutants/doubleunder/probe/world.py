"""Notices the project's calls on the clock, on chance and on its own process, none of which raise audit events."""

import os
import random
import re
import signal
import sys
import time
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import Any, Literal

from . import watching

Kind = Literal["clock", "entropy", "process"]
TIMERS = ("time", "monotonic", "perf_counter", "process_time", "thread_time")
WATCHED: dict[Kind, list[tuple[object, tuple[str, ...]]]] = {
    "clock": [
        (time, (*TIMERS, *(f"{name}_ns" for name in TIMERS), "sleep", "localtime", "gmtime", "strftime"))
    ],
    "entropy": [(os, ("urandom", "getrandom")), (random, ("_urandom",))],
    "process": [(os, ("getpid", "getppid", "register_at_fork")), (signal, ("setitimer", "alarm"))],
}
# With more arguments than this, they convert a time that they are given.
CONVERTERS = {"localtime": 0, "gmtime": 0, "strftime": 1}
CLOCK_METHOD = re.compile(rb"\.(now|utcnow|today)\b")
HARMLESS_CALLERS = tuple(watching.STDLIB + name for name in ("logging", "tempfile", "unittest", "doctest"))


class Spy:
    """Stands in for a built-in function. Like one, it doesn't bind as a method, and pickles by name."""

    def __init__(self, function: Any, tell: Callable[[FrameType], None]) -> None:
        self.__wrapped__, self.tell = function, tell
        self.__name__: str = function.__name__
        self.__qualname__ = self.__name__
        self.__module__ = function.__module__

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if len(arguments) <= CONVERTERS.get(self.__name__, len(arguments)):
            self.tell(sys._getframe(1))
        return self.__wrapped__(*arguments, **options)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def watch(root: str, notice: Callable[[Kind], None]) -> None:
    def teller(kind: Kind) -> Callable[[FrameType], None]:
        return lambda frame: notice(kind) if _is_projects_call(frame, root) else None

    for kind, places in WATCHED.items():
        for module, names in places:
            for name in names:
                if function := getattr(module, name, None):
                    setattr(module, name, Spy(function, teller(kind)))

    seed, tell = random.Random.seed, teller("entropy")

    def noting_seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None:
            tell(sys._getframe(1))
        seed(self, a, version)

    random.Random.seed = noting_seed  # type: ignore[method-assign]


def on_seeding(callback: Callable[[], None]) -> None:
    """Call back when anyone, a plugin too, sets the state of the `random` module."""
    for name in ("seed", "setstate"):
        setattr(random, name, Spy(getattr(random, name), lambda _: callback()))


@cache
def lines_that_read_the_clock(path: str) -> frozenset[int]:
    """The methods of `datetime` can't be replaced, so a line that names one is taken to call it."""
    try:
        with open(path, "rb") as file:
            return frozenset(number for number, line in enumerate(file, 1) if CLOCK_METHOD.search(line))
    except OSError:
        return frozenset()


def _is_projects_call(frame: FrameType, root: str) -> bool:
    if frame.f_code.co_filename.startswith(watching.PROBE):
        return False
    caller = next((file for file in watching.stack(frame) if file != random.__file__), "")
    if caller.startswith(HARMLESS_CALLERS) or watching.is_tool(caller):
        return False
    under_project = any(file.startswith((root, "<doctest")) for file in watching.stack(frame))
    return under_project and not watching.is_library_import(frame, root)
