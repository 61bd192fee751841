"""Reads a frame as the call that made it, and keeps track of how each object came to be."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from . import members
from .expressions import (
    CALL_METHOD,
    CONTAINER_FORMS,
    FUNCTION,
    MEMBER_FORMS,
    SELF,
    ArgumentForm,
    Expr,
    argument,
    history_of,
    opaque,
    with_receiver,
)
from .inside import following, objects_inside
from .introspect import SCALARS, is_a
from .members import CallableMember
from .names import SubjectNames
from .protocol import RECEIVER
from .values import ObjectOrigins, ValueEncoder

MAX_HISTORY = 12  # an object that has been changed more often becomes opaque
MAX_CLOSURES = 9  # that are remembered for one piece of code

# For each code object, the members that run it, each with the function of it that has this code.
MemberIndex = dict[CodeType, list[tuple[CallableMember, FunctionType]]]


class ObservedCall(NamedTuple):
    expr: Expr
    values: dict[str, Any]  # the receiver and the arguments themselves, by their roots
    new_object: object = None  # if the call is a constructor's


class _PassedArgument(NamedTuple):
    form: ArgumentForm
    name: str
    value: Any


def function_name(code: CodeType) -> str:
    return getattr(code, "co_qualname", code.co_name)  # Python 3.10 has only the short name


class CallReader:
    def __init__(self, names: SubjectNames) -> None:
        self._names = names
        self._origins = ObjectOrigins()
        self._encode = ValueEncoder(names, self._origins).encode
        self._index: MemberIndex | None = None
        self._closures: dict[CodeType, list[FunctionType]] = defaultdict(list)
        self._built_by_inner_calls: set[int] = set()  # the ids of the objects, during the present outer call
        self._signatures: dict[FunctionType, inspect.Signature] = {}

    def note_import(self) -> None:
        """Forget which functions the subject has, since a module that is being imported will add to them."""
        self._index = None

    def read(self, frame: FrameType, *, is_outermost: bool, needs_expr: bool) -> ObservedCall:
        """Return the call that has just entered the frame. Whatever can't be written as source is opaque."""
        if is_outermost:
            self._built_by_inner_calls.clear()
        positional, keywords = _passed_values(frame)
        unwritable = Expr("opaque", f"{function_name(frame.f_code)}(...)")
        member = self._member_running_in(frame, is_outermost)
        if member is None:
            values = {f"argument {number}": value for number, value in enumerate(positional, 1)}
            return ObservedCall(unwritable, values)
        passed = list(self._bind(member, positional, keywords))
        self_or_cls = positional[0] if member.implicit_parameters else None
        new_object = self_or_cls if member.role == "constructor" else None
        values = {name: value for _, name, value in passed if not name.startswith("*")}
        if member.form != "call":
            values[RECEIVER] = self_or_cls
        is_base_constructor = new_object is not None and self._origins.get(new_object) is not None
        if is_base_constructor or not needs_expr:
            return ObservedCall(unwritable, values, new_object)
        expr = self._expression(member, self_or_cls, passed)
        if new_object is not None:
            expr = expr._replace(type_name=self._names.type_name(new_object))
            self._origins.put(new_object, expr)
            if not is_outermost:
                self._built_by_inner_calls.add(id(new_object))
        return ObservedCall(expr, values, new_object)

    def note_change_of_receiver(self, call: ObservedCall, result: object) -> None:
        """Add a call that has changed its receiver to that object's history."""
        receiver = call.values.get(RECEIVER)
        origin = self._origins.get(receiver)
        if (
            origin is not None and result is receiver and call.expr.form in MEMBER_FORMS
        ):  # as in a chain of calls
            self._origins.put(receiver, call.expr._replace(type_name=origin.type_name))
            return
        if origin is None or call.expr.form not in ("method", "setter"):
            return
        history = (*history_of(origin), with_receiver(call.expr, SELF))
        if len(history) > MAX_HISTORY or origin.form == "opaque":
            self._origins.put(receiver, opaque(receiver))
        else:
            self._origins.put(receiver, Expr("history", "", history, origin.type_name))

    def note_result(self, call: ObservedCall, result: object) -> None:
        """Remember the call as the origin of its result, unless there is a better way to write that."""
        if call.expr.is_writable():
            self._note_objects_inside(call, result)
        is_plain = type(result) in SCALARS or type(result) in CONTAINER_FORMS
        if is_plain or any(result is value for value in call.values.values()):
            return
        as_call = call.expr._replace(type_name=self._names.type_name(result))
        as_value = self._encode(result)
        # The call may have changed the object after it built it, and then the constructor alone says too little.
        was_built_in_call = (
            as_value.form in ("call", "method") and self._origins.get(result) and not is_a(result, tuple)
        )
        if _awkwardness(as_call) < _awkwardness(as_value) or (was_built_in_call and as_call.is_writable()):
            self._origins.put(result, as_call)
        if self._names.is_subject_function(result):
            self._note_closure(result, as_call)

    def _note_objects_inside(self, call: ObservedCall, result: object) -> None:
        """Remember the way from the call to each new object in its result, as a test may go on with any of them."""
        for steps, value in objects_inside(result, self._names):
            if id(value) in self._built_by_inner_calls or self._origins.get(value) is None:
                self._origins.put(value, following(call.expr, steps, self._names.type_name(value)))

    def _note_closure(self, closure: Any, origin: Expr) -> None:
        """Remember a function that a call returned, and those that are set on it, as a test may call them next."""
        functions = [closure]
        for name, attribute in vars(closure).items():
            if self._names.is_subject_function(attribute):
                self._origins.put(attribute, Expr("property", f"{FUNCTION}.{name}", (origin,)))
                functions.append(attribute)
        for function in functions:
            newest_first = self._closures[function.__code__]
            newest_first.insert(0, function)
            del newest_first[MAX_CLOSURES:]

    def _expression(self, member: CallableMember, self_or_cls: Any, passed: list[_PassedArgument]) -> Expr:
        arguments = tuple(argument(form, name, self._encode(value)) for form, name, value in passed)
        cls = {"constructor": type(self_or_cls), "classmethod": self_or_cls}.get(member.role, member.owner)
        key = member.key(self._names, cls)
        if member.form != "call":
            return Expr(member.form, str(key), (self._encode(self_or_cls), *arguments))
        if key:
            return Expr("call", key, arguments)
        # It can't be imported, so the function or class is itself written as a value, and that is called.
        if member.role in ("function", "constructor"):
            return Expr("method", CALL_METHOD, (self._encode(cls or member.function), *arguments))
        return Expr("method", f"builtins:type.{member.name}", (self._encode(cls), *arguments))

    def _member_running_in(self, frame: FrameType, is_outermost: bool) -> CallableMember | None:
        code = frame.f_code
        if self._index is None or (is_outermost and code not in self._index):
            self._index = self._build_index()
            self._index.setdefault(code, [])  # so that unknown code has the index built only once
        for member, function in self._index.get(code, ()):
            if _is_running_in(function, frame):
                return member
        for closure in self._closures.get(code, ()):
            if _is_running_in(closure, frame):
                return CallableMember("function", "", closure)
        return None

    def _build_index(self) -> MemberIndex:
        index: MemberIndex = {code: [] for code in self._index or ()}
        classes = members.subject_classes(self._names)
        methods = [method for cls in classes for method in members.defined_by(cls, self._names)]
        for member in (*methods, *members.subject_functions(self._names)):
            for layer in member.layers(self._names):
                index.setdefault(layer.__code__, []).append((member, layer))
        return index

    def _bind(
        self, member: CallableMember, positional: list[Any], keywords: dict[str, Any]
    ) -> Iterator[_PassedArgument]:
        """Match the values with their parameters, and leave out those that only repeat a default."""
        if member.function not in self._signatures:
            self._signatures[member.function] = members.signature_of(member.function) or inspect.Signature()
        signature = self._signatures[member.function]
        try:
            bound = signature.bind(*positional, **keywords).arguments
        except TypeError:  # a decorator has changed what the function takes
            for value in positional[member.implicit_parameters :]:
                yield _PassedArgument("positional", "*arguments", value)
            for name, value in keywords.items():
                yield _PassedArgument("keyword", name, value)
            return
        parameters = [signature.parameters[name] for name in bound]
        has_star_args = any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters)
        for parameter in parameters[member.implicit_parameters :]:
            form = members.argument_form(parameter, precedes_star_args=has_star_args)
            value = bound[parameter.name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                yield from (_PassedArgument(form, f"*{parameter.name}", item) for item in value)
            elif parameter.kind is parameter.VAR_KEYWORD:
                yield from (_PassedArgument(form, name, item) for name, item in value.items())
            elif form == "positional" or not _is_default(value, parameter.default):
                yield _PassedArgument(form, parameter.name, value)


def _passed_values(frame: FrameType) -> tuple[list[Any], dict[str, Any]]:
    """Return the positional and the keyword arguments of a frame that has just begun."""
    code, variables = frame.f_code, frame.f_locals
    names = iter(code.co_varnames)  # the positional parameters, the keyword-only ones, `*args`, `**kwargs`
    positional = [variables.get(next(names)) for _ in range(code.co_argcount)]
    keyword_names = [next(names) for _ in range(code.co_kwonlyargcount)]
    keywords = {name: variables.get(name) for name in keyword_names}
    if code.co_flags & inspect.CO_VARARGS:
        positional += variables.get(next(names), ())
    if code.co_flags & inspect.CO_VARKEYWORDS:
        keywords |= variables.get(next(names), {})
    return positional, keywords


def _is_running_in(function: FunctionType, frame: FrameType) -> bool:
    """Tell a function from the other closures of the same code, by the variables that it has captured."""
    variables = frame.f_locals
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return all(name not in variables or variables[name] is cell.cell_contents for name, cell in cells)


def _is_default(value: object, default: object) -> bool:
    if value is default:
        return True
    return is_a(value, tuple(SCALARS)) and type(value) is type(default) and value == default


def _awkwardness(value: Expr) -> tuple[bool, int]:
    return not value.is_writable(), value.size()
