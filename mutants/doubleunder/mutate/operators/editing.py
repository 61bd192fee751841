"""Holds what our own operators share: which nodes they may edit, and how to write an edit so that its diff is tidy."""

import ast
import re
from collections.abc import Iterator

from doubleunder.analysis.idioms import is_main_guard
from doubleunder.analysis.names import Names
from doubleunder.analysis.strings import Strings
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.syntax import Outline
from doubleunder_worker.source.text import Span

REST_OF_LINE = re.compile(r"[ \t\f;]*(?:#[^\r\n]*)?(?:\r\n|\r|\n|\Z)")
RUN_TOGETHER = re.compile(r"""\w[\w"']""")  # two characters that would be read as one token
# Nothing in these nodes is mutated. No test could catch a weakened `assert`, which passes whenever the real one does.
LEFT_ALONE = ("TemplateStr", "Assert", "TypeAlias", "TypeVar", "MatchValue", "MatchClass")
MAY_NEED_BRACKETS = ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Lambda | ast.IfExp


def mutable_nodes(names: Names, *, in_f_strings: bool = False) -> Iterator[ast.AST]:
    """Yield a module's nodes in order, without annotations, LEFT_ALONE, and what runs only as a script."""
    pending: list[ast.AST] = [names.tree]
    while pending:
        node = pending.pop()
        if type(node).__name__ in LEFT_ALONE or (isinstance(node, ast.JoinedStr) and not in_f_strings):
            continue
        if isinstance(node, ast.If) and is_main_guard(node.test):
            pending += reversed(node.orelse)
            continue
        yield node
        annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
        pending += reversed([child for child in ast.iter_child_nodes(node) if child not in annotations])


def binds_a_name(expression: ast.expr) -> bool:
    return any(isinstance(node, ast.NamedExpr) for node in ast.walk(expression))


class Editor:
    """Reads and edits the text of one file."""

    def __init__(self, outline: Outline, names: Names, strings: Strings) -> None:
        self.outline, self.names, self.strings = outline, names, strings
        self.text = outline.source.text
        self.span = strings.span

    def code(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def edit(self, span: Span, text: str) -> Edit:
        """Replace a span, adding a space wherever two words would run together, as they would in `if(a):`."""
        start, end = span
        previous, following = self.text[start - 1 : start], self.text[end : end + 1]
        if RUN_TOGETHER.match(previous + (text or following)):
            text = " " + text
        if RUN_TOGETHER.match(text[-1:] + following):
            text += " "
        return Edit(self.outline.source.file, start, end, text)

    def whole_lines(self, span: Span) -> Span | None:
        """Return the span of the lines that hold this code, or None if they hold other code too."""
        start, end = span
        line, _ = self.outline.source.position(start)
        line_start = self.outline.source.line_starts[line - 1]
        continues_line_above = self.text[max(line_start - 3, 0) : line_start].rstrip("\r\n").endswith("\\")
        rest = REST_OF_LINE.match(self.text, end)
        if not rest or continues_line_above or self.text[line_start:start].strip():
            return None
        return line_start, rest.end()
