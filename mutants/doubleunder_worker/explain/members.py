"""Finds the functions and methods of the subject's loaded modules."""

import contextlib
import functools
import inspect
from collections.abc import Iterator
from types import FunctionType
from typing import Any, Literal, NamedTuple

from .names import Names, is_a, kind_of
from .protocol import Form

Role = Literal["function", "constructor", "classmethod", "staticmethod", "method", "property", "setter"]
FORMS: dict[Role, Form] = {"method": "method", "property": "property", "setter": "setter"}
MAX_WRAPPERS = 5


class Member(NamedTuple):
    role: Role
    name: str
    function: Any
    owner: type | None = None  # the class that defines it

    @property
    def form(self) -> Form:
        return FORMS.get(self.role, "call")

    @property
    def takes_self(self) -> bool:
        return self.role not in ("function", "staticmethod")

    def key(self, names: Names, cls: type | None) -> str | None:
        """None if it has no importable name. `cls` is the class that it is called through."""
        if self.role == "function":
            return names.of(self.function)
        if self.form != "call":
            return f"{kind_of(self.owner)}.{self.name}" if self.owner else None
        name = names.of(cls)
        return name and (name if self.role == "constructor" else f"{name}.{self.name}")

    def layers(self, names: Names) -> list[FunctionType]:
        """The subject's functions that it consists of, from its outermost decorator inwards."""
        found, layer = [], self.function
        for _ in range(MAX_WRAPPERS):
            if names.is_in_source(layer):
                found.append(layer)
            layer = inspect.getattr_static(layer, "__wrapped__", None)
        return found


def classes(names: Names) -> list[type]:
    held = [each for module in names.loaded() for each in list(vars(module).values()) if is_a(each, type)]
    held += [inner for each in held if names.owns(each) for inner in vars(each).values() if is_a(inner, type)]
    return list({id(each): each for each in held if names.owns(each)}.values())


def functions(names: Names) -> list[Member]:
    held = {id(each): (name, each) for module in names.loaded() for name, each in list(vars(module).items())}
    members = (
        Member("function", *each) for each in held.values() if callable(each[1]) and not is_a(each[1], type)
    )
    return [each for each in members if each.layers(names)]


def defined_by(cls: type, names: Names) -> Iterator[Member]:
    for name, value in list(vars(cls).items()):
        roles: dict[Role, object] = {"constructor" if name == "__init__" else "method": value}
        if is_a(value, property):
            roles = {"property": value.fget, "setter": value.fset}
        elif is_a(value, functools.cached_property):
            roles = {"property": value.func}
        elif is_a(value, (classmethod, staticmethod)):
            roles = {"classmethod" if is_a(value, classmethod) else "staticmethod": value.__func__}
        for role, function in roles.items():
            if callable(function) and (member := Member(role, name, function, cls)).layers(names):
                yield member


def signature(function: Any) -> inspect.Signature | None:
    with contextlib.suppress(Exception):
        return inspect.signature(function)
    return None


def style(parameter: inspect.Parameter, *, has_extras: bool = False) -> Literal["positional", "keyword"]:
    """An optional argument reads best with its name. Before `*extras` it can't have that."""
    if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
        return "positional"
    is_optional = parameter.default is not parameter.empty and not has_extras
    return (
        "positional" if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and not is_optional else "keyword"
    )
