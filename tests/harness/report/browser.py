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


def shown(page):
    """The ids of the mutants that the list has."""
    return page.eval_on_selector_all("#matrix a", "links => links.map(link => link.hash.split('=')[1])")
