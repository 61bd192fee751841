"""Looks into objects without running any of their code, so that looking can't change what a test does."""

import datetime
import io
import weakref
from collections.abc import Callable
from types import MemberDescriptorType, NoneType
from typing import Any, TypeVar

T = TypeVar("T")

SCALARS = frozenset({NoneType, bool, int, float, str, bytes})
STREAMS = (io.StringIO, io.BytesIO)
# The classes are kept in a table, because libraries that fake the clock replace them in a module's variables.
CLOCK_FIELDS: dict[type, tuple[str, ...]] = {
    datetime.datetime: ("year", "month", "day", "hour", "minute", "second", "microsecond"),
    datetime.date: ("year", "month", "day"),
    datetime.time: ("hour", "minute", "second", "microsecond"),
    datetime.timedelta: ("days", "seconds", "microseconds"),
}
_CLOCK_CLASSES = tuple(CLOCK_FIELDS)


def type_name_of(cls: type) -> str:
    """Return `module:qualified.name`, which stands for the class in the controller."""
    if cls.__module__ == "pathlib._local":  # only Python 3.13 keeps the classes there
        return f"pathlib:{cls.__qualname__}"
    return f"{cls.__module__}:{cls.__qualname__}"


def is_a(value: object, classes: Any) -> bool:
    """Do what `isinstance` does, but without asking for `__class__`, which would wake a lazy proxy."""
    return issubclass(type(value), classes)


def is_named_tuple(value: object) -> bool:
    return is_a(value, tuple) and hasattr(type(value), "_fields")


def clock_class(value: object) -> type | None:
    """Return the class of the `datetime` module that the value belongs to, if there is one."""
    if not is_a(value, _CLOCK_CLASSES):
        return None
    return next(base for base in type(value).__mro__ if base in CLOCK_FIELDS)


def cached_per_class(function: Callable[[type], T]) -> Callable[[type], T]:
    """Cache a function of a class without keeping the class alive, since a test may expect it to be freed."""
    results: dict[int, tuple[weakref.ref[type], T]] = {}

    def cached(cls: type) -> T:
        entry = results.get(id(cls))
        if entry is None or entry[0]() is not cls:
            entry = weakref.ref(cls), function(cls)
            results[id(cls)] = entry
        return entry[1]

    return cached


def attributes(value: Any) -> dict[str, Any]:
    """Return what an object holds in its tuple fields, slots and `__dict__`, private names included."""
    cls = type(value)
    found: dict[str, Any] = {}
    if is_named_tuple(value):
        found.update(zip(cls._fields, value, strict=False))
    for name in (*_slot_names(cls), "__dict__"):
        try:
            held = object.__getattribute__(value, name)
        except AttributeError:
            continue
        if name == "__dict__":
            found.update(held)
        else:
            found[name] = held
    return found


@cached_per_class
def _slot_names(cls: type) -> list[str]:
    return [
        name
        for base in cls.__mro__
        for name, member in vars(base).items()
        if type(member) is MemberDescriptorType
    ]
