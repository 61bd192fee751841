"""Notices what a call leaves in the subject's global state, and undoes that, so that no call sees another's doings.

The state is whatever can be reached from the variables of the subject's modules, through built-in containers and the
subject's own classes, functions and objects. A few settings of the process count too, but are not restored.
"""

import contextvars
import decimal
import enum
import locale
import logging
import operator
import os
import re
import sys
import threading
from collections import OrderedDict, deque
from collections.abc import Iterator
from types import CellType, FunctionType, SimpleNamespace
from typing import Any, NamedTuple

from .introspect import SCALARS, attributes, is_a
from .names import SubjectNames
from .protocol import Leftover

MAX_HOLDERS = 5000
MAX_ITEMS_COMPARED = 300  # a larger container is a table, and only its length is watched
MAX_DEPTH = 4  # of a digest
# No test suffers from what is left in these: Python's own bookkeeping, and private caches and counters.
_HARMLESS_NAME = re.compile(r"__\w+__|_abc_impl|_\w*(cache|memo|counter)\w*", re.IGNORECASE)
_MUTABLE = (dict, list, set, deque)
_CONTAINERS = (*_MUTABLE, tuple, frozenset)
_ABSENT = object()


class _Holder(NamedTuple):
    """Pairs something that can be changed in place with what it held."""

    name: str  # of the variable that leads to it
    target: Any
    keys: list[Any]  # or its items, if it has no keys
    values: list[Any]
    is_namespace: bool  # its keys are the names of variables or attributes


class StateKeeper:
    """Restores the state that the subject's imports have left."""

    def __init__(self, names: SubjectNames) -> None:
        self._names = names
        self._snapshot: _Snapshot | None = None
        self._module_count = 0

    def remember(self) -> None:
        """Take the present state as the one to restore, if more of the subject has been imported since last time."""
        if self._snapshot is None or self._names.count_loaded() != self._module_count:
            self._snapshot, self._module_count = _Snapshot(self._names), self._names.count_loaded()

    def restore(self) -> tuple[Leftover, ...]:
        """Put back all that has changed, and return what had been left. What an import has done is never undone."""
        if self._snapshot is None or self._names.count_loaded() != self._module_count:
            return ()
        try:
            return self._snapshot.restore()
        except Exception:  # the call may have used up the memory, or left an object that can't be read
            return (Leftover("unknown"),)


class _Snapshot:
    """Holds a shallow copy of each mutable part of the state, taken when it is made."""

    def __init__(self, names: SubjectNames) -> None:
        self._names = names
        self._settings = _process_settings()
        self._holders: list[_Holder] = []
        self._name_of: dict[int, str] = {}
        unvisited = deque[tuple[str, Any]]()
        for module in names.loaded_modules():
            self._watch(module.__name__, vars(module), unvisited, is_namespace=True)
        while unvisited and len(self._holders) < MAX_HOLDERS:
            name, value = unvisited.popleft()
            if id(value) not in self._name_of:
                self._name_of[id(value)] = name
                self._visit(name, value, unvisited)

    def restore(self) -> tuple[Leftover, ...]:
        changed = [holder for holder in self._holders if _has_changed(holder)]
        leftovers = [leftover for holder in changed for leftover in self._leftovers_in(holder)]
        for holder in changed:
            _put_back(holder)
        before, self._settings = self._settings, _process_settings()
        leftovers += [Leftover(name) for name, value in self._settings.items() if before[name] != value]
        return tuple(leftovers)

    def _visit(self, name: str, value: Any, unvisited: deque[tuple[str, Any]]) -> None:
        if is_a(value, (*_MUTABLE, CellType, contextvars.ContextVar)):
            self._watch(name, value, unvisited, is_namespace=False)
        elif is_a(value, (tuple, frozenset)):
            unvisited += ((name, item) for item in _contents(value)[0] if type(item) not in SCALARS)
        if is_a(value, type):
            if self._names.owns(value) and not issubclass(value, enum.Enum):
                self._watch(name, value, unvisited, is_namespace=True)
        elif is_a(value, (classmethod, staticmethod)):
            unvisited.append((name, value.__func__))
        elif self._names.is_subject_function(value):
            held = (*(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__, vars(value) or None)
            unvisited += ((name, part) for part in held if part is not None)
        elif self._names.owns(type(value)) or is_a(value, (threading.local, SimpleNamespace)):
            self._watch(name, value, unvisited, is_namespace=True)

    def _watch(
        self, name: str, target: Any, unvisited: deque[tuple[str, Any]], *, is_namespace: bool
    ) -> None:
        keys, values = _variables(target) if is_namespace else _contents(target)
        self._holders.append(_Holder(name, target, keys, values, is_namespace))
        if is_namespace:
            inside = [
                (f"{name}.{key}", value)
                for key, value in zip(keys, values, strict=True)
                if not _is_harmless(key)
            ]
        else:
            inside = [(name, item) for item in (values or keys)[:MAX_ITEMS_COMPARED]]
        unvisited += (pair for pair in inside if type(pair[1]) not in SCALARS)

    def _leftovers_in(self, holder: _Holder) -> Iterator[Leftover]:
        if not holder.is_namespace:
            was_blank = not holder.keys and holder.name.rpartition(".")[2].startswith("_")
            yield Leftover(holder.name, self._digest(_contents(holder.target)) if was_blank else "")
            return
        before = dict(zip(holder.keys, holder.values, strict=True))
        now = dict(zip(*_variables(holder.target), strict=True))
        for key in before | now:
            old, new = before.get(key, _ABSENT), now.get(key, _ABSENT)
            if old is not new and not _is_harmless(key):
                is_filled_in = (old is None or old is _ABSENT) and type(new) not in SCALARS
                yield Leftover(f"{holder.name}.{key}", self._digest(new) if is_filled_in else "")

    def _digest(self, value: Any) -> str:
        return str(hash(self._outline(value, 0)))

    def _outline(self, value: Any, depth: int) -> object:
        """Return something hashable that is the same for equal values, in any process with this hash seed."""
        if type(value) in SCALARS:
            return value if value is not None else "None"
        if id(value) in self._name_of or depth > MAX_DEPTH:
            return self._name_of.get(id(value), type(value).__name__)
        if is_a(value, _CONTAINERS):
            keys, values = _contents(value)
            return tuple(self._outline(item, depth + 1) for item in (*keys, *values)[:MAX_ITEMS_COMPARED])
        if self._names.owns(type(value)):
            return self._outline(attributes(value), depth)
        return value.__qualname__ if is_a(value, (type, FunctionType)) else type(value).__name__


def _is_harmless(name: object) -> bool:
    return isinstance(name, str) and _HARMLESS_NAME.fullmatch(name) is not None


def _variables(owner: Any) -> tuple[list[Any], list[Any]]:
    """Return the names and the values that a module's dict, a class or an object holds."""
    if type(owner) is dict:
        variables = owner
    elif is_a(owner, (type, threading.local)):
        variables = vars(owner)
    else:
        variables = attributes(owner)
    return list(variables), list(variables.values())


def _contents(container: Any) -> tuple[list[Any], list[Any]]:
    """Return the items and, of a dict, the values. A subclass is read through its base, so none of its code runs."""
    if is_a(container, dict):
        return list(dict.keys(container)), list(dict.values(container))
    if type(container) is contextvars.ContextVar:
        return [container.get(_ABSENT)], []
    if type(container) is CellType:
        return [container.cell_contents] if container != CellType() else [], []
    base: Any = next(cls for cls in _CONTAINERS if is_a(container, cls))
    return list(base.__iter__(container)), []


def _has_changed(holder: _Holder) -> bool:
    if len(holder.keys) > MAX_ITEMS_COMPARED and type(holder.target) in _MUTABLE and not holder.is_namespace:
        return len(holder.target) != len(holder.keys)
    keys, values = _variables(holder.target) if holder.is_namespace else _contents(holder.target)
    if len(keys) != len(holder.keys) or not all(map(operator.is_, values, holder.values)):
        return True
    return not all(map(operator.is_, keys, holder.keys))


def _put_back(holder: _Holder) -> None:
    target = holder.target
    if holder.is_namespace:
        _put_variables_back(target, dict(zip(holder.keys, holder.values, strict=True)))
    elif type(target) is CellType:
        target.cell_contents = holder.keys[0] if holder.keys else None
    elif type(target) is contextvars.ContextVar:
        if holder.keys[0] is not _ABSENT:
            target.set(holder.keys[0])
        holder.keys[:] = _contents(target)[0]  # a value that was set can't be taken away
    else:
        base: Any = next(cls for cls in (OrderedDict, *_MUTABLE) if is_a(target, cls))
        base.clear(target)
        if is_a(target, dict):
            for key, value in zip(holder.keys, holder.values, strict=True):
                base.__setitem__(target, key, value)
        else:
            (base.update if base is set else base.extend)(target, holder.keys)
        holder.keys[:] = _contents(target)[0]  # a set may now have another order


def _put_variables_back(owner: Any, before: dict[str, Any]) -> None:
    now = dict(zip(*_variables(owner), strict=True))
    base: Any = next(cls for cls in (type, threading.local, object) if is_a(owner, cls))
    assign, delete = (
        (dict.__setitem__, dict.__delitem__) if type(owner) is dict else (base.__setattr__, base.__delattr__)
    )
    for name in now.keys() - before.keys():
        delete(owner, name)
    for name, value in before.items():
        if now.get(name, _ABSENT) is not value:
            assign(owner, name, value)


def _process_settings() -> dict[str, object]:
    arithmetic = decimal.getcontext()
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        "os.environ": dict(vars(os.environ)["_data"]),
        "the working directory": os.getcwd(),
        "sys.path": list(sys.path),
        "the decimal context": (arithmetic.prec, arithmetic.rounding),
        "the locale": locale.setlocale(locale.LC_ALL),
        "the logging configuration": [
            (logger.name, logger.level, len(logger.handlers))
            for logger in loggers
            if isinstance(logger, logging.Logger) and (logger.level or logger.handlers)
        ],
    }
