"""When a stored result still stands. Pure.

A fingerprint has a name, such as a file's, a function's or a test's, and a digest of all that is in it.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from doubleunder.model.results import Cell


class Record(NamedTuple):
    cell: Cell
    depends_on: frozenset[str]  # the fingerprints of all that ran or was read, up to the verdict
    passed: frozenset[str] = frozenset()  # those of independent tests, each of which passed with the mutant


def changed(before: Mapping[str, str], now: Mapping[str, str]) -> frozenset[str]:
    """The fingerprints that have another digest, or have gone."""
    return frozenset(name for name, digest in before.items() if now.get(name) != digest)


def still_standing(record: Record, changes: frozenset[str], flaky: Container[object]) -> Record | None:
    """A change to a test that passed costs only that test's result. A flaky test's catch is none."""
    if record.depends_on & changes or record.cell.test in flaky:
        return None
    return record._replace(passed=record.passed - changes)
