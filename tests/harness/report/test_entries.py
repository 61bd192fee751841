"""How survivors are folded into entries, and which of them leads."""

import pytest

from doubleunder.model.results import Difference, Explanation
from doubleunder.report import wording
from doubleunder.report.entries import entries, statement_lines
from tests.harness.report.build import AWKWARD, FILE, never_run, survivor

SOURCE = '''\
@cached(
    size=8)
def rate(kind, a=1,
         b=2):
    # A comment belongs to nothing.

    try:
        return TABLE[
            kind  # nor does it end a statement

        ] + """
        """
    except KeyError:
        total = a + \\
            b
    except ValueError: return 0
'''
STATEMENTS = [[1, 2], [3, 4], [7], [8, 9, 10, 11, 12], [13], [14, 15], [16]]
DIFFERENCE = Difference("postage(50)", "0", "4")
UNREACHED = {"unit": "unreached", "edges": "unreached"}


def folded(*survivors, source=SOURCE):
    return [[survivor.id for survivor in entry.survivors] for entry in entries(survivors, {FILE: source})]


@pytest.mark.parametrize(
    "source", [SOURCE, SOURCE.replace("\n", "\r\n"), SOURCE.replace("\n", "\r"), SOURCE[:-1]]
)
def test_each_statement_and_each_heading_of_a_clause_is_one_entry(source):
    survivors = [survivor(line, line=line) for statement in STATEMENTS for line in statement]
    assert sorted(folded(*survivors, source=source)) == STATEMENTS


@pytest.mark.parametrize("source", [*AWKWARD, "", "f(\n", "if a:\n    b\n  c\n"], ids=ascii)
def test_a_line_stands_alone_in_source_that_is_missing_or_unreadable(source):
    assert list(statement_lines(source, 40)) == [40]


def test_a_statement_of_several_lines_is_referred_to_by_them():
    found = entries([survivor("long", line=9), survivor("short", line=16)], {FILE: SOURCE})
    assert [*map(wording.statement, found)] == ["this statement (lines 8–12)", "this statement"]


def test_the_same_line_of_two_files_is_two_entries():
    assert sorted(folded(survivor("a"), survivor("b", file="other.py"))) == [["a"], ["b"]]


def test_a_function_that_no_test_runs_is_one_entry():
    assert folded(*never_run("a", "b", "c"), source="") == [["a", "b", "c"]]


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ({"origin": "catalog"}, {"explanation": Explanation("no-difference", witness=DIFFERENCE)}),
        (
            {"explanation": Explanation("unreached", witness=DIFFERENCE), "operator": "string.lower"},
            {"explanation": Explanation("unchecked", unchecked=DIFFERENCE), "operator": "statement.deletion"},
        ),
        ({"explanation": Explanation("unchecked", unchecked=DIFFERENCE)}, {"operator": "statement.deletion"}),
        ({"operator": "number"}, {"operator": "operator", **UNREACHED}),
        ({"operator": "statement.deletion"}, {"operator": "operator"}),
        ({"operator": "decorator.removal"}, {"operator": "argument.removal"}),
        ({"operator": "regex.anchor"}, {"operator": "string.wrap"}),
        ({"operator": "operator"}, {"operator": "number"}),
        ({"operator": "of a later release"}, {"operator": "string.upper"}),
    ],
)
def test_the_most_telling_survivor_leads(better, worse):
    assert folded(survivor("worse", **worse), survivor("better", **better)) == [["better", "worse"]]


def test_the_first_entries_are_the_best_to_start_on_and_come_from_different_functions():
    found = folded(
        survivor("far", line=20, function="big", **UNREACHED),
        survivor("small", line=30, function="small"),
        *(survivor(f"big-{line}", line=line, function="big") for line in (21, 22)),
        survivor("exposed", line=40, explanation=Explanation("no-difference", witness=DIFFERENCE)),
    )
    assert [lead for lead, *_ in found] == ["exposed", "small", "big-21", "big-22", "far"]
