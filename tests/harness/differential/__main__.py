"""The long run: python -m tests.harness.differential --cells 20000"""

import itertools
import os
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path

import click

from tests.harness.differential.compare import (
    PIECES,
    Comparison,
    compare,
    compare_with_stock_pytest,
    random_project,
)


@click.command()
@click.option(
    "--cells", type=click.IntRange(1), default=1000, show_default=True, help="Compare at least this many."
)
@click.option(
    "--seed", default=0, show_default=True, help="Of the first project. The next has the next number."
)
@click.option(
    "--jobs", type=click.IntRange(1), default=os.cpu_count(), help="Projects at once.  [default: one a core]"
)
@click.option(
    "--pieces", type=click.IntRange(1, 30), default=PIECES, show_default=True, help="A project's size."
)
@click.option(
    "--stock", is_flag=True, help="Compare with stock pytest, which is quicker than the plain engine."
)
@click.option(
    "--independent-tests",
    "independent",
    is_flag=True,
    help="Make projects whose tests are independent, and say so.",
)
def main(cells, seed, jobs, pieces, stock, independent):
    """Compare the two engines on random projects. Exits with 1 if they disagree, and stops at the 20th such project."""
    folder = Path(tempfile.mkdtemp(prefix="differential-"))
    seeds, running, counts, kept = itertools.count(seed), {}, Counter(), []
    with ThreadPoolExecutor(jobs) as pool:
        while True:
            while len(running) < jobs and counts.total() < cells and len(kept) < 20:
                number = next(seeds)
                running[pool.submit(try_seed, folder / str(number), number, pieces, stock, independent)] = (
                    number
                )
            if not running:
                break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, found = running.pop(future), future.result()
                counts += found.counts
                if found.disagreements:
                    kept.append(number)
                    click.echo(
                        "\n  ".join([f"Seed {number}, kept in {folder / str(number)}:", *found.disagreements])
                    )
                tally = ", ".join(f"{count:,} {result}" for result, count in sorted(counts.items()))
                click.echo(
                    f"Seed {number}: {counts.total():,} cells so far ({tally}); {len(kept)} projects kept"
                )
    if kept:
        sys.exit(
            f"Verdicts differ on seeds {', '.join(map(str, sorted(kept)))}. The projects are in {folder}."
        )
    shutil.rmtree(folder)
    click.echo(f"Verdicts agree on all {counts.total():,} cells.")


def try_seed(root, seed, pieces, stock, independent):
    check = compare_with_stock_pytest if stock else compare
    try:
        found = check(
            random_project(root, seed, pieces, independent=independent), "--jobs", str(1 + seed % 2)
        )
    except AssertionError as error:  # a traceback from the command must not end an hour's run
        found = Comparison(disagreements=[str(error)])
    if not found.disagreements:
        shutil.rmtree(root)
    return found


if __name__ == "__main__":
    main()
