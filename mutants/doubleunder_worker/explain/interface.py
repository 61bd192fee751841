"""Lists what the subject offers to its users: functions, classes, methods and constants."""

import enum
import inspect
from collections.abc import Iterator
from typing import Any

from . import members
from .annotations import Annotations
from .members import Member
from .names import Names, exports, is_a, is_public, kind_of
from .protocol import Constant, Expr, Function, Interface, Parameter, mention
from .source import OPERATORS
from .values import BUILT_FROM, CLOCK_FIELDS, CONTAINERS, SCALARS, Encoder

STARS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def survey(names: Names, import_lines: frozenset[int], unimportable: dict[str, str]) -> Interface:
    classes, annotations = members.classes(names), Annotations(names)
    found: dict[tuple[str, str], Function] = {}
    inherited = ((member, cls) for cls in classes for member in _members(cls, names))
    for member, cls in (*((each, None) for each in members.functions(names)), *inherited):
        key = member.key(names, cls)
        if key is None or not (is_public(key) if member.form == "call" else _is_offered(member.name)):
            continue
        owners = (kind_of(cls),) if cls and member.form != "call" else ()
        if earlier := found.get((key, member.form)):
            found[key, member.form] = earlier._replace(owners=earlier.owners + owners)
        elif function := _function(key, member, cls, owners, annotations):
            found[key, member.form] = function
    return Interface(
        functions=tuple(found.values()),
        constants=tuple(_constants(names, classes)),
        bases={kind_of(cls): tuple(map(kind_of, cls.__mro__[1:-1])) for cls in classes},
        import_lines=import_lines,
        unimportable=unimportable,
    )


def _is_offered(name: str) -> bool:
    return not name.startswith("_") or name in OPERATORS or name == "__call__"


def _members(cls: type, names: Names) -> Iterator[Member]:
    if not issubclass(cls, enum.Enum) and not inspect.isabstract(cls):
        yield Member("constructor", "__init__", cls.__init__, cls)
    seen = {"__init__"}
    for owner in cls.__mro__:
        yield from (each for each in members.defined_by(owner, names) if each.name not in seen)
        seen |= vars(owner).keys()


def _function(
    key: str, member: Member, cls: type | None, owners: tuple[str, ...], annotations: Annotations
) -> Function | None:
    names, layers = annotations.names, member.layers(annotations.names)
    is_generated = member.role == "constructor" and not layers  # as for a dataclass
    signature = members.signature(cls if is_generated else member.function)
    if signature is None:
        return None
    home = layers[-1].__module__ if layers else str(cls and cls.__module__)
    taken = list(signature.parameters.values())[member.takes_self and not is_generated :]
    parameters = tuple(
        Parameter(
            STARS.get(each.kind, "") + each.name,  # type: ignore[call-overload]
            each.default is each.empty and each.kind not in STARS,
            members.style(each),
            annotations.options(each, home),
            None if each.default is each.empty else annotations.encoder.encode(each.default),
            annotations.guesses(each, layers[-1]) if layers else (),
        )
        for each in taken
    )
    builds = kind_of(cls) if cls and member.role == "constructor" else ""
    file = next((file for file, module in names.modules.items() if module == home), "")
    return Function(key, member.form, parameters, owners, builds, file)


def _constants(names: Names, classes: list[type]) -> Iterator[Constant]:
    seen: set[tuple[str, int]] = set()
    for module in names.loaded():
        for name, value in exports(module) if is_public(module.__name__) else ():
            if _is_data(value, names) and (name, id(value)) not in seen:
                seen.add((name, id(value)))
                reference = Expr("name", mention(f"{module.__name__}:{name}"), kind=kind_of(type(value)))
                written = reference if names.owns(type(value)) else Encoder(names).encode(value)
                yield Constant(name, reference, written, "__all__" in vars(module))
    for cls in classes:
        if issubclass(cls, enum.Enum) and is_public(names.of(cls) or "_"):
            for member in cls:
                reference = Encoder(names).encode(member)
                yield Constant(member.name, reference, reference, is_exported=False)


def _is_data(value: Any, names: Names) -> bool:
    is_plain = type(value) in (*SCALARS, *CONTAINERS, *CLOCK_FIELDS, *BUILT_FROM) and type(value) is not bool
    return value is not None and (is_plain or (names.owns(type(value)) and not is_a(value, enum.Enum)))
