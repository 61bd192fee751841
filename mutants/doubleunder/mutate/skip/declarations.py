"""Finds the code that is there for type checkers and packaging tools."""

import ast
import re
from collections.abc import Iterator

from doubleunder.analysis.classes import unsubscripted
from doubleunder.analysis.idioms import is_stub, is_type_checking
from doubleunder.analysis.imports import Imports
from doubleunder.analysis.names import Names, is_none
from doubleunder_worker.source.syntax import Function, Outline
from doubleunder_worker.source.text import Span

TYPE_MAKERS = frozenset(
    {
        "typing.TypeVar",
        "typing.ParamSpec",
        "typing.TypeVarTuple",
        "typing.NewType",
        "typing.TypeAliasType",
        "typing.TypedDict",
        "typing.ForwardRef",
    }
)
TAKE_A_TYPE = {"typing.cast": 0, "typing.assert_type": 1}  # each with the position of that argument
TYPE = re.compile(
    r"((\w+\.)*typing|collections\.abc)\.\w+|collections\.(deque|defaultdict|OrderedDict|Counter|ChainMap)"
    r"|re\.(Pattern|Match)|os\.PathLike"
    r"|builtins\.(bool|int|float|complex|str|bytes|bytearray|list|tuple|dict|set|frozenset|type|object)"
)
PART_OF_A_TYPE = (ast.Subscript, ast.BinOp, ast.Tuple, ast.List, ast.keyword)
METADATA = re.compile(
    r"__(all|version(_info|_tuple)?|authors?|(author_|maintainer_)?email|maintainers?|contact|credits|copyright"
    r"|licen[cs]e|status|title|summary|description|url|uri|homepage|date|revision|build|commit_id|docformat)__"
)


def metadata(outline: Outline, names: Names) -> Iterator[Span]:
    """Yield the span of each statement that sets a module's `__version__`, `__all__` or the like."""
    for node in names.nodes:
        match node:
            case ast.Assign(targets):
                pass
            case ast.AnnAssign(target) | ast.AugAssign(target):
                targets = [target]
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__") as target))):
                targets = [target]
            case _:
                continue
        is_metadata = any(isinstance(name, ast.Name) and METADATA.fullmatch(name.id) for name in targets)
        if is_metadata and names.scope[node] is names.tree:
            yield outline.span(node)


def for_type_checkers(outline: Outline, names: Names, imports: Imports) -> Iterator[Span]:
    """Yield the spans of the code that only a type checker acts on."""
    for node in names.nodes:
        yield from map(outline.span, getattr(node, "type_params", ()))
        match node:
            case ast.If(test, body) if is_type_checking(names, test):
                _, end = outline.block_span(body)
                yield outline.start(node), end
            case ast.If(ast.UnaryOp(ast.Not(), test), _, otherwise) if is_type_checking(names, test):
                yield outline.condition_span(node)
                if otherwise:
                    yield outline.block_span(otherwise)
            case ast.Call():
                yield from map(outline.span, _type_arguments(names, node))
            case ast.ClassDef(bases=bases):
                generic = (base for base in bases if isinstance(base, ast.Subscript))
                yield from (outline.span(base.slice) for base in generic if not _has_call(base))
            case ast.stmt() if _is_alias(names, imports, node) or _is_only_a_signature(names, node):
                yield outline.block_span([node])


def _type_arguments(names: Names, call: ast.Call) -> list[ast.expr]:
    """Return the argument that is a type, if the call is one of `cast` or `assert_type`."""
    position = TAKE_A_TYPE.get(names.qualified(call.func))
    if position is None or names.is_interpolated(call):
        return []
    by_keyword = [keyword.value for keyword in call.keywords if keyword.arg == "typ"]
    return [*call.args[position : position + 1], *by_keyword]


def _is_only_a_signature(names: Names, statement: ast.stmt) -> bool:
    """Say whether the statement is an overload, or a method without a body in a protocol."""
    if not isinstance(statement, Function):
        return False
    if "typing.overload" in map(names.qualified, statement.decorator_list):
        return True
    bases = map(unsubscripted, getattr(names.scope[statement], "bases", ()))
    return "typing.Protocol" in map(names.qualified, bases) and is_stub(names, statement)


def _is_alias(names: Names, imports: Imports, statement: ast.stmt) -> bool:
    """Say whether the statement defines a type alias, a type variable or the `TYPE_CHECKING` flag."""
    match statement:
        case ast.Assign([ast.Name()], ast.Call(function)):
            return names.qualified(function) in TYPE_MAKERS
        case ast.Assign([ast.Name() as name], value):
            if is_type_checking(names, name):
                return True
            return _is_type(names, value) and not _acts_at_run_time(names, imports, name, value)
        case ast.AnnAssign(ast.Name() as name, annotation, ast.expr() as value):
            return names.qualified(annotation) == "typing.TypeAlias" and not _acts_at_run_time(
                names, imports, name, value
            )
    if type(statement).__name__ == "TypeAlias":  # Python 3.11 has no such class
        return not _acts_at_run_time(names, imports, vars(statement)["name"], vars(statement)["value"])
    return False


def _is_type(names: Names, node: ast.expr, *, is_in_union: bool = False) -> bool:
    """Say whether an expression can only be a type. A bare `int` may be a converter, and `A | B` two flags."""
    match node:
        case ast.Subscript(generic):
            return bool(TYPE.fullmatch(names.qualified(generic))) or _is_generic_alias(names, generic)
        case ast.BinOp(left, ast.BitOr(), right):
            return _is_type(names, right, is_in_union=True) or _is_type(names, left, is_in_union=True)
    name = names.qualified(node)
    if is_in_union:
        return is_none(node) or bool(TYPE.fullmatch(name))
    return name == "typing.Any"


def _is_generic_alias(names: Names, node: ast.expr) -> bool:
    """Say whether a name only ever stands for something like `dict[str, T]`."""
    if not isinstance(node, ast.Name):
        return False
    values = [names.assigned(binding) for binding in names.bindings(node.id, node)]
    return bool(values) and all(
        isinstance(value, ast.Subscript) and TYPE.fullmatch(names.qualified(value.value)) for value in values
    )


def _acts_at_run_time(names: Names, imports: Imports, alias: ast.Name, value: ast.expr) -> bool:
    """Say whether an alias holds a validator, is used by a field, or is given to the likes of `isinstance`."""
    uses = names.read_in(*names.variable(alias.id, alias))
    return (
        _has_call(value) or any(_is_inspected(names, use) for use in uses) or imports.is_in_a_field(alias.id)
    )


def _is_inspected(names: Names, use: ast.Name) -> bool:
    """Say whether this use of an alias treats it as a value, and not as part of an annotation or another alias."""
    user = next(ancestor for ancestor in names.ancestors(use) if not isinstance(ancestor, PART_OF_A_TYPE))
    if isinstance(user, ast.Call):
        return names.qualified(user.func) not in TYPE_MAKERS | TAKE_A_TYPE.keys()
    return isinstance(user, ast.expr | ast.Return)


def _has_call(expression: ast.expr) -> bool:
    return any(isinstance(node, ast.Call) for node in ast.walk(expression))
