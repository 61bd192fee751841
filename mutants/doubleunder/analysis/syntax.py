"""Parsed sources, and the statements that enclose a place in one."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType
from typing import Any

from doubleunder.errors import InputError
from doubleunder.model.mutant import Source
from doubleunder.project.documents import read_bytes

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Span = tuple[int, int]
BLANK = r"(?:[\s\\]|#[^\r\n]*+)*+"  # what may lie between two tokens
BEFORE_CONDITION = re.compile(rf"(?:if|elif|while){BLANK}")
CLOSING_BRACKETS = re.compile(rf"(?:{BLANK}\))*+")
FILENAME = "<mutant>"
UNCOMPILABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

# The subject's compile-time warnings are for its own test run to show.
warnings.filterwarnings("ignore", module=FILENAME)


def read_source(root: Path, file: str) -> Source:
    data = read_bytes(root, file)
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return Source(file, data.decode(encoding), encoding)
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InputError(f"{file} can't be read as Python source: {error}") from error


def compile_text(text: str, flags: int = 0) -> CodeType:
    code: CodeType = compile(text, FILENAME, "exec", flags, dont_inherit=True)
    return code


def first_line(statement: ast.stmt) -> int:
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def last_line(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno


def statements_in(node: ast.AST) -> Iterator[ast.stmt]:
    """The statements one level down."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from statements_in(child)


def blocks(statement: ast.AST) -> Iterator[list[ast.stmt]]:
    """Those of its own clauses."""
    clauses = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    found = (getattr(clause, field, None) for clause in clauses for field in ("body", "orelse", "finalbody"))
    return filter(None, found)


def is_docstring(statement: ast.stmt) -> bool:
    """Or would be, if it came first."""
    match statement:
        case ast.Expr(ast.Constant(str())):
            return True
    return False


def matched(pattern: re.Pattern[str], text: str, start: int) -> re.Match[str]:
    """Where the grammar allows nothing else."""
    found = pattern.match(text, start)
    assert found
    return found


def dotted_name(chain: Iterable[ast.AST]) -> str:
    return ".".join(node.name for node in chain if isinstance(node, Function | ast.ClassDef))


class Outline:
    def __init__(self, source: Source) -> None:
        self.source = source
        try:
            self.code = compile_text(source.text)
        except UNCOMPILABLE as error:
            place = f"{source.file}:{line}" if (line := getattr(error, "lineno", None)) else source.file
            raise InputError(f"{place} can't be parsed: {getattr(error, 'msg', error)}") from error
        self.tree = ast.parse(source.text, FILENAME)

    def enclosing(self, start: int, end: int) -> list[ast.stmt]:
        """The statements around these offsets, outermost first. One that shares its first line doesn't count."""
        first, last = self.source.position(start)[0], self.source.position(max(start, end - 1))[0]
        return [statement for statement in self._by_line.get(first, ()) if last <= last_line(statement)]

    def function_at(self, offset: int) -> str | None:
        """The qualified name of the innermost function there."""
        chain = self.enclosing(offset, offset)
        while chain and not isinstance(chain[-1], Function):
            chain.pop()
        return dotted_name(chain) or None

    def span(self, node: Any) -> Span:
        return self.offset(node.lineno, node.col_offset), self.offset(node.end_lineno, node.end_col_offset)

    def condition_span(self, statement: ast.If | ast.While) -> Span:
        """With the brackets around it."""
        keyword = matched(BEFORE_CONDITION, self.source.text, self.start(statement))
        return keyword.end(), matched(CLOSING_BRACKETS, self.source.text, self.span(statement.test)[1]).end()

    def block_span(self, block: list[ast.stmt]) -> Span:
        return self.start(block[0]), self.span(block[-1])[1]

    def start(self, statement: ast.stmt) -> int:
        """Its offset, or that of its first decorator's line."""
        line = first_line(statement)
        return self.offset(line, statement.col_offset if line == statement.lineno else 0)

    def offset(self, line: int, column: int) -> int:
        """Of a position in the tree, whose columns count bytes."""
        start = self.source.line_starts[line - 1]
        if self.source.text.isascii():
            return start + column
        return start + len(self.source.text[start : start + column].encode()[:column].decode())

    def indent(self, statement: ast.stmt) -> str:
        start = self.source.line_starts[statement.lineno - 1]
        return self.source.text[start : start + statement.col_offset]

    def definitions(self, dotted_name: str) -> list[ast.stmt]:
        """Every class or function of this name: a property and its setter share one."""
        return [statement for name, statement in self.named if name == dotted_name]

    @cached_property
    def dump(self) -> str:
        return ast.dump(self.tree)

    @cached_property
    def named(self) -> list[tuple[str, ast.stmt]]:
        def visit(node: ast.AST, prefix: str) -> Iterator[tuple[str, ast.stmt]]:
            for statement in statements_in(node):
                if isinstance(statement, Function | ast.ClassDef):
                    yield prefix + statement.name, statement
                    yield from visit(statement, f"{prefix}{statement.name}.")
                else:
                    yield from visit(statement, prefix)

        return list(visit(self.tree, ""))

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
