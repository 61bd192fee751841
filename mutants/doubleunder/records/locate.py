"""Finds the one place where a hand-written edit goes, or says what in the source comes nearest to it."""

import difflib

from doubleunder.errors import InputError
from doubleunder.model.edits import narrowest, occurrences, with_line_ends_of
from doubleunder.model.ids import squeeze
from doubleunder_worker.source.edits import Edit
from doubleunder_worker.source.syntax import Outline, first_line, last_line
from doubleunder_worker.source.text import Source, Span

MAX_NEAREST_LINES = 10
MAX_MATCHES_SHOWN = 10


def locate_edit(outline: Outline, find: str, replace: str, within: str | None) -> Edit:
    """Turn the `find`, `replace` and `within` keys of the catalogue into an edit."""
    source = outline.source
    regions = _regions(outline, within)
    matches = [
        (start, end)
        for start, end in occurrences(source.text, find)
        if any(low <= start and end <= high for low, high in regions)
    ]
    place = f"{within} in {source.file}" if within else source.file
    if not matches:
        raise InputError(f"`find` matches nothing in {place}.{_nearest_passage(source, regions, find)}")
    if len(matches) > 1:
        lines = ", ".join(str(source.position(start)[0]) for start, _ in matches[:MAX_MATCHES_SHOWN])
        raise InputError(
            f"`find` matches {len(matches)} times in {place} (lines {lines}). Lengthen it, or use `within`."
        )
    [(start, end)] = matches
    return narrowest(source.file, start, source.text[start:end], with_line_ends_of(source.text, replace))


def _regions(outline: Outline, within: str | None) -> list[Span]:
    """Return the spans to search: each definition of that name, or else the whole file."""
    if within is None:
        return [(0, len(outline.source.text))]
    found = outline.definitions(within)
    if not found:
        close = difflib.get_close_matches(within, [name for name, _ in outline.named], n=1, cutoff=0)
        hint = f" The nearest is {close[0]}." if close else ""
        raise InputError(f"{outline.source.file} defines no {within}.{hint}")
    return [outline.source.span(first_line(statement), last_line(statement)) for statement in found]


def _nearest_passage(source: Source, regions: list[Span], find: str) -> str:
    """Return a hint that quotes the passage which holds the most of `find`, or nothing if none holds any.

    A ratio of similarity would do worse: it prefers a short unrelated line to a long one that nearly matches.
    """
    wanted_lines = find.strip().splitlines()[:MAX_NEAREST_LINES]
    wanted = _trigrams("".join(wanted_lines))
    passages = {}  # by their first line
    for line, start in enumerate(source.line_starts, 1):
        if any(low <= start < high for low, high in regions):
            _, end = source.span(line, line + len(wanted_lines) - 1)
            passages[line] = source.text[start:end].rstrip()
    shared = {line: len(wanted & _trigrams(passage)) for line, passage in passages.items()}
    if not any(shared.values()):
        return ""
    best = max(passages, key=lambda line: (shared[line], -len(passages[line])))
    quoted = "".join(f"\n  | {text}" for text in passages[best].splitlines())
    return f" The nearest is at line {best}:{quoted}"


def _trigrams(code: str) -> set[str]:
    """Return every run of three characters in the code, blanks left out."""
    text = squeeze(code)
    return {text[start : start + 3] for start in range(len(text) - 2)}
