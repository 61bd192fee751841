"""Save the README's picture of the HTML report: python -m tests.benchmarks.screenshot"""

from pathlib import Path

import click

from tests.harness.report.browser import chromium


@click.command()
@click.argument("report", default="reports/index.html", type=click.Path(exists=True, path_type=Path))
@click.argument("picture", default="docs/images/report.png", type=click.Path(path_type=Path))
@click.option("--height", default=900, help="How much of the page to show, in pixels.")
def main(report, picture, height):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": height})
        page.goto(report.resolve().as_uri())
        page.screenshot(path=picture)
    print(f"Saved {picture}")


if __name__ == "__main__":
    main()
