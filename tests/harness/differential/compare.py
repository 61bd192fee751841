"""Runs both engines on one project, and says where they differ."""

from collections import Counter
from dataclasses import dataclass, field

from tests.harness.differential.expectations import finish
from tests.harness.differential.generate import draft
from tests.harness.support import run, write

PIECES = 7  # about a hundred mutants


@dataclass
class Comparison:
    counts: Counter = field(default_factory=Counter)  # cells, by the plain engine's result
    disagreements: list = field(default_factory=list)


def random_project(root, seed, pieces=PIECES):
    return write(root, finish(draft(seed, pieces), seed))


def compare(root, *arguments, **variables):
    """A run that ends without verdicts is a disagreement, as is an error, even if both engines give it."""
    cells = {}
    for engine in ("fast", "plain"):
        done = run(root, "--engine", engine, "--fresh", *arguments, **variables)
        if done.status not in (0, 1):
            return Comparison(disagreements=[f"The {engine} engine exits with {done.status}:\n{done.output}"])
        cells[engine] = {cell: "caught" if each == "timeout" else each for cell, each in done.cells.items()}
    fast, plain = cells["fast"], cells["plain"]
    return Comparison(
        Counter(plain.values()),
        [
            f"{' '.join(cell)}: fast says {fast.get(cell)}, plain says {plain.get(cell)}"
            for cell in sorted(fast.keys() | plain.keys())
            if fast.get(cell) != plain.get(cell) or fast.get(cell) == "error"
        ],
    )
