"""index.html: one page that works offline.

The template draws the result and the tables. The script draws mutants and source from data in the page,
a screenful at a time, so that the page stays quick however many there are.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType

from ..results import Cell, Results
from . import tables, tally, wording
from .text import MARK, hunks, listing, one_line, prose, visible

_ASSETS = Path(__file__).parent / "page"
_LISTED_PROBLEMS = 20
_STYLES = {
    Comment: "comment",
    Keyword: "keyword",
    Operator.Word: "keyword",
    Name.Function: "name",
    Name.Class: "name",
    Name.Decorator: "name",
    Number: "number",
    String: "string",
}
_FIELDS = (
    *("id", "name", "origin", "subject", "file", "line", "column", "endLine", "endColumn"),
    *("verdict", "control", "diff", "why", "reason", "explanation", "cells"),
)


def page(results: Results) -> str:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(line=one_line, prose=prose)
    return environment.get_template("page.html").render(
        mark=Markup(MARK),
        style=_asset("page.css"),
        script=_asset("page.js"),
        results=results,
        state=_state(results),
        findings=tally.findings(results),
        listed=_LISTED_PROBLEMS,
        verdicts=tables.verdicts(results),
        subjects=[
            (subject, mutants, tally.suites(subject, mutants, results.scope.first_catch))
            for subject, mutants in tally.by_subject(results)
        ],
        tally=tally,
        wording=wording,
        data=_data(results),
    )


def _asset(name: str) -> Markup:
    return Markup((_ASSETS / name).read_text(encoding="utf-8"))


def _state(results: Results) -> str:
    if results.passed:
        return "good"
    return "bad" if {problem.kind for problem in results.problems} - wording.UNDECIDED else "open"


def _data(results: Results) -> dict[str, object]:
    """What the script reads. A mutant is a row of `fields`, and its cells are indexes into `cells`."""
    cells: dict[Cell, int] = {}
    not_run = Cell("not-run")
    suites = {subject.name: [suite.name for suite in subject.suites] for subject in results.subjects}
    rows = [
        (
            *(m.id, one_line(m.name), wording.ORIGINS[m.origin], one_line(m.subject), one_line(m.file)),
            *(m.line, m.column, m.end_line, m.end_column, m.verdict, m.control, hunks(m.diff)),
            prose(m.why) if m.why else "",
            prose(m.exemption.reason) if m.exemption else "",
            wording.explanation(m),
            [cells.setdefault(m.suites.get(name, not_run), len(cells)) for name in suites[m.subject]],
        )
        for m in results.mutants
    ]
    return {
        "fields": _FIELDS,
        "mutants": rows,
        "cells": [(cell.result, one_line(cell.test or ""), visible(cell.detail or "")) for cell in cells],
        "suites": [(one_line(subject), [*map(one_line, names)]) for subject, names in suites.items()],
        "problems": [(f.problem.id, wording.title(f), wording.advice(f)) for f in tally.findings(results)],
        "sources": [(one_line(file), _highlight(text)) for file, text in sorted(results.sources.items())],
    }


def _highlight(source: str) -> list[list[list[str]]]:
    """For each line, its runs of one style, as pairs of style and text."""
    lines: list[list[list[str]]] = [[]]
    for style, text in _tokens(listing(source).removesuffix("\n") + "\n"):
        for index, piece in enumerate(text.split("\n")):
            if index:
                lines.append([])
            if lines[-1] and lines[-1][-1][0] == style:
                lines[-1][-1][1] += piece
            elif piece:
                lines[-1].append([style, piece])
    return lines[:-1]


def _tokens(source: str) -> Iterator[tuple[str, str]]:
    return ((_style(kind), text) for _, kind, text in PythonLexer().get_tokens_unprocessed(source))


@cache
def _style(kind: _TokenType) -> str:
    return next((style for family, style in _STYLES.items() if kind[: len(family)] == family), "")
