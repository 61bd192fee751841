"""index.html: one page that works offline.

The template draws the result and the tables. The script draws mutants and source from data in the page,
a screenful at a time, so that the page stays quick however many there are.
"""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from ..files.ownership import MARK
from ..results import Cell, Results
from . import highlight, tables, tally, wording
from .text import hunks, one_line, prose, visible

_ASSETS = Path(__file__).parent / "page"
_LISTED_PROBLEMS = 20
_FIELDS = (
    *("id", "name", "origin", "subject", "file", "line", "column", "endLine", "endColumn"),
    *("verdict", "control", "diff", "why", "reason", "explanation", "cells"),
)


def warm_up() -> None:
    _template()
    highlight.lines("")


def page(results: Results) -> str:
    return _template().render(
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
            *map(one_line, (m.id, m.name, wording.ORIGINS[m.origin], m.subject, m.file)),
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
        "problems": [
            (one_line(f.problem.id or ""), wording.title(f), wording.advice(f))
            for f in tally.findings(results)
        ],
        "sources": [
            (one_line(file), highlight.lines(text)) for file, text in sorted(results.sources.items())
        ],
    }


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        optimized=False,  # a template drawn once takes longer to optimise than it saves
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(line=one_line, prose=prose)
    return environment.get_template("page.html")
