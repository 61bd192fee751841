"""Turns values into expression trees, without running any of the project's code."""

import dataclasses
import datetime
import enum
import io
import math
import re
import weakref
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from types import FunctionType, MemberDescriptorType, ModuleType, NoneType
from typing import Any
from uuid import UUID

from .definitions import definition
from .names import Names, is_a, kind_of, per_class
from .protocol import CALL, Expr, Named, mention

SCALARS = frozenset({NoneType, bool, int, float, str, bytes})
CONTAINERS: dict[type, Any] = {list: "list", tuple: "tuple", set: "set", dict: "dict"}
MAX_NODES = 80
MAX_TEXT = 400
MAX_INTEGER_BITS = 256
# The classes are kept in tables, where libraries that fake the clock don't replace them.
CLOCK_FIELDS: dict[type, tuple[str, ...]] = {
    datetime.datetime: ("year", "month", "day", "hour", "minute", "second", "microsecond"),
    datetime.date: ("year", "month", "day"),
    datetime.time: ("hour", "minute", "second", "microsecond"),
    datetime.timedelta: ("days", "seconds", "microseconds"),
}
CLOCKS = tuple(CLOCK_FIELDS)
BUILT_FROM: dict[type, Callable[[Any], list[object]]] = {
    Decimal: lambda value: [str(value)],
    Fraction: lambda value: [value.numerator, value.denominator],
    UUID: lambda value: [str(value)],
    complex: lambda value: [value.real, value.imag],
    bytearray: lambda value: [bytes(value)],
    frozenset: lambda value: [set(value)],
    range: lambda value: [value.start, value.stop, value.step],
    slice: lambda value: [value.start, value.stop, value.step],
    deque: lambda value: [list(value)],
    Counter: lambda value: [dict(value)],
    OrderedDict: lambda value: [dict(value)],
    re.Pattern: lambda value: [value.pattern, *filter(None, [value.flags & ~re.UNICODE.value])],
    datetime.timezone: lambda value: [value.utcoffset(None)],
}
STREAMS = (io.StringIO, io.BytesIO)
NAMESPACES = ("argparse:Namespace", "types:SimpleNamespace")


class TooLargeError(Exception):
    pass


def literal(value: object) -> Expr:
    kind = kind_of(type(value))
    if type(value) is float and not math.isfinite(value):
        return Expr("name", f'float("{value}")', kind=kind)
    return Expr("literal", repr(value), kind=kind)


def opaque(value: object) -> Expr:
    return Expr("opaque", f"<{type(value).__name__}>", kind=kind_of(type(value)))


def size(value: Expr) -> int:
    return len(value.walk())


def is_short(value: Any) -> bool:
    """For a scalar: whether it can be written out."""
    if type(value) is int:
        return value.bit_length() <= MAX_INTEGER_BITS
    return type(value) not in (str, bytes) or len(value) <= MAX_TEXT


def clock_class(value: object, names: Names | None) -> type | None:
    """A date's or time's class. A fake from a test library counts as the real thing."""
    if not is_a(value, CLOCKS):
        return None
    cls = next(each for each in type(value).__mro__ if each in CLOCK_FIELDS)
    return None if names and names.owns(type(value)) else cls


def attributes(value: object) -> dict[str, Any]:
    """What an object holds, private things too."""
    cls = type(value)
    found = dict(zip(getattr(cls, "_fields", ()), value, strict=False)) if isinstance(value, tuple) else {}
    for name in (*_slots(cls), "__dict__"):
        try:
            held = object.__getattribute__(value, name)
        except AttributeError:
            continue
        found |= held if name == "__dict__" else {name: held}
    return found


@per_class
def _slots(cls: type) -> list[str]:
    return [
        name
        for each in cls.__mro__
        for name, slot in vars(each).items()
        if type(slot) is MemberDescriptorType
    ]


class Origins:
    """How each object came to be, as far as that is known."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Callable[[], object], Expr]] = {}

    def get(self, value: object) -> Expr | None:
        found = self._known.get(id(value))
        return found[1] if found and found[0]() is value else None

    def put(self, value: object, origin: Expr) -> None:
        try:
            holder: Callable[[], object] = weakref.ref(value)  # a test may expect it to die
        except TypeError:
            holder = lambda: value  # noqa: E731
        self._known[id(value)] = holder, origin if size(origin) <= MAX_NODES else opaque(value)


class Encoder:
    def __init__(self, names: Names | None = None, origins: Origins | None = None) -> None:
        """Without `names`, it takes only the values that facts have."""
        self.names, self.origins, self._room = names, origins, 0
        self._class_definition = per_class(lambda cls: definition(cls, self._encode))

    def encode(self, value: object) -> Expr:
        origin = self.origins.get(value) if self.origins else None
        self._room = MAX_NODES
        try:
            return self._encode(value)
        except TooLargeError:
            return origin or opaque(value)

    def _encode(self, value: Any) -> Expr:
        self._room -= 1
        if self._room < 0:
            raise TooLargeError
        cls, kind = type(value), kind_of(type(value))
        if cls in SCALARS:
            return literal(value) if is_short(value) else opaque(value)
        if cls is dict:
            pairs = (Expr("pair", parts=tuple(map(self._encode, pair))) for pair in list(value.items()))
            return Expr("dict", parts=tuple(pairs), kind=kind)
        if cls in CONTAINERS:
            parts = [self._encode(item) for item in list(value)]
            return Expr(CONTAINERS[cls], parts=tuple(sorted(parts) if cls is set else parts), kind=kind)
        if cls is Named:
            return Expr("name", value.source)
        if value is datetime.UTC:
            return Expr("name", mention("datetime:UTC"), kind=kind)
        if cls in BUILT_FROM:
            maker = "re:compile" if cls is re.Pattern else kind
            return Expr(
                "build", maker, self._arguments("positional", enumerate(BUILT_FROM[cls](value))), kind
            )
        if is_a(value, PurePath) and cls.__module__.startswith("pathlib"):
            return Expr(
                "build", "pathlib:Path", self._arguments("positional", [(0, str(value))]), "pathlib:Path"
            )
        if cls in STREAMS and not value.closed:
            name = f"io:{cls.__name__}"
            return Expr(
                "build",
                name,
                self._arguments("positional", enumerate(filter(None, [value.getvalue()]))),
                name,
            )
        if kind in NAMESPACES:
            return Expr("build", kind, self._arguments("keyword", vars(value).items()), kind)
        if clock := clock_class(value, self.names):
            return self._clock(value, clock)
        return self._object(value, self.names) if self.names else opaque(value)

    def _arguments(self, style: Any, given: Iterable[tuple[object, object]]) -> tuple[Expr, ...]:
        return tuple(Expr(style, str(name), (self._encode(value),)) for name, value in given)

    def _clock(self, value: Any, cls: type) -> Expr:
        fields = {name: getattr(value, name) for name in CLOCK_FIELDS[cls]}
        if "days" in fields:
            sign, whole = (-1, -value) if value.days < 0 else (1, value)
            fields = {"days": whole.days, "hours": whole.seconds // 3600, "minutes": whole.seconds // 60 % 60}
            fields |= {"seconds": whole.seconds % 60, "microseconds": whole.microseconds}
            parts = self._arguments("keyword", ((name, sign * each) for name, each in fields.items() if each))
        else:
            while len(fields) > (3 if "day" in fields else 2) and not fields[last := next(reversed(fields))]:
                del fields[last]
            zone = {"tzinfo": value.tzinfo} if getattr(value, "tzinfo", None) is not None else {}
            parts = self._arguments("positional", fields.items()) + self._arguments("keyword", zone.items())
        return Expr("build", kind_of(cls), parts, kind_of(cls))

    def _object(self, value: Any, names: Names) -> Expr:
        cls, kind = type(value), kind_of(type(value))
        if cls is ModuleType:
            return Expr("name", mention(":".join(f"{value.__name__}.".split(".", 1)).rstrip(".")), kind=kind)
        if is_a(value, enum.Enum) and (owner := names.of(cls)) and str(value._name_).isidentifier():
            return Expr("name", mention(f"{owner}.{value._name_}"), kind=kind)
        if name := names.of(value):
            return Expr("name", mention(name), kind=kind)
        origin = self.origins.get(value) if self.origins else None
        if origin and origin.form != "opaque":
            self._room -= size(origin)
            return origin
        if is_a(value, type) and names.is_of_tests(value):
            return self._class_definition(value) or opaque(value)
        if is_a(value, FunctionType) and names.is_of_tests(value):
            return definition(value, self._encode) or opaque(value)
        is_record = dataclasses.is_dataclass(cls) or (is_a(value, tuple) and hasattr(cls, "_fields"))
        if is_record and (name := names.of(cls)):
            return Expr("call", name, self._fields(value), kind)
        if names.is_of_tests(cls) and (
            defined := self._class_definition(cls)
        ):  # a guess, as it may need arguments
            return Expr("method", CALL, (defined,), names.kind(value))
        return opaque(value)._replace(kind=names.kind(value))

    def _fields(self, value: Any) -> tuple[Expr, ...]:
        """Of a dataclass or named tuple, apart from those that have their defaults."""
        held = attributes(value)
        if isinstance(value, tuple):
            defaults = dict.fromkeys(held, dataclasses.MISSING) | getattr(type(value), "_field_defaults", {})
        else:
            fields = [each for each in dataclasses.fields(value) if each.init]
            empty = {
                each.name
                for each in fields
                if each.default_factory in list[object](CONTAINERS) and not held.get(each.name)
            }
            defaults = {each.name: each.default for each in fields if each.name not in empty}
        given = [(name, held[name]) for name in defaults if name in held and held[name] is not defaults[name]]
        return self._arguments("keyword", given)
