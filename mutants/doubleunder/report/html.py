"""Writes index.html, one page that works offline.

The template draws the result and the tables. The script draws mutants and source from data in the page,
a screenful at a time, so that the page stays quick however many there are.
"""

import re
import textwrap
from collections import Counter
from functools import cache
from pathlib import Path
from typing import get_args
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from doubleunder.model.results import How, Results
from doubleunder.project.ownership import MARK
from doubleunder.report import (
    advice,
    entries,
    highlight,
    numbers,
    page_data,
    run_wording,
    tables,
    tally,
    wording,
)
from doubleunder.report.text import changed_lines, one_line, prose

_ASSETS = Path(__file__).parent / "page"
# Each comes after those that it imports.
_MODULES = ("dom", "data", "address", "parts", "filters", "list", "source", "detail", "position", "main")
_IMPORT_OR_EXPORT = re.compile(r"^import .*\n|^export ", re.MULTILINE)
_LISTED_PROBLEMS = 10
_LABELS_BY_URGENCY = (
    *tally.SURVIVOR_LABELS,
    "lapsed",
    "error",
    "timeout",
    "equivalent",
    "caught",
    "control",
    "invalid",
)

_LinkedTable = tuple[list[str], list[tuple[str, list[tuple[str, str | None]]]]]


def warm_up() -> None:
    """Compile the template and the lexer, which is the slow part of drawing a small page."""
    _template()
    highlight.lines("")


def page(results: Results) -> str:
    """Return the contents of index.html."""
    labels = Counter(map(tally.label, results.mutants))
    survivors = {
        label: tally.labelled(results.mutants, label) for label in tally.SURVIVOR_LABELS if labels[label]
    }
    found = {label: entries.entries(of_label, results.sources) for label, of_label in survivors.items()}
    # The section on survivors is about the new ones, or failing that about those that fail no gate.
    featured = next(iter(survivors), "")
    other_problems = [reported for reported in tally.problems(results) if reported.problem.kind != "survivor"]
    return _template().render(
        mark=Markup(MARK),
        style=Markup(_asset("page.css")),
        script=Markup(_script()),
        results=results,
        state=_state(results),
        problems=other_problems,
        listed=_LISTED_PROBLEMS,
        by_subject=_by_subject(results),
        by_operator_set=_by_operator_set(results),
        labels=labels,
        choices=_choices(results, labels, featured, has_other_problems=bool(other_problems)),
        cell_results=_cell_results(results),
        has_old_survivors=tally.has_old_survivors(results.mutants),
        has_witnesses=any(map(tally.witness, results.mutants)),
        has_equivalents=any(mutant.exemption for mutant in results.mutants)
        or any(problem.kind == "equivalent-unmatched" for problem in results.problems),
        has_several_suites=any(len(subject.suites) > 1 for subject in results.subjects),
        featured=featured,
        entries=found,
        hotspots=tally.hotspots(survivors.get(featured, ())),
        subjects=[
            (subject, mutants, tally.suites(subject, mutants, results.scope.first_catch))
            for subject, mutants in tally.by_subject(results)
        ],
        data=page_data.data(results, found),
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
    return "bad" if {problem.kind for problem in results.problems} - run_wording.UNDECIDED else "open"


def _choices(
    results: Results, labels: Counter[str], featured: str, *, has_other_problems: bool
) -> dict[str, str]:
    """Return the verdict filter's values with their words. Only those that choose something are offered."""
    has_old_survivors = tally.has_old_survivors(results.mutants)
    names = {
        label: wording.label_name(label, has_old_survivors) for label in _LABELS_BY_URGENCY if labels[label]
    }
    choices = {"problem": "any that keeps the gate from passing"} if has_other_problems else {}
    choices |= names
    if any(map(tally.unreached, tally.labelled(results.mutants, featured))):
        choices["unreached"] = f"{names[featured]}, in code that no test runs"
    if any(map(tally.witness, results.mutants)):
        choices["witness"] = "has a witness"
    if uncounted := [label for label in ("control", "invalid") if labels[label]]:
        choices["counted"] = f"all but {' and '.join(uncounted)}"
    if results.skipped:
        choices["skipped"] = "skipped, not run"
    return choices


def _cell_results(results: Results) -> set[str]:
    """Return the results that the list's columns hold. A subject with one suite has no such column."""
    with_columns = [mutant for mutant in results.mutants if len(mutant.suites) > 1]
    return {cell.result for mutant in with_columns for cell in mutant.suites.values()}


def _hows(suite: tally.SuiteTally) -> str:
    """Say in what ways a suite failed, as in "3 by assertion, 1 by timeout"."""
    counts = [*((how, suite.hows[how]) for how in get_args(How)), ("timeout", suite.timeouts)]
    return ", ".join(f"{count:,} by {how}" for how, count in counts if count)


def _unindented(diff_lines: list[str]) -> list[str]:
    """Take away the indentation that a diff's lines share, since a phone has no room for it."""
    code = textwrap.dedent("\n".join(line[1:] for line in diff_lines)).split("\n")
    return [f"{line[0]} {text}" for line, text in zip(diff_lines, code, strict=False)]


def _by_subject(results: Results) -> _LinkedTable:
    filters = [{"subject": subject.name} for subject in results.subjects] if len(results.subjects) > 1 else []
    return _linked(results, tables.verdicts(results), [*filters, {}])  # the last row counts them all


def _by_operator_set(results: Results) -> _LinkedTable:
    table = tables.operator_sets(results.mutants)
    filters = [{"origin" if name == wording.ORIGINS["catalog"] else "set": name} for name, *_ in table.rows]
    return _linked(results, table, filters)


def _linked(results: Results, table: tables.FigureTable, row_filters: list[dict[str, str]]) -> _LinkedTable:
    """Pair each count with the address of the mutants that it counts. Filters beyond the last row are ignored."""
    views: dict[str, dict[str, object]] = {
        header: {"verdict": label} for header, label in table.labels.items()
    }
    if len(tally.counted(results.mutants)) == len(results.mutants):
        views["Mutants"] = {"page": 1}  # no verdict to choose, but the link must still replace the filters
    columns = [views.get(header) for header in table.headers[1:]]
    rows = []
    for (name, *figures), filters in zip(table.rows, row_filters, strict=False):
        addresses = [_address(**filters, **view) if view else None for view in columns]
        rows.append((name, list(zip(figures, addresses, strict=True))))
    return table.headers, rows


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
    environment.filters.update(line=one_line, prose=prose, figure="{:,}".format, unindented=_unindented)
    environment.globals.update(
        address=_address,
        advice=advice,
        changed_lines=changed_lines,
        evidence=page_data.evidence,
        hows=_hows,
        rules=page_data.RULES,
        tables=tables,
        tally=tally,
        numbers=numbers,
        run_wording=run_wording,
        wording=wording,
    )
    return environment.get_template("page.html")
