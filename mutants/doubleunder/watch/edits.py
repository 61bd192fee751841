"""Works out which mutants a saved edit to a source file bears on. It is pure."""

import difflib
from collections.abc import Iterable

from doubleunder.model.mutant import Mutant
from doubleunder_worker.source.syntax import Function, Outline, first_line, last_line


def in_changed_code(old_text: str, outline: Outline, mutants: Iterable[Mutant]) -> list[Mutant]:
    """Return a file's mutants that are in a function which has changed, or on a changed line outside any."""
    source = outline.source
    lines = _changed_lines(old_text, source.text)
    for _, node in outline.named:
        span = range(first_line(node), last_line(node) + 1)
        if isinstance(node, Function) and not lines.isdisjoint(span):
            lines.update(span)
    return [mutant for mutant in mutants if not lines.isdisjoint(source.lines_of(mutant.edits[0]))]


def _changed_lines(old: str, new: str) -> set[int]:
    """Return the numbers of the new text's changed lines. Where lines were removed, the one above counts."""
    matcher = difflib.SequenceMatcher(None, old.splitlines(), new.splitlines(), autojunk=False)
    lines: set[int] = set()
    for kind, _, _, start, end in matcher.get_opcodes():
        if kind != "equal":
            lines.update(range(start + 1, end + 1) or [start])
    return lines
