"""This module narrows a suite to some of its tests, as `--since` and `watch` need to."""

from collections.abc import Sequence

import pytest

from .names import NodeNames, is_test_file, nothing_collected


class Selection:
    """Keeps the `chosen` tests, classes, files and folders/, or all if there are none, less those `without`.

    `without` has exact names, whereas pytest's --deselect would take any test whose name starts alike.
    """

    def __init__(self, chosen: Sequence[str], without: Sequence[str], names: NodeNames) -> None:
        self.chosen = chosen
        self.without = set(without)
        self.names = names
        self.prefixes = tuple(prefix for name in chosen for prefix in _prefixes(name)) or ("",)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if not is_test_file(collector):
            return None
        file = self.names.of(collector) + "::"
        is_wanted = file.startswith(self.prefixes) or any(name.startswith(file) for name in self.chosen)
        return None if is_wanted else nothing_collected(collector)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._keeps(self.names.of(item))]

    def _keeps(self, test: str) -> bool:
        return test not in self.without and f"{test}::".startswith(self.prefixes)


def _prefixes(name: str) -> list[str]:
    """Return how the names of the tests within a folder, file, class or function start."""
    return [name] if name.endswith("/") else [f"{name}::", f"{name}["]
