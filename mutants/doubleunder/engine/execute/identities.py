"""This module gives each session a pytest-xdist worker name, by which a project chooses its test database."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import filelock


@dataclass(frozen=True)
class Identities:
    """Lends `gw0`, `gw1` and so on. Each has a lock file, so that shards on one machine never share one."""

    lock_prefix: Path
    workers: int
    run_id: str = field(default_factory=lambda: uuid4().hex)

    @contextlib.contextmanager
    def lowest_free(self) -> Iterator[dict[str, str]]:
        """Hold a name for as long as the block runs, and yield the variables that tell a session of it."""
        for number in itertools.count():
            lock = filelock.FileLock(f"{self.lock_prefix}-gw{number}.lock", thread_local=False)
            with contextlib.suppress(filelock.Timeout):
                lock.acquire(blocking=False)
                break
        try:
            yield {
                "PYTEST_XDIST_WORKER": f"gw{number}",
                "PYTEST_XDIST_WORKER_COUNT": str(max(self.workers, number + 1)),
                "PYTEST_XDIST_TESTRUNUID": self.run_id,
            }
        finally:
            lock.release()
