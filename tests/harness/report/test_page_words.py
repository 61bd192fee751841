"""What index.html says of each kind of result, to a reader who is new to it. Without Chromium these are skipped."""

import re

import pytest

from doubleunder.model import gate
from doubleunder.model.results import Cell, Difference, Exemption, Explanation, Scope
from tests.harness.report.browser import detail, rows, shown
from tests.harness.report.build import every_problem, green, mutant, results, subject, suite, survivor
from tests.harness.report.pages import old_project

ALWAYS = ["mutant", "caught", "survivor", "gate"]


def plain_run(*mutants, flaky=(), **changes):
    """A project with one suite, one caught mutant and no settings. The gate is decided as in a real run."""
    caught = mutant("dead", suites={"tests": Cell("caught", "test_edge", "boom", "assertion")})
    subjects = (subject(suites=(suite("tests", flaky=flaky),)),)
    return gate.regated(results(caught, *mutants, subjects=subjects, **changes))


def lives(id="lives", **changes):
    return survivor(id, suites={"tests": Cell("missed")}, **changes)


def defined(page):
    return page.locator("dfn").all_inner_texts()


def test_a_first_run_explains_its_terms_and_shows_no_others(visit):
    page = visit(plain_run(lives()))
    assert defined(page) == [*ALWAYS, "known survivor", "witness"]
    options = page.locator("label:visible option").all_text_contents()
    text = " ".join([page.inner_text("body"), *options, detail(page, "lives")]).lower()
    unused = (
        "inherited|equivalent|control|invalid|timeout|error|alone|subject|origin|hand-written|operators|kind of edit|"
        "pragma|suite|missed|unreached|unchecked|baseline|flaky|new survivor|crash"
    )
    assert re.findall(unused, text) == []


def test_a_run_without_survivors_needs_fewer_still(visit):
    page = visit(plain_run())
    assert defined(page) == ALWAYS
    assert not re.search("known|witness", page.inner_text("body"))


def test_beside_known_survivors_the_others_are_new_and_each_has_a_next_step(visit):
    page = visit(plain_run(lives(), lives("debt", known=True)))
    assert (
        page.inner_text("#headline")
        == "The gate failed: 1 new survivor. The known survivors (1) don't fail the gate."
    )
    assert page.inner_text("#survivors h2") == "New survivors"
    assert [row[1] for row in rows(page, "#matrix tbody tr")] == ["new survivor", "known survivor", "caught"]
    colours = page.eval_on_selector_all(
        "#matrix .tag", "tags => tags.map(tag => getComputedStyle(tag).color)"
    )
    assert len(set(colours)) == 3
    assert "doubleunder defer" not in detail(page, "lives")
    text = detail(page, "debt")
    assert "What to do: Add a test that fails with the edit" in text
    assert "doubleunder defer debt to take it off" in text


def test_a_gate_that_has_only_known_survivors_is_green_and_shows_where_they_are(visit):
    page = visit(plain_run(lives("debt", known=True)))
    assert "1 known" in page.inner_text(".banner.good")
    assert page.inner_text("#survivors h2") == "Known survivors"
    page.click(".hotspots td a")
    assert shown(page) == ["debt"]


def test_an_inherited_survivor_fails_nothing_and_still_has_a_next_step(visit):
    page = visit(plain_run(lives("before", inherited=True), scope=Scope(since="main")))
    assert "no new survivors" in page.inner_text(".banner.good")
    assert defined(page) == [*ALWAYS, "inherited survivor", "witness"]
    assert "2 of 9 are inherited survivors" in page.inner_text("#source .legend")
    page.click("#terms a")
    assert (page.input_value("#verdict"), shown(page)) == ("inherited", ["before"])
    text = detail(page, "before")
    assert "It survived before the change too, so it doesn't fail the gate." in text
    assert "What to do: Add a test" in text
    assert "defer" not in text


def test_a_timeout_counts_as_caught_and_names_its_test(visit):
    cells = {"tests": Cell("timeout", "test_loop", "It ran for 9 s.")}
    page = visit(plain_run(mutant("loop", "timeout", suites=cells)), "#verdict=timeout")
    assert "catch 100% of the mutants: 2 of 2" in page.inner_text(".banner.good")
    assert defined(page) == [*ALWAYS, "timeout"]
    assert shown(page) == ["loop"]
    assert page.inner_text(".hows") == "1 by assertion, 1 by timeout"
    text = detail(page, "loop")
    assert [
        part for part in ("past the time limit", "test_loop", "It ran for 9 s.") if part not in text
    ] == []
    assert "What to do" not in text


def test_an_error_leaves_the_gate_open_and_says_why(visit):
    page = visit(
        plain_run(mutant("stuck", "error", suites={"tests": Cell("error", None, "The disk is full.")}))
    )
    assert "incomplete" in page.inner_text(".banner.open")
    assert "1 of 1, not counting 1 error" in page.inner_text(".banner")
    assert defined(page) == [*ALWAYS, "error"]
    assert shown(page)[0] == "stuck"
    page.click(".problems a")
    assert "The disk is full." in page.inner_text("dialog[open]")
    assert "doubleunder run stuck --engine plain" in page.locator(".step code").all_inner_texts()


def test_a_lapsed_equivalent_is_a_problem_with_its_old_reason_and_no_survivor(visit):
    page = visit(plain_run(lives("stale", exemption=Exemption("Totals are never 50.", True))))
    assert page.inner_text("#headline") == "The gate failed: 1 accepted equivalent needs rechecking."
    assert defined(page) == [*ALWAYS, "equivalent", "lapsed"]
    counts = dict(zip(*rows(page, ".figures tr"), strict=True))
    assert (counts["Survived"], counts["Lapsed equivalents"]) == ("0", "1")
    page.click(".problems li:has-text('Equivalent lapsed') a")
    text = page.inner_text("dialog[open]")
    assert "The reason was: Totals are never 50." in text
    assert "doubleunder accept stale" in text


def test_a_flaky_test_is_named_under_its_suite_and_explained(visit):
    page = visit(green(subjects=(subject(suites=(suite("unit"), suite("edges", flaky=("test_clock",)))),)))
    text = page.inner_text(".suite:has(b:text-is('edges')) + .set-aside")
    assert text.startswith("flaky test_clock both passes and fails on the same code")


def test_a_witness_is_set_as_code_and_the_advice_is_to_put_it_in_a_test(visit):
    page = visit(old_project(), "#verdict=witness")
    assert shown(page) == ["vat-1"]
    assert page.locator(".entries .evidence code").all_inner_texts() == ["postage(total=50)", "0", "4"]
    text = detail(page, "vat-1")
    assert page.locator("dialog .evidence code").all_inner_texts() == [
        *("tests/test_price.py::test_runs", "postage(50)", "0", "4"),
        *("postage(total=50)", "0", "4"),
    ]
    assert "What to do: Put the witness in a test" in text
    assert not re.search("accept|looks for", text)


def test_only_the_code_of_a_described_value_is_set_as_code(visit):
    values = {
        "the exception ValueError (too low)": ["ValueError (too low)"],
        "an exception for which `error.code` is 3": ["error.code", "3"],
        "no warning": [],
        "nothing": [],
        "int": ["int"],
        "'a b'": ["'a b'"],
    }
    call = "cart = Cart()\ncart.total()"
    found = [Explanation("no-difference", witness=Difference(call, value, "0")) for value in values]
    page = visit(plain_run(*(lives(f"m{n}", explanation=explanation) for n, explanation in enumerate(found))))
    for n, (value, code) in enumerate(values.items()):
        assert f"gives {value.replace('`', '')} in the real code, but" in detail(page, f"m{n}")
        assert page.locator("dialog .evidence code").all_inner_texts() == [call, *code, "0"]


@pytest.mark.parametrize(
    ("explanation", "words"),
    [
        (
            Explanation("no-difference", inputs=1200),
            ["1,200 inputs and found no witness", "there may be one"],
        ),
        (Explanation("unreached", unexplored="it opens a file"), ["No test runs", "it opens a file"]),
        (Explanation(None, inputs=9, why_unknown="a thread runs it"), ["since a thread runs it", "9 inputs"]),
    ],
)
def test_without_a_witness_it_says_how_far_the_search_went(visit, explanation, words):
    text = detail(visit(plain_run(lives(explanation=explanation))), "lives")
    assert [part for part in words if part not in text] == []
    assert "looks for a witness" not in text


def test_sentences_that_only_some_runs_need_have_a_space_between_them(visit):
    paragraphs = visit(every_problem()).locator("p").all_inner_texts()
    assert [text for text in paragraphs if re.search(r"[a-z]\.[A-Z]", text)] == []
