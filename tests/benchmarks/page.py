"""How long the reports take to draw, and the page to respond: python -m tests.benchmarks.page"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from tests.harness.report.browser import chromium
from tests.harness.report.build import large

REPEATS = 5

# In a new process, so that imports count.
DRAW = """
import sys, time
from tests.harness.report.build import large
results = large(int(sys.argv[1]))
start = time.process_time()
from doubleunder.report import html, junit, markdown, stryker, terminal
for draw in (html.page, junit.document, markdown.overview, stryker.document, terminal.summary):
    draw(results)
markdown.subject_page(results, "shop")
print(time.process_time() - start)
"""

# Each runs up to the end of the layout that it causes.
ACT = """() => {{
    const set = (id, value, event) => {{
        document.getElementById(id).value = value;
        document.getElementById(id).dispatchEvent(new Event(event, {{bubbles: true}}));
    }};
    {action};
    document.body.offsetHeight;
}}"""
ACTIONS = {
    "filter by text": "set('text', 'part_7', 'input')",
    "follow a count": "document.querySelector('.figures a').click()",
    "filter by verdict": "set('verdict', 'survived', 'input')",
    "show a file": "set('file', 'shop/part_9.py', 'change')",
    "open a mutant": "document.querySelector('#matrix a').click()",
}


def drawing():
    for count in (2_000, 20_000):
        runs = [
            float(subprocess.check_output([sys.executable, "-c", DRAW, str(count)])) for _ in range(REPEATS)
        ]
        print(f"all reports, {count:,} mutants and lines: {median(runs):.2f} s of CPU")


def cpu_ms(session, act):
    """The CPU time of the page's main thread, which a busy machine does not inflate as it does the clock."""

    def spent():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    before = spent()
    act()
    return 1000 * (spent() - before)


def browsing():
    from doubleunder.report import html

    times = {name: [] for name in ("load", *ACTIONS)}
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path = Path(folder, "index.html")
        print(f"page of 20,000 mutants: {path.write_bytes(html.page(large(20_000)).encode()) / 1e6:.1f} MB")
        for _ in range(REPEATS):
            with browser.new_page() as page:
                session = page.context.new_cdp_session(page)
                session.send("Performance.enable")
                times["load"].append(cpu_ms(session, partial(page.goto, path.as_uri())))
                page.wait_for_selector("#matrix a")
                for name, action in ACTIONS.items():
                    times[name].append(cpu_ms(session, partial(page.evaluate, ACT.format(action=action))))
    for name, runs in times.items():
        print(f"{name}: {median(runs):.0f} ms of CPU")


if __name__ == "__main__":
    drawing()
    browsing()
