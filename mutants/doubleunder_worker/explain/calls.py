"""Reads a frame as the call that made it, and keeps track of how each object came to be."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from . import members
from .members import Member
from .names import Names, is_a
from .protocol import CALL, RECEIVER, SELF, Expr
from .values import CONTAINERS, SCALARS, Encoder, Origins, opaque, size

MAX_STEPS = 12
KEPT_CLOSURES = 8  # for each piece of code


class Call(NamedTuple):
    expr: Expr
    arguments: dict[str, Any]  # by root
    built: object = None  # the object, if this is its constructor


class Calls:
    def __init__(self, names: Names) -> None:
        self.names, self.origins = names, Origins()
        self.encode = Encoder(names, self.origins).encode
        self._members: dict[CodeType, list[tuple[Member, FunctionType]]] | None = None
        self._closures: dict[CodeType, list[FunctionType]] = defaultdict(list)
        self._signatures: dict[FunctionType, inspect.Signature | None] = {}

    def forget_members(self) -> None:
        self._members = None

    def made_by(self, frame: FrameType, *, is_outermost: bool = False, is_encoded: bool = True) -> Call:
        """For a frame that has just begun. Whatever can't be written as source is opaque."""
        positional, keywords = _passed(frame)
        member = self._member(frame, is_outermost)
        if member is None:
            text = f"{frame.f_code.co_qualname}(...)"
            return Call(
                Expr("opaque", text), {f"argument {n + 1}": each for n, each in enumerate(positional)}
            )
        given = list(self._bind(member, positional, keywords))
        first = positional[0] if member.takes_self else None
        built = first if member.role == "constructor" else None
        arguments = {name: value for name, _, value in given if not name.startswith("*")}
        if member.form != "call":
            arguments[RECEIVER] = first
        if not is_encoded:
            return Call(Expr("opaque"), arguments, built)
        parts = tuple(Expr(style, name, (self.encode(value),)) for name, style, value in given)
        cls = {"constructor": type(first), "classmethod": first}.get(member.role, member.owner)
        key = member.key(self.names, cls)
        if member.form != "call":
            expr = Expr(member.form, str(key), (self.encode(first), *parts))
        elif key:
            expr = Expr("call", key, parts)
        elif member.role in ("function", "constructor"):
            expr = Expr("method", CALL, (self.encode(cls or member.function), *parts))
        else:
            expr = Expr("method", f"builtins:type.{member.name}", (self.encode(cls), *parts))
        if built is not None:
            if self.origins.get(built):  # this is a base class's constructor
                return Call(Expr("opaque", f"{frame.f_code.co_qualname}(...)"), arguments, built)
            self.origins.put(built, expr := expr._replace(kind=self.names.kind(built)))
        return Call(expr, arguments, built)

    def note_ending(self, call: Call, result: object, has_changed: bool) -> None:
        receiver = call.arguments.get(RECEIVER)
        if has_changed and call.expr.form in ("method", "setter") and (origin := self.origins.get(receiver)):
            step = call.expr._replace(parts=(SELF, *call.expr.parts[1:]))
            history = (*(origin.parts if origin.form == "after" else (origin,)), step)
            is_short = len(history) <= MAX_STEPS and origin.form != "opaque"
            self.origins.put(
                receiver, Expr("after", "", history, origin.kind) if is_short else opaque(receiver)
            )
        is_new = all(result is not each for each in call.arguments.values())
        if is_new and type(result) not in SCALARS and type(result) not in CONTAINERS:
            made, written = call.expr._replace(kind=self.names.kind(result)), self.encode(result)
            # An object that the call built may have been changed since, so its constructor says too little.
            is_built = (
                written.form in ("call", "method") and self.origins.get(result) and not is_a(result, tuple)
            )
            if _cost(made) < _cost(written) or (is_built and not _cost(made)[0]):
                self.origins.put(result, made)
            if self.names.is_in_source(result):
                self._note_closure(result, made)

    def _note_closure(self, function: Any, origin: Expr) -> None:
        """A decorator's result, which a test will go on to call, as it may the functions that are set on it."""
        held = {name: each for name, each in vars(function).items() if self.names.is_in_source(each)}
        for name, each in {"": function, **held}.items():
            if name:
                self.origins.put(each, Expr("property", f"builtins:function.{name}", (origin,)))
            closures = self._closures[each.__code__]
            closures[:] = [each, *closures[:KEPT_CLOSURES]]

    def _member(self, frame: FrameType, is_outermost: bool) -> Member | None:
        code = frame.f_code
        if self._members is None or (is_outermost and code not in self._members):
            self._members = self._index()
            self._members.setdefault(code, [])
        closures = ((Member("function", "", each), each) for each in self._closures.get(code, ()))
        candidates = (*self._members.get(code, ()), *closures)
        return next((member for member, layer in candidates if _is_running(layer, frame)), None)

    def _index(self) -> dict[CodeType, list[tuple[Member, FunctionType]]]:
        index: dict[CodeType, list[tuple[Member, FunctionType]]] = {code: [] for code in self._members or ()}
        methods = (
            each for cls in members.classes(self.names) for each in members.defined_by(cls, self.names)
        )
        for member in (*methods, *members.functions(self.names)):
            for layer in member.layers(self.names):
                index.setdefault(layer.__code__, []).append((member, layer))
        return index

    def _bind(
        self, member: Member, positional: list[Any], keywords: dict[str, Any]
    ) -> Iterator[tuple[str, Any, Any]]:
        """Each argument's name, style and value, apart from defaults."""
        if member.function not in self._signatures:
            self._signatures[member.function] = members.signature(member.function)
        signature = self._signatures[member.function] or inspect.Signature()
        try:
            bound = signature.bind(*positional, **keywords).arguments
        except TypeError:  # a decorator has changed what it takes
            yield from (("*arguments", "positional", each) for each in positional[member.takes_self :])
            yield from ((name, "keyword", each) for name, each in keywords.items())
            return
        has_extras = any(
            signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL for name in bound
        )
        for name, value in list(bound.items())[member.takes_self :]:
            parameter = signature.parameters[name]
            style = members.style(parameter, has_extras=has_extras)
            if parameter.kind is parameter.VAR_POSITIONAL:
                yield from ((f"*{name}", style, each) for each in value)
            elif parameter.kind is parameter.VAR_KEYWORD:
                yield from ((key, style, each) for key, each in value.items())
            elif style == "positional" or not _is_default(value, parameter.default):
                yield name, style, value


def _passed(frame: FrameType) -> tuple[list[Any], dict[str, Any]]:
    code, held = frame.f_code, frame.f_locals
    names, count, named = code.co_varnames, code.co_argcount, code.co_argcount + code.co_kwonlyargcount
    extras = iter(names[named:])
    positional, keywords = (
        [held.get(name) for name in names[:count]],
        {name: held.get(name) for name in names[count:named]},
    )
    if code.co_flags & inspect.CO_VARARGS:
        positional += held.get(next(extras), ())
    if code.co_flags & inspect.CO_VARKEYWORDS:
        keywords |= held.get(next(extras), {})
    return positional, keywords


def _is_running(function: FunctionType, frame: FrameType) -> bool:
    """Closures of one piece of code differ only in what they have captured."""
    held = frame.f_locals
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return all(name not in held or held[name] is cell.cell_contents for name, cell in cells)


def _is_default(value: object, default: object) -> bool:
    return value is default or (
        is_a(value, tuple(SCALARS)) and type(value) is type(default) and value == default
    )


def _cost(value: Expr) -> tuple[bool, int]:
    return any(each.form == "opaque" for each in value.walk()), size(value)
