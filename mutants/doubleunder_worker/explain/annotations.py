"""What a parameter's annotation or default says of the values that it takes."""

import ast
import collections.abc
import contextlib
import functools
import importlib
import inspect
import re
import sys
import textwrap
import types
import typing
from typing import Any

from . import members
from .names import Names, kind_of
from .protocol import Expr
from .values import BUILT_FROM, CLOCK_FIELDS, SCALARS, Encoder, literal, size

MAX_DEPTH = 4
HYPOTHESIS_TRIES, HYPOTHESIS_KEPT = 30, 6
# Code often imports these for its type checker alone.
OFTEN_UNIMPORTED = ("typing", "collections.abc", "datetime", "decimal", "fractions", "pathlib")
VAGUE = re.compile(r"\b([dD]ict|Mapping|Any)\b")  # an annotation that names no keys


class Annotations:
    def __init__(self, names: Names) -> None:
        self.names, self.encoder = names, Encoder(names)
        modules = [importlib.import_module(name) for name in OFTEN_UNIMPORTED]
        self._fallback = {name: value for each in modules for name, value in vars(each).items()}
        self._fallback |= {"typing": typing, "t": typing, "dt": sys.modules["datetime"]}
        classes = members.classes(names)
        self._fallback |= {each.__name__: each for each in classes}
        self._attributes = {kind_of(each): _attributes(each) for each in classes}
        self._drawn: dict[str, list[Expr]] = {}

    def options(self, parameter: inspect.Parameter, module: str) -> tuple[Expr, ...]:
        """Each is a value, or has `wanted` parts that the search fills in."""
        scope = collections.ChainMap(vars(sys.modules.get(module, typing)), self._fallback)
        found = (
            [] if parameter.annotation is parameter.empty else self._options(parameter.annotation, scope, 0)
        )
        if not found and parameter.default is not parameter.empty and parameter.default is not None:
            default = self.encoder.encode(parameter.default)
            found = [] if default.form == "opaque" else [default, Expr("wanted", kind=default.kind)]
        return tuple(dict.fromkeys(found))

    def guesses(self, parameter: inspect.Parameter, function: types.FunctionType) -> tuple[Expr, ...]:
        """Like options, but from the keys and attributes that the function reads, or from its being called."""
        is_bare = parameter.annotation is parameter.empty
        if not is_bare and not VAGUE.search(str(parameter.annotation)):
            return ()
        keys, read, is_called = [], set(), False
        for node in _nodes(function):
            match node:
                case ast.Subscript(ast.Name(parameter.name), ast.Constant(str(key))):
                    keys.append(key)
                case ast.Call(ast.Attribute(ast.Name(parameter.name), "get"), [ast.Constant(str(key)), *_]):
                    keys.append(key)
                case ast.Attribute(ast.Name(parameter.name), name):
                    read.add(name)
                case ast.Call(ast.Name(parameter.name)):
                    is_called = True
        if keys:
            pairs = (Expr("pair", parts=(literal(key), Expr("wanted"))) for key in dict.fromkeys(keys))
            return (Expr("dict", parts=tuple(pairs), kind=kind_of(dict)),)
        if not is_bare or is_called:
            return (Expr("wanted", kind=kind_of(types.FunctionType)),) if is_called else ()
        if any(read <= set(dir(each)) for each in (str, list, dict)):
            return ()
        return tuple(Expr("wanted", kind=kind) for kind, held in self._attributes.items() if read <= held)

    def _options(self, hint: Any, scope: Any, depth: int) -> list[Expr]:
        def within(*hints: Any) -> list[Expr]:
            return [option for each in hints for option in self._options(each, scope, depth + 1)]

        def item(inner: Any) -> list[Expr]:
            return within(inner)[:3] or [Expr("wanted")]

        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if depth > MAX_DEPTH or hint is Any or hint is object:
            return []
        if isinstance(hint, str | typing.ForwardRef):
            with contextlib.suppress(Exception):
                return within(eval(hint if isinstance(hint, str) else hint.__forward_arg__, {}, scope))
            return []
        if hint is None or hint is types.NoneType:
            return [literal(None)]
        if origin in (typing.Union, types.UnionType):
            return [option for each in arguments for option in within(each) or [Expr("wanted")]]
        if origin is typing.Literal:
            return [self.encoder.encode(each) for each in arguments]
        if origin is typing.Annotated:
            return self._from_hypothesis(hint) or within(arguments[0])
        if isinstance(hint, typing.TypeVar):
            return within(*hint.__constraints__, *filter(None, [hint.__bound__]))
        if not isinstance(origin, type):  # a NewType or an alias
            return within(getattr(origin, "__supertype__", getattr(origin, "__value__", Any)))
        if (
            origin in SCALARS
            or origin in CLOCK_FIELDS
            or (self.names.owns(origin) and not typing.is_typeddict(origin))
        ):
            return [Expr("wanted", kind=kind_of(origin))]
        padded: tuple[Any, ...] = *arguments, Any, Any
        first, second = padded[:2]
        if origin is tuple and arguments and second is not ...:
            return [Expr("tuple", parts=tuple(item(each)[0] for each in arguments), kind=kind_of(tuple))]
        if origin is dict or origin in (collections.abc.Mapping, collections.abc.MutableMapping):
            pairs = (Expr("pair", parts=(item(first)[0], each)) for each in item(second))
            return [Expr("dict", parts=(pair,), kind=kind_of(dict)) for pair in pairs]
        for form in ("list", "tuple", "set"):
            if issubclass(cls := {"list": list, "tuple": tuple, "set": set}[form], _plain_class(origin)):
                return [Expr(form, parts=(each, each), kind=kind_of(cls)) for each in item(first)]
        if kind_of(origin) == "collections.abc:Callable":
            return [Expr("wanted", kind=kind_of(types.FunctionType))]
        drawn = [] if origin in BUILT_FROM and not arguments else self._from_hypothesis(hint)
        return drawn or [Expr("wanted", kind=kind_of(origin))]

    def _from_hypothesis(self, hint: Any) -> list[Expr]:
        """For a type that we can't fill in ourselves, such as a TypedDict, if the project has Hypothesis."""
        if (name := repr(hint)) not in self._drawn:
            drawn: list[Expr] = []
            with contextlib.suppress(Exception):
                self._draw(hint, drawn)
            fit = {each for each in drawn if all(_is_readable(part) for part in each.walk())}
            self._drawn[name] = sorted(fit, key=lambda each: (size(each), len(repr(each)), each))[
                :HYPOTHESIS_KEPT
            ]
        return self._drawn[name]

    def _draw(self, hint: Any, drawn: list[Expr]) -> None:
        origin = typing.get_origin(hint) or hint
        if not (origin is typing.Annotated or typing.is_typeddict(origin) or origin in BUILT_FROM):
            return
        from hypothesis import HealthCheck, Phase, given, seed, settings, strategies

        @seed(0)
        @settings(
            max_examples=HYPOTHESIS_TRIES,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(strategies.from_type(hint))
        def keep(value: object) -> None:
            drawn.append(self.encoder.encode(value))

        keep()


@functools.lru_cache(maxsize=1)
def _nodes(function: types.FunctionType) -> list[ast.AST]:
    with contextlib.suppress(Exception):
        return list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))))
    return []


def _attributes(cls: type) -> set[str]:
    """That an instance may have."""
    code = getattr(inspect.getattr_static(cls, "__init__"), "__code__", None)
    return {name for each in cls.__mro__ for name in vars(each)} | set(code.co_names if code else ())


def _plain_class(origin: type) -> Any:
    """`issubclass` refuses most protocols and every TypedDict."""
    return origin if origin.__module__ in ("builtins", "collections.abc") else ()


def _is_readable(part: Expr) -> bool:
    return part.form != "opaque" and part.text.isascii() and "\\" not in part.text
