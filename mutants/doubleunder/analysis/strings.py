"""Finds the places of what lies inside string literals: their characters, and the fields of f-strings.

Before Python 3.12, the syntax tree has wrong positions inside some f-strings. libcst's are right on every version,
so the mutants don't depend on which Python runs doubleunder.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from doubleunder.analysis.names import Names
from doubleunder_worker.source.edits import LINE_END
from doubleunder_worker.source.syntax import Outline
from doubleunder_worker.source.text import Source, Span

UNKNOWN = "\ufffc"  # stands for a field's value, or for a character that is written as an escape
ESCAPE = re.compile(r"""\\(?:\r\n?|\n|[\\'"abfnrtv]|[0-7]{1,3}|x\w{2}|u\w{4}|U\w{8}|N\{[^}]*\})""")
ESCAPES_OF_NOTE = {"\\\\": "\\", "\\n": "\n", "\\\n": "", "\\\r": "", "\\\r\n": ""}


class Character(NamedTuple):
    """Holds one character of a string's value, and the code that it is written as."""

    value: str
    span: Span


class Field(NamedTuple):
    """Says where the parts of an f-string's replacement field are."""

    span: Span  # with its braces
    expression: Span
    conversion: Span | None  # such as `!r`
    spec: Span | None  # such as `:>8`


class _Text(NamedTuple):
    span: Span
    prefix: str  # of its literal, in lower case


class _Parts(NamedTuple):
    """Holds all the parts of a literal, those of the literals in its fields too, in source order."""

    texts: list[_Text]
    fields: list[Field]


class Strings:
    """Answers questions about the literals of one file. Each is parsed only if it is asked about."""

    def __init__(self, outline: Outline, names: Names) -> None:
        self.outline, self.names, self.text = outline, names, outline.source.text
        self._parts = cache(self._find_parts)
        self._fields = cache(self._find_fields)
        self._spans = cache(self._find_spans)

    def span(self, node: ast.AST) -> Span:
        """Return the span of a node, even if it lies in a field of an f-string."""
        if isinstance(node, ast.FormattedValue):
            return self.field(node).span
        for ancestor in self.names.ancestors(node):
            if isinstance(ancestor, ast.FormattedValue):
                return self._spans(ancestor).get(node) or self.field(ancestor).span
        return self.outline.span(node)

    def field(self, node: ast.FormattedValue) -> Field:
        *_, outermost = (outer for outer in self.names.ancestors(node) if isinstance(outer, ast.JoinedStr))
        return self._fields(outermost)[node]

    def characters(self, literal: ast.Constant | ast.JoinedStr) -> list[Character]:
        """Return the characters of a literal's value. Each field of an f-string counts as one that is UNKNOWN."""
        own_fields = [part for part in getattr(literal, "values", ()) if isinstance(part, ast.FormattedValue)]
        field_spans = [self.field(part).span for part in own_fields]
        found = [Character(UNKNOWN, span) for span in field_spans]
        for text in self._parts(literal).texts:
            if not any(start <= text.span[0] < end for start, end in field_spans):
                found += self._decoded(text)
        return sorted(found, key=lambda character: character.span)

    def _decoded(self, text: _Text) -> Iterator[Character]:
        start, end = text.span
        while start < end:
            value = written = self.text[start]
            if "f" in text.prefix and value in "{}":
                written = value * 2
            elif line_end := LINE_END.match(self.text, start):  # Python reads each kind as "\n"
                written, value = line_end[0], "\n"
            elif "r" not in text.prefix and (escape := ESCAPE.match(self.text, start, end)):
                written = escape[0]
                value = ESCAPES_OF_NOTE.get(written, UNKNOWN)
            if value:
                yield Character(value, (start, start + len(written)))
            start += len(written)

    def _find_fields(self, literal: ast.JoinedStr) -> dict[ast.FormattedValue, Field]:
        return dict(zip(_fields_in(literal), self._parts(literal).fields, strict=True))

    def _find_spans(self, node: ast.FormattedValue) -> dict[ast.AST, Span]:
        """Parse a field's expression on its own, which gives its nodes their true positions."""
        start, end = self.field(node).expression
        alone = Outline(Source("", f"({self.text[start:end]})", "utf-8"))
        [statement] = alone.tree.body
        assert isinstance(statement, ast.Expr)
        spans = {}
        for original, twin in zip(
            _outside_f_strings(node.value), _outside_f_strings(statement.value), strict=True
        ):
            if hasattr(twin, "lineno"):
                twin_start, twin_end = alone.span(twin)
                # A bare tuple takes in the brackets that were added.
                spans[original] = max(start + twin_start - 1, start), min(start + twin_end - 1, end)
        return spans

    def _find_parts(self, literal: ast.expr) -> _Parts:
        # libcst is slow to import, and isn't needed when every file's mutants are stored.
        import libcst as cst
        from libcst.metadata import MetadataWrapper, PositionProvider

        start, end = self.span(literal)
        alone = Source("", f"({self.text[start:end]})", "utf-8")
        positions = MetadataWrapper(cst.parse_module(alone.text), unsafe_skip_copy=True).resolve(
            PositionProvider
        )

        def span_of(node: cst.CSTNode) -> Span:
            first, last = (
                start - 1 + alone.line_starts[position.line - 1] + position.column
                for position in (positions[node].start, positions[node].end)
            )
            return first, last

        texts, fields = [], []
        for node in positions:
            if isinstance(node, cst.SimpleString):
                first, last = span_of(node)
                inside = first + len(node.prefix) + len(node.quote), last - len(node.quote)
                texts.append(_Text(inside, node.prefix))
            elif isinstance(node, cst.FormattedString):
                plain = (part for part in node.parts if isinstance(part, cst.FormattedStringText))
                texts += (_Text(span_of(part), node.prefix) for part in plain)
            elif isinstance(node, cst.FormattedStringExpression):
                span, expression = span_of(node), span_of(node.expression)
                closing_brace = span[1] - 1
                spec = (span_of(node.format_spec[0])[0] - 1, closing_brace) if node.format_spec else None
                mark = self.text.rfind("!", expression[1], spec[0] if spec else closing_brace)
                fields.append(Field(span, expression, (mark, mark + 2) if node.conversion else None, spec))
        return _Parts(sorted(texts), sorted(fields, key=lambda field: field.span))


def _fields_in(literal: ast.JoinedStr) -> Iterator[ast.FormattedValue]:
    """Yield every field of an f-string, nested ones too, in the order in which they open."""
    for part in literal.values:
        if isinstance(part, ast.FormattedValue):
            yield part
            inner = [node for node in _outside_f_strings(part.value) if isinstance(node, ast.JoinedStr)]
            # Even where their positions are wrong, they are in the right order.
            inner.sort(key=lambda node: (node.lineno, node.col_offset))
            if isinstance(part.format_spec, ast.JoinedStr):
                inner.append(part.format_spec)
            for nested in inner:
                yield from _fields_in(nested)


def _outside_f_strings(root: ast.AST) -> list[ast.AST]:
    """List a node and all below it, without the parts of f-strings."""
    nodes = [root]
    for node in nodes:
        if not isinstance(node, ast.JoinedStr):
            nodes += ast.iter_child_nodes(node)
    return nodes
