"""Defines an edit to a file's text, and makes it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..wire import message

LINE_END = re.compile(r"\r\n|\r|\n")


@message
class Edit(NamedTuple):
    """Replaces the characters of `file` from `start` up to `end` with `text`."""

    file: str
    start: int
    end: int
    text: str


def apply(text: str, edits: Iterable[Edit]) -> str:
    """Make edits that don't overlap. Their offsets all refer to the text as given."""
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


def line_starts(text: str) -> list[int]:
    """Return the offset at which each line starts, as Python counts lines."""
    return [0, *(match.end() for match in LINE_END.finditer(text))]
