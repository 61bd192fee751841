"""A fingerprint of the state that one test can leave for the next."""

import contextlib
import gc
import locale
import logging
import os
import random
import sys
import zlib
from collections.abc import Iterable
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType, WrapperDescriptorType
from typing import Any

from . import tree
from .protocol import Spec

ATOMS = frozenset({str, bytes, int, float, complex, bool, type(None)})
BOOKKEEPING = frozenset(
    {"__builtins__", "__warningregistry__", "__loader__", "__spec__", "_abc_impl", "__slotnames__"}
)
TOOLS = ("_pytest.", "pluggy.", "hypothesis.")


def fingerprint(spec: Spec, fixture_values: Iterable[object]) -> int:
    """Covers all that the project's modules and live fixtures can reach, its files, and the process's settings."""
    modules = {
        name: module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and str(vars(module).get("__file__")).startswith(spec["root"])
    }
    objects = _objects(
        [*modules.values(), *(value for value in fixture_values if value is not None)], set(modules)
    )
    temporary = [name for name in os.listdir(spec["tmp"]) if not name.startswith("pytest-of-")]
    return hash((objects, tuple(tree.scan(spec["root"]).items()), tuple(temporary), _settings()))


def chance() -> int:
    """The state of the global random generators."""
    numpy = sys.modules.get("numpy.random")
    _, key, position, *_ = (
        numpy.get_state() if hasattr(numpy, "get_state") and numpy else (0, memoryview(b""), 0)
    )
    return hash((random.getstate(), key.tobytes(), position))


def _settings() -> tuple[object, ...]:
    decimal = sys.modules["decimal"].getcontext() if "decimal" in sys.modules else None
    return (
        tuple(item for item in os.environ.items() if item[0] != "PYTEST_CURRENT_TEST"),
        (os.getcwd(), *sys.path, sys.getrecursionlimit(), locale.setlocale(locale.LC_ALL)),
        (logging.root.level, logging.root.manager.disable),
        decimal and (decimal.prec, decimal.rounding, tuple(decimal.traps.values())),
    )


def _objects(roots: list[object], own_modules: set[str]) -> int:
    marks: list[object] = []
    pending, seen = list(roots), {id(root) for root in roots}
    while pending:
        for part in _parts(pending.pop(), own_modules):
            if type(part) in ATOMS:
                marks.append(repr(part) if type(part) is not str else part)  # 1, 1.0 and True hash alike
            else:
                marks.append(id(part))
                if id(part) not in seen:
                    seen.add(id(part))
                    pending.append(part)
        marks.append(...)
    return hash(tuple(marks))


def _parts(thing: Any, own_modules: set[str]) -> Iterable[object]:
    """What the object holds, found without running any of the project's code."""
    kind = type(thing)
    if kind is dict:
        return [part for item in list(thing.items()) for part in item]
    if kind is FunctionType:
        return [thing.__defaults__, thing.__kwdefaults__, thing.__closure__, *_namespace(thing.__dict__)]
    if kind is ModuleType:
        return _namespace(vars(thing)) if vars(thing).get("__name__") in own_modules else ()
    if issubclass(kind, type):
        namespace = type.__dict__["__dict__"].__get__(thing)
        return _namespace(namespace) if str(namespace.get("__module__")) in own_modules else ()
    if kind in (CodeType, FrameType, BuiltinFunctionType) or str(kind.__module__).startswith(TOOLS):
        return ()
    if issubclass(kind, logging.Logger):
        return [thing.level, thing.disabled, thing.propagate, *thing.handlers]
    if issubclass(kind, random.Random):
        return [hash(super(random.Random, thing).getstate())]
    return [*gc.get_referents(thing), _hidden_value(thing)]


def _namespace(names: Any) -> list[object]:
    return [
        part
        for name, value in list(names.items())
        if name not in BOOKKEEPING and not str(name).startswith("_hypothesis")
        for part in (name, value)
    ]


def _hidden_value(thing: Any) -> object:
    """Arrays, counters and the like keep their contents where the garbage collector doesn't look."""
    kind = type(thing)
    if kind in (list, tuple, set, frozenset) or type(kind.__repr__) is not WrapperDescriptorType:
        return None
    with contextlib.suppress(TypeError, ValueError, BufferError):
        return zlib.crc32(memoryview(thing).tobytes())
    if kind.__module__ == "_io":
        with contextlib.suppress(ValueError, OSError, AttributeError):
            return thing.tell()
    if all(type(part) in ATOMS or part is kind for part in gc.get_referents(thing)):
        return repr(thing)
    return getattr(kind, "__length_hint__", lambda _: None)(thing)
