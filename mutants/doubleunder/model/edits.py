"""Works out where in a text an edit goes, and shows the difference between two texts."""

import difflib
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from doubleunder_worker.source.edits import LINE_END, Edit

CONTEXT_LINES = 3


def overlap(one: Edit, other: Edit) -> bool:
    """Say whether two edits overlap. Those that only touch count too, since an insertion there has no one place."""
    return one.file == other.file and one.start <= other.end and other.start <= one.end


def narrowest(file: str, offset: int, before: str, after: str) -> Edit:
    """Return the smallest edit that turns `before`, found at `offset`, into `after`."""
    head, tail = _shared_ends(before, after)
    return Edit(file, offset + head, offset + len(before) - tail, after[head : len(after) - tail])


def occurrences(text: str, wanted: str) -> list[tuple[int, int]]:
    """Return every span that holds `wanted`, overlapping ones included. Any line end matches any other."""
    any_line_end = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"
    pattern = any_line_end.join(re.escape(line) for line in LINE_END.split(wanted))
    return [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)]


def with_line_ends_of(source: str, text: str) -> str:
    """Return the text with each line end replaced by the kind that the source uses first."""
    first = LINE_END.search(source)
    return LINE_END.sub(first.group(), text) if first else text


def diff(file: str, before: str, after: str, first_line: int = 1) -> str:
    """Return a unified diff of two texts that differ, as one hunk that `git apply` takes.

    The texts may be the part of their file that starts at `first_line`.
    """
    old, new = git_lines(before), git_lines(after)
    # Only the lines between the shared ends are compared. Comparing whole files would take longer than running the
    # mutant. Also, among repeated lines the change could drift into the context, and git takes a hunk with too little
    # context to be at the end of the file.
    head, tail = _shared_ends(old, new)
    first = max(head - CONTEXT_LINES, 0)
    old_end, new_end = len(old) - tail, len(new) - tail
    below = old[old_end : old_end + CONTEXT_LINES]
    old_count, new_count = old_end + len(below) - first, new_end + len(below) - first

    name = f"{file}\t" if " " in file else file  # git reads a name with spaces up to a tab
    lines = [
        f"--- a/{name}\n+++ b/{name}\n@@ -{first + first_line},{old_count} +{first + first_line},{new_count} @@\n",
        *(" " + line for line in old[first:head]),
        *_compared(old[head:old_end], new[head:new_end]),
        *(" " + line for line in below),
    ]
    return "".join(
        line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines
    )


def _compared(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the lines of both lists, each marked as kept, removed or added."""
    for tag, old_from, old_to, new_from, new_to in difflib.SequenceMatcher(a=old, b=new).get_opcodes():
        if tag == "equal":
            yield from (" " + line for line in old[old_from:old_to])
        else:
            yield from ("-" + line for line in old[old_from:old_to])
            yield from ("+" + line for line in new[new_from:new_to])


def git_lines(text: str) -> list[str]:
    """Split a text into lines that keep their ends. To git, only a line feed ends a line."""
    return re.findall(r".*\n|.+", text)


def _shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Count the items that the two share at the start, and those of the rest that they share at the end."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    """Count the items that the two share at the start.

    It bisects because comparing whole slices is hundreds of times quicker than a loop over the items.
    """
    lengths = range(1, len(old) + 1)
    return bisect_left(lengths, True, key=lambda length: old[:length] != new[:length])
