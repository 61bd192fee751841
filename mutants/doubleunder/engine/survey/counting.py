"""Counts the tests that a baseline has begun, so that the user sees how far a long suite has come."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from doubleunder_worker.protocol import Collected, StepBegan
from doubleunder_worker.wire import decode_all, select_lines


@dataclass(frozen=True)
class TestCount:
    """A suite's baseline is running."""

    begun: int = 0
    total: int = 0  # zero until the tests have been collected


class TestCounter:
    """Reads the log of a running baseline, a little more each time."""

    def __init__(self) -> None:
        self.log: Path | None = None
        self._bytes_read = self._begun = self._total = 0

    def count(self) -> TestCount:
        """Return how far the baseline has come."""
        lines = self._new_lines()
        self._begun += select_lines(lines, StepBegan).count(b"\n")
        for collected in decode_all(select_lines(lines, Collected)):
            self._total = collected.tests
        return TestCount(min(self._begun, self._total), self._total)

    def _new_lines(self) -> bytes:
        if log := self.log:
            with contextlib.suppress(FileNotFoundError), log.open("rb") as file:
                file.seek(self._bytes_read)
                text = file.read()
                whole_lines = text[: text.rfind(b"\n") + 1]
                self._bytes_read += len(whole_lines)
                return whole_lines
        return b""
