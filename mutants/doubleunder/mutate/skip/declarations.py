"""Code that is there for type checkers and packaging tools, and files that a program wrote."""

import ast
import re
from collections.abc import Iterator

from doubleunder.analysis.classes import unsubscripted
from doubleunder.analysis.names import Names, is_none
from doubleunder.mutate.operators.deletable import is_stub
from doubleunder.mutate.operators.structure import is_type_checking
from doubleunder_worker.source.syntax import Function, Outline, matched
from doubleunder_worker.source.text import Span

TYPE_MAKERS = frozenset(
    f"typing.{name}"
    for name in (
        "TypeVar",
        "ParamSpec",
        "TypeVarTuple",
        "NewType",
        "TypeAliasType",
        "TypedDict",
        "ForwardRef",
    )
)
TAKE_A_TYPE = {"typing.cast": 0, "typing.assert_type": 1}  # and at which position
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
HANDS_OFF = (  # this file, and not "the order" or "them"
    r"\bdo(n't| not) (edit|modify|change)\b"
    r"(?! +(the|them|these|those|its|their|an?|any)\b(?! +(file|code|module|class|contents?)\b))"
)
GENERATED = re.compile(
    rf"@generated\b|\bgenerated\b(?s:.*){HANDS_OFF}|{HANDS_OFF}(?s:.*)\bgenerated\b", re.IGNORECASE
)
GENERATED_BY = re.compile(
    r"^#\s*(this )?(file |code |module )?(is |was )?((auto-?|automatically )generated\b|generated (by|with)\b)",
    re.IGNORECASE | re.MULTILINE,
)
HEADER = re.compile(r"(?:\s|#[^\r\n]*)*+")


def generated(outline: Outline, names: Names) -> Iterator[Span]:
    """The whole file, or nothing. A mark counts only above the code, or in the docstring's first paragraph."""
    header = matched(HEADER, outline.source.text, 0)[0]
    summary = (ast.get_docstring(outline.tree) or "").partition("\n\n")[0]
    is_marked = GENERATED.search(header) or GENERATED_BY.search(header) or GENERATED.search(summary)
    bases = (base for node in outline.tree.body if isinstance(node, ast.ClassDef) for base in node.bases)
    if is_marked or "django.db.migrations.Migration" in map(names.qualified, bases):
        yield 0, len(outline.source.text)


def metadata(outline: Outline, names: Names) -> Iterator[Span]:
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
        if names.scope[node] is names.tree and any(
            METADATA.fullmatch(getattr(each, "id", "")) for each in targets
        ):
            yield outline.span(node)


def for_type_checkers(outline: Outline, names: Names) -> Iterator[Span]:
    for node in names.nodes:
        yield from map(outline.span, getattr(node, "type_params", ()))
        match node:
            case ast.If(test, body) if is_type_checking(names, test):
                yield outline.start(node), outline.block_span(body)[1]
            case ast.If(ast.UnaryOp(ast.Not(), test), _, otherwise) if is_type_checking(names, test):
                yield outline.condition_span(node)
                yield from [outline.block_span(otherwise)] if otherwise else []
            case ast.Call(function, arguments) if (name := names.qualified(function)) in TAKE_A_TYPE:
                if not names.is_interpolated(node):
                    yield from map(outline.span, arguments[TAKE_A_TYPE[name] :][:1])
                    yield from (outline.span(each.value) for each in node.keywords if each.arg == "typ")
            case ast.ClassDef(bases=bases):
                generic = (base for base in bases if isinstance(base, ast.Subscript))
                yield from (outline.span(base.slice) for base in generic if not _has_call(base))
            case ast.stmt() if _is_alias(names, node) or _is_only_a_signature(names, node):
                yield outline.block_span([node])


def _is_only_a_signature(names: Names, node: ast.stmt) -> bool:
    if not isinstance(node, Function):
        return False
    bases = map(unsubscripted, getattr(names.scope[node], "bases", ()))
    in_protocol = "typing.Protocol" in map(names.qualified, bases)
    return "typing.overload" in map(names.qualified, node.decorator_list) or (
        in_protocol and is_stub(names, node)
    )


def _is_alias(names: Names, statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name()], ast.Call(function)):
            return names.qualified(function) in TYPE_MAKERS
        case ast.Assign([ast.Name() as name], value):
            is_declared = is_type_checking(names, name)
            return is_declared or (_is_type(names, value) and _is_only_named(names, name, value))
        case ast.AnnAssign(ast.Name() as name, annotation, ast.expr() as value):
            return names.qualified(annotation) == "typing.TypeAlias" and _is_only_named(names, name, value)
    return type(statement).__name__ == "TypeAlias"


def _is_type(names: Names, node: ast.expr, *, is_option: bool = False) -> bool:
    """A bare `int` may as well be a converter, and `A | B` two flags."""
    match node:
        case ast.Subscript(generic):
            return bool(TYPE.fullmatch(names.qualified(generic))) or _is_generic_alias(names, generic)
        case ast.BinOp(left, ast.BitOr(), right):
            return any(is_none(side) or _is_type(names, side, is_option=True) for side in (left, right))
    name = names.qualified(node)
    return bool(TYPE.fullmatch(name)) if is_option else name == "typing.Any"


def _is_generic_alias(names: Names, node: ast.expr) -> bool:
    values = (
        [names.assigned(each) for each in names.bindings(node.id, node)] if isinstance(node, ast.Name) else []
    )
    return bool(values) and all(
        isinstance(value, ast.Subscript) and TYPE.fullmatch(names.qualified(value.value)) for value in values
    )


def _is_only_named(names: Names, alias: ast.Name, value: ast.expr) -> bool:
    """An alias is data once it holds a validator, or is given to the likes of `isinstance` and `get_args`."""
    uses = names.read_in(*names.variable(alias.id, alias))
    return not _has_call(value) and not any(_is_inspected(names, use) for use in uses)


def _is_inspected(names: Names, use: ast.Name) -> bool:
    user = next(each for each in names.ancestors(use) if not isinstance(each, PART_OF_A_TYPE))
    if isinstance(user, ast.Call):
        return names.qualified(user.func) not in TYPE_MAKERS | TAKE_A_TYPE.keys()
    return isinstance(user, ast.expr | ast.Return)


def _has_call(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Call) for each in ast.walk(node))
