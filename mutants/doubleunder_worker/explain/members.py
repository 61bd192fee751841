"""Finds the classes, functions and methods in the subject's loaded modules."""

import functools
import importlib
import inspect
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any, Literal, NamedTuple

from .expressions import ArgumentForm, Form
from .introspect import is_a, type_name_of
from .names import SubjectNames

Role = Literal["function", "constructor", "classmethod", "staticmethod", "method", "property", "setter"]
_FORMS_WITH_RECEIVER: dict[Role, Form] = {"method": "method", "property": "property", "setter": "setter"}
MAX_DECORATORS = 5

_SIGNATURE_OPTIONS: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    # Annotations are evaluated late there, and one may use a name that is imported only for type checkers.
    _SIGNATURE_OPTIONS["annotation_format"] = importlib.import_module("annotationlib").Format.FORWARDREF


class CallableMember(NamedTuple):
    """Describes a function of a module or of a class, and the way in which it is called."""

    role: Role
    name: str
    function: Any
    owner: type | None = None  # the class that defines it

    @property
    def form(self) -> Form:
        """Return the form of an expression that calls the member."""
        return _FORMS_WITH_RECEIVER.get(self.role, "call")

    @property
    def implicit_parameters(self) -> int:
        """Count the parameters that Python fills in: one if the member takes `self` or `cls`."""
        return 0 if self.role in ("function", "staticmethod") else 1

    def key(self, names: SubjectNames, called_through: type | None) -> str | None:
        """Return its key when it is called through that class, or None if it can't be imported."""
        if self.role == "function":
            return names.key_of(self.function)
        if self.form != "call":
            return f"{type_name_of(self.owner)}.{self.name}" if self.owner else None
        class_key = names.key_of(called_through)
        if class_key is None or self.role == "constructor":
            return class_key
        return f"{class_key}.{self.name}"

    def layers(self, names: SubjectNames) -> list[FunctionType]:
        """Return the subject's functions that it consists of, from its outermost decorator's wrapper inwards."""
        layers = []
        layer = self.function
        for _ in range(MAX_DECORATORS):
            if names.is_subject_function(layer):
                layers.append(layer)
            layer = inspect.getattr_static(layer, "__wrapped__", None)
        return layers


def subject_classes(names: SubjectNames) -> list[type]:
    """Return the classes in the subject's modules, and then the classes that are nested in those."""
    values = [value for module in names.loaded_modules() for value in list(vars(module).values())]
    outer = [value for value in values if is_a(value, type) and names.owns(value)]
    nested = [
        value for cls in outer for value in vars(cls).values() if is_a(value, type) and names.owns(value)
    ]
    return list({id(cls): cls for cls in (*outer, *nested)}.values())


def subject_functions(names: SubjectNames) -> list[CallableMember]:
    members = {
        id(value): CallableMember("function", name, value)
        for module in names.loaded_modules()
        for name, value in list(vars(module).items())
        if callable(value) and not is_a(value, type)
    }
    return [member for member in members.values() if member.layers(names)]


def defined_by(cls: type, names: SubjectNames) -> Iterator[CallableMember]:
    """Yield the members of the class itself, and not of its bases, whose code is the subject's."""
    for name, value in list(vars(cls).items()):
        for role, function in _functions_by_role(name, value).items():
            member = CallableMember(role, name, function, cls)
            if callable(function) and member.layers(names):
                yield member


def _functions_by_role(name: str, value: Any) -> dict[Role, object]:
    if is_a(value, property):
        return {"property": value.fget, "setter": value.fset}
    if is_a(value, functools.cached_property):
        return {"property": value.func}
    if is_a(value, classmethod):
        return {"classmethod": value.__func__}
    if is_a(value, staticmethod):
        return {"staticmethod": value.__func__}
    return {"constructor" if name == "__init__" else "method": value}


def signature_of(function: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(function, **_SIGNATURE_OPTIONS)
    except Exception:  # the project's own code may run here
        return None


def argument_form(parameter: inspect.Parameter, *, precedes_star_args: bool = False) -> ArgumentForm:
    """Decide how to pass an argument. An optional one reads best with its name, but can't have it before `*args`."""
    if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
        return "positional"
    is_required = parameter.default is parameter.empty
    if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and (is_required or precedes_star_args):
        return "positional"
    return "keyword"
