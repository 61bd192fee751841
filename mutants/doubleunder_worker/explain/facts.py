"""Breaks a value down into facts, so that the results of two processes can be compared.

A fact pairs a path with a plain value. The path is source that gets at one part of the value, with a hole where
the value goes, such as `len(HOLE.items)`. So a fact that differs is also an assertion that a test can make.
"""

import enum
import functools
import math
import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any
from uuid import UUID

from .introspect import CLOCK_FIELDS, SCALARS, STREAMS, attributes, clock_class, is_a, type_name_of
from .mentions import is_public, mention
from .names import SubjectNames
from .protocol import (
    HOLE,
    RAISED,
    RAISED_TYPE,
    STDERR,
    STDOUT,
    WARNED,
    WARNING_COUNT,
    Facts,
    NamedValue,
    PackedValue,
)
from .showing import MEMORY_ADDRESS
from .source import as_source, double_quoted
from .values import ValueEncoder, is_short

MAX_FACTS = 200  # about one value
MAX_DEPTH = 4
MAX_PROPERTY_DEPTH = 2
MAX_ITEMS = 40  # that are read from one container
MAX_ITEMS_IN_ONE_FACT = 12  # a container with more values gets a fact for each
MAX_WARNINGS = 12
LONG_TEXT = 200  # characters

_CONTAINERS = (dict, list, tuple, set, frozenset)
_IMMUTABLE = (*SCALARS, *CLOCK_FIELDS, tuple, Decimal, Fraction, type, FunctionType, ModuleType, enum.Enum)
_SHOWN_AS_TEXT = ("datetime:timezone", "re:Pattern", "pathlib:PosixPath")
_NO_PUBLIC_NAME = "<no public name>"
_ABSENT = object()

Parts = Iterator[tuple[str, Any]]  # paths, with their plain values


def is_immutable(value: object) -> bool:
    """Tell whether a call can leave nothing in the value, so that it needs no second look afterwards."""
    is_frozen = getattr(getattr(type(value), "__dataclass_params__", None), "frozen", False)
    return is_frozen or is_a(value, _IMMUTABLE)


class StateReader:
    """Reads all that an object holds, private or not, and runs none of the project's code to do so.

    This is for causes, where any difference counts and the test that is being watched must not be disturbed.
    """

    def __init__(self, names: SubjectNames) -> None:
        self._names = names
        self._visited: dict[int, object] = {}  # the objects that an earlier path has led to
        self._items_left = 0

    def facts(self, root: str, value: object) -> Facts:
        try:
            return {(root, path): plain for path, plain in islice(self._parts(value, HOLE, 0), MAX_FACTS)}
        finally:
            self._visited.clear()

    def error_facts(self, error: BaseException) -> Facts:
        return {RAISED_TYPE: self._named(type(error))} | self.facts(RAISED, error)

    def output_facts(self, warned: Sequence[warnings.WarningMessage], stdout: str, stderr: str) -> Facts:
        facts: Facts = {WARNING_COUNT: len(warned)}
        for number, warning in enumerate(warned[:MAX_WARNINGS]):
            facts[WARNED, f"{HOLE}[{number}].category"] = self._named(self._class_to_name(warning.category))
            facts[WARNED, f"str({HOLE}[{number}].message)"] = str(warning.message)
        return facts | self.facts(STDOUT, stdout) | self.facts(STDERR, stderr)

    def _named(self, definition: Any) -> NamedValue:
        return NamedValue(type_name_of(definition), definition.__qualname__)

    def _class_to_name(self, cls: type) -> type:
        return cls

    def _parts(self, value: Any, path: str, depth: int) -> Parts:
        if value is None or type(value) is bool:
            yield path, value
        elif _is_float(value) and not math.isnan(value):
            yield path, float(value)
        elif type(value) is float:
            yield f"{mention('math:')}.isnan({path})", True
        elif (plain := self._plain(value)) is not _ABSENT:
            yield path, plain
        elif type(value) in SCALARS:
            yield from self._long_scalar(value, path)
        elif depth < MAX_DEPTH and id(value) not in self._visited:
            if not is_a(value, tuple):  # whether equal tuples are one object is a matter of chance
                self._visited[id(value)] = value
            yield from self._items(value, path, depth)
            if type(value).__module__ != "builtins" or is_a(value, BaseException):
                yield from self._members(value, path, depth)

    def _long_scalar(self, value: Any, path: str) -> Parts:
        if type(value) is int:  # Python refuses to write a huge one in decimal
            yield f"hex({path})", hex(value)
        else:
            yield path, value

    def _items(self, value: Any, path: str, depth: int) -> Parts:
        """Read a built-in container. A subclass is read through its base's methods, and not through its own."""
        if not is_a(value, _CONTAINERS) or hasattr(type(value), "_fields"):
            return
        base: Any = next(cls for cls in _CONTAINERS if is_a(value, cls))
        is_ordered_dict = is_a(value, OrderedDict)
        iterate: Any = OrderedDict.__iter__ if is_ordered_dict else base.__iter__
        items = list(islice(iterate(value), MAX_ITEMS))
        yield f"len({path})", base.__len__(value)
        for index, item in enumerate(items):
            if base in (list, tuple):
                yield from self._parts(item, f"{path}[{index}]", depth + 1)
            elif (key := self._plain(item)) is _ABSENT:
                continue
            elif base is dict:
                yield from self._parts(dict.__getitem__(value, item), f"{path}[{_source(key)}]", depth + 1)
            else:
                yield f"{_source(key)} in {path}", True
        if is_ordered_dict:
            yield from self._parts(items, f"list({path})", depth + 1)

    def _members(self, value: Any, path: str, depth: int) -> Parts:
        cls = type(value)
        if clock := clock_class(value):
            zone = ("tzinfo",) if hasattr(clock, "tzinfo") else ()
            for name in CLOCK_FIELDS[clock] + zone:
                yield from self._parts(getattr(clock, name).__get__(value), f"{path}.{name}", depth + 1)
        elif is_a(value, BaseException):
            yield from self._parts(value.args, f"{path}.args", depth)
        elif cls in STREAMS and not value.closed:
            yield from self._parts(value.getvalue(), f"{path}.getvalue()", depth)
        elif type_name_of(cls) == "numpy:ndarray":
            yield from self._parts(value.ravel()[:MAX_ITEMS].tolist(), f"{path}.ravel()", depth)
        elif type_name_of(cls) in _SHOWN_AS_TEXT:
            yield f"str({path})", str(value)
        if depth == 0 or self._names.owns(cls) or is_a(value, tuple):
            for name, held in attributes(value).items():
                yield from self._parts(held, f"{path}.{name}", depth + 1)
        yield f"type({path})", self._named(cls)

    def _plain(self, value: object) -> Any:
        """Return a small copy of the value that the controller can compare with `==`, or else _ABSENT.

        A value with a float in it has no such copy, because each float is compared with a tolerance.
        """
        self._items_left = MAX_ITEMS_IN_ONE_FACT
        return self._copy(value)

    def _copy(self, value: Any) -> Any:
        cls = type(value)
        if cls in SCALARS:
            is_long = not is_short(value) or (cls is str and len(value) > LONG_TEXT)
            return _ABSENT if cls is float or is_long else value
        if cls in _CONTAINERS:
            return self._copy_container(value)
        if value is NotImplemented or value is Ellipsis:
            return NamedValue(f"builtins:{value!r}", repr(value))
        if cls is UUID or (cls is Decimal and not value.is_nan()):
            return PackedValue(cls.__name__, (str(value),))
        if cls is Fraction and is_short(value.numerator) and is_short(value.denominator):
            return PackedValue(cls.__name__, (value.numerator, value.denominator))
        if (clock := self._names.foreign_clock_class(value)) and getattr(value, "tzinfo", None) is None:
            return PackedValue(clock.__name__, tuple(getattr(value, name) for name in CLOCK_FIELDS[clock]))
        if is_a(value, enum.Enum):
            owner = self._named(cls)
            return NamedValue(f"{owner.identity}.{value._name_}", f"{owner.source}.{value._name_}")
        return self._named(value) if is_a(value, (type, FunctionType)) else _ABSENT

    def _copy_container(self, container: Any) -> Any:
        is_dict = type(container) is dict
        self._items_left -= 2 * len(container) if is_dict else len(container)
        if self._items_left < 0:
            return _ABSENT
        items = [*container, *container.values()] if is_dict else list(container)
        copies = [self._copy(item) for item in items]
        if any(copy is _ABSENT for copy in copies):
            return _ABSENT
        if is_dict:
            return dict(zip(copies, copies[len(container) :], strict=False))
        return type(container)(copies)


class PublicReader(StateReader):
    """Reads only what a test may look at: public attributes, properties, items, `str` and `repr`.

    This is for witnesses. It does run the project's code, so it is used only under the guard.
    """

    def facts(self, root: str, value: object) -> Facts:
        if type(value) in SCALARS:
            return super().facts(root, value)
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # so that a deprecated property is passed over
            facts = super().facts(root, value)
        return {key: plain for key, plain in facts.items() if _NO_PUBLIC_NAME not in f"{key[1]}{plain!r}"}

    def error_facts(self, error: BaseException) -> Facts:
        class_fact = {RAISED_TYPE: self._named(self._class_to_name(type(error)))}
        if isinstance(error, SystemExit):
            code_parts = self._parts(error.code, f"{HOLE}.code", 0)
            return class_fact | {(RAISED, path): plain for path, plain in code_parts}
        return self.facts(RAISED, error) | class_fact

    def _named(self, definition: Any) -> NamedValue:
        key = self._names.key_of(definition)
        source = mention(key) if key and is_public(key) else _NO_PUBLIC_NAME
        return NamedValue(type_name_of(definition), source)

    def _class_to_name(self, cls: type) -> type:
        """Return the nearest base that a test can import, since it can catch the class by that."""
        return next(base for base in cls.__mro__ if self._names.has_public_key(base))

    def _long_scalar(self, value: Any, path: str) -> Parts:
        """Read long text in short pieces, as a test would quote it."""
        if type(value) is not str:
            return
        for line in value.splitlines()[:MAX_FACTS]:
            for piece in re.split(r"\s{2,}", line.strip()):  # columns move with the terminal's width
                if 0 < len(piece) <= LONG_TEXT:
                    yield f"{_source(piece)} in {path}", True

    def _items(self, value: Any, path: str, depth: int) -> Parts:
        if type(value).__module__ == "builtins" or hasattr(type(value), "_fields"):
            yield from super()._items(value, path, depth)
        elif is_a(value, (Mapping, Sequence, Set)) and not is_a(value, (str, bytes)):
            convert = dict if is_a(value, Mapping) else list
            if _attempt(lambda: len(value)) in range(MAX_FACTS):
                yield from self._result_parts(
                    lambda: convert(value), f"{convert.__name__}({path})", depth + 1
                )

    def _members(self, value: Any, path: str, depth: int) -> Parts:
        cls = type(value)
        if self._names.foreign_clock_class(value):
            yield from self._result_parts(value.isoformat, f"{path}.isoformat()", depth + 1)
            yield from self._result_parts(value.tzname, f"{path}.tzname()", depth + 1)
        elif cls.__module__ == "numpy" and hasattr(cls, "tolist"):
            yield from self._result_parts(value.tolist, f"{path}.tolist()", depth)
        elif cls in STREAMS:
            yield from self._result_parts(value.getvalue, f"{path}.getvalue()", depth + 1)
        else:
            yield from self._object_parts(value, path, depth)

    def _object_parts(self, value: Any, path: str, depth: int) -> Parts:
        cls: Any = type(value)
        is_subjects, is_error = self._names.owns(cls), is_a(value, BaseException)
        if is_error:
            yield from self._text_parts(str, value, path)
            if self._names.is_subject_function(cls.__str__):  # so its text may leave out its arguments
                yield from self._parts(value.args, f"{path}.args", depth + 1)
        if is_subjects or depth == 0 or is_a(value, tuple):
            for name in self._public_names(value, depth):
                read = functools.partial(_read_without_a_change, value, name)
                yield from self._result_parts(read, f"{path}.{name}", depth + 1)
        if not is_error:
            has_library_str = not is_subjects and cls.__str__ is not object.__str__
            if has_library_str or self._names.is_subject_function(cls.__str__):
                yield from self._text_parts(str, value, path)
            if self._names.is_subject_function(cls.__repr__):
                yield from self._text_parts(repr, value, path)
        if is_subjects:
            yield f"type({path})", self._named(cls)

    def _public_names(self, value: object, depth: int) -> list[str]:
        names = list(attributes(value))
        if depth < MAX_PROPERTY_DEPTH:
            names += self._property_names(type(value))
        return [name for name in dict.fromkeys(names) if name.isidentifier() and not name.startswith("_")]

    def _property_names(self, cls: type) -> Iterator[str]:
        """Yield the names of the properties whose code is the subject's."""
        for base in cls.__mro__:
            for name, member in vars(base).items():
                if is_a(member, functools.cached_property):
                    getter = member.func
                elif is_a(member, property):
                    getter = member.fget
                else:
                    continue
                if self._names.is_subject_function(getter):
                    yield name

    def _text_parts(self, show: Callable[[object], str], value: object, path: str) -> Parts:
        """Read `str` or `repr` of the value, unless it has a memory address, which differs in every run."""
        text = _attempt(lambda: show(value))
        if isinstance(text, str) and not MEMORY_ADDRESS.search(text):
            yield from self._parts(str(text), f"{show.__name__}({path})", 0)

    def _result_parts(self, read: Callable[[], object], path: str, depth: int) -> Parts:
        """Read what a function returns, unless it raises."""
        value = _attempt(read)
        if value is not _ABSENT and not is_a(value, FunctionType):
            yield from self._parts(value, path, depth)


def _read_without_a_change(value: object, name: str) -> object:
    """Read an attribute. A property that sets a public one, as a builder's does, is undone and gives no fact."""
    if not is_a(getattr(type(value), name, None), property):
        return getattr(value, name)
    before = attributes(value)
    try:
        found = getattr(value, name)
    finally:
        now = attributes(value)
        changed = [key for key in before if not key.startswith("_") and now.get(key) is not before[key]]
        for key in changed:
            object.__setattr__(value, key, before[key])
    return _ABSENT if changed else found


def _attempt(read: Callable[[], object]) -> object:
    try:
        return read()
    except Exception:
        return _ABSENT


def _is_float(value: object) -> bool:
    return type(value) is float or (type(value).__module__ == "numpy" and is_a(value, float))


def _source(plain: object) -> str:
    if type(plain) in (int, str):  # the usual keys, which need no encoder
        return double_quoted(repr(plain))
    return as_source(ValueEncoder().encode(plain))
