"""This module says when a stored result is still valid.

A *fingerprint* is a name, such as a file's, a function's or a test's, with a digest of all that is in it.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from doubleunder.model.results import Cell


class Record(NamedTuple):
    """This is a stored cell, with the names of the fingerprints that it depends on."""

    cell: Cell
    depends_on: frozenset[str]  # all that ran or was read before the cell was decided
    passed: frozenset[str] = frozenset()  # the independent tests that have passed with the mutant


def changed(before: Mapping[str, str], now: Mapping[str, str]) -> frozenset[str]:
    """Return the names of the fingerprints that now have another digest, or have gone."""
    return frozenset(name for name, digest in before.items() if now.get(name) != digest)


def still_standing(record: Record, changes: frozenset[str], flaky: Container[object]) -> Record | None:
    """Return what is still valid of a record, or None if it is out of date or is a flaky test's catch.

    If an independent test has changed since it passed, the record stays, and only that test must run again.
    """
    if record.depends_on & changes or record.cell.test in flaky:
        return None
    return record._replace(passed=record.passed - changes)
