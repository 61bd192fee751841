"""Knows which arguments of a call are the text of an exception, a warning or a help page."""

import ast
import builtins
import re
from collections.abc import Sequence
from enum import Enum, auto

from doubleunder.analysis.classes import AnyClass, Classes, ProjectClass
from doubleunder.analysis.names import Names

TAKE_A_MESSAGE = re.compile(r"warnings\.(warn|warn_explicit|deprecated)|typing\.deprecated|sys\.exit")
HELP_KEYWORDS = ("help", "short_help", "help_text", "description", "epilog", "usage", "metavar")
HELP_LIBRARIES = ("argparse", "optparse", "click", "typer", "django", "pydantic", "fastapi")
HELP_METHODS = re.compile(r"add_(argument(_group)?|option|parser|subparsers)|addoption")
EXCEPTION_NAME = re.compile(r".*\.\w*(Error|Exception|Warning)")
HOLD_A_RESULT = ("builtins.StopIteration", "builtins.StopAsyncIteration")
IS_MESSAGE = re.compile(r"(\w*_)?(message|msg)")
MAY_BE_MESSAGE = re.compile(r"(\w*_)?(message|msg|error|reason|detail|hint|description|text)s?")

ArgumentKey = int | str  # an argument's position or keyword


class Destination(Enum):
    """Says where a string ends up."""

    MESSAGE = auto()
    MESSAGE_IF_PROSE = auto()  # a place that takes messages, but also codes and names
    LOGGED = auto()
    HARMLESS = auto()  # a use that doesn't depend on the text, such as `is None`
    TESTED = auto()  # a test of whether it is empty
    DATA = auto()


def destination_of_argument(
    classes: Classes, names: Names, call: ast.Call, key: ArgumentKey
) -> Destination | None:
    """Return what a call does with one of its arguments, or None if the call is not one that takes a message."""
    function = names.qualified(call.func)
    method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    if key in (0, "message") and (TAKE_A_MESSAGE.fullmatch(function) or method == "add_note"):
        return Destination.MESSAGE
    library = function.partition(".")[0]
    if key in HELP_KEYWORDS and (library in HELP_LIBRARIES or HELP_METHODS.fullmatch(method)):
        return Destination.MESSAGE
    match call:
        case ast.Call(ast.Attribute(_, "setdefault"), [ast.Constant("help"), _]) if key == 1:
            return Destination.MESSAGE_IF_PROSE
        case ast.Call(ast.Attribute(parser, "error")):
            return Destination.MESSAGE if classes.of(names, parser) == "argparse.ArgumentParser" else None
        case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__")):
            constructor = names.scope[call]
            bases = exception_lineage(classes, names, names.scope[constructor])[1:]
            return _destination_in_exception(bases, key) if bases else None
    called = classes.named(names, call.func)
    lineage = classes.lineage(called) if called else []
    outside = [ancestor for ancestor in lineage if isinstance(ancestor, str)]
    # What is raised may also be a function's result, and a function's arguments can be anything.
    is_named_like_class = any(name.rpartition(".")[2][:1].isupper() for name in outside)
    is_raised = getattr(names.parent[call], "exc", None) is call
    if (is_raised and is_named_like_class) or any(map(_is_exception, outside)):
        return _destination_in_exception(lineage, key)
    return None


def exception_lineage(classes: Classes, names: Names, scope: ast.AST) -> list[AnyClass]:
    """Return a class and its bases if the scope is an exception's class, and otherwise nothing."""
    if not isinstance(scope, ast.ClassDef):
        return []
    lineage = classes.lineage(ProjectClass(names, scope))
    is_exception = any(isinstance(ancestor, str) and _is_exception(ancestor) for ancestor in lineage)
    return lineage if is_exception else []


def _destination_in_exception(lineage: Sequence[AnyClass], key: ArgumentKey) -> Destination:
    """Return what becomes of an argument to the constructor of the first of these classes."""
    if isinstance(key, int):
        parameters = _constructors_parameters(lineage)
        key = parameters[key] if key < len(parameters) else key
    if isinstance(key, str):
        if IS_MESSAGE.fullmatch(key):
            return Destination.MESSAGE
        return Destination.MESSAGE_IF_PROSE if MAY_BE_MESSAGE.fullmatch(key) else Destination.DATA
    exception, is_first = lineage[0], key == 0
    if exception in HOLD_A_RESULT:
        return Destination.DATA
    if isinstance(exception, str) and exception.startswith("builtins.") and exception != "builtins.KeyError":
        return Destination.MESSAGE if is_first else Destination.MESSAGE_IF_PROSE
    return Destination.MESSAGE_IF_PROSE if is_first else Destination.DATA


def _constructors_parameters(lineage: Sequence[AnyClass]) -> list[str]:
    """Return the positional parameters after `self` of the nearest `__init__` that the project defines."""
    for ancestor in lineage:
        if isinstance(ancestor, ProjectClass):
            match ancestor.names.bound_in(ancestor.node, "__init__"):
                case [ast.FunctionDef(args=arguments), *_]:
                    return [parameter.arg for parameter in (*arguments.posonlyargs, *arguments.args)][1:]
                case [_, *_]:
                    return []
    return []


def _is_exception(qualified_name: str) -> bool:
    builtin = getattr(builtins, qualified_name.removeprefix("builtins."), None)
    is_builtin = isinstance(builtin, type) and issubclass(builtin, BaseException)
    return is_builtin or bool(EXCEPTION_NAME.fullmatch(qualified_name))
