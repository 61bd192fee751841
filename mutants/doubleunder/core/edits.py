"""Text edits: finding where one goes, making it, and showing it."""

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

LINE_END = re.compile(r"\r\n|\r|\n")
CONTEXT_LINES = 3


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


def overlap(one: Edit, other: Edit) -> bool:
    """Edits that merely touch count too, since an insertion between them has no one place."""
    return one.file == other.file and one.start <= other.end and other.start <= one.end


def narrowest(file: str, offset: int, before: str, after: str) -> Edit:
    """The smallest edit that turns `before`, found at `offset`, into `after`."""
    head = len(os.path.commonprefix([before, after]))
    tail = len(os.path.commonprefix([before[head:][::-1], after[head:][::-1]]))
    return Edit(file, offset + head, offset + len(before) - tail, after[head : len(after) - tail])


def occurrences(text: str, wanted: str) -> list[tuple[int, int]]:
    """Every span that holds `wanted`, whatever the line ends, overlapping ones included."""
    any_line_end = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"
    pattern = any_line_end.join(re.escape(line) for line in LINE_END.split(wanted))
    return [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)]


def with_line_ends_of(source: str, text: str) -> str:
    first = LINE_END.search(source)
    return LINE_END.sub(first.group(), text) if first else text


def line_starts(text: str) -> list[int]:
    """The offset of each line, as Python counts lines."""
    return [0, *(match.end() for match in LINE_END.finditer(text))]


def diff(file: str, before: str, after: str) -> str:
    """A unified diff that `git apply` takes."""
    old, new = _git_lines(before), _git_lines(after)
    # Comparing whole files would take longer than running the mutant.
    skipped = max(_shared(old, new) - CONTEXT_LINES, 0)
    old, new = old[skipped:], new[skipped:]
    unchanged = _shared(old[CONTEXT_LINES:][::-1], new[CONTEXT_LINES:][::-1])
    cut = max(unchanged - CONTEXT_LINES, 0)
    old, new = old[: len(old) - cut], new[: len(new) - cut]

    name = f"{file}\t" if " " in file else file  # git reads a name with spaces up to a tab
    lines = [f"--- a/{name}\n+++ b/{name}\n@@ -{skipped + 1},{len(old)} +{skipped + 1},{len(new)} @@\n"]
    for tag, old_from, old_to, new_from, new_to in difflib.SequenceMatcher(a=old, b=new).get_opcodes():
        if tag == "equal":
            lines += [" " + line for line in old[old_from:old_to]]
        else:
            lines += ["-" + line for line in old[old_from:old_to]]
            lines += ["+" + line for line in new[new_from:new_to]]
    return "".join(
        line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines
    )


def _git_lines(text: str) -> list[str]:
    return re.findall(r".*\n|.+", text)


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return len(os.path.commonprefix([old, new]))
