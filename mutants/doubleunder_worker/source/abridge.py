"""Finds the rows, arguments, clauses and statements of a long statement that an edit doesn't touch.

Every edit is compiled. Compiling a whole table for each of its rows would take time that grows with the square of
its length, so the parts that can't matter to the edit are left out first.
"""

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

from .syntax import COMMENT, Outline, first_line
from .text import Span

WORTH_OMITTING_CHARACTERS = 200
# Between two items there are only brackets, blanks, comments and one comma.
UP_TO_COMMA = re.compile(rf"(?:[^#,]|{COMMENT})*,")
# Positions inside an f-string can't be trusted, and the keys of a pattern must be compiled together.
LEAVES = (ast.JoinedStr, ast.pattern, ast.Constant, ast.Name, ast.expr_context)


class _Siblings(NamedTuple):
    """Holds neighbouring items, any of which can be left out without changing how the rest are parsed."""

    cuts: list[int]  # the offsets at which the text may be cut
    items: list[list[ast.AST]]  # the nodes that lie between each cut and the next

    @property
    def is_worth_omitting(self) -> bool:
        return bool(self.items) and self.cuts[-1] - self.cuts[0] > WORTH_OMITTING_CHARACTERS


class Abridger:
    """Works out what can be left out of the statements of one file."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.source = outline.source
        self._siblings: dict[ast.AST, list[_Siblings]] = {}

    def omissions(self, statement: ast.stmt, start: int, end: int) -> list[Span]:
        """Return, in order, the spans that can go while these offsets and the syntax around them stay."""
        spans = []
        pending: list[ast.AST] = [statement]
        for node in pending:
            if node not in self._siblings:
                self._siblings[node] = list(self._outermost_siblings(node))
            for cuts, items in self._siblings[node]:
                first_kept = max(bisect_left(cuts, start) - 1, 0)
                after_kept = min(bisect_right(cuts, end), len(items))
                spans += [(cuts[0], cuts[first_kept]), (cuts[after_kept], cuts[-1])]
                pending += [kept for item in items[first_kept:after_kept] for kept in item]
        return sorted((low, high) for low, high in spans if low < high)

    def _outermost_siblings(self, root: ast.AST) -> Iterator[_Siblings]:
        """Yield the long groups of siblings below a node, but not the groups inside those."""
        pending = [root]
        for node in map(self._with_flat_elifs, pending):
            if isinstance(node, LEAVES):
                continue
            if isinstance(node, ast.expr):
                groups = [self._sequence(node)]
            else:
                groups = [self._block(value) for _, value in ast.iter_fields(node) if _is_block(value)]
            groups = [group for group in groups if group.is_worth_omitting]
            yield from groups
            grouped = {child for group in groups for item in group.items for child in item}
            pending += [child for child in ast.iter_child_nodes(node) if child not in grouped]

    def _with_flat_elifs(self, node: ast.AST) -> ast.AST:
        """Return a copy of an `if` whose `elif` clauses are siblings, where the parser nests each in the last."""
        clauses = [node]
        while isinstance(last := clauses[-1], ast.If) and last.orelse and self._is_elif(last.orelse[0]):
            clauses.append(last.orelse[0])
        if len(clauses) == 1:
            return node
        copies: list[Any] = [copy(clause) for clause in clauses]
        first, *elifs = copies
        first.orelse = elifs
        for clause in elifs[:-1]:
            clause.orelse = []
        flattened: ast.AST = first
        return flattened

    def _is_elif(self, statement: ast.stmt) -> bool:
        if not isinstance(statement, ast.If):
            return False
        return self.source.text.startswith("elif", self.outline.start(statement))

    def _block(self, members: list[Any]) -> _Siblings:
        """Group a block's members by line. The last line always stays, so that the block is never empty."""
        cuts: list[int] = []
        items: list[list[ast.AST]] = []
        for member in members:
            is_case = isinstance(member, ast.match_case)
            if is_case or not self.outline.indent(member).strip():
                line = first_line(member.pattern if is_case else member)
                cuts.append(self.source.line_starts[line - 1])
                items.append([])
            if items:
                items[-1].append(member)
        return _Siblings(cuts, items[:-1])

    def _sequence(self, node: ast.expr) -> _Siblings:
        """Group the items of a literal or a call. The first and last always stay, so a tuple is still a tuple."""
        items: list[list[Any]] = []
        match node:
            case ast.List(elts=elements) | ast.Tuple(elts=elements) | ast.Set(elts=elements):
                items = [[element] for element in elements]
            case ast.Dict(keys=keys, values=values):
                items = [[key, value] if key else [value] for key, value in zip(keys, values, strict=True)]
            case ast.Call(args=arguments, keywords=keywords):
                items = [[argument] for argument in (*arguments, *keywords)]
                items.sort(key=lambda item: (item[0].lineno, item[0].col_offset))
        ends = (self.outline.offset(item[-1].end_lineno, item[-1].end_col_offset) for item in items[:-1])
        commas = (UP_TO_COMMA.match(self.source.text, end) for end in ends)
        return _Siblings([comma.end() for comma in commas if comma], items[1:-1])


def _is_block(value: object) -> bool:
    """Say whether a node's field holds several statements or clauses."""
    kinds = ast.stmt | ast.ExceptHandler | ast.match_case
    return isinstance(value, list) and len(value) > 1 and isinstance(value[0], kinds)
