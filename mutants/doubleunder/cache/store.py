"""Keeps named lists of records in one SQLite file. It is only a cache, so a damaged file is simply made anew."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from doubleunder.cache.state import state_folder

FILE = "cache.sqlite"
# With a write-ahead log, `list` can read during a run. `NORMAL` then syncs only at a checkpoint, which is
# enough for the file to stay whole through a kill or a power cut.
SETUP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS records (name TEXT, key TEXT, data BLOB);
    CREATE INDEX IF NOT EXISTS by_name ON records (name);
"""
DAMAGE_ERRORS = (sqlite3.Error, TypeError, ValueError, MemoryError)
LOCK_WAIT_SECONDS = 30
T = TypeVar("T")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


class Store(Generic[T]):
    """Reads and writes lists of one kind of record, from any thread.

    A list has a `name`, and a `key` that is a digest of everything that its records depend on.
    """

    def __init__(self, root: Path, kind: type[T]) -> None:
        self.path = state_folder(root) / FILE
        self.kind = kind.__name__
        self.adapter = _adapter(kind)
        self.lock = threading.Lock()
        self.connection: sqlite3.Connection | None = None

    def read(self, name: str, key: str) -> list[T]:
        """Return a list's records in the order of writing, or none if it was written under another key."""

        def select(connection: sqlite3.Connection) -> list[T]:
            query = "SELECT data FROM records WHERE name = ? AND key = ? ORDER BY rowid"
            rows = connection.execute(query, (f"{self.kind} {name}", key)).fetchall()
            return [self.adapter.validate_json(data) for (data,) in rows]

        return self._transact(select)

    def write(self, name: str, key: str, records: Iterable[T], *, append: bool = False) -> None:
        """Replace a list, or with `append` add to it. Either all the records are written or none is."""
        full_name = f"{self.kind} {name}"
        rows = [(full_name, key, self.adapter.dump_json(record)) for record in records]

        def insert(connection: sqlite3.Connection) -> list[T]:
            if not append:
                connection.execute("DELETE FROM records WHERE name = ?", (full_name,))
            connection.executemany("INSERT INTO records (name, key, data) VALUES (?, ?, ?)", rows)
            return []

        self._transact(insert)

    def _transact(self, work: Callable[[sqlite3.Connection], list[T]]) -> list[T]:
        """Do the work in a transaction. If the file is damaged, delete it and try once more."""
        with self.lock:
            for _attempt in range(2):
                try:
                    with self._connected() as connection:
                        return work(connection)
                except DAMAGE_ERRORS:
                    self._delete_file()
        return []

    def _connected(self) -> sqlite3.Connection:
        if self.connection is None:
            self.connection = sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS, check_same_thread=False)
            weakref.finalize(self, self.connection.close)
            self.connection.executescript(SETUP)
        return self.connection

    def _delete_file(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
