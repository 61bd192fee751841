"""Headless Chromium, for the page's tests, its benchmark and its screenshot."""

import shutil
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    if not CHROMIUM:
        raise SystemExit("This needs chromium on PATH.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE) as browser,
    ):
        yield browser


def rows(page, selector):
    return page.eval_on_selector_all(
        selector, "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    )


def detail(page, id):
    """Open a mutant, and return the dialog's text."""
    page.evaluate("id => location.hash = new URLSearchParams({mutant: id})", id)
    page.wait_for_selector(f"dialog[open] code:text-is('{id}')")
    return page.inner_text("dialog")


def shown(page):
    """The ids of the mutants that the list has, the folded ones too."""
    ids = "links => links.map(link => new URLSearchParams(link.hash.slice(1)).get('mutant'))"
    return page.eval_on_selector_all("#matrix a", ids)
