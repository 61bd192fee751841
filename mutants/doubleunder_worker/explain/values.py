"""Turns a value into an expression that builds it again, without running any of the project's code."""

import dataclasses
import datetime
import enum
import re
import weakref
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any
from uuid import UUID

from .definitions import copy_definition
from .expressions import CALL_METHOD, CONTAINER_FORMS, MAX_NODES, Expr, argument, literal, opaque
from .introspect import (
    CLOCK_FIELDS,
    SCALARS,
    STREAMS,
    attributes,
    cached_per_class,
    clock_class,
    is_a,
    is_named_tuple,
    type_name_of,
)
from .mentions import mention
from .names import SubjectNames
from .protocol import NamedValue, PackedValue

MAX_TEXT_LENGTH = 400
MAX_INTEGER_BITS = 256
# For classes of the standard library, the positional arguments that build a value again.
CONSTRUCTOR_ARGUMENTS: dict[type, Callable[[Any], list[object]]] = {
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
_NAMESPACES = ("argparse:Namespace", "types:SimpleNamespace")


class _TooLargeError(Exception):
    """Signals that the expression would have more than MAX_NODES nodes."""


def is_short(scalar: Any) -> bool:
    """Tell whether a scalar is short enough to be written out."""
    if type(scalar) is int:
        return scalar.bit_length() <= MAX_INTEGER_BITS
    return type(scalar) not in (str, bytes) or len(scalar) <= MAX_TEXT_LENGTH


class ObjectOrigins:
    """Remembers the expression that each object came from, such as the call that returned it."""

    def __init__(self) -> None:
        self._by_id: dict[int, tuple[Callable[[], object], Expr]] = {}

    def get(self, value: object) -> Expr | None:
        if id(value) not in self._by_id:
            return None
        reference, origin = self._by_id[id(value)]
        return origin if reference() is value else None

    def put(self, value: object, origin: Expr) -> None:
        self._by_id[id(value)] = _reference_to(value), origin if origin.size() <= MAX_NODES else opaque(value)


def _reference_to(value: object) -> Callable[[], object]:
    """Refer to the value weakly where that is possible, since a test may expect it to be freed."""
    try:
        return weakref.ref(value)
    except TypeError:
        return lambda: value


class ValueEncoder:
    """Encodes values. Without `names`, it knows only the standard library's, and any other is opaque."""

    def __init__(self, names: SubjectNames | None = None, origins: ObjectOrigins | None = None) -> None:
        self._names = names
        self._origins = origins or ObjectOrigins()
        self._nodes_left = 0
        self._copy_class = cached_per_class(lambda cls: copy_definition(cls, self._encode))

    def encode(self, value: object) -> Expr:
        self._nodes_left = MAX_NODES
        try:
            return self._encode(value)
        except _TooLargeError:
            return self._origins.get(value) or opaque(value)

    def _encode(self, value: Any) -> Expr:
        if type(value) is PackedValue:
            value = value.unpack()
        self._nodes_left -= 1
        if self._nodes_left < 0:
            raise _TooLargeError
        cls = type(value)
        if self._names and self._names.names_a_temporary_file(value):
            return opaque(value)
        if cls in SCALARS:
            return literal(value) if is_short(value) else opaque(value)
        if cls in CONTAINER_FORMS:
            return Expr(CONTAINER_FORMS[cls], parts=self._items(value), type_name=type_name_of(cls))
        if cls is NamedValue:
            return Expr("verbatim", value.source)
        if encoded := self._standard_value(value):
            return encoded
        return self._object(value, self._names) if self._names else opaque(value)

    def _items(self, container: Any) -> tuple[Expr, ...]:
        if type(container) is dict:
            pairs = list(container.items())
            return tuple(Expr("pair", parts=(self._encode(key), self._encode(item))) for key, item in pairs)
        items = [self._encode(item) for item in list(container)]
        return tuple(sorted(items) if type(container) is set else items)

    def _standard_value(self, value: Any) -> Expr | None:
        """Encode a value of the standard library, or return None if it isn't of a class that we know."""
        cls = type(value)
        type_name = type_name_of(cls)
        if value is datetime.timezone.utc:  # `datetime.UTC` needs Python 3.11
            return Expr("verbatim", mention("datetime:timezone.utc"), type_name=type_name)
        if cls in CONSTRUCTOR_ARGUMENTS:
            constructor = "re:compile" if cls is re.Pattern else type_name
            return Expr("stdlib", constructor, self._positional(CONSTRUCTOR_ARGUMENTS[cls](value)), type_name)
        if is_a(value, PurePath) and cls.__module__.startswith("pathlib"):
            return _built("pathlib:Path", self._positional([str(value)]))
        if cls in STREAMS and not value.closed:
            contents = value.getvalue()
            return _built(f"io:{cls.__name__}", self._positional([contents] if contents else []))
        if type_name in _NAMESPACES:
            return _built(type_name, self._keywords(vars(value)))
        clock = self._names.foreign_clock_class(value) if self._names else clock_class(value)
        if clock is None:
            return None
        if "days" in CLOCK_FIELDS[clock]:
            return _built(type_name_of(clock), self._duration_arguments(value))
        return _built(type_name_of(clock), self._moment_arguments(value, clock))

    def _positional(self, values: Iterable[object]) -> tuple[Expr, ...]:
        return tuple(
            argument("positional", str(number), self._encode(value)) for number, value in enumerate(values)
        )

    def _keywords(self, values: Mapping[str, object]) -> tuple[Expr, ...]:
        return tuple(argument("keyword", str(name), self._encode(value)) for name, value in values.items())

    def _duration_arguments(self, duration: Any) -> tuple[Expr, ...]:
        """Spell a timedelta as people do: `minutes=-5`, and not `days=-1, seconds=86100`."""
        sign, length = (-1, -duration) if duration.days < 0 else (1, duration)
        amounts = {
            "days": length.days,
            "hours": length.seconds // 3600,
            "minutes": length.seconds // 60 % 60,
            "seconds": length.seconds % 60,
            "microseconds": length.microseconds,
        }
        return self._keywords({unit: sign * amount for unit, amount in amounts.items() if amount})

    def _moment_arguments(self, moment: Any, cls: type) -> tuple[Expr, ...]:
        """Spell a date, a time or a datetime, without the zeros at its end."""
        fields = [(name, getattr(moment, name)) for name in CLOCK_FIELDS[cls]]
        always_written = 3 if "day" in CLOCK_FIELDS[cls] else 2
        while len(fields) > always_written and not fields[-1][1]:
            fields.pop()
        arguments = tuple(argument("positional", name, self._encode(number)) for name, number in fields)
        if getattr(moment, "tzinfo", None) is not None:
            arguments += self._keywords({"tzinfo": moment.tzinfo})
        return arguments

    def _object(self, value: Any, names: SubjectNames) -> Expr:
        """Encode any other object: by its name, by where it came from, or by copying its definition."""
        cls = type(value)
        if key := _importable_key(value, names):
            return Expr("verbatim", mention(key), type_name=type_name_of(cls))
        origin = self._origins.get(value)
        if origin and origin.form != "opaque":
            self._nodes_left -= origin.size()
            return origin
        if is_a(value, type) and names.is_defined_in_tests(value):
            return self._copy_class(value) or opaque(value)
        if is_a(value, FunctionType) and names.is_defined_in_tests(value):
            return copy_definition(value, self._encode) or opaque(value)
        if (dataclasses.is_dataclass(cls) or is_named_tuple(value)) and (key := names.key_of(cls)):
            return Expr("call", key, self._keywords(_fields_without_defaults(value)), type_name_of(cls))
        if names.is_defined_in_tests(cls) and (definition := self._copy_class(cls)):
            # This is a guess, since the class may need arguments.
            return Expr("method", CALL_METHOD, (definition,), names.type_name(value))
        return opaque(value)._replace(type_name=names.type_name(value))


def _built(type_name: str, arguments: tuple[Expr, ...]) -> Expr:
    return Expr("stdlib", type_name, arguments, type_name)


def _importable_key(value: Any, names: SubjectNames) -> str | None:
    if type(value) is ModuleType:
        package, _, rest = value.__name__.partition(".")
        return f"{package}:{rest}"
    if is_a(value, enum.Enum) and str(value._name_).isidentifier() and (owner := names.key_of(type(value))):
        return f"{owner}.{value._name_}"
    return names.key_of(value)


def _fields_without_defaults(record: Any) -> dict[str, object]:
    """Return the fields of a dataclass or a named tuple that its constructor would have to be given."""
    held = attributes(record)
    if isinstance(record, tuple):
        defaults = dict.fromkeys(held, dataclasses.MISSING) | getattr(type(record), "_field_defaults", {})
    else:
        defaults = {}
        for field in dataclasses.fields(record):
            is_still_empty = field.default_factory in (list, tuple, set, dict) and not held.get(field.name)
            if field.init and not is_still_empty:
                defaults[field.name] = field.default
    return {name: held[name] for name in defaults if name in held and held[name] is not defaults[name]}
