"""Writes index.html, one page that works offline.

The template draws the result and the tables. The script draws mutants and source from data in the page,
a screenful at a time, so that the page stays quick however many there are.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar, get_args
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from doubleunder.model.results import Cell, Explanation, How, MutantResult, Results, Rule
from doubleunder.project.ownership import MARK
from doubleunder.report import highlight, tables, tally, wording
from doubleunder.report.text import hunks, one_line, prose, visible

_ASSETS = Path(__file__).parent / "page"
# Each comes after those that it imports.
_MODULES = ("dom", "data", "address", "parts", "filters", "list", "source", "detail", "position", "main")
_IMPORT_OR_EXPORT = re.compile(r"^import .*\n|^export ", re.MULTILINE)
_LISTED_PROBLEMS = 10
_RULES: dict[Rule, str] = {
    "typing": "Code that only a type checker reads.",
    "metadata": "Names such as __version__ and __all__.",
    "generated": "Files marked as generated, and Django migrations.",
    "platform": "A test of the platform or Python version, and the branch that cannot be taken here.",
    "logging": "A logging call, with its logger's name and its arguments.",
    "wording": "The case and padding of an exception's, a warning's or a help's text.",
}
# A column's figures link to the verdict filter of the same name, except for these.
_COLUMN_VERDICTS = {"Mutants": "counted", "Controls": "control"}

_Item = TypeVar("_Item")
_LinkedTable = tuple[list[str], list[tuple[str, list[tuple[str, str]]]]]


def warm_up() -> None:
    """Compile the template and the lexer, which is the slow part of drawing a small page."""
    _template()
    highlight.lines("")


def page(results: Results) -> str:
    """Return the contents of index.html."""
    return _template().render(
        mark=Markup(MARK),
        style=Markup(_asset("page.css")),
        script=Markup(_script()),
        results=results,
        state=_state(results),
        problems=tally.problems(results),
        listed=_LISTED_PROBLEMS,
        summaries=_summaries(results),
        labels=Counter(map(_label, results.mutants)),
        hotspots=tally.hotspots(results.mutants),
        rules=_RULES,
        subjects=[
            (subject, mutants, tally.suites(subject, mutants, results.scope.first_catch))
            for subject, mutants in tally.by_subject(results)
        ],
        address=_address,
        hows=_hows,
        tally=tally,
        wording=wording,
        data=_data(results),
    )


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _script() -> str:
    """Join the script's modules, since a page in a file can import none. Their top-level names must all differ."""
    return _IMPORT_OR_EXPORT.sub("", "\n".join(_asset(f"{name}.js") for name in _MODULES))


def _address(**view: object) -> str:
    """Return a link within the page, as address.js reads it."""
    return "#" + urlencode({key: one_line(str(value)) for key, value in view.items()})


def _state(results: Results) -> str:
    """Return the style of the headline: good, bad, or open if the gate is undecided."""
    if results.passed:
        return "good"
    return "bad" if {problem.kind for problem in results.problems} - wording.UNDECIDED else "open"


def _label(mutant: MutantResult) -> str:
    return "control" if mutant.control else tally.excuse(mutant) or mutant.verdict


def _hows(suite: tally.SuiteTally) -> str:
    """Say in what ways a suite failed, as in "3 by assertion, 1 by timeout"."""
    counts = [*((how, suite.hows[how]) for how in get_args(How)), ("timeout", suite.timeouts)]
    return ", ".join(f"{count:,} by {how}" for how, count in counts if count)


def _summaries(results: Results) -> list[_LinkedTable]:
    """Return the tables of verdicts, by subject and by set of operators."""
    subject_filters = [{"subject": subject.name} for subject in results.subjects]
    no_filter: dict[str, str] = {}  # for the total
    sets = tables.operator_sets(results.mutants)
    set_filters = [
        {"origin" if name == wording.ORIGINS["catalog"] else "set": name} for name, *_ in sets.rows
    ]
    return [_linked(tables.verdicts(results), [*subject_filters, no_filter]), _linked(sets, set_filters)]


def _linked(table: tables.FigureTable, row_filters: list[dict[str, str]]) -> _LinkedTable:
    """Pair each figure with the address of the mutants that it counts. Filters beyond the last row are ignored."""
    verdicts = [_COLUMN_VERDICTS.get(header, header.lower()) for header in table.headers[1:]]
    rows = []
    for (name, *figures), filters in zip(table.rows, row_filters, strict=False):
        addresses = [_address(**filters, verdict=verdict) for verdict in verdicts]
        rows.append((name, list(zip(figures, addresses, strict=True))))
    return table.headers, rows


def _explained(explanation: Explanation | None) -> list[str]:
    sentences = wording.findings_of_explain(explanation)
    if explanation and not (explanation.witness or explanation.unexplored):
        sentences.append("That is no proof that the edit changes nothing.")
    return sentences


def _records(items: Iterable[_Item], **fields: Callable[[_Item], object]) -> dict[str, object]:
    """Encode a list of objects so that their fields are named only once. Each keyword reads one field."""
    return {"fields": [*fields], "rows": [[read(item) for read in fields.values()] for item in items]}


def _data(results: Results) -> dict[str, object]:
    """Return what data.js reads. Few cells differ, so a mutant's cells are indexes into one list."""
    cells: dict[Cell, int] = {}
    not_run = Cell("not-run")
    suites = {subject.name: [suite.name for suite in subject.suites] for subject in results.subjects}

    def cell_indexes(mutant: MutantResult) -> list[int]:
        names = suites[mutant.subject] if mutant.verdict != "invalid" else []
        return [cells.setdefault(mutant.suites.get(name, not_run), len(cells)) for name in names]

    mutants = _records(
        results.mutants,
        id=lambda mutant: one_line(mutant.id),
        name=lambda mutant: one_line(mutant.name),
        origin=lambda mutant: wording.ORIGINS[mutant.origin],
        set=lambda mutant: wording.operator_set(mutant) if mutant.origin == "generated" else "",
        subject=lambda mutant: one_line(mutant.subject),
        file=lambda mutant: one_line(mutant.file),
        function=lambda mutant: one_line(mutant.function or ""),
        line=lambda mutant: mutant.line,
        column=lambda mutant: mutant.column,
        endLine=lambda mutant: mutant.end_line,
        endColumn=lambda mutant: mutant.end_column,
        label=_label,
        unreached=tally.unreached,
        diff=lambda mutant: hunks(mutant.diff),
        why=lambda mutant: prose(mutant.why) if mutant.why else "",
        reason=lambda mutant: prose(mutant.exemption.reason) if mutant.exemption else "",
        grounds=wording.grounds,
        cause=lambda mutant: mutant.explanation.cause if mutant.explanation else "",
        findings=lambda mutant: _explained(mutant.explanation),
        cells=cell_indexes,
    )
    return {
        "mutants": mutants,
        "cells": _records(
            cells,
            result=lambda cell: cell.result,
            test=lambda cell: one_line(cell.test or ""),
            message=lambda cell: visible(cell.detail or ""),
            how=lambda cell: cell.how,
        ),
        "skipped": _records(
            results.skipped,
            id=lambda mutant: one_line(mutant.id),
            name=lambda mutant: one_line(mutant.name),
            subject=lambda mutant: one_line(mutant.subject),
            file=lambda mutant: one_line(mutant.file),
            line=lambda mutant: mutant.line,
            rule=lambda mutant: mutant.rule,
        ),
        "problems": _records(
            tally.problems(results),
            id=lambda reported: one_line(reported.problem.id or ""),
            title=wording.title,
            advice=wording.advice,
        ),
        "rules": _RULES,
        "suites": [(one_line(subject), [*map(one_line, names)]) for subject, names in suites.items()],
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
    environment.filters.update(line=one_line, prose=prose, figure="{:,}".format)
    return environment.get_template("page.html")
