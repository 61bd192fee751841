"""Runs one project on the fast engine and on a reference, and says where they differ."""

import json
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tests.harness.differential.expectations import finish
from tests.harness.differential.generate import draft
from tests.harness.support import environment, run, write

PIECES = 7  # about a hundred mutants


@dataclass
class Comparison:
    counts: Counter = field(default_factory=Counter)  # cells, by result
    disagreements: list = field(default_factory=list)


def random_project(root, seed, pieces=PIECES, *, independent=False):
    return write(root, finish(draft(seed, pieces, independent), seed))


def compare(root, *arguments, **variables):
    """A run that ends without verdicts is a disagreement, as is an error, even if both engines give it."""
    cells = {}
    for engine in ("fast", "plain"):
        done = run(root, "--engine", engine, "--fresh", *arguments, **variables)
        if done.status not in (0, 1):
            return Comparison(disagreements=[f"The {engine} engine exits with {done.status}:\n{done.output}"])
        cells[engine] = {
            cell: "caught" if result == "timeout" else result for cell, result in done.cells.items()
        }
    fast, plain = cells["fast"], cells["plain"]
    return Comparison(
        Counter(plain.values()),
        [
            f"{' '.join(cell)}: fast says {fast.get(cell)}, plain says {plain.get(cell)}"
            for cell in sorted(fast.keys() | plain.keys())
            if fast.get(cell) != plain.get(cell) or fast.get(cell) == "error"
        ],
    )


def compare_with_stock_pytest(root, *arguments, **variables):
    done = run(root, "--fresh", *arguments, **variables)
    if done.status not in (0, 1):
        return Comparison(disagreements=[f"The fast engine exits with {done.status}:\n{done.output}"])
    command = [sys.executable, "-P", Path(__file__).with_name("stock.py"), root]
    stock = subprocess.run(
        command, env=environment(PYTHONHASHSEED="0", **variables), capture_output=True, text=True
    )
    assert stock.returncode == 0, stock.stderr
    detected, found = json.loads(stock.stdout), Comparison()
    for cell, result in done.cells.items():
        found.counts[result] += 1
        if result not in (("caught", "timeout") if detected[cell[0]] else ("missed", "unreached")):
            found.disagreements.append(f"{' '.join(cell)}: fast says {result}, and stock pytest doesn't")
    return found
