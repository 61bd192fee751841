"""Leaves out of a long statement the rows, arguments, clauses and statements that an edit doesn't touch."""

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

from doubleunder.analysis.syntax import Outline, Span, first_line

WORTH_OMITTING_CHARACTERS = 200
# Between two items there are only brackets, blanks, comments and one comma.
UP_TO_COMMA = re.compile(r"(?:[^#,]|#[^\r\n]*+)*+,")
# Positions inside an f-string can't be trusted, and the keys of a pattern must be compiled together.
LEAVES = (ast.JoinedStr, ast.pattern, ast.Constant, ast.Name, ast.expr_context)


class _Run(NamedTuple):
    """Siblings, any of which can go without changing how the rest are parsed."""

    cuts: list[int]
    items: list[list[ast.AST]]  # what lies between each cut and the next


class Abridger:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.source = outline.source
        self._known: dict[ast.AST, list[_Run]] = {}

    def omissions(self, node: ast.AST, start: int, end: int) -> list[Span]:
        """What can go from `node`, in order, while these offsets and the syntax around them stay."""
        spans = []
        pending = [node]
        for each in pending:
            if each not in self._known:
                self._known[each] = list(self._outermost_runs(each))
            for cuts, items in self._known[each]:
                low, high = max(bisect_left(cuts, start) - 1, 0), min(bisect_right(cuts, end), len(items))
                spans += [(cuts[0], cuts[low]), (cuts[high], cuts[-1])]
                pending += [kept for item in items[low:high] for kept in item]
        return sorted((low, high) for low, high in spans if low < high)

    def _outermost_runs(self, node: ast.AST) -> Iterator[_Run]:
        pending = [node]
        for each in map(self._with_flat_elifs, pending):
            if isinstance(each, LEAVES):
                continue
            if isinstance(each, ast.expr):
                runs = [self._sequence(each)]
            else:
                runs = [self._block(value) for _, value in ast.iter_fields(each) if _is_block(value)]
            runs = [
                run for run in runs if run.items and run.cuts[-1] - run.cuts[0] > WORTH_OMITTING_CHARACTERS
            ]
            yield from runs
            inside = {child for run in runs for item in run.items for child in item}
            pending += [child for child in ast.iter_child_nodes(each) if child not in inside]

    def _with_flat_elifs(self, node: ast.AST) -> ast.AST:
        """A chain's clauses as siblings, like the statements of a block."""
        clauses = [node]
        while isinstance(last := clauses[-1], ast.If) and last.orelse and self._is_elif(last.orelse[0]):
            clauses.append(last.orelse[0])
        if len(clauses) == 1:
            return node
        first, *rest = copies = [copy(clause) for clause in clauses]
        for clause in copies[:-1]:
            vars(clause)["orelse"] = rest if clause is first else []
        return first

    def _is_elif(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and self.source.text.startswith(
            "elif", self.outline.start(statement)
        )

    def _block(self, members: list[Any]) -> _Run:
        """The last member always stays, so the block is never empty."""
        run = _Run([], [])
        for member in members:
            is_case = isinstance(member, ast.match_case)
            if is_case or not self.outline.indent(member).strip():
                run.cuts.append(
                    self.source.line_starts[first_line(member.pattern if is_case else member) - 1]
                )
                run.items.append([])
            if run.items:
                run.items[-1].append(member)
        return _Run(run.cuts, run.items[:-1])

    def _sequence(self, node: ast.expr) -> _Run:
        """The first and last items always stay, so a tuple is still a tuple."""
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
        return _Run([comma.end() for comma in commas if comma], items[1:-1])


def _is_block(value: object) -> bool:
    kinds = ast.stmt | ast.ExceptHandler | ast.match_case
    return isinstance(value, list) and len(value) > 1 and isinstance(value[0], kinds)
