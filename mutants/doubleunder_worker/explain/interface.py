"""Lists what the subject offers to its users: its public functions, classes, methods and constants."""

import enum
import inspect
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from . import members
from .annotations import ParameterValues
from .expressions import CONTAINER_FORMS, Expr
from .introspect import CLOCK_FIELDS, SCALARS, is_a, type_name_of
from .members import CallableMember
from .mentions import is_public, mention
from .names import SubjectNames, exports
from .protocol import PublicConstant, PublicFunction, PublicInterface, PublicParameter
from .source import COMPARISONS, is_public_member
from .values import CONSTRUCTOR_ARGUMENTS, ValueEncoder

_STARS: dict[object, str] = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
_DATA_CLASSES = (*SCALARS, *CONTAINER_FORMS, *CLOCK_FIELDS, *CONSTRUCTOR_ARGUMENTS)


def describe(
    names: SubjectNames, import_lines: frozenset[int], unimportable: dict[str, str]
) -> PublicInterface:
    """Describe the subject's modules that are loaded now."""
    classes = members.subject_classes(names)
    return PublicInterface(
        functions=_functions(names, classes),
        constants=(*_module_constants(names), *_enum_members(names, classes)),
        bases={type_name_of(cls): tuple(map(type_name_of, cls.__mro__[1:-1])) for cls in classes},
        import_lines=import_lines,
        unimportable=unimportable,
    )


def _functions(names: SubjectNames, classes: list[type]) -> tuple[PublicFunction, ...]:
    """Describe all that can be called. A method that several classes inherit is listed once, with all of them."""
    parameter_values = ParameterValues(names)
    candidates: list[tuple[CallableMember, type | None]] = []
    candidates += [(member, None) for member in members.subject_functions(names)]
    candidates += [(member, cls) for cls in classes for member in _members_with_inherited(cls, names)]
    functions: dict[tuple[str, str], PublicFunction] = {}
    for member, cls in candidates:
        key = member.key(names, cls)
        if key is None or not (is_public(key) if member.form == "call" else is_public_member(member.name)):
            continue
        function = functions.get((key, member.form)) or _function(key, member, cls, names, parameter_values)
        if function is None:
            continue
        if cls is not None and member.form != "call":
            function = function._replace(receiver_types=(*function.receiver_types, type_name_of(cls)))
        functions[key, member.form] = function
    return tuple(functions.values())


def _members_with_inherited(cls: type, names: SubjectNames) -> Iterator[CallableMember]:
    if not issubclass(cls, enum.Enum) and not inspect.isabstract(cls):
        yield CallableMember("constructor", "__init__", cls.__init__, cls)
    overridden = {"__init__"}
    for base in cls.__mro__:
        yield from (member for member in members.defined_by(base, names) if member.name not in overridden)
        overridden.update(vars(base))
    for name in COMPARISONS:  # `dataclass` or `total_ordering` may have written them
        function = getattr(cls, name)
        if type(function) is FunctionType and not names.is_subject_function(function):
            yield CallableMember("method", name, function, cls)


def _function(
    key: str, member: CallableMember, cls: type | None, names: SubjectNames, values: ParameterValues
) -> PublicFunction | None:
    """Describe one member, apart from its receivers. Return None if its signature can't be read."""
    layers = member.layers(names)
    is_generated = member.role == "constructor" and not layers  # as the constructor of a dataclass is
    signature = members.signature_of(cls if is_generated else member.function)
    if signature is None:
        return None
    module = layers[-1].__module__ if layers else getattr(cls, "__module__", "")
    implicit = 0 if is_generated else member.implicit_parameters
    parameters = tuple(
        PublicParameter(
            name=_STARS.get(parameter.kind, "") + parameter.name,
            is_required=parameter.default is parameter.empty and parameter.kind not in _STARS,
            form=members.argument_form(parameter),
            options=values.options(parameter, module),
            default=values.default(parameter),
            guesses=values.guesses(parameter, layers[-1]) if layers else (),
        )
        for parameter in list(signature.parameters.values())[implicit:]
    )
    return PublicFunction(
        key=key,
        form=member.form,
        parameters=parameters,
        receiver_types=(),
        constructs=type_name_of(cls) if cls is not None and member.role == "constructor" else "",
        file=next((file for file, name in names.module_of_file.items() if name == module), ""),
    )


def _module_constants(names: SubjectNames) -> Iterator[PublicConstant]:
    """Yield the public variables that hold data. One that a package imports from its module is yielded once."""
    seen: set[tuple[str, int]] = set()
    for module in names.loaded_modules():
        if not is_public(module.__name__):
            continue
        for name, value in exports(module):
            if not _is_data(value, names) or (name, id(value)) in seen:
                continue
            seen.add((name, id(value)))
            key = f"{module.__name__}:{name}"
            reference = Expr("verbatim", mention(key), type_name=type_name_of(type(value)))
            encoded = reference if names.owns(type(value)) else ValueEncoder(names).encode(value)
            yield PublicConstant(name, reference, encoded, is_exported="__all__" in vars(module))


def _enum_members(names: SubjectNames, classes: list[type]) -> Iterator[PublicConstant]:
    for cls in classes:
        if issubclass(cls, enum.Enum) and names.has_public_key(cls):
            for member in cls:
                reference = ValueEncoder(names).encode(member)
                yield PublicConstant(member.name, reference, reference, is_exported=False)


def _is_data(value: Any, names: SubjectNames) -> bool:
    if value is None or type(value) is bool:
        return False
    return type(value) in _DATA_CLASSES or (names.owns(type(value)) and not is_a(value, enum.Enum))
