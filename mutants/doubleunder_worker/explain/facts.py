"""What there is to see in a value: source text that gets at each part of it, and that part's plain value."""

import contextlib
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

from .names import Names, is_a, is_public, kind_of
from .protocol import HOLE, RAISED, RAISED_TYPE, STDERR, STDOUT, WARNED, Facts, Named, mention
from .source import inline, quoted
from .values import CLOCK_FIELDS, SCALARS, STREAMS, Encoder, attributes, clock_class, is_short

MAX_FACTS = 200  # about one value
MAX_DEPTH = 4
MAX_ITEMS = 40  # of a container
WHOLE_UP_TO = 12  # a container with more values than this is looked at item by item
LONG_TEXT = 200
CONTAINERS = (dict, list, tuple, set, frozenset)
FIXED = (*SCALARS, *CLOCK_FIELDS, tuple, Decimal, Fraction, type, FunctionType, ModuleType, enum.Enum)
ADDRESS = re.compile("0x[0-9a-f]{6}")
UNNAMED = "<no public name>"
_NOT_PLAIN = object()
Found = Iterator[tuple[str, Any]]


def is_immutable(value: object) -> bool:
    """So that a call can't leave anything in it."""
    is_frozen = getattr(getattr(type(value), "__dataclass_params__", None), "frozen", False)
    return is_frozen or is_a(value, FIXED)


def _source(value: object) -> str:
    return quoted(repr(value)) if type(value) in (int, str) else inline(Encoder().encode(value))


class State:
    """Sees all that an object holds, private or not, and runs none of the project's code."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self._met: dict[int, object] = {}  # objects that have been described under an earlier path

    def facts(self, root: str, value: object) -> Facts:
        try:
            return {(root, path): each for path, each in islice(self.parts(value, HOLE, 0), MAX_FACTS)}
        finally:
            self._met.clear()

    def of_error(self, error: BaseException) -> Facts:
        found = {RAISED_TYPE: self.named(type(error))}
        return found | self.facts(RAISED, error)

    def of_side_effects(self, warned: Sequence[warnings.WarningMessage], out: str, err: str) -> Facts:
        found: Facts = {(WARNED, f"len({HOLE})"): len(warned)}
        for number, each in enumerate(warned[:WHOLE_UP_TO]):
            found[WARNED, f"{HOLE}[{number}].category"] = self.named(each.category)
            found[WARNED, f"str({HOLE}[{number}].message)"] = str(each.message)
        return found | self.facts(STDOUT, out) | self.facts(STDERR, err)

    def named(self, thing: Any) -> Named:
        return Named(kind_of(thing), thing.__qualname__)

    def parts(self, value: Any, path: str, depth: int) -> Found:
        if value is None or type(value) is bool:
            yield path, value
        elif (plain := self.plain(value, [WHOLE_UP_TO], is_whole=True)) is not _NOT_PLAIN:
            yield path, plain
        elif type(value) in SCALARS:
            yield from self.long_scalar(value, path)
        elif depth < MAX_DEPTH and (identity := id(value)) not in self._met:
            if not is_a(value, tuple):  # equal tuples may or may not be one object
                self._met[identity] = value
            yield from self.items(value, path, depth)
            if type(value).__module__ != "builtins" or is_a(value, BaseException):
                yield from self.members(value, path, depth)

    def long_scalar(self, value: Any, path: str) -> Found:
        yield (f"{mention('math:')}.isnan({path})", True) if type(value) is float else (path, value)

    def items(self, value: Any, path: str, depth: int) -> Found:
        """Of a built-in container, or of the one that its class extends."""
        if not is_a(value, CONTAINERS) or hasattr(type(value), "_fields"):
            return
        base: Any = next(each for each in CONTAINERS if is_a(value, each))
        ordered: Any = OrderedDict if is_a(value, OrderedDict) else base
        yield f"len({path})", base.__len__(value)
        for number, item in enumerate(islice(ordered.__iter__(value), MAX_ITEMS)):
            key = self.plain(item, [WHOLE_UP_TO]) if base in (dict, set, frozenset) else number
            if key is not _NOT_PLAIN and base in (set, frozenset):
                yield f"{_source(key)} in {path}", True
            elif key is not _NOT_PLAIN:
                inner = dict.__getitem__(value, item) if base is dict else item
                yield from self.parts(inner, f"{path}[{_source(key)}]", depth + 1)
        if ordered is not base:
            yield from self.parts(
                list(islice(ordered.__iter__(value), MAX_ITEMS)), f"list({path})", depth + 1
            )

    def members(self, value: Any, path: str, depth: int) -> Found:
        if clock := clock_class(value, None):
            for name in (*CLOCK_FIELDS[clock], *(["tzinfo"] if hasattr(clock, "tzinfo") else [])):
                yield from self.parts(getattr(clock, name).__get__(value), f"{path}.{name}", depth + 1)
        elif is_a(value, BaseException):
            yield from self.parts(value.args, f"{path}.args", depth)
        elif type(value) in STREAMS and not value.closed:
            yield from self.parts(value.getvalue(), f"{path}.getvalue()", depth)
        elif (kind := kind_of(type(value))) == "numpy:ndarray":
            yield from self.parts(value.ravel()[:MAX_ITEMS].tolist(), f"{path}.ravel()", depth)
        elif kind in ("datetime:timezone", "re:Pattern", "pathlib:PosixPath"):
            yield f"str({path})", str(value)
        if depth == 0 or self.names.owns(type(value)) or is_a(value, tuple):
            for name, held in attributes(value).items():
                yield from self.parts(held, f"{path}.{name}", depth + 1)
        yield f"type({path})", self.named(type(value))

    def plain(self, value: Any, room: list[int], *, is_whole: bool = False) -> Any:
        """A copy that `==` and pickle can take. A float is plain only alone, as it is compared with a tolerance."""
        cls = type(value)
        room[0] -= 1
        if room[0] < -1:
            return _NOT_PLAIN
        if cls is float or (cls.__module__ == "numpy" and is_a(value, float)):
            return float(value) if is_whole and not math.isnan(value) else _NOT_PLAIN
        if cls in SCALARS:
            return value if is_short(value) and (cls is not str or len(value) <= LONG_TEXT) else _NOT_PLAIN
        if cls in CONTAINERS:
            items = []
            for item in islice([*value.keys(), *value.values()] if cls is dict else value, WHOLE_UP_TO + 1):
                if (copy := self.plain(item, room)) is _NOT_PLAIN:
                    return copy
                items.append(copy)
            return dict(zip(items, items[len(value) :], strict=False)) if cls is dict else cls(items)
        if cls in (Fraction, UUID) or (cls is Decimal and not value.is_nan()):
            return value
        if (clock := clock_class(value, self.names)) and getattr(value, "tzinfo", None) is None:
            return clock(**{name: getattr(value, name) for name in CLOCK_FIELDS[clock]})
        if is_a(value, enum.Enum):
            owner = self.named(cls)
            return Named(f"{owner.identity}.{value._name_}", f"{owner.source}.{value._name_}")
        return self.named(value) if is_a(value, (type, FunctionType)) else _NOT_PLAIN


class Public(State):
    """Sees what a test may look at: public attributes and properties, items, and text."""

    def facts(self, root: str, value: object) -> Facts:
        if type(value) in SCALARS:
            return super().facts(root, value)
        with warnings.catch_warnings(action="error"):  # so a deprecated property is passed over
            found = super().facts(root, value)
        return {key: each for key, each in found.items() if UNNAMED not in f"{key[1]}{each!r}"}

    def of_error(self, error: BaseException) -> Facts:
        known = next(each for each in type(error).__mro__ if is_public(self.names.of(each) or "_"))
        found: Facts = {RAISED_TYPE: self.named(known)}
        if isinstance(error, SystemExit):
            return found | {(RAISED, path): each for path, each in self.parts(error.code, f"{HOLE}.code", 0)}
        return self.facts(RAISED, error) | found

    def named(self, thing: Any) -> Named:
        name = self.names.of(thing)
        return Named(kind_of(thing), mention(name) if name and is_public(name) else UNNAMED)

    def long_scalar(self, value: Any, path: str) -> Found:
        """Long text is seen line by line, as a test would quote no more."""
        if type(value) is float:
            yield from super().long_scalar(value, path)
        elif type(value) is str:
            for line in value.splitlines()[:MAX_FACTS]:
                for piece in re.split(r"\s{2,}", line.strip()):  # columns move with the terminal's width
                    if 0 < len(piece) <= LONG_TEXT:
                        yield f"{_source(piece)} in {path}", True

    def items(self, value: Any, path: str, depth: int) -> Found:
        if type(value).__module__ == "builtins" or hasattr(type(value), "_fields"):
            yield from super().items(value, path, depth)
        elif is_a(value, (Mapping, Sequence, Set)) and not is_a(value, (str, bytes)):
            convert = dict if is_a(value, Mapping) else list
            if self._attempt(lambda: len(value)) in range(MAX_FACTS):
                yield from self._ask(lambda: convert(value), f"{convert.__name__}({path})", depth)

    def members(self, value: Any, path: str, depth: int) -> Found:
        cls = type(value)
        if clock_class(value, self.names):
            for method in ("isoformat", "tzname"):
                yield from self._ask(getattr(value, method), f"{path}.{method}()", depth)
            return
        if cls.__module__ == "numpy" and hasattr(cls, "tolist"):
            yield from self._ask(value.tolist, f"{path}.tolist()", depth - 1)
            return
        if cls in STREAMS:
            yield from self._ask(value.getvalue, f"{path}.getvalue()", depth)
            return
        is_own, is_error = self.names.owns(cls), is_a(value, BaseException)
        if is_error:
            yield from self._text(str, value, path)
        if is_error and self.names.is_in_source(cls.__str__):
            yield from self.parts(value.args, f"{path}.args", depth + 1)
        if is_own or depth == 0 or is_a(value, tuple):
            for name in dict.fromkeys((*attributes(value), *(self._properties(cls) if depth < 2 else ()))):
                if name.isidentifier() and not name.startswith("_"):
                    yield from self._ask(functools.partial(getattr, value, name), f"{path}.{name}", depth)
        for show in () if is_error else (str, repr):
            method = getattr(cls, f"__{show.__name__}__")
            if self.names.is_in_source(method) or (
                not is_own and show is str and method is not object.__str__
            ):
                yield from self._text(show, value, path)
        if is_own:
            yield f"type({path})", self.named(cls)

    def _properties(self, cls: type) -> Iterator[str]:
        for owner in cls.__mro__:
            for name, member in vars(owner).items():
                is_cached = is_a(member, functools.cached_property)
                getter = member.func if is_cached else member.fget if is_a(member, property) else None
                if self.names.is_in_source(getter):
                    yield name

    def _text(self, show: Callable[[object], str], value: object, path: str) -> Found:
        if isinstance(text := self._attempt(lambda: show(value)), str) and not ADDRESS.search(text):
            yield from self.parts(str(text), f"{show.__name__}({path})", 0)

    def _ask(self, get: Callable[[], object], path: str, depth: int) -> Found:
        if (value := self._attempt(get)) is not _NOT_PLAIN and not is_a(value, FunctionType):
            yield from self.parts(value, path, depth + 1)

    def _attempt(self, get: Callable[[], object]) -> object:
        with contextlib.suppress(Exception):
            return get()
        return _NOT_PLAIN
