"""Chooses the traps that show when an edit can first make a difference, and how to make it in a loaded module."""

import ast
import warnings
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from doubleunder.analysis.sites import Effects
from doubleunder.analysis.syntax import FILENAME, UNCOMPILABLE, Function, Span, first_line
from doubleunder.model import edits
from doubleunder.model.edits import Edit
from doubleunder.model.mutant import Footprint, Site
from doubleunder_worker.protocol import Swap, Trap

MAX_PARSED_CHARACTERS = 2000  # for each mutant; beyond that, its statement's trap will do
SLOTS = (
    ast.List,
    ast.Tuple,
    ast.Set,
    ast.Dict,
    ast.Call,
)  # each expression in one is whole, whatever its edit
HARMLESS = (ast.Constant, ast.BoolOp, ast.UnaryOp, ast.BinOp, ast.Compare, ast.IfExp, ast.Tuple)


class Footprints:
    """Of the edits to one file."""

    def __init__(self, effects: Effects) -> None:
        self.effects, self.outline, self.source = effects, effects.outline, effects.source
        self._parts = cache(lambda node: sorted(_placed_parts(node), key=lambda part: self._span(part[0])))

    def of(self, site: Site, changes: Sequence[Edit], *, shifts_lines: bool) -> Footprint:
        start = self.source.line_starts[site.first - 1]
        around = self.outline.enclosing(start, start)
        if not around or (site.at_load and not site.is_contained):
            module = Trap(site.file, "module")
            return Footprint(module, module, None, shifts_lines)
        reach = self._trap("statement", around[-1])
        if not site.is_contained:
            return Footprint(reach, reach, "code", shifts_lines)
        [edit] = changes
        chain = self.outline.enclosing(edit.start, edit.end)
        if not site.at_load:
            return Footprint(reach, self._expression(chain, edit) or reach, "code", shifts_lines)
        if trap := self._default(chain[-1], edit):
            return Footprint(reach, trap, "default", shifts_lines)
        return Footprint(reach, reach, None, shifts_lines)

    def swap(self, footprint: Footprint, changes: Sequence[Edit]) -> Swap:
        file, trap = self.source.file, footprint.effect
        if footprint.swap == "code":
            old, new, flags = self.effects.excerpts(changes)
            return Swap(file=file, kind="code", old=old, new=new, number=flags)
        node = self._nodes[trap.node]
        new = self._edited(dict(_defaults(node))[trap.detail[0]], changes[0])
        return Swap(file=file, kind="default", old=trap.detail[0], new=new, number=first_line(node))

    def _default(self, function: ast.stmt, edit: Edit) -> Trap | None:
        for name, value in _defaults(function):
            if self._holds(value, edit) and not name.startswith("__"):
                with suppress(TypeError, *UNCOMPILABLE):
                    ast.literal_eval(self._edited(value, edit))
                    return self._trap("default", function, name, repr(ast.literal_eval(value)))
        return None

    def _expression(self, chain: list[ast.stmt], edit: Edit) -> Trap | None:
        """An infection, if the edit lies in an expression without effects. Otherwise, the smallest that it changes."""
        root, role = self._slot(chain[-1], edit)
        if root is None or len(text := self._edited(root, edit)) > MAX_PARSED_CHARACTERS:
            return None
        try:
            with warnings.catch_warnings(action="ignore"):
                path = list(_descend(root, ast.parse(f"({text})", FILENAME, "eval").body, role))
        except UNCOMPILABLE:
            return None
        scopes = [each for each in chain if isinstance(each, Function | ast.ClassDef)]
        in_function = scopes and isinstance(scopes[-1], Function) and scopes[-1] is not chain[-1]
        for old, new, role in path if in_function else ():
            if _is_harmless(old) and _is_harmless(new) and not isinstance(old, ast.Tuple):
                if _names(old) and _names(new) <= _names(old):
                    return self._trap("infection", old, ast.unparse(new), role)
                break
        return self._trap("expression", path[-1][0]) if path else None

    def _slot(self, node: Any, edit: Edit, role: str = "value") -> tuple[ast.expr | None, str]:
        """The smallest expression around the edit that can be parsed on its own."""
        if not isinstance(node, ast.expr) or isinstance(node, SLOTS):
            parts = self._parts(node)
            if place := bisect(parts, edit.start, key=lambda part: self._span(part[0])[0]):
                part, its_role = parts[place - 1]
                if self._holds(part, edit) and (found := self._slot(part, edit, its_role))[0]:
                    return found
        return node if isinstance(node, ast.expr) else None, role

    def _span(self, node: ast.AST) -> Span:
        """An edit to a condition may take its brackets with it."""
        statement = self._conditions.get(node)
        return self.outline.condition_span(statement) if statement else self.outline.span(node)

    def _holds(self, node: ast.AST, edit: Edit) -> bool:
        start, end = self._span(node)
        return start <= edit.start and edit.end <= end

    def _edited(self, node: ast.AST, edit: Edit) -> str:
        start, end = self._span(node)
        return edits.apply(
            self.source.text[start:end], [edit._replace(start=edit.start - start, end=edit.end - start)]
        )

    def _trap(self, kind: Any, node: ast.AST, *detail: str) -> Trap:
        return Trap(self.source.file, kind, self._numbers[node], detail)

    @cached_property
    def _nodes(self) -> list[Any]:
        return list(ast.walk(self.outline.tree))

    @cached_property
    def _conditions(self) -> dict[ast.AST, ast.If | ast.While]:
        return {node.test: node for node in self._nodes if isinstance(node, ast.If | ast.While)}

    @cached_property
    def _numbers(self) -> dict[ast.AST, int]:
        return {node: number for number, node in enumerate(self._nodes)}


def _placed_parts(node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """The nearest nodes below it that have a place in the text and may hold an expression, with their roles."""
    for child in ast.iter_child_nodes(node):
        if not hasattr(child, "lineno"):
            yield from _placed_parts(child)
        elif not isinstance(child, ast.pattern | ast.Starred):
            is_tested = child in (getattr(node, "test", None), getattr(node, "guard", None))
            yield child, "condition" if is_tested else "value"


def _descend(old: Any, new: Any, role: str) -> Iterator[tuple[ast.expr, ast.expr, str]]:
    """Each pair of expressions that holds all the difference between the two, outermost first."""
    if isinstance(old, ast.expr) and isinstance(new, ast.expr):
        if isinstance(old, ast.Starred | ast.Slice) or not isinstance(
            getattr(old, "ctx", ast.Load()), ast.Load
        ):
            return
        if isinstance(old, ast.Tuple) and any(isinstance(each, ast.Slice) for each in old.elts):
            return
        yield old, new, role
    if type(old) is not type(new) or isinstance(old, ast.JoinedStr) or type(old).__name__ == "TemplateStr":
        return
    differing = [(one, other) for one, other in _paired_fields(old, new) if _dump(one) != _dump(other)]
    if len(differing) == 1 and all(isinstance(each, ast.AST) for each in differing[0]):
        [(one, other)] = differing
        is_tested = (
            one is getattr(old, "test", None)
            or one in getattr(old, "ifs", ())
            or isinstance(getattr(old, "op", None), ast.Not)
            or (isinstance(old, ast.BoolOp) and role == "condition")
        )
        yield from _descend(one, other, "condition" if is_tested else "value")


def _paired_fields(old: ast.AST, new: ast.AST) -> Iterator[tuple[Any, Any]]:
    for (_, one), (_, other) in zip(ast.iter_fields(old), ast.iter_fields(new), strict=True):
        if isinstance(one, list) and len(one) == len(other):
            yield from zip(one, other, strict=True)
        else:
            yield one, other


def _dump(value: object) -> object:
    if isinstance(value, list):
        return list(map(_dump, value))
    return ast.dump(value) if isinstance(value, ast.AST) else repr(value)


def _is_harmless(node: ast.AST) -> bool:
    """Whether evaluating it on plain values can have no effect, and takes no time."""
    match node:
        case ast.Name(name):
            return not name.startswith("__")
        case ast.Attribute(value, name):
            return not name.startswith("__") and _is_harmless(value)
        case ast.Call(ast.Name("len" | "isinstance"), arguments, []):
            return all(map(_is_harmless, arguments))
        case ast.BinOp(op=ast.Pow() | ast.LShift()):
            return False
    children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return isinstance(node, HARMLESS) and all(map(_is_harmless, children))


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _defaults(function: ast.AST) -> list[tuple[str, ast.expr]]:
    if not isinstance(function, Function):
        return []
    arguments = function.args
    positional = zip(
        reversed(arguments.posonlyargs + arguments.args), reversed(arguments.defaults), strict=False
    )
    pairs = [*positional, *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)]
    return [(argument.arg, value) for argument, value in pairs if value]
