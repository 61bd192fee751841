"""What instrumented code calls. A trap fires by setting its byte in a file that every process maps.

Unlike a tracer, that can't lose its place in a thread, a greenlet or a child process. A child runs this file's
text before it runs any instrumented module, so it stands alone and imports next to nothing.
"""

import builtins
import mmap
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

NAME = "__doubleunder__"
MAX_COMPARISONS = 300  # of one expression; after that, reaching it counts as a difference
PLAIN = frozenset({type(None), bool, int, float, str, bytes})
SIZED = frozenset({list, tuple, dict, set, frozenset})
Module = type(sys)


class Traps:
    def __init__(self, path: str, *, every_time: bool) -> None:
        """With `every_time`, an infection fires in each step that has one, and not just in the first."""
        fd = os.open(path, os.O_RDWR)
        self.fired = mmap.mmap(fd, 0)
        os.close(fd)
        self.fire = self.fired.__setitem__  # no frame of ours for the subject to see
        self.every_time = every_time
        self.loaded: list[str] = []
        self.settled: set[int] = set()
        self.comparisons: dict[int, int] = {}
        self.functions: dict[tuple[str, str], Any] = {}
        setattr(builtins, NAME, self)

    def is_same(self, value: object, default: object) -> bool:
        """Whether an argument may be this default, which is a literal."""
        return type(value) is type(default) and (type(value) not in PLAIN or value == default)

    def compare(
        self,
        key: int,
        names: str,
        old: str,
        edits: "tuple[tuple[int, str, str], ...]",
        values: "Callable[[], Any]",
    ) -> None:
        """Fires the trap of each edit that would not give what `old` is about to give."""
        count = self.comparisons[key] = self.comparisons.get(key, 0) + 1
        waiting = [edit for edit in edits if not self.fired[edit[0]] and ~edit[0] not in self.settled]
        for trap, new, role in waiting:
            if count > MAX_COMPARISONS or not self._agree(names, old, new, role, values):
                self.fired[trap] = 1
                if not self.every_time:
                    self.settled.add(~trap)
        if not waiting and not self.every_time:
            self.settled.add(key)

    def _agree(self, names: str, old: str, new: str, role: str, values: "Callable[[], Any]") -> bool:
        seen: dict[int, object] = {}
        try:
            arguments = [_view(value, seen) for value in values()]
            one, other = self._function(names, old)(*arguments), self._function(names, new)(*arguments)
            if role == "condition":
                return bool(one) == bool(other)
            return one is other or (
                type(one) is type(other) and type(one) in PLAIN and repr(one) == repr(other)
            )
        except Exception:
            return False
        finally:
            seen.clear()  # its cycles would keep the subject's objects alive

    def _function(self, names: str, body: str) -> "Any":
        if (names, body) not in self.functions:
            self.functions[names, body] = eval(f"lambda {names}: ({body})", {})
        return self.functions[names, body]


def _view(value: object, seen: "dict[int, object]") -> object:
    if type(value) in PLAIN or value is len:
        return value
    return _is_instance if value is isinstance else seen.setdefault(id(value), Sealed(value, seen))


class Sealed:
    """Stands for an object. It answers only what can be known without running any of the subject's code."""

    def __init__(self, value: object, seen: "dict[int, object]") -> None:
        object.__setattr__(self, "held", (value, seen))

    def __getattribute__(self, name: str) -> object:
        value, seen = _held(self)
        if _defined(value, "__getattribute__") not in (object.__getattribute__, Module.__getattribute__):
            raise TypeError
        in_class = type(_defined(value, name))
        if in_class is not _SLOT and any("__get__" in kind.__dict__ for kind in in_class.__mro__):
            raise TypeError
        return _view(object.__getattribute__(value, name), seen)

    def __len__(self) -> int:
        if type(value := _held(self)[0]) in SIZED:
            return len(value)
        raise TypeError

    def __bool__(self) -> bool:
        value = _held(self)[0]
        return not (_defined(value, "__bool__") or _defined(value, "__len__")) or len(self) > 0

    def _refuse(self, *_: object) -> "Any":
        raise TypeError

    __eq__ = __ne__ = __repr__ = __str__ = __format__ = _refuse


_SLOT = type(slice.start)


def _held(sealed: Sealed) -> "Any":
    return object.__getattribute__(sealed, "held")


def _defined(value: object, name: str) -> object:
    return next((kind.__dict__[name] for kind in type(value).__mro__ if name in kind.__dict__), None)


def _is_instance(value: "Any", classes: "Any") -> bool:
    value = _held(value)[0] if type(value) is Sealed else value
    kinds = [_held(each)[0] for each in (classes if type(classes) is tuple else [classes])]
    has_own_answer = _defined(value, "__class__") is not object.__dict__["__class__"]
    if has_own_answer or any(type(kind) is not type for kind in kinds):
        raise TypeError
    return any(issubclass(type(value), kind) for kind in kinds)
