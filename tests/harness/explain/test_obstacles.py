"""Where made-up calls can't reach an edit, `explain` names what is in their way."""

import pytest

from tests import postgres
from tests.harness.explain.support import explained, project_with

SQLITE = """
    import sqlite3

    def count(connection, least):
        return connection.execute("select count(*) from t where a > ?", [least]).fetchone()[0] + 1

    def untested(connection):
        return connection.execute("select 1").fetchone()[0] + 2

    def annotated(db: sqlite3.Connection):
        return db.execute("select 1").fetchone()[0] + 3

    class Store:
        def __init__(self, path):
            self.db = sqlite3.connect(str(path) + ".db")

        def size(self):
            return len(self.db.execute("select 1").fetchall()) + 4

        def spare(self):
            return 5

    def lines(stream):
        return stream.fileno() + 6
    """
SQLITE_TESTS = """
    import sqlite3
    from shop import rows

    def test_rows(tmp_path):
        connection = sqlite3.connect(":memory:")
        connection.execute("create table t (a)")
        rows.count(connection, 1)
        rows.Store(tmp_path / "shop").size()
        with open(__file__) as stream:
            rows.lines(stream)
    """
CONNECTION = "it needs a database, through a sqlite3.Connection that only a test can supply"
NO_STORE = "it needs an instance of Store, and when one is made it would open an SQLite database file"
SQLITE_CASES = {
    "passed": ("+ 1", CONNECTION),
    "passed to another": ("+ 2", CONNECTION),
    "annotated": ("+ 3", CONNECTION),
    "opened": ("+ 4", NO_STORE),
    "opened, and untested": ("return 5", NO_STORE),
    "no database": ("+ 6", "it needs a _io.TextIOWrapper, and no way was found to make a suitable one"),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    files = {"shop/rows.py": SQLITE, "tests/test_rows.py": SQLITE_TESTS}
    edits = {name: ("rows", old, f"{old}0") for name, (old, _) in SQLITE_CASES.items()}
    return explained(project_with(tmp_path_factory.mktemp("sqlite"), files, edits), seconds=0.2)


@pytest.mark.parametrize("name", SQLITE_CASES)
def test_the_obstacle_is_named(found, name):
    assert found[name].search.unexplored == SQLITE_CASES[name][1]


@pytest.mark.long
@pytest.mark.skipif(not postgres.BIN, reason="needs PostgreSQL")
def test_so_is_a_database_server(tmp_path):
    with postgres.server() as folder:
        files = {
            "shop/own.py": f"""
                import psycopg

                def one():
                    with psycopg.connect(host={folder!r}, user="tests", dbname="postgres") as connection:
                        return connection.execute("select 1").fetchone()[0] + 1
                """,
            "shop/given.py": "def two(db):\n    return db.execute('select 1').fetchone()[0] + 2\n",
            "tests/test_db.py": f"""
                import psycopg
                from shop import given, own

                def test_both():
                    own.one()
                    with psycopg.connect(host={folder!r}, user="tests", dbname="postgres") as connection:
                        given.two(connection)
                """,
        }
        edits = {"own": ("own", "+ 1", "+ 3"), "given": ("given", "+ 2", "+ 4")}
        found = explained(project_with(tmp_path, files, edits), reached=True, seconds=0.2)
    assert found["own"].search.unexplored.endswith("it would load psycopg, to reach a database")
    assert "it needs a database, through a psycopg.Connection" in found["given"].search.unexplored
    assert (found["given"].unchecked.original, found["given"].unchecked.mutant) == ("3", "5")
