"""A fingerprint of the state that one test can leave for the next."""

import contextlib
import datetime
import decimal
import gc
import locale
import logging
import operator
import os
import random
import re
import sys
import warnings
import zlib
from collections.abc import Iterable
from itertools import chain
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType, WrapperDescriptorType
from typing import Any

from . import tree
from .protocol import Spec

ATOMS = frozenset({str, bytes, int, float, complex, bool, type(None)})
STATELESS = frozenset(
    {CodeType, FrameType, BuiltinFunctionType, re.Pattern, range, decimal.Decimal}
    | {datetime.date, datetime.datetime, datetime.time, datetime.timedelta}
)
BOOKKEEPING = frozenset(
    {"__builtins__", "__warningregistry__", "__loader__", "__spec__", "_abc_impl", "__slotnames__"}
    | {"tearDown_exceptions"}  # unittest sets it after each class
)
GLOBAL_RANDOM = vars(random)["_inst"]  # `chance` covers it
TOOLS = ("_pytest.", "pluggy.", "hypothesis.", f"{__package__}.")


class State:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.sources = set(spec["sources"])
        self.module_count = 0
        self.modules: dict[str, ModuleType] = {}
        self.graph: Graph | None = None

    def fingerprint(self, fixture_values: Iterable[object]) -> int:
        return hash((self.in_memory(fixture_values), self.on_disk()))

    def on_disk(self) -> int:
        """A trial's own edit is not state."""
        return hash(
            tuple(each for each in tree.scan(self.spec["root"]).items() if each[0] not in self.sources)
        )

    def in_memory(self, fixture_values: Iterable[object]) -> int:
        """All that the project's modules and live fixtures reach, the process's settings, and temporary files."""
        root = self.spec["root"]
        if len(sys.modules) != self.module_count:
            self.module_count = len(sys.modules)
            self.modules = {
                name: module
                for name, module in list(sys.modules.items())
                if issubclass(type(module), ModuleType)
                and str(_names(module).get("__file__")).startswith(root)
            }
        roots = [*map(sys.modules.get, self.modules), *(each for each in fixture_values if each is not None)]
        if self.graph is None or not self.graph.is_unchanged(roots):
            self.graph = Graph(roots, set(self.modules))
        temporary = [name for name in os.listdir(self.spec["tmp"]) if not name.startswith("pytest-of-")]
        return hash((self.graph.fingerprint, tuple(temporary), _settings()))


def chance() -> int:
    """The state of the global random generators."""
    get_state = getattr(sys.modules.get("numpy.random"), "get_state", lambda: (0, memoryview(b""), 0))
    _, key, position, *_ = get_state()
    return hash((random.getstate(), key.tobytes(), position))


class Graph:
    """Every object that the roots lead to, found without running any of the project's code.

    Walking it takes ten times as long as a small test, so it can also check, at the speed of C, that all is in place.
    """

    def __init__(self, roots: list[object], own_modules: set[str]) -> None:
        self.own_modules = own_modules
        self.holders: list[object] = []
        self.functions: list[object] = []  # apart, as swapping their code changes no state
        self.dicts: list[Iterable[object]] = []
        self.opaque: list[object] = []
        marks: list[object] = []
        pending, seen = list(roots), {id(root) for root in roots}
        while pending:
            for part in self._parts(pending.pop()):
                if type(part) in ATOMS:
                    marks.append(repr(part) if type(part) is not str else part)  # 1, 1.0 and True hash alike
                else:
                    marks.append(id(part))
                    if id(part) not in seen:
                        seen.add(id(part))
                        pending.append(part)
            marks.append(...)
        self.contents = self._contents(roots)
        self.values = list(map(_hidden_value, self.opaque))
        self.fingerprint = hash((*marks, *self.values))

    def is_unchanged(self, roots: list[object]) -> bool:
        contents = self._contents(roots)
        same = len(contents) == len(self.contents) and all(map(operator.is_, contents, self.contents))
        return same and list(map(_hidden_value, self.opaque)) == self.values

    def _contents(self, roots: list[object]) -> list[object]:
        defaults = map(operator.attrgetter("__defaults__", "__kwdefaults__"), self.functions)
        return [*roots, *gc.get_referents(*self.holders, *self.dicts), *chain(*self.dicts, *defaults)]

    def _parts(self, thing: Any) -> Iterable[object]:
        kind = type(thing)
        if kind in (tuple, frozenset):
            return list(thing)
        if kind is dict:
            self.dicts.append(thing)
            return [part for item in list(thing.items()) for part in item]
        if kind is FunctionType:
            self.functions.append(thing)
            return [
                thing.__defaults__,
                thing.__kwdefaults__,
                thing.__closure__,
                *self._namespace(vars(thing)),
            ]
        if issubclass(kind, ModuleType):
            names = _names(thing)
            return self._namespace(names) if names.get("__name__") in self.own_modules else ()
        if issubclass(kind, type):
            [names] = gc.get_referents(type.__dict__["__dict__"].__get__(thing))
            return self._namespace(names) if str(names.get("__module__")) in self.own_modules else ()
        if kind in STATELESS or thing is GLOBAL_RANDOM or str(kind.__module__).startswith(TOOLS):
            return ()
        if kind not in (list, set) and _hidden_value(thing) is not None:
            self.opaque.append(thing)
        if issubclass(kind, logging.Logger):  # it leads to every other logger, and to pytest's handlers
            return ()
        self.holders.append(thing)
        return gc.get_referents(thing)

    def _namespace(self, names: dict[str, object]) -> list[object]:
        self.dicts.append(names)
        return [
            part
            for name, value in list(names.items())
            if name not in BOOKKEEPING and not str(name).startswith("_hypothesis")
            for part in (name, value)
        ]


def _names(module: ModuleType) -> dict[str, Any]:
    names: dict[str, Any] = object.__getattribute__(module, "__dict__")  # a lazy module would load itself
    return names


def _settings() -> tuple[object, ...]:
    arithmetic = decimal.getcontext()
    environment = getattr(os.environ, "_data", os.environ)  # undecoded, which is many times quicker
    return (
        tuple(item for item in environment.items() if item[0] != b"PYTEST_CURRENT_TEST"),
        (os.getcwd(), *sys.path, sys.getrecursionlimit(), locale.setlocale(locale.LC_ALL)),
        tuple(warnings.filters),  # they outlast a test only under `-p no:warnings`
        (logging.root.level, logging.root.manager.disable),
        (arithmetic.prec, arithmetic.rounding, *arithmetic.traps.values()),
    )


def _hidden_value(thing: Any) -> object:
    """Arrays, counters and the like keep their contents where the garbage collector doesn't look."""
    kind = type(thing)
    if issubclass(kind, logging.Logger):
        return thing.level, thing.disabled, thing.propagate, *map(id, thing.handlers)
    if issubclass(kind, random.Random):
        return hash(super(random.Random, thing).getstate())
    if type(kind.__repr__) is not WrapperDescriptorType:
        return None
    with contextlib.suppress(TypeError, ValueError, BufferError):
        return zlib.crc32(memoryview(thing).tobytes())
    if kind.__module__ == "_io":
        with contextlib.suppress(ValueError, OSError, AttributeError):
            return thing.tell()
    if hasattr(kind, "__length_hint__"):
        return kind.__length_hint__(thing)
    is_plain = kind.__repr__ is not object.__repr__
    return (
        repr(thing)
        if is_plain and all(type(x) in ATOMS or x is kind for x in gc.get_referents(thing))
        else None
    )
