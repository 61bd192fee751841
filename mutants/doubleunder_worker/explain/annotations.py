"""Works out which values a parameter takes: from its annotation, its default, or what its function does with it."""

import ast
import collections.abc
import contextlib
import datetime
import functools
import importlib
import inspect
import re
import sys
import textwrap
import types
import typing
from collections.abc import Mapping
from typing import Any

from . import members
from .expressions import CONTAINER_FORMS, FUNCTION, Expr, literal, placeholder
from .introspect import CLOCK_FIELDS, SCALARS, type_name_of
from .names import SubjectNames
from .values import CONSTRUCTOR_ARGUMENTS, ValueEncoder

MAX_DEPTH = 4  # of annotations inside each other
OPTIONS_FOR_AN_ITEM = 3
HYPOTHESIS_EXAMPLES_DRAWN = 30
HYPOTHESIS_EXAMPLES_KEPT = 6
# Code often imports from these only for its type checker, so that an annotation names what its module lacks.
_OFTEN_UNIMPORTED = ("typing", "collections.abc", "datetime", "decimal", "fractions", "pathlib")
_NAMES_NO_KEYS = re.compile(r"\b([dD]ict|Mapping|Any)\b")
_MAPPINGS = (dict, collections.abc.Mapping, collections.abc.MutableMapping)

Namespace = Mapping[str, Any]


class ParameterValues:
    """Suggests values for parameters. A suggestion may have placeholders, which the search fills in."""

    def __init__(self, names: SubjectNames) -> None:
        self._names = names
        self._encoder = ValueEncoder(names)
        classes = members.subject_classes(names)
        self._fallback_names: dict[str, Any] = {}
        for module in _OFTEN_UNIMPORTED:
            self._fallback_names |= vars(importlib.import_module(module))
        self._fallback_names |= {"typing": typing, "t": typing, "dt": datetime}
        self._fallback_names |= {cls.__name__: cls for cls in classes}
        self._attributes_by_type = {type_name_of(cls): _possible_attributes(cls) for cls in classes}
        self._examples_by_hint: dict[str, list[Expr]] = {}

    def default(self, parameter: inspect.Parameter) -> Expr | None:
        return None if parameter.default is parameter.empty else self._encoder.encode(parameter.default)

    def options(self, parameter: inspect.Parameter, module: str) -> tuple[Expr, ...]:
        """Return the values that the parameter's annotation allows, or failing that, values like its default."""
        options = []
        if parameter.annotation is not parameter.empty:
            namespace = collections.ChainMap(vars(sys.modules.get(module, typing)), self._fallback_names)
            options = self._options(parameter.annotation, namespace, 0)
        if not options and parameter.default is not None:
            default = self.default(parameter)
            if default and default.form != "opaque":
                options = [default, placeholder(default.type_name)]
        return tuple(dict.fromkeys(options))

    def guesses(self, parameter: inspect.Parameter, function: types.FunctionType) -> tuple[Expr, ...]:
        """Guess at a parameter that no annotation describes, from how the function uses it.

        It may be a dict with the keys that are read, a function, or an object with the attributes that are read.
        """
        is_annotated = parameter.annotation is not parameter.empty
        if is_annotated and not _NAMES_NO_KEYS.search(str(parameter.annotation)):
            return ()
        keys, attributes, is_called = [], set(), False
        for node in _nodes_of(function):
            match node:
                case ast.Subscript(ast.Name(parameter.name), ast.Constant(str(key))):
                    keys.append(key)
                case ast.Call(ast.Attribute(ast.Name(parameter.name), "get"), [ast.Constant(str(key)), *_]):
                    keys.append(key)
                case ast.Attribute(ast.Name(parameter.name), attribute):
                    attributes.add(attribute)
                case ast.Call(ast.Name(parameter.name)):
                    is_called = True
        if keys:
            pairs = (Expr("pair", parts=(literal(key), placeholder())) for key in dict.fromkeys(keys))
            return (_container(dict, *pairs),)
        if is_called:
            return (placeholder(FUNCTION),)
        if is_annotated or any(attributes <= set(dir(cls)) for cls in (str, list, dict)):
            return ()
        return tuple(
            placeholder(type_name)
            for type_name, possible in self._attributes_by_type.items()
            if attributes <= possible
        )

    def _options(self, hint: Any, namespace: Namespace, depth: int) -> list[Expr]:
        """Return the values that a type hint allows, or none if it says nothing that we can use."""

        def options_of(*hints: Any) -> list[Expr]:
            return [option for inner in hints for option in self._options(inner, namespace, depth + 1)]

        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if depth > MAX_DEPTH or hint is Any or hint is object:
            return []
        if isinstance(hint, str | typing.ForwardRef):
            text = hint if isinstance(hint, str) else hint.__forward_arg__
            with contextlib.suppress(Exception):
                return options_of(eval(text, {}, namespace))
            return []
        if hint is None or hint is types.NoneType:
            return [literal(None)]
        if origin in (typing.Union, types.UnionType):
            return [option for choice in arguments for option in options_of(choice) or [placeholder()]]
        if origin is typing.Literal:
            return [self._encoder.encode(value) for value in arguments]
        if origin is typing.Annotated:
            return self._examples(hint) or options_of(arguments[0])
        if isinstance(hint, typing.TypeVar):
            return options_of(*hint.__constraints__, *filter(None, [hint.__bound__]))
        if not isinstance(origin, type):  # a NewType, or an alias from a `type` statement
            return options_of(getattr(origin, "__supertype__", getattr(origin, "__value__", Any)))
        return self._instances(hint, origin, namespace, depth)

    def _instances(self, hint: Any, cls: type, namespace: Namespace, depth: int) -> list[Expr]:
        """Return the values for a hint that is a class, with or without type arguments."""

        def items(item_hint: Any) -> list[Expr]:
            return self._options(item_hint, namespace, depth + 1)[:OPTIONS_FOR_AN_ITEM] or [placeholder()]

        if cls in SCALARS or cls in CLOCK_FIELDS or (self._names.owns(cls) and not typing.is_typeddict(cls)):
            return [placeholder(type_name_of(cls))]
        arguments = typing.get_args(hint)
        padded: tuple[Any, ...] = (*arguments, Any, Any)
        first, second = padded[:2]
        if cls is tuple and arguments and second is not ...:
            return [_container(tuple, *(items(item_hint)[0] for item_hint in arguments))]
        if cls in _MAPPINGS:
            return [_container(dict, Expr("pair", parts=(items(first)[0], item))) for item in items(second)]
        if cls.__module__ in ("builtins", "collections.abc"):  # `issubclass` refuses protocols and TypedDicts
            for container in (list, tuple, set):
                if issubclass(container, cls):
                    return [_container(container, item, item) for item in items(first)]
        if type_name_of(cls) == "collections.abc:Callable":
            return [placeholder(FUNCTION)]
        if typing.is_typeddict(cls) or (cls in CONSTRUCTOR_ARGUMENTS and arguments):
            return self._examples(hint) or [placeholder(type_name_of(cls))]
        return [placeholder(type_name_of(cls))]

    def _examples(self, hint: Any) -> list[Expr]:
        """Ask Hypothesis for the simplest values of a type that we can't fill in ourselves."""
        if repr(hint) not in self._examples_by_hint:
            drawn = {self._encoder.encode(value) for value in _draw_with_hypothesis(hint)}
            readable = [example for example in drawn if _is_readable(example)]
            readable.sort(key=lambda example: (example.size(), len(repr(example)), example))
            self._examples_by_hint[repr(hint)] = readable[:HYPOTHESIS_EXAMPLES_KEPT]
        return self._examples_by_hint[repr(hint)]


def _draw_with_hypothesis(hint: Any) -> list[object]:
    """Return values of the type, the same ones each time. There are none if the project lacks Hypothesis."""
    values: list[object] = []

    def keep(value: object) -> None:
        values.append(value)

    with contextlib.suppress(Exception):
        hypothesis = importlib.import_module("hypothesis")
        settings = hypothesis.settings(
            max_examples=HYPOTHESIS_EXAMPLES_DRAWN,
            phases=[hypothesis.Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        strategy = importlib.import_module("hypothesis.strategies").from_type(hint)
        draw = hypothesis.seed(0)(settings(hypothesis.given(strategy)(keep)))
        draw()
    return values


def _container(cls: type, *items: Expr) -> Expr:
    return Expr(CONTAINER_FORMS[cls], parts=items, type_name=type_name_of(cls))


@functools.lru_cache(maxsize=1)  # the parameters of one function are asked about in a row
def _nodes_of(function: types.FunctionType) -> list[ast.AST]:
    with contextlib.suppress(Exception):
        return list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))))
    return []


def _possible_attributes(cls: type) -> set[str]:
    """Return the names that an instance may have: those of the class, and those that its constructor uses."""
    names = {name for base in cls.__mro__ for name in vars(base)}
    constructor = getattr(inspect.getattr_static(cls, "__init__"), "__code__", None)
    return names | set(constructor.co_names) if constructor else names


def _is_readable(example: Expr) -> bool:
    return example.is_writable() and all(
        node.text.isascii() and "\\" not in node.text for node in example.walk()
    )
