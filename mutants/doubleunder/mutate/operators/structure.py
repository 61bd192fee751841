"""Makes the edits of the `structure` set. They take away what code does, where mutmut's alter a detail of it."""

import ast
import re
from collections.abc import Iterator

from doubleunder.analysis.idioms import is_type_checking
from doubleunder.analysis.names import Names
from doubleunder.analysis.strings import Strings
from doubleunder.model import ids
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.deletable import PlaceInBlock, deletable_statements
from doubleunder.mutate.operators.editing import MAY_NEED_BRACKETS, Editor, binds_a_name, mutable_nodes
from doubleunder_worker.source.edits import LINE_END, Edit
from doubleunder_worker.source.syntax import BLANK, Outline, is_docstring, matched
from doubleunder_worker.source.text import Span

OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
# Matches from the end of one operand to the start of the next.
BETWEEN_OPERANDS = re.compile(rf"(?P<brackets>(?:{BLANK}\))*+){BLANK}(?P<operator>and|or){BLANK}")
RETURN = re.compile(rf"return{BLANK}")


def mutations(outline: Outline, names: Names, strings: Strings) -> Iterator[Mutation]:
    """Yield the set's mutations of one file."""
    editor, deletable = _Editor(outline, names, strings), deletable_statements(names)
    for node in mutable_nodes(names):
        if isinstance(node, ast.stmt) and node in deletable:
            yield editor.delete(node, deletable[node])
        match node:
            case ast.If(test):
                yield from editor.force(test, outline.condition_span(node), (True, False))
            case ast.While(test):  # a loop that never ends would only cost a timeout
                yield from editor.force(test, outline.condition_span(node), (False,))
            case ast.match_case(guard=ast.expr() as test):
                yield from editor.force(test, outline.span(test), (True, False))
            case ast.comprehension(ifs=tests):
                for test in tests:
                    yield from editor.force(test, outline.span(test), (True, False))
            case ast.BoolOp():
                yield from editor.drop_operands(node)
            case ast.Return(ast.Constant(None | True | False)):
                pass  # mutmut flips True and False, and None would pass for False
            case ast.Return(ast.expr()):
                yield editor.return_none(node)
            case ast.Call(ast.Name(name) as function) if name in OPPOSITES:
                yield from editor.call_opposite(function)


class _Editor(Editor):
    """Writes each edit as a person would, so that its diff is tidy."""

    def delete(self, statement: ast.stmt, place: PlaceInBlock) -> Mutation:
        return Mutation(
            "structure",
            "statement.deletion",
            self._deletion(statement, place),
            before=self.code(statement),
            after="",
            target=self.outline.span(statement),
            identity=(ids.shape(statement), ""),
        )

    def force(self, test: ast.expr, span: Span, values: tuple[bool, ...]) -> Iterator[Mutation]:
        """Yield a mutation that fixes a condition at each of these values."""
        if is_type_checking(self.names, test) or getattr(test, "id", None) == "__debug__":
            return
        before = self.code(test)
        for value in values:
            if isinstance(test, ast.Constant) and bool(test.value) is value:
                continue
            after = str(value)
            # The condition must still run, or the code that uses the name only crashes.
            if binds_a_name(test):
                after = f"({before}) {'or' if value else 'and'} {value}"
            operator = f"condition.{str(value).lower()}"
            identity = ids.shape(test), str(value)
            yield Mutation("structure", operator, self.edit(span, after), before, after, span, identity)

    def drop_operands(self, node: ast.BoolOp) -> Iterator[Mutation]:
        """Yield a mutation without each operand of an `and` or an `or`."""
        start, end = self.outline.span(node)
        operand_spans = list(map(self.outline.span, node.values))
        gaps = [matched(BETWEEN_OPERANDS, self.text, operand_end) for _, operand_end in operand_spans[:-1]]
        ends = [*(gap.end("brackets") for gap in gaps), end]
        shapes = list(map(ids.shape, node.values))
        for number, operand in enumerate(node.values):
            is_first = number == 0
            repeats_previous = not is_first and shapes[number] == shapes[number - 1]
            if binds_a_name(operand) or repeats_previous:
                continue
            # The first operand goes with the operator after it, and any other with the operator before it.
            removed = (start, gaps[0].end()) if is_first else (ends[number - 1], ends[number])
            rest = self.text[start : removed[0]] + self.text[removed[1] : end]
            survivor = node.values[1 - number] if len(node.values) == 2 else None
            edit = self.edit(removed, "")
            if not is_first and "#" in gaps[number - 1][0]:  # the comment is about the operand that stays
                from_operator = gaps[number - 1].start("operator"), ends[number]
                edit = self.edit(self.whole_lines(from_operator) or removed, "")
            elif survivor and not LINE_END.search(rest):
                edit = self._without_brackets(node, survivor) or edit
            yield Mutation(
                "structure",
                "operand.removal",
                edit,
                before=self.text[start:end],
                after=self.code(survivor) if survivor else rest,
                target=operand_spans[number],
                identity=(shapes[number], type(node.op).__name__),
            )

    def return_none(self, statement: ast.Return) -> Mutation:
        start, end = self.outline.span(statement)
        value_span = matched(RETURN, self.text, start).end(), end
        return Mutation(
            "structure",
            "return.none",
            self.edit(value_span, "None"),
            before=self.code(statement),
            after="return None",
            target=value_span,
            identity=(ids.shape(statement), "None"),
        )

    def call_opposite(self, function: ast.Name) -> Iterator[Mutation]:
        """Yield the mutation that calls a builtin's opposite, unless the code has rebound either name."""
        old, new = function.id, OPPOSITES[function.id]
        if not self.names.bindings(old, function) and not self.names.bindings(new, function):
            span = self.outline.span(function)
            yield Mutation("structure", "builtin.swap", self.edit(span, new), old, new, span, (old, new))

    def _deletion(self, statement: ast.stmt, place: PlaceInBlock) -> Edit:
        block, number = place
        span = start, end = self.outline.span(statement)
        previous = block[number - 1] if number > 0 else None
        following = block[number + 1] if number + 1 < len(block) else None
        # A block can't be empty, and a string that moved up to first place would become a docstring.
        if not previous and (not following or is_docstring(following)):
            return self.edit(span, "pass")
        if lines := self.whole_lines(span):
            return self.edit(lines, "")
        if following and following.lineno == statement.end_lineno:
            return self.edit((start, self.outline.start(following)), "")
        if previous and previous.end_lineno == statement.lineno:
            _, previous_end = self.outline.span(previous)
            return self.edit((previous_end, end), "")
        return self.edit(span, "pass")  # a backslash joins it to its neighbour

    def _without_brackets(self, node: ast.BoolOp, survivor: ast.expr) -> Edit | None:
        """Return an edit that also drops the brackets around the one operand that is left, if they aren't needed."""
        if isinstance(survivor, MAY_NEED_BRACKETS):
            return None
        parent = self.names.parent[node]
        if isinstance(parent, ast.If | ast.While):
            return self.edit(self.outline.condition_span(parent), self.code(survivor))
        start, end = self.outline.span(node)
        is_in_logic = isinstance(parent, ast.BoolOp) or isinstance(getattr(parent, "op", None), ast.Not)
        is_bracketed = self.text[start - 1 : start] == "(" and self.text[end : end + 1] == ")"
        if is_in_logic and is_bracketed and not isinstance(survivor, ast.BoolOp):
            return self.edit((start - 1, end + 1), self.code(survivor))
        return None
