"""Which files are the subject's, and the name by which a test would import a thing."""

import inspect
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from .protocol import Settings

T = TypeVar("T")
WITNESS = "test_witness"  # the module that a script runs in


def kind_of(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def is_a(value: object, classes: Any) -> bool:
    """Unlike `isinstance`, this can't wake a lazy proxy."""
    return issubclass(type(value), classes)


def per_class(work: Callable[[type], T]) -> Callable[[type], T]:
    """A cache that keeps no class alive, as a test may expect one to go."""
    known: dict[int, tuple[weakref.ref[type], T]] = {}

    def cached(cls: type) -> T:
        found = known.get(id(cls))
        if found is None or found[0]() is not cls:
            found = known[id(cls)] = weakref.ref(cls), work(cls)
        return found[1]

    return cached


def is_public(key: str) -> bool:
    return not any(word.startswith(("_", "<")) for word in key.replace(":", ".").split("."))


def exports(module: ModuleType) -> Iterator[tuple[str, Any]]:
    listed = vars(module).get("__all__")
    for name, value in list(vars(module).items()):
        if not name.startswith("_") and (not isinstance(listed, list | tuple) or name in listed):
            yield name, value


class Names:
    def __init__(self, settings: Settings) -> None:
        self.root, self.modules = settings["root"], settings["modules"]
        self.files = list(self.modules)
        self.sources = {os.path.join(self.root, file): index for index, file in enumerate(self.files)}
        self._own = frozenset(self.modules.values())
        self.owns = per_class(lambda cls: any(each.__module__ in self._own for each in cls.__mro__))
        self._tests = {os.path.join(self.root, file) for file in settings["tests"]}
        self._exported: dict[str, tuple[int, dict[int, tuple[str, object]]]] = {}

    def loaded(self) -> list[ModuleType]:
        """The subject's modules, outermost first."""
        names = sorted(self._own & sys.modules.keys(), key=lambda name: (name.count("."), name))
        return [module for name in names if is_a(module := sys.modules[name], ModuleType)]

    def is_in_source(self, function: object) -> bool:
        return type(function) is FunctionType and function.__code__.co_filename in self.sources

    def is_of_tests(self, thing: Any) -> bool:
        return getattr(sys.modules.get(thing.__module__), "__file__", None) in self._tests

    def kind(self, value: object) -> str:
        """An instance of a test's own class counts as one of the class that it extends."""
        classes = type(value).__mro__
        return kind_of(
            next(each for each in classes if each.__module__ != WITNESS and not self.is_of_tests(each))
        )

    def of(self, thing: Any) -> str | None:
        """The shortest public name, or failing that the one that it was defined with."""
        is_definition = is_a(thing, type) or inspect.isroutine(thing)
        defined = thing if is_definition else type(thing)
        home = getattr(defined, "__module__", None)
        if not isinstance(home, str) or self.is_of_tests(defined):
            return None
        if not is_definition and home not in self._own and not callable(thing):
            return None
        words = home.split(".")
        homes = [".".join(words[: count + 1]) for count in range(len(words))]
        if home in self._own or not is_definition:
            homes = [*(homes if home in self._own else ()), *(each.__name__ for each in self.loaded())]
        for module in homes:
            if is_public(module) and (found := self._exports(module).get(id(thing))):
                return f"{module}:{found[0]}"
        found_by_name: Any = sys.modules.get(home)
        for word in (path := getattr(defined, "__qualname__", "<none>")).split("."):
            found_by_name = inspect.getattr_static(found_by_name, word, None)
        return f"{home}:{path}" if found_by_name is thing else None

    def _exports(self, name: str) -> dict[int, tuple[str, object]]:
        """By identity. Each thing is kept, so that its id stays its own."""
        module = sys.modules.get(name)
        if module is None or not is_a(module, ModuleType):
            return {}
        if self._exported.get(name, (None,))[0] != len(vars(module)):  # it may be half imported
            first_wins = reversed(list(exports(module)))
            self._exported[name] = len(vars(module)), {id(each[1]): each for each in first_wins}
        return self._exported[name][1]
