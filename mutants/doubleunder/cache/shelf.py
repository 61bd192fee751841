"""The state folder, its lock, and files in it that can't be misread."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import filelock
from pydantic import TypeAdapter, ValidationError

from doubleunder.files.ownership import write_whole
from doubleunder.project import STATE_FOLDER

T = TypeVar("T")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@contextlib.contextmanager
def locked(root: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """One command at a time changes a project's state and reports. The system frees the lock if we die."""
    lock = filelock.FileLock(state_folder(root) / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def state_folder(root: Path) -> Path:
    folder = root / STATE_FOLDER
    ignore = folder / ".gitignore"
    if not ignore.is_file() or ignore.read_bytes() != b"*\n":
        write_whole(ignore, b"*\n")
    return folder


class Shelf:
    """Lines of JSON, each after its checksum, so that a damaged or half-written one is passed over."""

    def __init__(self, root: Path, *name: str) -> None:
        self.path = state_folder(root).joinpath(*name)

    def read(self, kind: type[T], key: str) -> list[T]:
        """Only what was written under the same key."""
        records, adapter = [], _adapter(kind)
        with contextlib.suppress(OSError):
            for line in self.path.read_bytes().splitlines():
                checksum, _, data = line.partition(b" ")
                if checksum == _checksum(key, data):
                    with contextlib.suppress(ValidationError):
                        records.append(adapter.validate_json(data))
        return records

    def write(self, records: list[T], key: str) -> None:
        write_whole(self.path, b"".join(_line(record, key) for record in records))

    def append(self, record: object, key: str) -> None:
        with self.path.open("ab") as file:
            file.write(_line(record, key))


def _line(record: object, key: str) -> bytes:
    data = _adapter(type(record)).dump_json(record)
    return b"%s %s\n" % (_checksum(key, data), data)


def _checksum(key: str, data: bytes) -> bytes:
    return hashlib.sha256(key.encode() + data).hexdigest()[:32].encode()
