"""Holds the text of a source file, and converts between its offsets and its lines."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ..wire import message
from .edits import Edit, apply, line_starts

Span = tuple[int, int]  # the offset of the first character, and the offset after the last


@message
@dataclass(frozen=True)
class Source:
    """Holds one of the project's Python files, decoded."""

    file: str  # relative to the project, with forward slashes
    text: str  # with its own line ends
    encoding: str

    @cached_property
    def line_starts(self) -> list[int]:
        return line_starts(self.text)

    def position(self, offset: int) -> tuple[int, int]:
        """Return the line and column of an offset. Both count from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def span(self, first: int, last: int) -> Span:
        """Return the offsets that enclose the lines from `first` to `last`."""
        starts = self.line_starts
        end = starts[last] if last < len(starts) else len(self.text)
        return starts[first - 1], end

    def lines_of(self, edit: Edit) -> range:
        """Return the lines that the edit touches."""
        first, _ = self.position(edit.start)
        last, _ = self.position(max(edit.start, edit.end - 1))
        return range(first, last + 1)

    def shifts_lines(self, edit: Edit) -> bool:
        """Say whether the edit gives the code below it other line numbers."""
        return len(line_starts(self.text[edit.start : edit.end])) != len(line_starts(edit.text))

    def edited_part(self, span: Span, edits: Iterable[Edit]) -> str:
        """Return the text of a span, after edits that lie within it."""
        start, end = span
        moved = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in edits]
        return apply(self.text[start:end], moved)
