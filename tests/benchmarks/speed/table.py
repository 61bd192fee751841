"""Tables that are printed a row at a time, and that go on past a run which fails."""

import contextlib
import sys

from tabulate import tabulate

from tests.benchmarks.speed.meter import RunError

failures = []


class Table:
    def __init__(self, title, *headers):
        """Pad a header to the width of its column's longest cell."""
        self.headers = headers
        print(f"\n## {title}\n\n{self._lines([])}", flush=True)

    def add(self, *cells):
        print(self._lines([cells]).splitlines()[-1], flush=True)

    def _lines(self, rows):
        return tabulate(rows, self.headers, tablefmt="github", disable_numparse=True, missingval="-")


def number(value, places=1):
    return None if value is None else f"{value:.{places}f}"


@contextlib.contextmanager
def going_on(label):
    try:
        yield
    except RunError as error:
        failures.append(label)
        print(error, file=sys.stderr, flush=True)
