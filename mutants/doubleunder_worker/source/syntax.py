"""Parses a source file, and finds its statements by place and by name.

Valid code can be thousands of levels deep, as a long sum or a chain of `elif`s is. So nothing here recurses.
"""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any

from .text import Source, Span

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
FILENAME = "<mutant>"
UNCOMPILABLE = (SyntaxError, ValueError, RecursionError, MemoryError)  # what `compile` raises for bad code

COMMENT = r"#[^\r\n]*(?![^\r\n])"  # the lookahead keeps a match from ending inside the comment
BLANK = rf"(?:[\s\\]|{COMMENT})*"  # what may lie between two tokens
BEFORE_CONDITION = re.compile(rf"(?:if|elif|while){BLANK}")
CLOSING_BRACKETS = re.compile(rf"(?:{BLANK}\))*")

# The project's compile-time warnings are for its own test run to show.
warnings.filterwarnings("ignore", module=FILENAME)


def compile_text(text: str, flags: int = 0) -> CodeType:
    """Compile the text as a module, or raise one of UNCOMPILABLE."""
    code: CodeType = compile(text, FILENAME, "exec", flags, dont_inherit=True)
    return code


@lru_cache(maxsize=8)
def compiled(source: Source) -> CodeType:
    """Compile a whole file. The result is kept, as several questions about one file come in a row."""
    return compile_text(source.text)


def compile_error(source: Source) -> str | None:
    """Return a message that says why this Python can't compile the file, or None if it can."""
    try:
        compiled(source)
    except UNCOMPILABLE as error:
        line = getattr(error, "lineno", None)
        place = f"{source.file}:{line}" if line else source.file
        reason = getattr(error, "msg", str(error)) or "it is nested too deeply"
        return f"{place} can't be parsed: {reason}"
    return None


def first_line(statement: ast.stmt) -> int:
    """Return the line on which a statement starts, which is that of its first decorator if it has any."""
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def last_line(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno


def statements_in(node: ast.AST) -> Iterator[ast.stmt]:
    """Yield the statements one level below a node, those of its `except` and `case` clauses included."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from child.body


def blocks(statement: ast.AST) -> list[list[ast.stmt]]:
    """Return the block of each of a statement's clauses."""
    clauses = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    found = (getattr(clause, field, None) for clause in clauses for field in ("body", "orelse", "finalbody"))
    return [block for block in found if block]


def is_docstring(statement: ast.stmt) -> bool:
    """Say whether the statement is a bare string, which is a docstring if it comes first."""
    match statement:
        case ast.Expr(ast.Constant(str())):
            return True
    return False


def matched(pattern: re.Pattern[str], text: str, start: int) -> re.Match[str]:
    """Match a pattern at a place where Python's grammar guarantees that it matches."""
    found = pattern.match(text, start)
    assert found
    return found


def dotted_name(chain: Iterable[ast.AST]) -> str:
    """Join the names of the classes and functions among these nested nodes, as in `Cart.total`."""
    return ".".join(node.name for node in chain if isinstance(node, Function | ast.ClassDef))


def dump(tree: ast.AST) -> str:
    """Return a text that is equal for equal trees, wherever they stand. Unlike `ast.dump`, it takes any depth."""
    lines = []
    for node in ast.walk(tree):
        fields = [_dumped_field(value) for _, value in ast.iter_fields(node)]
        lines.append(f"{type(node).__name__} {fields}")
    return "\n".join(lines)


def _dumped_field(value: object) -> object:
    """Put a mark in place of each node, since the node gets a line of its own."""
    if isinstance(value, list):
        return [_dumped_field(item) for item in value]
    return "node" if isinstance(value, ast.AST) else ascii(value)


class Outline:
    """Holds a file's syntax tree, and converts between its nodes and places in its text."""

    def __init__(self, source: Source) -> None:
        """Parse the file, or raise one of UNCOMPILABLE."""
        self.source = source
        self.tree = ast.parse(source.text, FILENAME)

    def enclosing(self, start: int, end: int) -> list[ast.stmt]:
        """Return the statements around these offsets, outermost first.

        A statement that doesn't begin its line, like `b()` in `if a: b()`, is left out.
        """
        first, _ = self.source.position(start)
        last, _ = self.source.position(max(start, end - 1))
        return [statement for statement in self._by_line.get(first, ()) if last <= last_line(statement)]

    def function_at(self, offset: int) -> str | None:
        """Return the qualified name of the innermost function at an offset."""
        chain = self.enclosing(offset, offset)
        while chain and not isinstance(chain[-1], Function):
            chain.pop()
        return dotted_name(chain) or None

    def span(self, node: Any) -> Span:
        return self.offset(node.lineno, node.col_offset), self.offset(node.end_lineno, node.end_col_offset)

    def condition_span(self, statement: ast.If | ast.While) -> Span:
        """Return the span of a statement's condition, with any brackets around it."""
        keyword = matched(BEFORE_CONDITION, self.source.text, self.start(statement))
        _, test_end = self.span(statement.test)
        return keyword.end(), matched(CLOSING_BRACKETS, self.source.text, test_end).end()

    def block_span(self, block: list[ast.stmt]) -> Span:
        return self.start(block[0]), self.span(block[-1])[1]

    def start(self, statement: ast.stmt) -> int:
        """Return the offset of a statement, or of its first decorator's line if it has one."""
        line = first_line(statement)
        return self.offset(line, statement.col_offset if line == statement.lineno else 0)

    def offset(self, line: int, column: int) -> int:
        """Convert a position in the tree, whose columns count UTF-8 bytes, to an offset in the text."""
        start = self.source.line_starts[line - 1]
        if self.source.text.isascii():
            return start + column
        return start + len(self.source.text[start : start + column].encode()[:column].decode())

    def indent(self, statement: ast.stmt) -> str:
        """Return the text before a statement on its line. It is blank if the statement begins the line."""
        start = self.source.line_starts[statement.lineno - 1]
        return self.source.text[start : start + statement.col_offset]

    def definitions(self, dotted_name: str) -> list[ast.stmt]:
        """Return every class or function of this name. A property and its setter share one."""
        return [statement for name, statement in self.named if name == dotted_name]

    @cached_property
    def dump(self) -> str:
        return dump(self.tree)

    @cached_property
    def named(self) -> list[tuple[str, ast.stmt]]:
        """List each class and function with its qualified name, in source order."""
        found: list[tuple[str, ast.stmt]] = []
        pending: list[tuple[str, ast.AST]] = [("", self.tree)]
        while pending:
            prefix, node = pending.pop()
            if isinstance(node, Function | ast.ClassDef):
                found.append((prefix + node.name, node))
                prefix += f"{node.name}."
            pending += reversed([(prefix, statement) for statement in statements_in(node)])
        return found

    @cached_property
    def _by_line(self) -> dict[int, list[ast.stmt]]:
        lines: dict[int, list[ast.stmt]] = {}
        pending = list(statements_in(self.tree))
        for statement in pending:
            if not self.indent(statement).strip():
                pending += statements_in(statement)
                for line in range(first_line(statement), last_line(statement) + 1):
                    lines.setdefault(line, []).append(statement)
        return lines


@lru_cache(maxsize=8)
def outline_of(source: Source) -> Outline:
    """Parse a file. The result is kept, as several questions about one file come in a row."""
    return Outline(source)
