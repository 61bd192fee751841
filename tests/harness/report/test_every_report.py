"""The rules that hold across formats."""

import json
import re
import unicodedata
from xml.etree import ElementTree

import pytest

from doubleunder.model import gate
from doubleunder.model.results import Cell, Difference, Exemption, Explanation, Problem, Scope, Shard
from doubleunder.report import (
    compare,
    github,
    html,
    junit,
    markdown,
    run_wording,
    stryker,
    terminal,
)
from tests.harness.report import reading
from tests.harness.report.build import (
    AWKWARD,
    awkward,
    every_problem,
    green,
    mutant,
    results,
    subject,
    suite,
    survivor,
)

MARKDOWN = {
    "overview": markdown.overview,
    "subject": lambda run: markdown.subject_page(run, run.subjects[0].name),
    "summary": github.summary,
    "compare": lambda run: compare.markdown(results(problems=(Problem("no-mutants"),)), run),
}
MARKED = MARKDOWN | {"html": html.page, "junit": junit.document}
REPORTS = MARKED | {
    "stryker": stryker.document,
    "terminal": terminal.summary,
    "annotations": lambda run: github.annotations(run, ""),
}
NOT_PASSED = {
    "survivor": green(survivor("lives")),
    "every problem": every_problem(),
    "green shard": green(scope=Scope(shard=Shard(1, 2))),
    "empty shard": results(scope=Scope(since="main", shard=Shard(1, 2))),
    "withdrawn": green(problems=(Problem("withdrawn"),)),
    "withdrawn and emptied": results(problems=(Problem("withdrawn"),), sources={}),
    "no mutants": results(problems=(Problem("no-mutants"),)),
}


@pytest.mark.parametrize("report", MARKED)
def test_a_file_starts_with_the_ownership_mark(report):
    assert b"<!-- Written by doubleunder. -->" in MARKED[report](green()).encode()[:200]


@pytest.mark.parametrize("report", REPORTS)
@pytest.mark.parametrize("run", NOT_PASSED)
def test_only_a_pass_reads_as_one(report, run):
    assert "passed" not in REPORTS[report](NOT_PASSED[run]).lower()


@pytest.mark.parametrize("report", ["overview", "summary", "html", "junit", "stryker"])
def test_a_pass_is_reported(report):
    assert "The gate passed: no survivors among 5 mutants" in REPORTS[report](green())


@pytest.mark.parametrize("report", REPORTS)
@pytest.mark.parametrize(
    ("scope", "part"),
    [
        (Scope(targets=("shop", "lib/tax.py")), "shop, lib/tax.py"),
        (Scope(only="catalog"), "hand-written mutants only"),
        (Scope(since="main"), "changes since main"),
        (Scope(survivors=True), "earlier survivors only"),
        (Scope(shard=Shard(2, 3)), "shard 2 of 3"),
    ],
)
def test_a_partial_run_says_which_part(report, scope, part):
    assert part in REPORTS[report](green(scope=scope))
    assert "part of the project" not in REPORTS[report](green())


@pytest.mark.parametrize("report", sorted(REPORTS.keys() - {"compare"}))
def test_first_catch_is_declared(report):
    assert "what it alone catches is unknown" in REPORTS[report](green(scope=Scope(first_catch=True)))


@pytest.mark.parametrize("report", REPORTS)
def test_independent_tests_are_declared_with_their_subjects(report):
    run = green(subjects=(subject(independent_tests=True), subject("tax")))
    assert "independent-tests was declared for shop:" in REPORTS[report](run)
    assert "independent-tests" not in REPORTS[report](green())


@pytest.mark.parametrize("report", REPORTS)
def test_pytest_arguments_are_recorded(report):
    assert "pytest arguments: -m offline" in REPORTS[report](
        green(scope=Scope(pytest_arguments=("-m", "offline")))
    )
    assert "pytest arguments" not in REPORTS[report](green())


@pytest.mark.parametrize("report", ["overview", "summary", "compare", "html", "junit", "stryker"])
def test_a_pass_with_known_survivors_counts_them_and_never_says_none(report):
    page = REPORTS[report](green(survivor("debt", known=True), problems=()))
    assert "no new survivors among 6 mutants (3 caught, 1 timed out, 1 equivalent, 1 known)" in page
    assert "no survivors" not in page


@pytest.mark.parametrize("report", ["overview", "html", "terminal"])
def test_source_that_is_not_mutated_is_named(report):
    assert "shop/data/loader.py" in REPORTS[report](green(unmutated={"shop/data/loader.py": "it is ignored"}))


@pytest.mark.parametrize("report", ["overview", "subject", "summary", "html", "terminal"])
def test_a_suites_table_counts_how_it_caught(report):
    died = mutant("died", suites={"unit": Cell("caught", "t.py::test", "TypeError", "exception")})
    word = "1 by exception" if report == "html" else "Exception"
    assert word in REPORTS[report](green(died))
    assert word not in REPORTS[report](green())


def test_a_subject_s_page_has_only_its_own_declaration():
    run = green(
        subjects=(subject(independent_tests=True), subject("tax", independent_tests=True), subject("ads"))
    )
    assert "declared for shop, tax:" in markdown.overview(run)
    assert "declared for tax:" in markdown.subject_page(run, "tax")
    assert "independent-tests" not in markdown.subject_page(run, "ads")


def test_the_flag_is_declared_even_with_no_subject_in_scope():
    run = results(scope=Scope(since="main", independent_tests=True), subjects=(), sources={})
    assert "declared for every subject:" in markdown.overview(run)


@pytest.mark.parametrize("report", ["subject", "html", "terminal"])
@pytest.mark.parametrize(("field", "words"), [("flaky", "flaky"), ("fails_any_edit", "on any edit")])
def test_a_test_that_catches_nothing_is_named_with_the_reason(report, field, words):
    suites = (suite("unit", **{field: ("tests/test_odd.py::test_odd",)}), suite("edges"))
    page = REPORTS[report](green(subjects=(subject(suites=suites),)))
    assert "tests/test_odd.py::test_odd" in page
    assert words in page.lower()
    assert words not in REPORTS[report](green()).lower()


@pytest.mark.parametrize("report", ["overview", "summary", "html", "junit", "stryker"])
def test_an_empty_since_scope_says_so(report):
    assert "there are no mutants to test" in REPORTS[report](results(scope=Scope(since="main"), sources={}))


@pytest.mark.parametrize("report", REPORTS)
def test_unchecked_is_only_ever_the_cause_that_explain_gives(report):
    run = green(survivor("a", function="postage"), survivor("b", line=3))
    assert "unchecked" not in REPORTS[report](run).lower()


@pytest.mark.parametrize("report", [*REPORTS, "show"])
@pytest.mark.parametrize(
    "entry", [None, Exemption("It changes nothing.", False), Exemption("It changes nothing.", True)]
)
def test_an_edit_with_a_witness_is_never_said_to_change_nothing(report, entry):
    explanation = Explanation("no-difference", witness=Difference("postage(50)", "0", "4"))
    verdict = "equivalent" if entry and not entry.lapsed else "survived"
    exposed = mutant("a", verdict, unit="missed", exemption=entry, explanation=explanation)
    run = gate.regated(results(exposed))
    text = terminal.mutant(exposed, {}) if report == "show" else REPORTS[report](run)
    assert not re.search("changes? no|can't change|doubleunder accept", text)


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
class TestAwkwardText:
    def test_no_report_holds_a_control_character(self, text):
        run = awkward(text)
        shown = [terminal.mutant(mutant, {text: [text]}) for mutant in run.mutants]
        for page in (run_wording.headline(run), *shown, *(draw(run) for draw in REPORTS.values())):
            kinds = {unicodedata.category(character) for character in set(page) - set("\n\t")}
            assert not kinds & {"Cc", "Cs", "Cf", "Cn", "Zl", "Zp"}

    @pytest.mark.parametrize("report", MARKDOWN)
    def test_markdown_keeps_its_structure(self, text, report):
        assert reading.shape(MARKDOWN[report](awkward(text))) == reading.shape(MARKDOWN[report](awkward("x")))

    def test_xml_keeps_its_structure(self, text):
        def tags(run):
            return [element.tag for element in ElementTree.fromstring(junit.document(run).encode()).iter()]

        assert tags(awkward(text)) == tags(awkward("x"))

    def test_json_keeps_the_source_exactly(self, text):
        assert json.loads(stryker.document(awkward(text)))["files"][text]["source"] == text

    def test_annotations_gain_no_command_or_property(self, text):
        def commands(run):
            heads = [line.split("::")[1] for line in github.annotations(run, "").splitlines()]
            return [[pair.split("=")[0] for pair in head.split(",")] for head in heads]

        assert commands(awkward(text)) == commands(awkward("x"))

    def test_the_terminal_gives_a_ci_runner_no_command(self, text):
        run = awkward(text)
        for page in (terminal.summary(run), *(terminal.mutant(m, {text: [text]}) for m in run.mutants)):
            assert "##[" not in page
            assert not [line for line in page.splitlines() if line.lstrip().startswith("::")]
