"""Builds pieces of GitHub-flavoured Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from tabulate import tabulate

from doubleunder.project.ownership import MARK
from doubleunder.report.text import hunks, one_line, prose

_INLINE_MARKUP = re.compile(
    r"""[\\`*\[\]<>&~\#$]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore inside a word is no markup
    | :(?=//) | (?<=www)\.        # bare links
    """,
    re.VERBOSE,
)
_LIST_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+]))")


def text(words: str) -> str:
    """Escape words so that nothing in them is read as markup."""
    return _LIST_MARKER.sub(r"\1\\", _INLINE_MARKUP.sub(r"\\\g<0>", prose(words)))


def code(words: str) -> str:
    """Put words in a code span, whatever backticks they hold."""
    words = one_line(words) or " "
    ticks = _ticks(words, at_least=1)
    # Markdown drops one space from each end of a span, and a backtick there would join the fence.
    pad = " " if words.strip() and words != words.strip("` ") else ""
    return f"{ticks}{pad}{words}{pad}{ticks}"


def diff(patch: str) -> str:
    """Put a diff in a code block, whatever fences it holds."""
    body = hunks(patch)
    fence = _ticks(body, at_least=3)
    return f"{fence}diff\n{body}\n{fence}"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], left: int | None = None) -> str:
    """Lay out cells that are Markdown already, or return nothing if there are no rows.

    The columns after the first `left` hold figures, and are aligned to the right.
    """
    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        return ""
    align = ["left" if left is None or column < left else "right" for column in range(len(headers))]
    return tabulate(cells, [*map(_cell, headers)], tablefmt="pipe", colalign=align, disable_numparse=True)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def section(title: str, body: str, *intro: str) -> str:
    """Return a heading, any introduction and the body, or nothing if there is no body."""
    return blocks(f"## {title}", *intro, body) if body else ""


def blocks(*parts: str) -> str:
    """Join paragraphs, leaving out the empty ones."""
    return "\n\n".join(part for part in parts if part)


def document(*parts: str) -> str:
    """Join paragraphs into a file, under the mark that tells our reports from the user's."""
    return blocks(MARK, *parts) + "\n"


def _cell(value: object) -> str:
    # A table is split at its pipes before code spans are read.
    return str(value).replace("|", r"\|")


def _ticks(body: str, at_least: int) -> str:
    """Return a run of backticks that is longer than any in the body."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", body))])
