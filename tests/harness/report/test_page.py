"""index.html in a real browser. Without Chromium these are skipped."""

import pytest

from doubleunder.model.results import Cell, Problem, Scope
from doubleunder.report.text import listing, one_line, visible
from tests.harness.report.browser import detail, rows, shown
from tests.harness.report.build import (
    AWKWARD,
    FILE,
    SOURCE,
    every_problem,
    green,
    large,
    mutant,
    never_run,
    results,
    subject,
    survivor,
)
from tests.harness.report.pages import awkward_everywhere, old_project


def test_it_opens_on_the_result_and_its_reasons_then_the_survivors(visit):
    page = visit(every_problem())
    assert page.inner_text("#headline").startswith("The gate failed: 1 mutant survived")
    assert page.locator(".problems li").count() == 6
    assert page.eval_on_selector_all("section", "all => all.map(s => s.id)")[:3] == [
        "gate",
        "survivors",
        "baseline",
    ]


def test_the_chart_draws_catches_and_lone_catches_to_scale(visit):
    page = visit(green())
    widths = page.eval_on_selector_all(
        ".bar i", "all => all.map(i => i.offsetWidth / i.parentNode.offsetWidth)"
    )
    assert widths == pytest.approx([3 / 5, 2 / 5, 2 / 5, 1 / 5], abs=0.01)


def test_the_chart_claims_no_lone_catches_under_first_catch(visit):
    page = visit(green(scope=Scope(first_catch=True)))
    assert page.locator(".alone").count() == 0
    assert "alone unknown" in page.inner_text(".count")


def test_the_matrix_puts_problems_first_and_shows_each_cell(visit):
    page = visit(green(survivor("lives", edges="unreached")))
    assert shown(page)[:3] == ["lives", "rule", "ctrl"]
    assert page.locator("#matrix td").all_inner_texts()[:6] == [
        *("survived", "missed", "unreached"),
        *("caught", "caught", "missed"),
    ]


def test_the_filters_combine(visit):
    run = green(survivor("lives"), mutant("loan", subject="bank"), subjects=(subject(), subject("bank")))
    page = visit(run)
    page.select_option("#verdict", "survived")
    assert shown(page) == ["lives"]
    page.select_option("#verdict", "caught")
    page.select_option("#origin", "generated")
    assert shown(page) == ["both", "edge", "loan"]
    page.select_option("#subject", "shop")
    assert shown(page) == ["both", "edge"]
    page.select_option("#origin", "")
    page.fill("#text", "FIFTY test_edge")
    assert shown(page) == ["rule"]
    page.fill("#text", "nowhere")
    assert page.inner_text("#showing") == "No mutants match."


def test_a_large_report_is_drawn_a_page_at_a_time(visit):
    page = visit(large(120))
    seen = shown(page)
    for _ in range(2):
        page.click("text=Next")
        seen += shown(page)
    assert sorted(seen) == [f"m{n:05}" for n in range(120)]
    assert page.inner_text("#showing") == "101–119 of 119 rows, with 120 mutants"
    page.click("text=Previous")
    assert page.inner_text("#showing") == "51–100 of 119 rows, with 120 mutants"


@pytest.mark.parametrize(
    ("id", "expected"),
    [
        (
            "rule",
            ["+    if total > FREE_FROM:", "tests/test_price.py::test_edge", "Fifty exactly ships free."],
        ),
        ("same", ["Totals are never 50."]),
        ("gone", ["This report has no mutant gone."]),
    ],
)
def test_a_link_opens_its_mutant(visit, id, expected):
    text = visit(green(), f"#mutant={id}").inner_text("dialog[open]")
    assert [part for part in expected if part not in text] == []


def test_it_works_by_keyboard(visit):
    page = visit(green())
    page.keyboard.press("/")
    page.keyboard.type("fifty")
    for _ in range(4):  # Clear, Previous, Next, the mutant
        page.keyboard.press("Tab")
    for _ in range(2):  # closing gives the focus back, and the link works again
        page.keyboard.press("Enter")
        assert page.inner_text("dialog[open] h2") == "no free edge"
        page.keyboard.press("Escape")
        page.wait_for_function("!location.hash.includes('mutant=')")


def test_the_source_is_highlighted_and_its_mutants_marked(visit):
    page = visit(green(survivor("lives")), "#mutant=lives")
    page.click("dialog a")
    page.wait_for_selector(".line.current")
    assert page.locator(".line > code").all_text_contents() == SOURCE.splitlines()
    assert page.inner_text(".current .keyword") == "if"
    assert page.locator("mark.problem").all_inner_texts() == [">="]
    page.keyboard.press("Enter")
    assert page.locator(".current li a").count() == 8


def test_it_follows_the_colour_scheme(visit):
    page = visit(green(), scheme="dark")
    red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(red) < 50
    page.emulate_media(color_scheme="light")
    assert page.evaluate(red) > 200


def test_it_fits_a_phone(visit):
    page = visit(awkward_everywhere("long_name_" * 12), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_report_with_nothing_in_it_works(visit):
    page = visit(results(problems=(Problem("no-mutants"),), subjects=(), sources={}))
    assert page.inner_text("#showing") == "No mutants match."
    assert page.is_hidden("#source")


def test_the_title_names_the_project_if_the_results_do(visit):
    page = visit(old_project())
    assert page.title() == "corner-shop · Mutation report · doubleunder"
    assert page.inner_text("h1") == "corner-shop mutation report"
    assert visit(green()).title() == "Mutation report · doubleunder"


def test_new_survivors_are_tabled_by_file_and_function_worst_first(visit):
    assert rows(visit(old_project()), ".hotspots tr") == [
        ["File and function", "New survivors", "In code that no test runs"],
        ["shop/tax.py", "3", "1"],
        ["vat", "2", "1"],
        ["vat_rate", "1", "0"],
        ["shop/price.py", "1", "0"],
        ["outside any function", "1", "0"],
    ]


def test_the_table_of_survivors_leads_to_the_source_and_to_the_mutants(visit):
    page = visit(old_project())
    page.click(".hotspots a:text-is('vat_rate')")
    assert (page.input_value("#file"), page.inner_text(".current > a")) == ("shop/tax.py", "8")
    found = []
    for link in page.locator(".hotspots td a").all():
        link.click()
        found.append(" ".join(shown(page)))
    assert found == ["vat-1 vat-2 rate", "vat-2", "vat-1 vat-2", "vat-2", "rate", "top", "top"]
    assert "Only in shop/price.py, outside any function." in page.inner_text("#filtered")
    page.click("#clear")
    assert len(shown(page)) == 16


def test_a_table_of_survivors_that_is_cut_short_says_so(visit):
    page = visit(results(*(survivor(f"m{n}", file=f"f{n % 7}.py", function=f"f{n}") for n in range(42))))
    assert "the 5 files with the most, out of 7" in page.inner_text("#extent")
    assert page.locator(".function:visible").count() == 20
    assert page.locator(".rest").all_inner_texts() == ["and 2 more functions"] * 5
    page.click("#every-function summary")
    assert page.locator("details .function:visible").count() == 42


def test_a_statement_is_one_entry_with_the_rest_of_its_survivors_folded(visit):
    run = results(
        survivor("weak", name="a → b"), survivor("telling", operator="condition.false"), mutant("m")
    )
    page = visit(run)
    assert "The tests catch 33% of the mutants: 1 of 3." in page.inner_text(".banner")
    assert page.inner_text("#showing") == "1–2 of 2 rows, with 3 mutants"
    for entry in (page.locator(".entries > li"), page.locator("#matrix tbody tr").first):
        assert "mutant=telling" in entry.locator("a.code:visible").get_attribute("href")
        entry.get_by_text("1 more in this statement").click()
        assert entry.locator("a.code:visible").all_inner_texts() == [">= → >", "a → b"]
    page.fill("#text", "weak")
    assert page.locator("#matrix a:visible").all_inner_texts() == ["a → b"]


def test_a_function_that_no_test_runs_is_one_entry(visit):
    page = visit(results(*never_run("a", "b", "c")))
    for entry in (".entries > li", "#matrix tbody tr"):
        [text] = page.locator(entry).all_inner_texts()
        assert text.startswith("No test runs postage\nshop/price.py:6")
        assert "3 survivors in this function" in text
    assert shown(page) == ["a", "b", "c"]


def test_a_row_has_its_function_and_the_search_finds_it(visit):
    page = visit(old_project())
    page.fill("#text", "tax.py::vat_rate")
    assert shown(page) == ["rate"]
    assert page.inner_text("#matrix small") == "shop/tax.py:8 in vat_rate"


def test_a_badge_counts_the_survivors_among_its_line_s_mutants(visit):
    caught = [mutant(f"m{n}") for n in range(8)]
    others = (mutant("top", line=3, end_line=3), survivor("debt", known=True, line=9, end_line=9))
    page = visit(
        results(
            survivor("a"),
            survivor("b"),
            *caught,
            *others,
            problems=(Problem("survivor", "a"), Problem("survivor", "b")),
        )
    )
    badges = page.locator(".line button")
    assert badges.all_inner_texts() == ["✓ 1", "✗ 2/10", "○ 1/1"]
    assert badges.nth(1).get_attribute("aria-label") == "Mutants on line 7: new survivor (2), caught (8)"


def test_skipped_mutants_are_counted_by_rule_and_listed(visit):
    page = visit(old_project())
    assert "Skipped mutants are not run" in page.inner_text("#scope")
    assert [row[:2] for row in rows(page, "#skipped tbody tr")] == [["typing", "1"], ["wording", "2"]]
    page.click("#skipped a:text-is('2')")
    assert shown(page) == ["s1", "s2"]
    assert "shop/price.py:1 in postage" in page.inner_text("#matrix small")
    text = detail(page, "s1")
    assert "the rule “wording” skips it" in text
    assert "in postage" in text
    assert "+    if total > FREE_FROM:" in text
    assert "t.py:1" in detail(page, "s3")
    assert page.locator("dialog a").count() == 0  # the results lack that file's source


def test_each_set_of_operators_can_be_read_alone(visit):
    page = visit(old_project())
    page.select_option("#set", "structure")
    assert shown(page) == ["vat-2", "raises", "raises-too"]
    page.select_option("#set", "mutmut")
    page.select_option("#subject", "tax")
    assert shown(page) == ["vat-1", "rate", "asserts"]
    assert "kind of edit: structure" in detail(page, "raises")


def test_a_suite_says_how_it_catches_and_what_it_deselects(visit):
    page = visit(old_project())
    assert page.locator(".hows").all_inner_texts() == ["1 by timeout", "1 by assertion, 2 by exception"]
    assert "3 deselected" in page.inner_text(".suite >> nth=2")
    assert "caught by exception" in detail(page, "raises")


def test_stale_known_survivors_are_problems(visit):
    stale = (Problem("known-caught", "paid"), Problem("known-unmatched", "gone", FILE))
    page = visit(green(mutant("paid", known=True), problems=stale))
    assert "doubleunder defer gone" in page.inner_text(".problems")
    page.select_option("#verdict", "problem")
    assert shown(page) == ["paid"]
    assert "doubleunder defer paid" in detail(page, "paid")


def test_under_first_catch_a_suite_that_was_not_run_is_no_miss(visit):
    cells = {"unit": Cell("caught"), "edges": Cell("not-run")}
    page = visit(results(mutant("quick", suites=cells), scope=Scope(first_catch=True)))
    assert "lower bound" in page.inner_text(".banner")
    assert rows(page, "#matrix tbody tr")[0][1:] == ["caught", "caught", "not-run"]


@pytest.mark.long
@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_awkward_text_stays_text(visit, text):
    page, line = visit(awkward_everywhere(text)), one_line(text)

    def follow(selector):
        page.eval_on_selector(selector, "link => link.click()")

    assert page.text_content("title").startswith(line)
    assert page.text_content(".function a") == line
    follow(".function td a")
    assert page.locator("#matrix a").all_text_contents() == [line]
    follow("#skipped a")
    assert page.locator("#matrix a").all_text_contents() == [line]
    follow(".entries a")
    assert page.text_content("dialog[open] h2") == line
    assert f"In {line}, {visible(text)} gives {line} in the real code, but {line}" in page.text_content(
        ".explained"
    )
    follow("dialog a")
    assert page.text_content("#no-file") == ""
    assert page.locator(".line > code").all_text_contents() == listing(text).splitlines()
    detail(page, "same")
    assert f"could not look for a witness: {line}" in page.text_content(".explained")
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]
