"""Builders for the gate's input, and a strict reader of diffs that shares nothing with their writer."""

import io
import re

from doubleunder.model import gate
from doubleunder.model import verdict as judging
from doubleunder.model.results import Cell, Exemption, MutantResult, Scope

CURRENT, LAPSED = Exemption("the same sum", lapsed=False), Exemption("the same sum", lapsed=True)
WHOLE = Scope()
NO_LINE_END = "\n\\ No newline at end of file\n"

# Each is a file before and after, of a kind that a diff can get wrong.
AWKWARD_CHANGES = {
    "first line": ("a\nb\nc\nd\ne\nf\n", "A\nb\nc\nd\ne\nf\n"),
    "last line": ("a\nb\nc\nd\ne\nf\n", "a\nb\nc\nd\ne\nF\n"),
    "line blanked above blank lines": ("p\nq\nr\nX\n\n\n\nz\n", "p\nq\nr\n\n\n\n\nz\n"),
    "line blanked below blank lines": ("p\nq\n\n\n\nX\nr\ns\nt\nu\n", "p\nq\n\n\n\n\nr\ns\nt\nu\n"),
    "repeated line added": ("a\n" * 9, "a\n" * 10),
    "repeated line removed": ("a\n" * 9, "a\n" * 8),
    "last line end added": ("a\nb", "a\nb\n"),
    "last line end removed": ("a\nb\n", "a\nb"),
    "unended context": ("a\nb", "A\nb"),
    "CRLF": ("a\r\nb\r\nc\r\n", "a\r\nB\r\nc\r\n"),
    "CR and form feed": ("a\rb\fc\nd\r", "a\rB\fc\nd\r"),
    "lines like headers": ("-- a/x\n@@ -1 +1 @@\n", "++ b/x\n@@ -1 +1 @@\n"),
    "emptied": ("a\n", ""),
    "filled": ("", "a\n"),
}


def judged(*results, exemption=None, control=False, id="m1", **excuses):
    """A mutant whose suites gave these results, with the verdict that follows."""
    suites = {f"suite {n}": Cell(result) for n, result in enumerate(results)}
    verdict = judging.verdict(suites.values(), exemption)
    place = {"file": "shop.py", "line": 1, "column": 1, "end_line": 1, "end_column": 2}
    edit = {"name": "1 → 2", "origin": "generated", "subject": "shop", "replacement": "2", "diff": ""}
    return MutantResult(
        id, **place, **edit, control=control, verdict=verdict, suites=suites, exemption=exemption, **excuses
    )


def decide(mutants, unmatched=(), scope=WHOLE):
    """The problems, whether the reports say that the gate passed, and the exit status."""
    found = gate.problems(mutants, unmatched, scope, sum(mutant.verdict != "invalid" for mutant in mutants))
    return found, gate.passed(found, scope), gate.status(found)


def patched(text, diff):
    """Applies one hunk at the very line that it names, checking its counts and its context."""
    lines = io.StringIO(text, newline="\n").readlines()
    _, _, header, body = diff.split("\n", 3)
    old_at, old_count, new_at, new_count = map(
        int, re.fullmatch(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@", header).groups()
    )
    rows = re.findall(r"([ +-])([^\n]*)(\n\\[^\n]*\n|\n)", body)
    assert "".join(map("".join, rows)) == body
    rows = [(sign, line + {"\n": "\n", NO_LINE_END: ""}[end]) for sign, line, end in rows]
    old, new = ([line for sign, line in rows if sign != other] for other in "+-")
    above, below = lines[: old_at - 1], lines[old_at - 1 + old_count :]
    assert (old_at, old_count, new_count) == (new_at, len(old), len(new))
    assert above + old + below == lines
    # To git, a hunk with no context on one side belongs at that end of the file.
    assert rows[0][0] == " " or not above
    assert rows[-1][0] == " " or not below
    return "".join(above + new + below)
