"""Named lists of records in one SQLite file. It is only a cache: at any fault, the file is made anew."""

import shutil
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from doubleunder.cache.state import state_folder

FILE = "cache.sqlite"
# With a write-ahead log, a commit survives a kill without an fsync, and `list` can read during a run.
SETUP = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS records (name TEXT, key TEXT, data BLOB, checksum INTEGER);
    CREATE INDEX IF NOT EXISTS by_name ON records (name);
"""
FAULTS = (sqlite3.Error, TypeError, ValueError, MemoryError)  # damage can show as any of these
T = TypeVar("T")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


class Store(Generic[T]):
    """Lists of one kind of record, for any thread. A list's `key` is a digest of all that it rests on.

    SQLite doesn't notice a changed value or a lost row, so each row has a checksum of its list so far.
    """

    def __init__(self, root: Path, kind: type[T]) -> None:
        self.path, self.kind, self.adapter = state_folder(root) / FILE, kind.__name__, _adapter(kind)
        self.lock, self.checksums = threading.Lock(), dict[str, int]()
        self.connection: sqlite3.Connection | None = None
        for folder in ("generated", "reach", "results"):  # left by earlier releases
            shutil.rmtree(self.path.with_name(folder), ignore_errors=True)

    def read(self, name: str, key: str) -> list[T]:
        """In the order of writing. Empty if the list was written under another key."""

        def select(connection: sqlite3.Connection) -> list[T]:
            query = "SELECT data, checksum FROM records WHERE name = ? AND key = ? ORDER BY rowid"
            rows = connection.execute(query, (f"{self.kind} {name}", key)).fetchall()
            checksum = zlib.crc32(f"{name} {key}".encode())
            for data, stored in rows:
                if (checksum := zlib.crc32(data, checksum)) != stored:
                    raise ValueError("damaged")
            return [self.adapter.validate_json(data) for data, _ in rows]

        return self._transact(select)

    def write(self, name: str, key: str, records: Iterable[T], *, append: bool = False) -> None:
        """Replaces the list, whole or not at all. With `append`, adds to one that this store has written."""
        encoded = list(map(self.adapter.dump_json, records))

        def insert(connection: sqlite3.Connection) -> list[T]:
            if not append:
                connection.execute("DELETE FROM records WHERE name = ?", (f"{self.kind} {name}",))
                self.checksums[name] = zlib.crc32(f"{name} {key}".encode())
            for data in encoded:
                self.checksums[name] = zlib.crc32(data, self.checksums[name])
                row = f"{self.kind} {name}", key, data, self.checksums[name]
                connection.execute("INSERT INTO records VALUES (?, ?, ?, ?)", row)
            return []

        self._transact(insert)

    def _transact(self, work: Callable[[sqlite3.Connection], list[T]]) -> list[T]:
        with self.lock:
            for _ in range(2):  # the second time in a new file
                try:
                    if self.connection is None:
                        self.connection = sqlite3.connect(self.path, timeout=30, check_same_thread=False)
                        weakref.finalize(self, self.connection.close)
                        self.connection.executescript(SETUP)
                    with self.connection:
                        return work(self.connection)
                except FAULTS:
                    if self.connection:
                        self.connection.close()
                    self.connection = None
                    for suffix in ("", "-wal", "-shm"):
                        Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        return []
