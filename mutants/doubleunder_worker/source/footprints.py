"""Chooses the traps that show when an edit can first make a difference, and how to make it in a loaded module.

A trap names its node by its number in `ast.walk`, and Python versions parse f-strings into different nodes.
So a trap must be chosen by the same Python that lays it.
"""

import ast
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from ..protocol import Swap, Trap
from ..wire import message
from .edits import Edit
from .excerpts import Excerpts
from .expressions import ChangedExpression, Role, changed_expressions, depth, is_harmless
from .places import Footprint, Site
from .syntax import FILENAME, UNCOMPILABLE, Function, first_line, outline_of
from .text import Source, Span

# An expression is parsed and compared anew for each of its mutants. Beyond these limits, its statement's trap will do.
MAX_PARSED_CHARACTERS = 2000
MAX_DEPTH = 40
# Each item of these is an expression of its own, and no edit of the item can change how the rest is parsed.
CONTAINERS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Call)


@message
class EditsAtSite(NamedTuple):
    """Holds one mutant's edits to one file."""

    site: Site
    edits: tuple[Edit, ...]
    shifts_lines: bool


def footprints(source: Source, wanted: Sequence[EditsAtSite]) -> list[Footprint]:
    """Return the footprint of each mutant's edits to a file."""
    finder = _finder(source)
    return [finder.footprint(*edits_at_site) for edits_at_site in wanted]


def swap(source: Source, footprint: Footprint, edits: Sequence[Edit]) -> Swap:
    """Return the instructions for making these edits in the loaded module. The footprint must allow a swap."""
    return _finder(source).swap(footprint, edits)


class _Part(NamedTuple):
    node: Any
    role: Role


class _FootprintFinder:
    """Finds the footprints and swaps of the edits to one file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.outline = outline_of(source)
        self._excerpts = Excerpts(self.outline)
        self._parts = cache(self._sorted_parts)
        self._depth = cache(depth)

    def footprint(self, site: Site, edits: Sequence[Edit], shifts_lines: bool) -> Footprint:
        around_edits = (node for edit in edits for node in self.outline.enclosing(edit.start, edit.start))
        first_statements = (node.body[0] for node in around_edits if isinstance(node, Function))
        starts = tuple((first.lineno, self._trap("statement", first)) for first in first_statements)
        return replace(self._footprint(site, edits, shifts_lines), function_starts=starts)

    def _footprint(self, site: Site, edits: Sequence[Edit], shifts_lines: bool) -> Footprint:
        start = self.source.line_starts[site.first - 1]
        around_site = self.outline.enclosing(start, start)
        if not around_site or (site.at_load and not site.is_contained):
            module = Trap(site.file, "module")
            return Footprint(module, module, None, shifts_lines)
        reach = self._trap("statement", around_site[-1])
        if not site.is_contained:
            return Footprint(reach, reach, "code", shifts_lines)
        [edit] = edits
        chain = self.outline.enclosing(edit.start, edit.end)
        if not site.at_load:
            return Footprint(reach, self._expression_trap(chain, edit) or reach, "code", shifts_lines)
        if default := self._default_trap(chain[-1], edit):
            return Footprint(reach, default, "default", shifts_lines)
        return Footprint(reach, reach, None, shifts_lines)

    def swap(self, footprint: Footprint, edits: Sequence[Edit]) -> Swap:
        file = self.source.file
        if footprint.swap == "code":
            old, new, flags = self._excerpts.for_swap(edits)
            return Swap(file=file, kind="code", old=old, new=new, number=flags)
        function = self._nodes[footprint.effect.node]
        parameter = footprint.effect.detail[0]
        new = self._edited(_defaults(function)[parameter], edits[0])
        return Swap(file=file, kind="default", old=parameter, new=new, number=first_line(function))

    def _default_trap(self, statement: ast.stmt, edit: Edit) -> Trap | None:
        """Return a trap for a parameter's default, if the edit turns one literal default into another."""
        for parameter, default in _defaults(statement).items():
            if self._holds(default, edit) and not parameter.startswith("__"):
                with suppress(TypeError, *UNCOMPILABLE):
                    ast.literal_eval(self._edited(default, edit))
                    return self._trap("default", statement, parameter, repr(ast.literal_eval(default)))
        return None

    def _expression_trap(self, chain: list[ast.stmt], edit: Edit) -> Trap | None:
        """Return a trap that fires later than the statement's own, if there can be one.

        An infection trap is best: it fires only when the edited expression would give another value. Failing that,
        the trap goes on the smallest expression that the edit changes.
        """
        changed = self._changed_expressions(chain[-1], edit)
        if not changed:
            return None
        if _is_in_function_body(chain):
            outermost = next(filter(_can_be_compared, changed), None)
            if outermost:
                old_variables = _variables(outermost.old)
                if old_variables and _variables(outermost.new) <= old_variables:
                    return self._trap("infection", outermost.old, ast.unparse(outermost.new), outermost.role)
        return self._trap("expression", changed[-1].old)

    def _changed_expressions(self, statement: ast.stmt, edit: Edit) -> list[ChangedExpression]:
        part = self._parsable_part(statement, edit)
        if not part or self._depth(part.node) > MAX_DEPTH:
            return []
        text = self._edited(part.node, edit)
        if len(text) > MAX_PARSED_CHARACTERS:
            return []
        try:
            edited = ast.parse(f"({text})", FILENAME, "eval").body
            return list(changed_expressions(part.node, edited, part.role))
        except UNCOMPILABLE:
            return []

    def _parsable_part(self, statement: ast.stmt, edit: Edit) -> _Part | None:
        """Return the smallest expression around the edit that can be parsed on its own."""
        smallest = None
        node = statement
        while isinstance(node, CONTAINERS) or not isinstance(node, ast.expr):
            parts = self._parts(node)
            begun = bisect(parts, edit.start, key=self._start)
            if not begun or not self._holds(parts[begun - 1].node, edit):
                break
            node = parts[begun - 1].node
            if isinstance(node, ast.expr):
                smallest = parts[begun - 1]
        return smallest

    def _sorted_parts(self, node: ast.AST) -> list[_Part]:
        return sorted(_parts_of(node), key=lambda part: self._span(part.node))

    def _start(self, part: _Part) -> int:
        return self._span(part.node)[0]

    def _span(self, node: ast.AST) -> Span:
        """Return a node's span. That of a condition takes in its brackets, since an edit may remove them."""
        statement = self._statements_by_condition.get(node)
        return self.outline.condition_span(statement) if statement else self.outline.span(node)

    def _holds(self, node: ast.AST, edit: Edit) -> bool:
        start, end = self._span(node)
        return start <= edit.start and edit.end <= end

    def _edited(self, node: ast.AST, edit: Edit) -> str:
        return self.source.edited_part(self._span(node), [edit])

    def _trap(self, kind: Any, node: ast.AST, *detail: str) -> Trap:
        return Trap(self.source.file, kind, self._numbers[node], detail)

    @cached_property
    def _nodes(self) -> list[Any]:
        return list(ast.walk(self.outline.tree))

    @cached_property
    def _numbers(self) -> dict[ast.AST, int]:
        return {node: number for number, node in enumerate(self._nodes)}

    @cached_property
    def _statements_by_condition(self) -> dict[ast.AST, ast.If | ast.While]:
        return {node.test: node for node in self._nodes if isinstance(node, ast.If | ast.While)}


@lru_cache(maxsize=1024)
def _finder(source: Source) -> _FootprintFinder:
    """Return a file's finder. Many are kept, since swaps are asked for one at a time, in any order of files."""
    return _FootprintFinder(source)


def _parts_of(node: ast.AST) -> Iterator[_Part]:
    """Yield the nearest nodes below this one that have a place in the text and may hold an expression.

    Annotations are left out. Python may keep one as text, so a trap in it would be seen, and might never fire.
    """
    annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
    for child in ast.iter_child_nodes(node):
        if child in annotations:
            continue
        if not hasattr(child, "lineno"):
            yield from _parts_of(child)
        elif not isinstance(child, ast.pattern | ast.Starred):
            is_tested = child in (getattr(node, "test", None), getattr(node, "guard", None))
            yield _Part(child, "condition" if is_tested else "value")


def _is_in_function_body(chain: list[ast.stmt]) -> bool:
    """Say whether the last of these nested statements runs in a function's own scope."""
    scopes = [statement for statement in chain if isinstance(statement, Function | ast.ClassDef)]
    return bool(scopes) and isinstance(scopes[-1], Function) and scopes[-1] is not chain[-1]


def _can_be_compared(change: ChangedExpression) -> bool:
    """Say whether a trap could evaluate both forms of the expression unnoticed."""
    return is_harmless(change.old) and is_harmless(change.new) and not isinstance(change.old, ast.Tuple)


def _variables(expression: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}


def _defaults(statement: ast.AST) -> dict[str, ast.expr]:
    """Return the default values by parameter, or none if the statement is no function."""
    if not isinstance(statement, Function):
        return {}
    arguments = statement.args
    positional = arguments.posonlyargs + arguments.args
    pairs = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default}
