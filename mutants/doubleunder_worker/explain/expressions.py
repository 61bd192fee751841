"""Holds Python expressions as trees, so that the controller can vary calls without importing the project."""

import math
from typing import Literal, NamedTuple

from ..wire import message
from .introspect import type_name_of

Form = Literal[
    # These have no parts.
    "literal",  # `text` is its repr
    "mistyped",  # a literal that has the wrong type on purpose
    "verbatim",  # `text` is source that is never varied, such as a constant's name or a lambda
    "opaque",  # a value that can't be written as source
    "placeholder",  # any value of the type `type_name`, which the search has yet to choose
    "self",  # the object that a step of a "history" is done to
    # The parts of a dict are pairs, and those of the other containers are items.
    "list", "tuple", "set", "dict", "pair",
    # `text` is the key of what is called, and the parts are arguments.
    "stdlib",  # builds a value of the standard library, such as a date
    "call",  # calls a function or a class of the project
    "method", "property", "setter",  # these have the receiver as their first part
    # An argument's `text` is the name of its parameter, and its one part is its value.
    "positional", "keyword",
    # The first part builds an object, and the others are the steps that were then done to it.
    "history",
    # `text` defines a test's own function or class, `type_name` is its name, and the parts are those that it uses.
    "definition",
]  # fmt: skip
ArgumentForm = Literal["positional", "keyword"]

MEMBER_FORMS = ("method", "property", "setter")
CALL_FORMS = ("call", *MEMBER_FORMS)
ARGUMENT_FORMS = ("positional", "keyword")
CONTAINER_FORMS: dict[type, Form] = {list: "list", tuple: "tuple", set: "set", dict: "dict"}

MAX_NODES = 80  # a larger expression is too long for anyone to read
CALL_METHOD = "builtins:function.__call__"  # the key of the method by which any value is called
FUNCTION, INT, FLOAT, STR = "builtins:function", "builtins:int", "builtins:float", "builtins:str"


@message
class Expr(NamedTuple):
    """Represents a Python expression. Its form says what the other fields mean."""

    form: Form
    text: str = ""
    parts: tuple["Expr", ...] = ()
    type_name: str = ""  # the class of its value as `module:qualified.name`, if that is known

    def walk(self) -> list["Expr"]:
        """Return the expression and all that it contains, level by level."""
        nodes = [self]
        for node in nodes:
            nodes += node.parts
        return nodes

    def size(self) -> int:
        return len(self.walk())

    def arguments(self) -> list["Expr"]:
        """Return the parts of a call, without its receiver."""
        return [part for part in self.parts if part.form in ARGUMENT_FORMS]

    @property
    def value(self) -> "Expr":
        """Return the value of an argument."""
        return self.parts[0]

    def is_writable(self) -> bool:
        """Tell whether all of it can be written as source."""
        return all(node.form != "opaque" for node in self.walk())


SELF = Expr("self")


def literal(value: object) -> Expr:
    """Return the expression for a scalar."""
    type_name = type_name_of(type(value))
    if type(value) is float and not math.isfinite(value):
        return Expr("verbatim", f'float("{value}")', type_name=type_name)
    return Expr("literal", repr(value), type_name=type_name)


def opaque(value: object) -> Expr:
    return Expr("opaque", f"<{type(value).__name__}>", type_name=type_name_of(type(value)))


def placeholder(type_name: str = "") -> Expr:
    return Expr("placeholder", type_name=type_name)


def argument(form: ArgumentForm, name: str, value: Expr) -> Expr:
    return Expr(form, name, (value,))


def with_receiver(call: Expr, receiver: Expr) -> Expr:
    """Return the same method call, property or setter, on another object."""
    return call._replace(parts=(receiver, *call.parts[1:]))


def history_of(value: Expr) -> tuple[Expr, ...]:
    """Return the expression that builds an object, followed by the steps that were then done to it."""
    return value.parts if value.form == "history" else (value,)
