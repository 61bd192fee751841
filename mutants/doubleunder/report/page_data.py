"""Turns results into the data that the page's script reads."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from doubleunder.model.results import Cell, Difference, MutantResult, Results, Rule
from doubleunder.report import advice, highlight, numbers, run_wording, tally, wording
from doubleunder.report.entries import Entry
from doubleunder.report.text import hunks, one_line, prose, visible

RULES: dict[Rule, str] = {
    "typing": "Code that only a type checker reads.",
    "metadata": "Names such as __version__ and __all__.",
    "generated": "Files that a generator has marked as its own, and Django migrations.",
    "platform": "Edits that change nothing on this platform and version of Python.",
    "logging": "A logging call that no log-capturing test reaches.",
    "wording": "The text of an exception, a warning, a help page, a docstring or a repr.",
    "tables": "The entries of a long table of data, other than its first, middle and last.",
}
# `explain` gives a value as source, after words such as "the exception", or as words alone, such as "no warning".
_VALUE = re.compile(r"(nothing$|[a-z]+ (?:[a-z]+(?: |$))+|)(?:`(.*)`( is ))?(.*)", re.DOTALL)

_Item = TypeVar("_Item")
Sentence = list[str]  # words and code by turns, starting with words


def data(results: Results, entries: Mapping[str, Sequence[Entry]]) -> dict[str, object]:
    """Return what data.js reads. `entries` has the survivors of each label that has any, the most urgent first."""
    suites = {subject.name: [suite.name for suite in subject.suites] for subject in results.subjects}
    indexes = {mutant.id: index for index, mutant in enumerate(results.mutants)}
    has_old_survivors = tally.has_old_survivors(results.mutants)
    labels = {tally.label(mutant) for mutant in results.mutants}
    cells: dict[Cell, int] = {}  # few cells differ, so a mutant's cells are indexes into one list

    def cell_indexes(mutant: MutantResult) -> list[int]:
        names = suites[mutant.subject] if mutant.verdict != "invalid" else []
        return [cells.setdefault(mutant.suites.get(name, Cell("not-run")), len(cells)) for name in names]

    return {
        "mutants": _mutants(results.mutants, cell_indexes),
        "cells": _records(
            cells,
            result=lambda cell: cell.result,
            test=lambda cell: one_line(cell.test or ""),
            message=lambda cell: visible(cell.detail or ""),
            how=lambda cell: cell.how,
        ),
        "entries": _records(
            [entry for of_label in entries.values() for entry in of_label],
            survivors=lambda entry: [indexes[survivor.id] for survivor in entry.survivors],
            function=lambda entry: entry.function and one_line(entry.function.name),
            line=lambda entry: entry.lines[0],
            statement=wording.statement,
        ),
        "skipped": _records(
            results.skipped,
            id=lambda mutant: one_line(mutant.id),
            name=lambda mutant: one_line(mutant.name),
            subject=lambda mutant: one_line(mutant.subject),
            file=lambda mutant: one_line(mutant.file),
            function=lambda mutant: one_line(mutant.function or ""),
            line=lambda mutant: mutant.line,
            rule=lambda mutant: mutant.rule,
            diff=lambda mutant: hunks(mutant.diff),
        ),
        "problems": _records(
            tally.problems(results),
            id=lambda reported: one_line(reported.problem.id or ""),
            title=lambda reported: "" if reported.problem.kind == "survivor" else wording.title(reported),
            advice=advice.for_problem,
        ),
        "featured": next(iter(entries), None),
        "labels": {label: wording.label_name(label, has_old_survivors) for label in sorted(labels)},
        "noun": run_wording.survivor_noun(results.mutants),
        "rules": {rule: RULES[rule] for rule in tally.skipped_by_rule(results.skipped)},
        "suites": [(one_line(subject), [*map(one_line, names)]) for subject, names in suites.items()],
        "sources": [
            (one_line(file), highlight.lines(text)) for file, text in sorted(results.sources.items())
        ],
    }


def evidence(mutant: MutantResult) -> list[Sentence]:
    """Give the result that a test doesn't check, and the witness, as far as `explain` has found them."""
    sentences = []
    if seen := mutant.explanation and mutant.explanation.unchecked:
        test = ["In ", one_line(seen.test), ", "] if seen.test else ["In a test, "]
        sentences.append(_joined(test, _difference(seen)))
    if witness := tally.witness(mutant):
        sentences.append(_joined(["Witness: "], _difference(witness)))
    return sentences


def _mutants(
    mutants: Iterable[MutantResult], cell_indexes: Callable[[MutantResult], list[int]]
) -> dict[str, object]:
    return _records(
        mutants,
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
        label=tally.label,
        unreached=lambda mutant: mutant.verdict != "invalid" and tally.unreached(mutant),
        diff=lambda mutant: hunks(mutant.diff),
        why=lambda mutant: prose(mutant.why) if mutant.why else "",
        reason=lambda mutant: (
            prose(mutant.exemption.reason) if mutant.exemption and not tally.witness(mutant) else ""
        ),
        grounds=wording.grounds,
        cause=lambda mutant: (mutant.explanation.cause or "unknown") if mutant.explanation else "",
        hasWitness=lambda mutant: tally.witness(mutant) is not None,
        findings=_findings,
        # A new survivor's advice comes with its problem.
        advice=lambda mutant: "" if tally.label(mutant) == "survived" else advice.for_survivor(mutant),
        cells=cell_indexes,
    )


def _findings(mutant: MutantResult) -> list[Sentence]:
    """Say what `explain` found: the cause, and then the witness or how hard it looked for one."""
    explanation = mutant.explanation
    if explanation is None:
        return []
    unknown = f"It could not tell why the tests miss the edit, since {one_line(explanation.why_unknown)}."
    sentences = [[wording.CAUSES[explanation.cause] if explanation.cause else unknown], *evidence(mutant)]
    if explanation.witness:
        return sentences
    if explanation.unexplored:
        reason = one_line(explanation.unexplored.removesuffix("."))
        return [*sentences, [f"It could not look for a witness: {reason}."]]
    tried = numbers.plural(explanation.inputs, "input")
    return [*sentences, [f"It tried {tried} and found no witness, though there may be one."]]


def _difference(found: Difference) -> Sentence:
    call = ["", visible(found.call), " gives "]
    return _joined(
        call, _value(found.original), [" in the real code, but "], _value(found.mutant), [" with this edit."]
    )


def _value(text: str) -> Sentence:
    """Tell the words of a described value from its code."""
    found = _VALUE.fullmatch(one_line(text))
    assert found  # the pattern's last group takes anything
    words, attribute, verb, code = found.groups("")
    return [words, attribute, verb, code, ""]


def _joined(first: Sentence, *others: Sentence) -> Sentence:
    """Join parts of a sentence, each of which starts and ends with words."""
    sentence = list(first)
    for words, *rest in others:
        sentence[-1] += words
        sentence += rest
    return sentence


def _records(items: Iterable[_Item], **fields: Callable[[_Item], object]) -> dict[str, object]:
    """Encode a list of objects so that their fields are named only once. Each keyword reads one field."""
    return {"fields": [*fields], "rows": [[read(item) for read in fields.values()] for item in items]}
