"""Moving about in index.html: links, the address, Back, scrolling and the keyboard's focus."""

import pytest

from tests.harness.report.browser import shown
from tests.harness.report.build import DIFF, SOURCE, green, large, mutant, results, subject, survivor
from tests.harness.report.pages import many_suites, old_project


def scrolled(page):
    return page.evaluate("scrollY")


def fragment(page):
    return page.evaluate("location.hash")


def focused(page):
    return page.evaluate("document.activeElement.hash")


def wait_for_the_list(page):
    page.wait_for_function("!location.hash.includes('mutant=') && !document.querySelector('dialog[open]')")


def open_row(page, index):
    """Gives how far the page is scrolled at the time."""
    link = page.locator("#matrix a").nth(index)
    link.evaluate("link => link.scrollIntoView({block: 'center'})")
    before = scrolled(page)
    link.click()
    page.wait_for_selector("dialog[open]")
    return before


def test_back_from_a_mutant_returns_to_the_same_rows(visit):
    page = visit(large(120))
    page.click("nav >> text=Mutants")
    page.select_option("#verdict", "caught")
    listed, before = shown(page), open_row(page, 30)
    page.go_back()
    wait_for_the_list(page)
    assert (shown(page), scrolled(page)) == (listed, before)
    page.go_forward()
    assert listed[30] in page.inner_text("dialog[open]")


def test_the_list_stands_still_behind_a_mutant(visit):
    page = visit(large(120))
    before = open_row(page, 20)
    page.mouse.move(5, 400)
    page.mouse.wheel(0, 600)
    page.keyboard.press("PageDown")
    page.evaluate("async () => { for (let n = 0; n < 10; n++) await new Promise(requestAnimationFrame) }")
    assert scrolled(page) == before
    page.keyboard.press("Escape")
    wait_for_the_list(page)
    assert scrolled(page) == before


@pytest.mark.long
@pytest.mark.parametrize("way", ["Escape", "button", "backdrop"])
def test_closing_a_mutant_leaves_no_history_entry(visit, way):
    page = visit(green(), "#gate")
    page.click("nav >> text=Mutants")
    close = {
        "Escape": lambda: page.keyboard.press("Escape"),
        "button": lambda: page.click("text=Close"),
        "backdrop": lambda: page.mouse.click(5, 400),
    }[way]
    for index in range(2):
        open_row(page, index)
        close()
        wait_for_the_list(page)
    page.go_back()
    assert fragment(page) == "#gate"


@pytest.mark.long
def test_closing_a_mutant_that_the_address_opened_stays_in_the_report(visit):
    page = visit(green(), "#verdict=caught&mutant=rule")
    page.keyboard.press("Escape")
    wait_for_the_list(page)
    assert (fragment(page), shown(page)) == ("#verdict=caught", ["rule", "both", "edge"])


def test_after_a_visit_to_the_source_the_keyboard_goes_on_from_the_same_row(visit):
    page = visit(large(120))
    listed, before = shown(page), open_row(page, 20)
    page.click("dialog a")
    assert page.locator(".current button:focus").count() == 1
    page.go_back()
    page.wait_for_selector("dialog[open]")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    wait_for_the_list(page)
    assert (focused(page), scrolled(page)) == (f"#mutant={listed[21]}", before)


def test_back_from_a_count_returns_to_it_and_to_the_earlier_filters(visit):
    page = visit(old_project(), "#gate&text=vat_rate")
    page.click(".figures a")
    assert (page.input_value("#text"), page.input_value("#subject")) == ("", "shop")
    page.go_back()
    page.wait_for_selector(".figures a:focus")
    assert (page.input_value("#text"), shown(page)) == ("vat_rate", ["rate"])


@pytest.mark.long
@pytest.mark.parametrize("way", ["back", "reload", "copy"])
def test_the_address_holds_the_filters_the_page_and_the_file(visit, way):
    page = visit(large(400))
    page.select_option("#verdict", "caught")
    page.fill("#text", "part_1")
    page.click("text=Next")
    page.select_option("#file", "shop/part_0.py")
    listed, address = shown(page), fragment(page)
    assert address == "#source&verdict=caught&text=part_1&page=2&file=shop%2Fpart_0.py"
    if way == "back":
        page.goto("about:blank")
        page.go_back()
    elif way == "reload":
        page.reload()
    else:
        visit(large(400), address)
    controls = [page.input_value(f"#{id}") for id in ("verdict", "text", "file")]
    assert controls == ["caught", "part_1", "shop/part_0.py"]
    assert shown(page) == listed
    assert page.inner_text("#showing").startswith("51–100 ")
    assert page.inner_text(".line:last-child code") == "# shop/part_0.py"


def test_coming_back_from_elsewhere_returns_to_the_same_rows(visit):
    page = visit(large(120), "#mutants")
    page.evaluate("scrollTo(0, 2000)")
    page.wait_for_function("history.state?.position.page === 2000")
    page.goto("about:blank")
    page.go_back()
    assert scrolled(page) == 2000


def test_an_address_from_another_run_shows_what_it_asks_for(visit):
    page = visit(green(), "#subject=gone&page=9&file=gone.py&line=2")
    assert (page.input_value("#subject"), page.inner_text("#showing")) == ("gone", "No mutants match.")
    assert page.inner_text("#no-file") == "This report has no source for gone.py."
    assert page.locator(".current").count() == 0


def test_a_line_s_number_is_a_link_to_it(visit):
    page = visit(large(400), "#file=shop/part_1.py&line=150")
    assert 0 < page.locator("#file").bounding_box()["y"] < page.locator(".current").bounding_box()["y"] < 600
    before = page.evaluate("[scrollY, listing.scrollTop]")
    page.click(".line > a:text-is('153')")
    assert fragment(page) == "#source&file=shop%2Fpart_1.py&line=153"
    assert page.evaluate("[scrollY, listing.scrollTop]") == before
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert page.inner_text(".current > a") == "154"


def test_the_suites_names_stay_in_sight(visit):
    page = visit(large(120))
    page.locator("#matrix a").nth(35).evaluate("link => link.scrollIntoView({block: 'center'})")
    is_on_top = """name => {
        const {x, y} = name.getBoundingClientRect();
        return document.elementFromPoint(x + 9, y + 9) === name;
    }"""
    assert page.eval_on_selector("#matrix th:text-is('edges')", is_on_top)


def test_next_is_also_under_the_list_and_leads_to_its_first_row(visit):
    page = visit(large(120))
    page.click("#lower-pager >> text=Next")
    assert page.inner_text("#showing") == "51–100 of 119 rows, with 120 mutants"
    assert focused(page) == f"#mutants&page=2&mutant={shown(page)[0]}"
    assert 0 < page.locator("#matrix a").first.bounding_box()["y"] < 300


@pytest.mark.parametrize(("width", "suites"), [(360, 5), (1200, 20)])
def test_no_suite_is_hidden_when_the_columns_do_not_fit(visit, width, suites):
    page = visit(many_suites(suites), width=width)
    cells = page.eval_on_selector_all(
        ".cell",
        "all => all.map(c => [c.getBoundingClientRect().right, getComputedStyle(c, ':before').content])",
    )
    assert max(right for right, _ in cells) < width
    assert [f"suite_{n}:" in label for n, (_, label) in enumerate(cells)] == [True] * suites


def test_the_columns_return_when_the_window_has_room(visit):
    page = visit(many_suites(5), width=360)
    assert page.is_hidden("#matrix th:text-is('suite_4')")
    page.set_viewport_size({"width": 1200, "height": 800})
    page.wait_for_selector("#matrix th:text-is('suite_4')")


def test_each_count_in_the_summary_lists_that_many_mutants(visit):
    page = visit(old_project())
    counts = page.eval_on_selector_all(
        ".figures a",
        """links => links.map(link => {
            link.click();
            return [Number(link.textContent), document.querySelectorAll("#matrix a").length];
        })""",
    )
    assert (
        len(counts)
        == page.locator(".figures td:not(:has-text('%'))").count() - page.locator(".figures .quiet").count()
        > 30
    )
    assert [listed for _, listed in counts] == [said for said, _ in counts]


def test_the_list_says_why_it_is_longer_than_the_result_s_count(visit):
    page = visit(green())
    assert "5 mutants" in page.inner_text("#headline")
    assert page.inner_text("#showing") == "1–7 of 7"
    assert page.inner_text("#uncounted") == (
        "The result counts 5 mutants. The list also has 1 control and 1 invalid edit, "
        "which no test is meant to catch: 7 in all."
    )
    page.click("#uncounted >> text=1 control")
    assert shown(page) == ["ctrl"]


def test_a_link_to_or_from_a_mutant_holds_the_filters_for_a_new_tab(visit):
    page = visit(old_project(), "#verdict=survived&text=vat")
    listed = shown(page)
    page.click(".line button")
    for link in ("#matrix a", ".entries a.code", ".line li a"):
        assert "verdict=survived&text=vat&mutant=" in page.get_attribute(link, "href")
    page = visit(old_project(), page.get_attribute("#matrix a", "href"))
    assert "verdict=survived&text=vat&file=" in page.get_attribute("dialog[open] a", "href")
    assert shown(page) == listed


def test_selecting_text_across_the_dialog_s_edge_leaves_it_open(visit):
    page = visit(green(), "#mutant=rule")
    box = page.locator("dialog .diff").bounding_box()
    inside, outside = (box["x"] + 150, box["y"] + 40), (5, box["y"] + 20)
    for start, end in ((inside, outside), (outside, inside)):
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=2)
        page.mouse.up()
        assert page.is_visible("dialog")
    page.mouse.click(*outside)
    wait_for_the_list(page)


def test_a_double_click_on_a_mutant_or_in_its_dialog_leaves_it_open(visit):
    page = visit(green(), "#mutants")
    page.locator("#matrix a").first.dblclick(position={"x": 3, "y": 5})  # which the backdrop then covers
    assert page.is_visible("dialog")
    page.dblclick("dialog h2", position={"x": 45, "y": 10})
    assert page.evaluate("[detail.open, String(getSelection())]") == [True, "free"]


def test_close_stays_in_sight_on_a_phone(visit):
    page = visit(results(mutant("long", diff=DIFF + " more\n" * 200)), "#mutant=long", width=360)
    page.evaluate("detail.scrollTop = 2000")
    assert page.evaluate("detail.scrollTop") == 2000
    assert 0 < page.locator("text=Close").bounding_box()["y"] < 100


def test_a_phone_breaks_names_only_at_their_joints(visit):
    file = "src/warehouse/accounting/international_shipping_rates.py"
    place = {"file": file, "function": "ShippingCalculator.estimate_delivery_surcharge"}
    name = "self.destination.country.customs_threshold → None"
    run = results(
        survivor("s1", name=name, **place), sources={file: SOURCE}, subjects=(subject(excluded=(file,)),)
    )
    page = visit(run, "#mutant=s1", width=340)
    words_on_two_lines = """() => {
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
        const broken = [];
        for (let node; (node = walker.nextNode()); ) {
            for (const word of node.data.matchAll(/[a-z]+/gi)) {
                const range = new Range();
                range.setStart(node, word.index);
                range.setEnd(node, word.index + word[0].length);
                if (range.getClientRects().length > 1) broken.push(word[0]);
                if (node.parentNode.matches("script")) break;
            }
        }
        return broken;
    }"""
    assert page.evaluate(words_on_two_lines) == []
