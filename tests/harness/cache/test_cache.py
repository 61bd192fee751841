"""The cache's file: what is written is kept, and damage costs only a rerun."""

import contextlib
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from doubleunder.cache.store import Store
from doubleunder.model.results import Cell

CACHE = ".doubleunder/cache.sqlite"
CELLS = [Cell("missed", f"test {number}") for number in range(200)]


def another_database(path, columns):
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE records ({columns})")
        connection.execute("INSERT INTO records (name, key) VALUES ('Cell list', 'key')")


@pytest.fixture
def saved(tmp_path):
    """The bytes of a cache that holds CELLS."""
    Store(tmp_path, Cell).write("list", "key", CELLS)
    return (tmp_path / CACHE).read_bytes()


def test_a_list_is_replaced_or_added_to_and_read_only_by_its_name_and_key(tmp_path):
    store = Store(tmp_path, Cell)
    store.write("list", "old", CELLS[:1])
    store.write("other", "key", CELLS[1:2])
    store.write("list", "key", CELLS[2:4])
    store.write("list", "key", CELLS[:1], append=True)
    assert store.read("list", "key") == [*CELLS[2:4], CELLS[0]]
    assert store.read("other", "key") == CELLS[1:2]
    assert store.read("list", "old") == []


def test_threads_and_connections_write_side_by_side(tmp_path):
    stores = [Store(tmp_path, Cell) for _ in range(2)]
    for number, store in enumerate(stores):
        store.write(f"list {number}", "key", [])

    def append(number):
        stores[number % 2].write(f"list {number % 2}", "key", [CELLS[number]], append=True)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(append, range(len(CELLS))))
    for number in range(2):
        assert set(Store(tmp_path, Cell).read(f"list {number}", "key")) == set(CELLS[number::2])


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_write_survives_a_kill(tmp_path):
    script = """if True:
        import pathlib, signal
        from doubleunder.cache.store import Store
        from doubleunder.model.results import Cell
        store = Store(pathlib.Path(), Cell)
        store.write("list", "key", [])
        store.write("list", "key", [Cell("caught")], append=True)
        signal.raise_signal(signal.SIGKILL)
    """
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    assert Store(tmp_path, Cell).read("list", "key") == [Cell("caught")]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path, saved: path.write_text("Not a database.\n" * 100),
        lambda path, saved: path.write_bytes(saved[: len(saved) // 2]),
        lambda path, saved: path.write_bytes(saved.replace(b'"missed"', b'"mussed"')),
        lambda path, saved: another_database(path, "name, key"),
        lambda path, saved: another_database(path, "name, key, data"),
    ],
    ids=["text", "cut short", "unreadable values", "other columns", "other values"],
)
def test_a_damaged_or_foreign_file_gives_nothing_and_is_rebuilt(tmp_path, saved, spoil):
    (tmp_path / CACHE).unlink()
    spoil(tmp_path / CACHE, saved)
    assert Store(tmp_path, Cell).read("list", "key") == []
    Store(tmp_path, Cell).write("list", "key", CELLS[:1])
    assert Store(tmp_path, Cell).read("list", "key") == CELLS[:1]


def test_a_run_rebuilds_a_damaged_cache(shop):
    shop.write({CACHE: b"\xff" * 5000})
    assert "Reused" not in shop.expect(0, "run", "--only", "catalog").out
    assert "Reused 2 stored results; 0 to run." in shop.expect(0, "run", "--only", "catalog").out
