"""index.html in a real browser. Without Chromium these are skipped."""

import pytest

from doubleunder.report import html
from doubleunder.report.text import listing, one_line
from doubleunder.results import Problem, Scope
from tests.reports import browser
from tests.reports.build import (
    AWKWARD,
    SOURCE,
    awkward,
    every_problem,
    green,
    large,
    mutant,
    results,
    subject,
    survivor,
)

pytestmark = pytest.mark.skipif(not browser.CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def tab():
    pytest.importorskip("playwright")
    with browser.chromium() as chromium:
        page = chromium.new_page()
        page.set_default_timeout(15_000)
        yield page


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a report. Any script error, or request for another file, fails the test."""
    path = tmp_path / "index.html"
    errors, requests = [], []
    listeners = {"pageerror": lambda error: errors.append(error), "request": lambda r: requests.append(r.url)}

    def open_report(run, fragment="", width=1200, scheme="light"):
        path.write_text(html.page(run), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(path.as_uri() + fragment)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert errors == []
    assert {url.split("#")[0] for url in requests} == {path.as_uri()}


def shown(page):
    return page.eval_on_selector_all("#matrix a", "links => links.map(link => link.hash.split('=')[1])")


def test_it_opens_on_the_result_and_its_reasons_then_the_baseline(visit):
    page = visit(every_problem())
    assert page.inner_text("#headline").startswith("The gate failed: 1 mutant survived")
    assert page.locator(".problems li").count() == 7
    assert page.eval_on_selector_all("section", "all => all.map(s => s.id)")[:2] == ["gate", "baseline"]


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
        page.click("#next")
        seen += shown(page)
    assert sorted(seen) == [f"m{n:05}" for n in range(120)]
    assert page.inner_text("#showing") == "101–120 of 120"
    page.click("#previous")
    assert page.inner_text("#showing") == "51–100 of 120"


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
    for _ in range(3):  # Previous, Next, the mutant
        page.keyboard.press("Tab")
    for _ in range(2):  # closing gives the focus back, and the link works again
        page.keyboard.press("Enter")
        assert page.inner_text("dialog[open] h2") == "no free edge"
        page.keyboard.press("Escape")
        page.wait_for_function("!location.hash && !document.querySelector('dialog[open]')")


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
    page = visit(awkward("long_name_" * 12), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_report_with_nothing_in_it_works(visit):
    page = visit(results(problems=(Problem("no-mutants"),), subjects=(), sources={}))
    assert page.inner_text("#showing") == "No mutants match."
    assert page.is_hidden("#source")


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_awkward_text_stays_text(visit, text):
    page = visit(awkward(text))
    page.click(".problems a")
    assert page.text_content("dialog[open] h2") == one_line(text)
    assert page.text_content("#matrix a") == one_line(text)
    assert page.locator(".line > code").all_text_contents() == listing(text).splitlines()
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]
