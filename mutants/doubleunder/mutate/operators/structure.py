"""The `structure` operators, which take away what code does, where mutmut's alter a detail of it."""

import ast
import re
from collections.abc import Iterator

from doubleunder.analysis.names import Names
from doubleunder.model import ids
from doubleunder.mutate.mutation import Mutation
from doubleunder.mutate.operators.deletable import Deletable, Place
from doubleunder_worker.source.edits import LINE_END, Edit
from doubleunder_worker.source.syntax import BLANK, Outline, is_docstring, matched
from doubleunder_worker.source.text import Span

OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
# From the end of one operand: its closing brackets, the operator, and the blanks before the next.
BETWEEN_OPERANDS = re.compile(rf"((?:{BLANK}\))*+){BLANK}(and|or){BLANK}")
RETURN = re.compile(rf"return{BLANK}")
REST_OF_LINE = re.compile(r"[ \t\f;]*(?:#[^\r\n]*)?(?:\r\n|\r|\n|\Z)")
TWO_WORDS = re.compile(r"""\w[\w"']""")
# Positions inside an f-string can't be trusted, and a weaker assertion holds wherever the real one does.
LEFT_ALONE = ("JoinedStr", "TemplateStr", "Assert", "TypeAlias", "TypeVar", "MatchValue", "MatchClass")


def mutations(outline: Outline, names: Names) -> Iterator[Mutation]:
    editor, deletable = _Editor(outline, names), Deletable(names).places()
    for node in mutable_nodes(names):
        if isinstance(node, ast.stmt) and node in deletable:
            yield editor.delete(node, deletable[node])
        match node:
            case ast.If(test) | ast.While(test):
                # A loop that never ends only costs a timeout.
                values = (True, False) if isinstance(node, ast.If) else (False,)
                yield from editor.force(test, outline.condition_span(node), values)
            case ast.match_case(guard=ast.expr() as test):
                yield from editor.force(test, outline.span(test), (True, False))
            case ast.comprehension(ifs=tests):
                for test in tests:
                    yield from editor.force(test, outline.span(test), (True, False))
            case ast.BoolOp():
                yield from editor.drop_operands(node)
            case ast.Return(ast.Constant(None | True | False)):
                pass  # mutmut flips these, and None would pass for False
            case ast.Return(ast.expr()):
                yield editor.return_none(node)
            case ast.Call(ast.Name(name) as function) if name in OPPOSITES:
                yield from editor.swap(function)


def mutable_nodes(names: Names) -> Iterator[ast.AST]:
    """Without annotations, and what runs only as a script."""
    pending: list[ast.AST] = [names.tree]
    while pending:
        node = pending.pop()
        if type(node).__name__ in LEFT_ALONE:
            continue
        if isinstance(node, ast.If) and _is_main_guard(node.test):
            pending += reversed(node.orelse)
            continue
        yield node
        annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
        pending += reversed([child for child in ast.iter_child_nodes(node) if child not in annotations])


class _Editor:
    def __init__(self, outline: Outline, names: Names) -> None:
        self.outline, self.names, self.text = outline, names, outline.source.text

    def delete(self, statement: ast.stmt, place: Place) -> Mutation:
        block, number = place
        start, end = span = self.outline.span(statement)
        following = block[number + 1 : number + 2]
        if len(block) == 1 or (not number and is_docstring(following[0])):
            edit = self._edit(span, "pass")
        elif lines := self._whole_lines(span):
            edit = self._edit(lines, "")
        elif following and following[0].lineno == statement.end_lineno:
            edit = self._edit((start, self.outline.start(following[0])), "")
        elif number and block[number - 1].end_lineno == statement.lineno:
            edit = self._edit((self.outline.span(block[number - 1])[1], end), "")
        else:  # a backslash joins it to its neighbour
            edit = self._edit(span, "pass")
        identity = ids.shape(statement), ""
        return Mutation("structure", "statement.deletion", edit, self.text[start:end], "", span, identity)

    def force(self, test: ast.expr, span: Span, values: tuple[bool, ...]) -> Iterator[Mutation]:
        if is_type_checking(self.names, test) or getattr(test, "id", None) == "__debug__":
            return
        before = self._code(test)
        for value in values:
            if isinstance(test, ast.Constant) and bool(test.value) is value:
                continue
            after = str(value)
            if _binds(test):  # it must still run, or the code that uses the name only crashes
                after = f"({before}) {'or' if value else 'and'} {value}"
            operator, identity = f"condition.{str(value).lower()}", (ids.shape(test), str(value))
            yield Mutation("structure", operator, self._edit(span, after), before, after, span, identity)

    def drop_operands(self, node: ast.BoolOp) -> Iterator[Mutation]:
        start, end = self.outline.span(node)
        gaps = [matched(BETWEEN_OPERANDS, self.text, self.outline.span(each)[1]) for each in node.values[:-1]]
        ends, shapes = [*(gap.end(1) for gap in gaps), end], list(map(ids.shape, node.values))
        for number, operand in enumerate(node.values):
            if _binds(operand) or (number and shapes[number] == shapes[number - 1]):
                continue
            low, high = (ends[number - 1], ends[number]) if number else (start, gaps[0].end())
            rest = self.text[start:low] + self.text[high:end]
            after = self._code(node.values[1 - number]) if len(node.values) == 2 else rest
            edit = self._edit((low, high), "")
            if number and "#" in gaps[number - 1][0]:  # the comment is about the operand that stays
                own = gaps[number - 1].start(2), high
                edit = self._edit(self._whole_lines(own) or (low, high), "")
            elif len(node.values) == 2 and not LINE_END.search(rest):
                edit = self._without_brackets(node, node.values[1 - number]) or edit
            before, identity = self.text[start:end], (shapes[number], type(node.op).__name__)
            target = self.outline.span(operand)
            yield Mutation("structure", "operand.removal", edit, before, after, target, identity)

    def return_none(self, statement: ast.Return) -> Mutation:
        start, end = self.outline.span(statement)
        span = matched(RETURN, self.text, start).end(), end
        edit, identity = self._edit(span, "None"), (ids.shape(statement), "None")
        return Mutation(
            "structure", "return.none", edit, self._code(statement), "return None", span, identity
        )

    def swap(self, function: ast.Name) -> Iterator[Mutation]:
        pair = old, new = function.id, OPPOSITES[function.id]
        if not any(self.names.bindings(name, function) for name in pair):
            span = self.outline.span(function)
            yield Mutation("structure", "builtin.swap", self._edit(span, new), old, new, span, pair)

    def _without_brackets(self, node: ast.BoolOp, kept: ast.expr) -> Edit | None:
        """Puts the last operand in place of the whole, and of brackets that it doesn't need."""
        parent, code, (start, end) = self.names.parent[node], self._code(kept), self.outline.span(node)
        if isinstance(kept, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Lambda | ast.IfExp):
            return None
        if isinstance(parent, ast.If | ast.While):
            return self._edit(self.outline.condition_span(parent), code)
        is_logic = isinstance(parent, ast.BoolOp) or isinstance(getattr(parent, "op", None), ast.Not)
        if (
            is_logic
            and not isinstance(kept, ast.BoolOp)
            and self.text[start - 1 : end + 1 : end - start + 1] == "()"
        ):
            return self._edit((start - 1, end + 1), code)
        return None

    def _whole_lines(self, span: Span) -> Span | None:
        """The lines that hold this code, if they hold no other."""
        source = self.outline.source
        start = source.line_starts[source.position(span[0])[0] - 1]
        rest = REST_OF_LINE.match(self.text, span[1])
        is_continued = self.text[max(start - 3, 0) : start].rstrip("\r\n").endswith("\\")
        return (
            (start, rest.end())
            if rest and not is_continued and not self.text[start : span[0]].strip()
            else None
        )

    def _edit(self, span: Span, text: str) -> Edit:
        """With a space wherever two words would run together, as in `if(a):`."""
        start, end = span
        previous, following = self.text[start - 1 : start], self.text[end : end + 1]
        if TWO_WORDS.match(previous + (text or following)):
            text = " " + text
        if TWO_WORDS.match(text[-1:] + following):
            text += " "
        return Edit(self.outline.source.file, start, end, text)

    def _code(self, node: ast.AST) -> str:
        return self.text[slice(*self.outline.span(node))]


def is_type_checking(names: Names, test: ast.AST) -> bool:
    """Type checkers also honour a flag of that name that the module sets to False itself."""
    if isinstance(test, ast.Name) and test.id == "TYPE_CHECKING":
        values = [names.assigned(binding) for binding in names.bindings(test.id, test)]
        if values and all(isinstance(value, ast.Constant) and value.value is False for value in values):
            return True
    return names.qualified(test) == "typing.TYPE_CHECKING"


def _is_main_guard(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False


def _binds(node: ast.expr) -> bool:
    return any(isinstance(each, ast.NamedExpr) for each in ast.walk(node))
