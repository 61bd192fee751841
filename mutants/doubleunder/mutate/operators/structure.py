"""Makes the edits of the `structure` set. They take away what code does, where mutmut's alter a detail of it."""

import ast
import re
from collections.abc import Iterator

from doubleunder.analysis.idioms import is_main_guard, is_type_checking
from doubleunder.analysis.names import Names
from doubleunder.model import ids
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.deletable import PlaceInBlock, deletable_statements
from doubleunder_worker.source.edits import LINE_END, Edit
from doubleunder_worker.source.syntax import BLANK, Outline, is_docstring, matched
from doubleunder_worker.source.text import Span

OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
# Matches from the end of one operand to the start of the next.
BETWEEN_OPERANDS = re.compile(rf"(?P<brackets>(?:{BLANK}\))*+){BLANK}(?P<operator>and|or){BLANK}")
RETURN = re.compile(rf"return{BLANK}")
REST_OF_LINE = re.compile(r"[ \t\f;]*(?:#[^\r\n]*)?(?:\r\n|\r|\n|\Z)")
RUN_TOGETHER = re.compile(r"""\w[\w"']""")  # two characters that would be read as one token
# Nothing in these nodes is mutated. Positions inside an f-string can't be trusted, and no test could catch a weakened
# `assert`, which passes whenever the real one does.
LEFT_ALONE = ("JoinedStr", "TemplateStr", "Assert", "TypeAlias", "TypeVar", "MatchValue", "MatchClass")
MAY_NEED_BRACKETS = ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Lambda | ast.IfExp


def mutations(outline: Outline, names: Names) -> Iterator[Mutation]:
    """Yield the set's mutations of one file."""
    editor, deletable = _Editor(outline, names), deletable_statements(names)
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


def mutable_nodes(names: Names) -> Iterator[ast.AST]:
    """Yield a module's nodes in order, without annotations, LEFT_ALONE, and what runs only as a script."""
    pending: list[ast.AST] = [names.tree]
    while pending:
        node = pending.pop()
        if type(node).__name__ in LEFT_ALONE:
            continue
        if isinstance(node, ast.If) and is_main_guard(node.test):
            pending += reversed(node.orelse)
            continue
        yield node
        annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
        pending += reversed([child for child in ast.iter_child_nodes(node) if child not in annotations])


class _Editor:
    """Writes each edit as a person would, so that its diff is tidy."""

    def __init__(self, outline: Outline, names: Names) -> None:
        self.outline, self.names, self.text = outline, names, outline.source.text

    def delete(self, statement: ast.stmt, place: PlaceInBlock) -> Mutation:
        return Mutation(
            "structure",
            "statement.deletion",
            self._deletion(statement, place),
            before=self._code(statement),
            after="",
            target=self.outline.span(statement),
            identity=(ids.shape(statement), ""),
        )

    def force(self, test: ast.expr, span: Span, values: tuple[bool, ...]) -> Iterator[Mutation]:
        """Yield a mutation that fixes a condition at each of these values."""
        if is_type_checking(self.names, test) or getattr(test, "id", None) == "__debug__":
            return
        before = self._code(test)
        for value in values:
            if isinstance(test, ast.Constant) and bool(test.value) is value:
                continue
            after = str(value)
            # The condition must still run, or the code that uses the name only crashes.
            if _binds_a_name(test):
                after = f"({before}) {'or' if value else 'and'} {value}"
            operator = f"condition.{str(value).lower()}"
            identity = ids.shape(test), str(value)
            yield Mutation("structure", operator, self._edit(span, after), before, after, span, identity)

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
            if _binds_a_name(operand) or repeats_previous:
                continue
            # The first operand goes with the operator after it, and any other with the operator before it.
            removed = (start, gaps[0].end()) if is_first else (ends[number - 1], ends[number])
            rest = self.text[start : removed[0]] + self.text[removed[1] : end]
            survivor = node.values[1 - number] if len(node.values) == 2 else None
            edit = self._edit(removed, "")
            if not is_first and "#" in gaps[number - 1][0]:  # the comment is about the operand that stays
                from_operator = gaps[number - 1].start("operator"), ends[number]
                edit = self._edit(self._whole_lines(from_operator) or removed, "")
            elif survivor and not LINE_END.search(rest):
                edit = self._without_brackets(node, survivor) or edit
            yield Mutation(
                "structure",
                "operand.removal",
                edit,
                before=self.text[start:end],
                after=self._code(survivor) if survivor else rest,
                target=operand_spans[number],
                identity=(shapes[number], type(node.op).__name__),
            )

    def return_none(self, statement: ast.Return) -> Mutation:
        start, end = self.outline.span(statement)
        value_span = matched(RETURN, self.text, start).end(), end
        return Mutation(
            "structure",
            "return.none",
            self._edit(value_span, "None"),
            before=self._code(statement),
            after="return None",
            target=value_span,
            identity=(ids.shape(statement), "None"),
        )

    def call_opposite(self, function: ast.Name) -> Iterator[Mutation]:
        """Yield the mutation that calls a builtin's opposite, unless the code has rebound either name."""
        old, new = function.id, OPPOSITES[function.id]
        if not self.names.bindings(old, function) and not self.names.bindings(new, function):
            span = self.outline.span(function)
            yield Mutation("structure", "builtin.swap", self._edit(span, new), old, new, span, (old, new))

    def _deletion(self, statement: ast.stmt, place: PlaceInBlock) -> Edit:
        block, number = place
        span = start, end = self.outline.span(statement)
        previous = block[number - 1] if number > 0 else None
        following = block[number + 1] if number + 1 < len(block) else None
        # A block can't be empty, and a string that moved up to first place would become a docstring.
        if not previous and (not following or is_docstring(following)):
            return self._edit(span, "pass")
        if lines := self._whole_lines(span):
            return self._edit(lines, "")
        if following and following.lineno == statement.end_lineno:
            return self._edit((start, self.outline.start(following)), "")
        if previous and previous.end_lineno == statement.lineno:
            _, previous_end = self.outline.span(previous)
            return self._edit((previous_end, end), "")
        return self._edit(span, "pass")  # a backslash joins it to its neighbour

    def _without_brackets(self, node: ast.BoolOp, survivor: ast.expr) -> Edit | None:
        """Return an edit that also drops the brackets around the one operand that is left, if they aren't needed."""
        if isinstance(survivor, MAY_NEED_BRACKETS):
            return None
        parent = self.names.parent[node]
        if isinstance(parent, ast.If | ast.While):
            return self._edit(self.outline.condition_span(parent), self._code(survivor))
        start, end = self.outline.span(node)
        is_in_logic = isinstance(parent, ast.BoolOp) or isinstance(getattr(parent, "op", None), ast.Not)
        is_bracketed = self.text[start - 1 : start] == "(" and self.text[end : end + 1] == ")"
        if is_in_logic and is_bracketed and not isinstance(survivor, ast.BoolOp):
            return self._edit((start - 1, end + 1), self._code(survivor))
        return None

    def _whole_lines(self, span: Span) -> Span | None:
        """Return the span of the lines that hold this code, or None if they hold other code too."""
        start, end = span
        line, _ = self.outline.source.position(start)
        line_start = self.outline.source.line_starts[line - 1]
        continues_line_above = self.text[max(line_start - 3, 0) : line_start].rstrip("\r\n").endswith("\\")
        rest = REST_OF_LINE.match(self.text, end)
        if not rest or continues_line_above or self.text[line_start:start].strip():
            return None
        return line_start, rest.end()

    def _edit(self, span: Span, text: str) -> Edit:
        """Replace a span, adding a space wherever two words would run together, as they would in `if(a):`."""
        start, end = span
        previous, following = self.text[start - 1 : start], self.text[end : end + 1]
        if RUN_TOGETHER.match(previous + (text or following)):
            text = " " + text
        if RUN_TOGETHER.match(text[-1:] + following):
            text += " "
        return Edit(self.outline.source.file, start, end, text)

    def _code(self, node: ast.AST) -> str:
        start, end = self.outline.span(node)
        return self.text[start:end]


def _binds_a_name(expression: ast.expr) -> bool:
    return any(isinstance(node, ast.NamedExpr) for node in ast.walk(expression))
