from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doubleunder.model.results import Cell, Scope
from doubleunder.report import gfm, markdown
from tests.harness.report.build import FILE, every_problem, green, mutant, results, subject, suite, survivor
from tests.harness.report.reading import sections, shape


def page(run):
    return sections(markdown.subject_page(run, "shop"))


def test_suites_show_catches_beside_coverage_without_controls_or_invalid_mutants():
    run = green(mutant("hit", origin="catalog", control=True))
    expected = [
        ["Suite", "Tests", "Lines", "Branches", "Catches", "Timeout", "Alone"],
        ["unit", "12", "99% (199/200)", "50% (2/4)", "3", "1", "2"],
        ["edges", "12", "99% (199/200)", "50% (2/4)", "2", "0", "1"],
    ]
    assert page(run)["What each suite catches"][1:] == expected
    assert sections(markdown.overview(run))["shop"] == expected


def test_alone_is_unknown_under_first_catch():
    assert page(green(scope=Scope(first_catch=True)))["What each suite catches"][-1][-1] == "unknown"


def test_a_catch_is_not_alone_if_another_suite_has_no_result():
    assert page(results(mutant("a", edges="error")))["What each suite catches"][2][-2:] == ["1", "0"]


def test_a_subjects_page_gives_counts_and_never_the_gates_result():
    assert page(green())["shop"] == ["5 mutants: 3 caught, 1 timed out, 1 equivalent."]
    assert "pass" not in markdown.subject_page(green(), "shop")


def test_a_subjects_page_lists_its_baseline_rules_controls_and_timeouts():
    found = page(green())
    assert found["Baseline"][2] == ["unit", "pytest tests/unit", "green", "12", "1", "0"]
    assert found["Guarded rules"][1:] == [
        ["Rule", "Mutant", "unit", "edges"],
        ["Fifty exactly ships free.", "no free edge", "caught", "missed"],
    ]
    assert found["Controls"][1:] == [["Mutant", "unit", "edges"], ["swapped sides", "missed", "missed"]]
    assert found["Timeouts"][1:] == ["shop/price.py:7 >= → > (loop)"]
    assert "Problems" not in found


def test_generated_mutants_are_counted_by_file_and_suite():
    assert page(green(survivor("a", file="shop/cart.py")))["Generated mutants"][1:] == [
        ["File", "Mutants", "Caught", "Timeout", "Equivalent", "Survived", "unit", "edges"],
        ["shop/cart.py", "1", "0", "0", "0", "1", "0", "0"],
        [FILE, "4", "2", "1", "1", "0", "2", "2"],
        ["Total", "5", "2", "1", "1", "1", "2", "2"],
    ]


def test_the_note_stands_above_the_equivalents():
    assert page(green(equivalents_note="Model-labelled."))["Equivalents"][1:] == [
        "Model-labelled.",
        "shop/price.py:7 >= → > (same): Totals are never 50.",
    ]


def test_what_is_left_out_is_listed():
    shop = subject(excluded=("shop/cli.py",), hidden_lines={FILE: 3, "shop/cart.py": 0})
    run = green(subjects=(shop,), outside=("tools/b.py", "setup.py", "tools/a.py"))
    assert page(run)["Out of scope"] == [
        "shop/cli.py is excluded from generation.",
        "shop/price.py has 3 lines under a no-mutate pragma.",
        "Not counted: 1 generated edit that would not compile.",
    ]
    assert sections(markdown.overview(run))["Out of scope"][1:] == ["./: setup.py", "tools/: a.py, b.py"]


def test_subjects_are_kept_apart_and_totalled():
    run = green(survivor("other", subject="bank"), subjects=(subject(), subject("bank")))
    assert sections(markdown.overview(run))["Mutation report"][2:] == [
        ["shop", "5", "3", "1", "1", "0", "100%", "1"],
        ["bank", "1", "0", "0", "0", "1", "0%", "0"],
        ["Total", "6", "3", "1", "1", "1", "80%", "1"],
    ]
    assert "[bank](bank.md)" in markdown.overview(run)
    assert markdown.subject_page(run, "shop") == markdown.subject_page(green(), "shop")


def test_every_problem_is_on_both_pages():
    run = every_problem()
    for text in (markdown.overview(run), markdown.subject_page(run, "shop")):
        assert all(f"`{problem.id}`" in text for problem in run.problems)
    assert "+    if total > FREE_FROM:\n" in page(run)["Problems"][1]


def test_the_overview_says_how_many_problems_it_leaves_out():
    problems = sections(markdown.overview(results(*(survivor(f"s{n}") for n in range(53)))))["Problems"]
    assert problems[50:] == ["And 3 more: see the subjects' pages."]


def test_flaky_tests_are_named():
    run = green(subjects=(subject(suites=(suite("unit", flaky=("t.py::test_dice",)), suite("edges"))),))
    assert page(run)["Baseline"][-1] == "Flaky in unit: t.py::test_dice"


def test_what_varies_between_runs_leaves_no_trace():
    def varied(m):
        return replace(
            m, suites={name: Cell(cell.result, "other", "0x7f") for name, cell in m.suites.items()}
        )

    for run in (green(), every_problem()):
        again = replace(run, digest="other", mutants=tuple(map(varied, run.mutants)))
        assert markdown.overview(again) == markdown.overview(run)
        assert markdown.subject_page(again, "shop") == markdown.subject_page(run, "shop")


@pytest.mark.parametrize("escape", [gfm.text, gfm.code])
@given(st.text("\\`*_[]()<>&#|~!-+=.:$; 1a", min_size=1, max_size=12))
def test_any_text_reads_back_as_itself(escape, words):
    words = " ".join(words.split()) or "a"
    found = sections(gfm.document("# Title", escape(words), gfm.table(["A", "B"], [[escape(words), "b"]])))
    assert found == {"Title": [words, ["A", "B"], [words, "b"]]}
    assert shape(escape(words)) == shape(escape("a"))
