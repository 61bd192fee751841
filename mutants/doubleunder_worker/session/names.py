"""Names tests and files the same way in every copy of the project."""

import functools

import pytest

from ..system.originals import os


class NodeNames:
    """Names pytest's nodes from the project's root, wherever pytest's own root is."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.pytests_root = root  # until the session has started

    def of(self, node: pytest.Item | pytest.Collector | pytest.CollectReport) -> str:
        file, separator, rest = node.nodeid.replace(self.root, ".").partition("::")
        if self.pytests_root != self.root:
            file = _moved(file, self.pytests_root, self.root)
        return file + separator + rest


def is_test_file(collector: pytest.Collector) -> bool:
    """Say whether the collector reads one file. Before pytest 8, a whole package passed for a file too."""
    return isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)


def nothing_collected(collector: pytest.Collector) -> pytest.CollectReport:
    """Return the report that makes pytest pass over a file without importing it."""
    return pytest.CollectReport(collector.nodeid, "passed", None, [])


@functools.cache
def _moved(file: str, old_root: str, new_root: str) -> str:
    return os.path.relpath(os.path.join(old_root, file), new_root).replace(os.sep, "/")
