"""index.html: one page that works offline.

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
# The choice of verdict that lists what a column counts, where that is not the column's name.
_COLUMN_VERDICTS = {"Mutants": "counted", "Controls": "control"}

_Item = TypeVar("_Item")
_LinkedTable = tuple[list[str], list[tuple[str, list[tuple[str, str]]]]]


def warm_up() -> None:
    _template()
    highlight.lines("")


def page(results: Results) -> str:
    return _template().render(
        mark=Markup(MARK),
        style=Markup(_asset("page.css")),
        script=Markup(_script()),
        results=results,
        state=_state(results),
        findings=tally.findings(results),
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
    """The modules as one, since a page in a file can import none. Their top-level names must all differ."""
    return _IMPORT_OR_EXPORT.sub("", "\n".join(_asset(f"{name}.js") for name in _MODULES))


def _address(**view: object) -> str:
    """A link within the page, as address.js reads it."""
    return "#" + urlencode({key: one_line(str(value)) for key, value in view.items()})


def _state(results: Results) -> str:
    if results.passed:
        return "good"
    return "bad" if {problem.kind for problem in results.problems} - wording.UNDECIDED else "open"


def _label(mutant: MutantResult) -> str:
    return "control" if mutant.control else tally.excuse(mutant) or mutant.verdict


def _hows(suite: tally.SuiteTally) -> str:
    counts = [*((how, suite.hows[how]) for how in get_args(How)), ("timeout", suite.timeouts)]
    return ", ".join(f"{count:,} by {how}" for how, count in counts if count)


def _summaries(results: Results) -> list[_LinkedTable]:
    subjects, sets = tables.verdicts(results), tables.operator_sets(results.mutants)
    return [
        _linked(subjects, [*({"subject": subject.name} for subject in results.subjects), {}]),
        _linked(
            sets,
            [{"origin" if name == wording.ORIGINS["catalog"] else "set": name} for name, *_ in sets.rows],
        ),
    ]


def _linked(table: tables.Table, row_filters: list[dict[str, str]]) -> _LinkedTable:
    """Pairs each figure with the address of the mutants that it counts. A filter with no row is ignored."""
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
    """A list of objects that names their fields only once."""
    return {"fields": [*fields], "rows": [[read(item) for read in fields.values()] for item in items]}


def _data(results: Results) -> dict[str, object]:
    """What data.js reads. Few cells differ, so a mutant's are indexes into one list."""
    cells: dict[Cell, int] = {}
    not_run = Cell("not-run")
    suites = {subject.name: [suite.name for suite in subject.suites] for subject in results.subjects}

    def cell_indexes(mutant: MutantResult) -> list[int]:
        names = suites[mutant.subject] if mutant.verdict != "invalid" else []
        return [cells.setdefault(mutant.suites.get(name, not_run), len(cells)) for name in names]

    mutants = _records(
        results.mutants,
        id=lambda m: one_line(m.id),
        name=lambda m: one_line(m.name),
        origin=lambda m: wording.ORIGINS[m.origin],
        set=lambda m: wording.operator_set(m) if m.origin == "generated" else "",
        subject=lambda m: one_line(m.subject),
        file=lambda m: one_line(m.file),
        function=lambda m: one_line(m.function or ""),
        line=lambda m: m.line,
        column=lambda m: m.column,
        endLine=lambda m: m.end_line,
        endColumn=lambda m: m.end_column,
        label=_label,
        unreached=tally.unreached,
        diff=lambda m: hunks(m.diff),
        why=lambda m: prose(m.why) if m.why else "",
        reason=lambda m: prose(m.exemption.reason) if m.exemption else "",
        grounds=wording.explanation,
        cause=lambda m: m.explanation.cause if m.explanation else "",
        findings=lambda m: _explained(m.explanation),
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
            id=lambda s: one_line(s.id),
            name=lambda s: one_line(s.name),
            subject=lambda s: one_line(s.subject),
            file=lambda s: one_line(s.file),
            line=lambda s: s.line,
            rule=lambda s: s.rule,
        ),
        "problems": _records(
            tally.findings(results),
            id=lambda finding: one_line(finding.problem.id or ""),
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
