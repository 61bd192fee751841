"""Shows a mutant's edits to a file as a unified diff."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

from doubleunder.model.edits import CONTEXT_LINES, diff, git_lines
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.text import Source


def diff_of(source: Source, edits: Iterable[Edit]) -> str:
    """Return the diff of these edits. Only the lines around them are compared, so a long file costs no more."""
    edits, starts = sorted(edits), _git_line_starts(source.text)
    lines_above = max(bisect_right(starts, edits[0].start) - 2 - CONTEXT_LINES, 0)
    last_edited = bisect_right(starts, edits[-1].end)
    start = starts[lines_above]
    byte_order_mark = "\ufeff" if source.encoding == "utf-8-sig" and not lines_above else ""
    margin = CONTEXT_LINES
    while True:
        end = starts[min(last_edited + margin, len(starts) - 1)]
        before = byte_order_mark + source.text[start:end]
        after = byte_order_mark + source.edited_part((start, end), edits)
        shown = diff(source.file, before, after, lines_above + 1)
        # Among repeated lines a change drifts down, and may use up the context below it. Then more is needed.
        context_below = shown.rsplit("\n", CONTEXT_LINES + 1)[1:-1]
        if end == len(source.text) or all(line.startswith(" ") for line in context_below):
            return shown
        margin *= 2


@lru_cache(maxsize=8)
def _git_line_starts(text: str) -> list[int]:
    """Return the offset of each line as git counts them, followed by the end of the text."""
    return [0, *accumulate(map(len, git_lines(text)))]
