"""Narrows a suite to some of its tests, for the question of what those used to check."""

import pytest

from .recorder import Recorder


class Selection:
    """With none `chosen`, all are. `without` has exact names, where --deselect would take any that start alike."""

    def __init__(self, chosen: list[str], without: list[str], recorder: Recorder) -> None:
        self.chosen, self.without, self.name = chosen, set(without), recorder.name
        self.starts = tuple(
            each + end for each in chosen for end in ([""] if each.endswith("/") else ["::", "["])
        ) or ("",)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if isinstance(collector, pytest.File):
            prefix = self.name(collector) + "::"
            if not prefix.startswith(self.starts) and not any(
                each.startswith(prefix) for each in self.chosen
            ):
                return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [
            item
            for item in items
            if (name := self.name(item)) not in self.without and f"{name}::".startswith(self.starts)
        ]
