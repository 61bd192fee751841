"""Pieces of GitHub-flavoured Markdown in which users' text stays text."""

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
    return _LIST_MARKER.sub(r"\1\\", _INLINE_MARKUP.sub(r"\\\g<0>", prose(words)))


def code(words: str) -> str:
    words = one_line(words) or " "
    ticks = _ticks(words, at_least=1)
    pad = " " if words.strip() and words != words.strip("` ") else ""
    return f"{ticks}{pad}{words}{pad}{ticks}"


def diff(patch: str) -> str:
    body = hunks(patch)
    fence = _ticks(body, at_least=3)
    return f"{fence}diff\n{body}\n{fence}"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], left: int | None = None) -> str:
    """Cells are Markdown already. Columns after the first `left` are figures. No rows give no table."""
    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        return ""
    align = ["left" if left is None or column < left else "right" for column in range(len(headers))]
    return tabulate(cells, [*map(_cell, headers)], tablefmt="pipe", colalign=align, disable_numparse=True)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def section(title: str, body: str, *intro: str) -> str:
    """A heading, any introduction and the body; or nothing, if there is no body."""
    return blocks(f"## {title}", *intro, body) if body else ""


def blocks(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def document(*parts: str) -> str:
    return blocks(MARK, *parts) + "\n"


def _cell(value: object) -> str:
    # A table is split at its pipes before code spans are read.
    return str(value).replace("|", r"\|")


def _ticks(body: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", body))])
