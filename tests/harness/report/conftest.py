"""One browser for all of the page's tests. Without Chromium they are skipped."""

import pytest

from doubleunder.report import html
from tests.harness.report import browser


@pytest.fixture(scope="package")
def tab():
    if not browser.CHROMIUM:
        pytest.skip("chromium is not on PATH")
    pytest.importorskip("playwright")
    with browser.chromium() as chromium:
        page = chromium.new_page()
        page.set_default_timeout(30_000)
        yield page


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a report. Any script error, or request for another file, fails the test."""
    errors, requests, reports = [], [], []
    listeners = {"pageerror": lambda error: errors.append(error), "request": lambda r: requests.append(r.url)}

    def open_report(run, fragment="", width=1200, scheme="light"):
        path = tmp_path / f"{len(reports)}.html"
        path.write_text(html.page(run), encoding="utf-8")
        reports.append(path.as_uri())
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
    assert {url.split("#")[0] for url in requests} == set(reports)
