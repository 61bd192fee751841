"""Instrumented code calls this module. A trap fires by setting its byte in a file that every process has mapped.

Unlike a tracer, that can't lose its place in a thread, a greenlet or a child process.
"""

import builtins
import mmap
import sys
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from ..system import audit, stack
from ..system.originals import os
from .sealed import PLAIN, Seen, stand_in

NAME = "__doubleunder__"  # the built-in name under which instrumented code finds the process's `Traps`
MAX_COMPARISONS = 300  # of one expression; after that, reaching it counts as a difference
ATTRIBUTE_EVENTS = frozenset({"object.__getattr__", "object.__setattr__"})
FUNCTION_PARTS = frozenset({"__code__", "__defaults__", "__kwdefaults__"})

Placed = tuple[int, int, bool]  # a trap's number, its line, and whether it is on a default
Infection = tuple[int, str, str]  # a trap's number, the edited expression, and the role of its value


class Traps:
    """Holds one process's end of the traps."""

    def __init__(self, file: str, fires_every_time: bool) -> None:
        """Map the file of traps, and make this object a built-in name for instrumented code to use.

        An *infection* is a trap that fires when the edited expression would give another value. With `fires_every_time`
        it fires in every step where that happens, and otherwise only in the first.
        """
        descriptor = os.open(file, os.O_RDWR)
        self.fired = mmap.mmap(descriptor, 0)
        os.close(descriptor)
        self.fire = self.fired.__setitem__  # written in C, so the project sees no frame of ours
        self.fires_every_time = fires_every_time
        self.loaded: list[str] = []  # the source files that have begun to run
        self.files: dict[str, str] = {}  # each of those, by the path that it was imported from
        self.placed: dict[str, tuple[Placed, ...]] = {}  # its traps, by the same path
        self.namespaces: set[int] = set()  # the id of the globals of each
        self.spent: set[int] = set()  # infections that need not fire again
        self.settled: set[int] = set()  # expressions whose infections are all spent
        self.comparisons: dict[int, int] = {}  # how often each expression has been compared
        self.compiled: dict[tuple[str, str], Callable[..., object]] = {}
        setattr(builtins, NAME, self)
        audit.listen(ATTRIBUTE_EVENTS, self._hear)

    def load(self, file: str, placed: tuple[Placed, ...]) -> None:
        """Note that a source file has begun to run. Its first statement calls this."""
        frame = sys._getframe(1)
        path = frame.f_code.co_filename
        self.namespaces.add(id(frame.f_globals))
        self.loaded.append(file)
        self.files[path], self.placed[path] = file, placed

    def take_fired(self) -> list[int]:
        """Return the traps that any process has fired, and reset them so that they can fire again."""
        found = []
        number = self.fired.find(b"\1", 0)
        while number >= 0:
            self.fired[number] = 0
            found.append(number)
            number = self.fired.find(b"\1", number + 1)
        return found

    def is_same(self, value: object, default: object) -> bool:
        """Say whether an argument may be this default, which is a literal."""
        return type(value) is type(default) and (type(value) not in PLAIN or value == default)

    def compare(
        self, key: int, names: str, old: str, infections: tuple[Infection, ...], values: Callable[[], Any]
    ) -> None:
        """Fire the trap of each edit that would not give what the expression `old` is about to give.

        `key` stands for the expression, and `values` gives the values of its `names`.
        """
        count = self.comparisons[key] = self.comparisons.get(key, 0) + 1
        waiting = [edit for edit in infections if not self.fired[edit[0]] and edit[0] not in self.spent]
        for trap, new, role in waiting:
            if count > MAX_COMPARISONS or not self._agree(names, old, new, role, values):
                self.fired[trap] = 1
                if not self.fires_every_time:
                    self.spent.add(trap)
        if not waiting and not self.fires_every_time:
            self.settled.add(key)

    def _agree(self, names: str, old: str, new: str, role: str, values: Callable[[], Any]) -> bool:
        """Say whether two expressions are sure to give the same. Of a condition, only the truth matters."""
        seen: Seen = {}
        try:
            arguments = [stand_in(value, seen) for value in values()]
            one = self._function(names, old)(*arguments)
            other = self._function(names, new)(*arguments)
            if role == "condition":
                return bool(one) == bool(other)
            return one is other or (
                type(one) is type(other) and type(one) in PLAIN and repr(one) == repr(other)
            )
        except Exception:
            return False
        finally:
            seen.clear()  # its cycles would keep the project's objects alive

    def _function(self, names: str, body: str) -> Callable[..., object]:
        if (names, body) not in self.compiled:
            self.compiled[names, body] = eval(f"lambda {names}: ({body})", {})
        return self.compiled[names, body]

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Fire a function's traps when something looks at its defaults or bytecode, which shows it the edit."""
        if arguments[1] not in FUNCTION_PARTS:
            return
        function, wants_code = arguments[0], arguments[1] == "__code__"
        if type(function) is not FunctionType or id(function.__globals__) not in self.namespaces:
            return  # pytest looks into its own functions a dozen times for each test
        frame = audit.source_of_event()
        asker = frame.f_code.co_filename if frame else ""
        if asker.startswith(stack.WORKER):
            return
        # These look at code objects all the time, but only for names and line numbers.
        is_routine = stack.is_tool(asker) or (stack.is_stdlib(asker) and not asker.endswith("dis.py"))
        if wants_code and is_routine:
            return
        code = function.__code__
        if placed := self.placed.get(code.co_filename):
            lines = range(code.co_firstlineno, _last_line(code) + 1)
            for number, line, is_on_default in placed:
                if line in lines and is_on_default != wants_code:
                    self.fired[number] = 1


def _last_line(code: CodeType) -> int:
    own = (line or 0 for _, _, line in code.co_lines())
    inner = (_last_line(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return max([code.co_firstlineno, *own, *inner])
