"""Which arguments of a call are the text of an exception, a warning or a help page."""

import ast
import builtins
import re
from collections.abc import Sequence
from enum import Enum, auto

from doubleunder.analysis.classes import Class, Classes, Kind
from doubleunder.analysis.names import Names

TAKE_A_MESSAGE = re.compile(r"warnings\.(warn|warn_explicit|deprecated)|typing\.deprecated|sys\.exit")
HELP_KEYWORDS = ("help", "short_help", "help_text", "description", "epilog", "usage")
HELP_LIBRARIES = ("argparse", "optparse", "click", "typer", "django")
HELP_METHODS = re.compile(r"add_(argument(_group)?|option|parser|subparsers)|addoption")
EXCEPTION_NAME = re.compile(r".*\.\w*(Error|Exception|Warning)")
HOLD_A_RESULT = ("builtins.StopIteration", "builtins.StopAsyncIteration")
IS_MESSAGE = re.compile(r"(\w*_)?(message|msg)")
MAY_BE_MESSAGE = re.compile(r"(\w*_)?(message|msg|error|reason|detail|hint|description|text)s?")

Key = int | str  # an argument's position or keyword


class End(Enum):
    """Where a string ends up."""

    MESSAGE = auto()
    MESSAGE_IF_PROSE = auto()  # where a code or a name may go as well
    LOGGED = auto()
    HARMLESS = auto()  # such as a `repr`, which doesn't make it a message and doesn't make it data
    TESTED = auto()  # for being empty
    SHARED = auto()  # in an attribute or a global, which other modules can read
    DATA = auto()


def end_of_argument(classes: Classes, names: Names, call: ast.Call, key: Key) -> End | None:
    """None if the call is not one that takes a message."""
    name, method = names.qualified(call.func), getattr(call.func, "attr", "")
    if key in (0, "message") and (TAKE_A_MESSAGE.fullmatch(name) or method == "add_note"):
        return End.MESSAGE
    if key in HELP_KEYWORDS and (name.partition(".")[0] in HELP_LIBRARIES or HELP_METHODS.fullmatch(method)):
        return End.MESSAGE
    match call:
        case ast.Call(ast.Attribute(_, "setdefault"), [ast.Constant("help"), _]) if key == 1:
            return End.MESSAGE_IF_PROSE
        case ast.Call(ast.Attribute(parser, "error")):
            return End.MESSAGE if classes.of(names, parser) == "argparse.ArgumentParser" else None
        case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__")):
            bases = exception_lineage(classes, names, names.scope[names.scope[call]])[1:]
            return _of_exception(bases, key) if bases else None
    kind = classes.named(names, call.func)
    lineage = classes.lineage(kind) if isinstance(kind, Class) else [kind] if kind else []
    outside = [kind for kind in lineage if isinstance(kind, str)]
    # What is raised may be a function's result, and its arguments anything.
    is_class = any(kind.rpartition(".")[2][:1].isupper() for kind in outside)
    is_raised = getattr(names.parent[call], "exc", None) is call
    return (
        _of_exception(lineage, key) if (is_raised and is_class) or any(map(_is_exception, outside)) else None
    )


def exception_lineage(classes: Classes, names: Names, scope: ast.AST) -> list[Kind]:
    """Empty unless the scope is an exception's class."""
    lineage = classes.lineage(Class(names, scope)) if isinstance(scope, ast.ClassDef) else []
    return lineage if any(isinstance(kind, str) and _is_exception(kind) for kind in lineage) else []


def parameter(function: ast.FunctionDef, key: Key, *, is_bound: bool) -> str | None:
    positional = [each.arg for each in (*function.args.posonlyargs, *function.args.args)][is_bound:]
    if isinstance(key, int):
        return positional[key] if key < len(positional) else None
    return key if key in (*positional, *(each.arg for each in function.args.kwonlyargs)) else None


def _of_exception(lineage: Sequence[Kind], key: Key) -> End:
    """What becomes of an argument to the constructor of the first of these classes."""
    constructors = (
        each
        for kind in lineage
        if isinstance(kind, Class)
        for each in kind.names.bound_in(kind.node, "__init__")
    )
    if isinstance(constructor := next(constructors, None), ast.FunctionDef):
        key = parameter(constructor, key, is_bound=True) or key
    if isinstance(key, str):
        if IS_MESSAGE.fullmatch(key):
            return End.MESSAGE
        return End.MESSAGE_IF_PROSE if MAY_BE_MESSAGE.fullmatch(key) else End.DATA
    kind = lineage[0]
    if kind in HOLD_A_RESULT:
        return End.DATA
    if isinstance(kind, str) and kind.startswith("builtins.") and kind != "builtins.KeyError":
        return End.MESSAGE_IF_PROSE if key else End.MESSAGE
    return End.DATA if key else End.MESSAGE_IF_PROSE


def _is_exception(name: str) -> bool:
    kind = getattr(builtins, name.removeprefix("builtins."), None)
    is_builtin = isinstance(kind, type) and issubclass(kind, BaseException)
    return is_builtin or bool(EXCEPTION_NAME.fullmatch(name))
