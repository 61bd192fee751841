"""A real database is outside the copy: every mutant, and every worker, meets the same one."""

import ctypes.util
import itertools
import subprocess
import sys

import pytest

from tests.harness.support import COMMAND, environment, needs_linux, project, run
from tests.postgres import BIN

pytestmark = pytest.mark.skipif(BIN is None or sys.platform == "win32", reason="needs PostgreSQL")


def mostly_long(*choices, usual):
    """Return every combination of the choices. All but the usual one are long checks."""
    return [
        pytest.param(*setup, marks=[] if setup == usual else pytest.mark.long)
        for setup in itertools.product(*choices)
    ]


CLIENTS, ENGINES = ["psql", "libpq"], ["fast", "plain"]
SETUPS = mostly_long(CLIENTS, ENGINES, ["1", "2"], usual=("libpq", "fast", "2"))

THROUGH_PSQL = """
    import subprocess

    def sql(statement):
        command = [{psql!r}, "-XqAt", "-d", {address!r}, "-c", statement]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()
    """
# No audit hook sees this client's socket, and it starts no child.
THROUGH_LIBPQ = """
    from ctypes import CDLL, c_char_p, c_void_p

    pq = CDLL({libpq!r})
    pq.PQconnectdb.restype = pq.PQexec.restype = c_void_p
    pq.PQgetvalue.restype = pq.PQerrorMessage.restype = c_char_p

    def sql(statement):
        connection = c_void_p(pq.PQconnectdb({address!r}.encode()))
        try:
            result = c_void_p(pq.PQexec(connection, statement.encode()))
            if error := pq.PQerrorMessage(connection):
                raise RuntimeError(error)
            return pq.PQgetvalue(result, 0, 0).decode() if pq.PQntuples(result) else ""
        finally:
            pq.PQfinish(connection)
    """
SOURCE = """
    from database import sql

    def book(seat):
        sql(f"insert into bookings values ({seat})")
        return "Booked"

    def cancel(seat):
        sql(f"delete from bookings where seat = {seat}")
        return "Cancelled"

    def count():
        return int(sql("select count(*) from bookings"))
    """


def empty_the_table(address):
    statements = "drop table if exists bookings; create table bookings (seat int primary key)"
    subprocess.run([BIN / "psql", "-Xq", "-d", address, "-c", statements], check=True, capture_output=True)


@pytest.fixture
def client(request, address):
    """The file through which a project reaches the database."""
    empty_the_table(address)
    if request.param == "psql":
        return {"database.py": THROUGH_PSQL.format(psql=str(BIN / "psql"), address=address)}
    libpq = ctypes.util.find_library("pq") or pytest.skip("needs libpq")
    return {"database.py": THROUGH_LIBPQ.format(libpq=libpq, address=address)}


def ids(root):
    command = [*COMMAND, "list", "--only", "catalog"]
    listed = subprocess.run(command, cwd=root, env=environment(), capture_output=True, text=True, check=True)
    return {
        line.split(maxsplit=2)[2]: line.split()[0] for line in listed.stdout.splitlines() if ".py:" in line
    }


@pytest.mark.parametrize(("client", "engine", "jobs"), SETUPS, indirect=["client"])
def test_a_mutant_that_leaves_a_row_behind_is_named_and_decides_nothing(
    tmp_path, address, client, engine, jobs
):
    tests = """
        def test_booking():
            book(7)
            cancel(7)
            assert count() == 0
        """
    mutants = {
        "booking reworded": ("Booked", "Held"),
        "cancels another seat": ("seat = {seat}", "seat = {seat + 1}"),
        "cancelling reworded": ("Cancelled", "Freed"),
    }
    root = project(tmp_path, SOURCE, tests, mutants, **client)
    named, options = ids(root), ["--engine", engine, "--jobs", jobs]
    suspect = named.pop("cancels another seat")

    spoiled = run(root, "--only", "catalog", *options)
    assert spoiled.status == 4, spoiled.output
    assert suspect in spoiled.output
    assert not {"caught", "timeout"} & {spoiled.verdicts.get(name) for name in named}

    empty_the_table(address)
    again = run(root, *named.values(), *options)
    assert (again.status, again.verdicts) == (1, dict.fromkeys(named, "survived")), again.output


@pytest.mark.parametrize(
    ("client", "engine"), mostly_long(CLIENTS, ENGINES, usual=("psql", "fast")), indirect=["client"]
)
def test_tests_that_would_collide_if_two_ran_at_once_get_right_verdicts(tmp_path, client, engine):
    tests = """
        import time, pytest

        @pytest.fixture(autouse=True)
        def tidy():
            yield
            sql("delete from bookings")

        def test_booking():
            book(7)
            time.sleep(0.1)  # long enough for another worker to want the same seat
            assert count() == 1
            cancel(7)
            assert count() == 0
        """
    harmless = {
        "booking reworded": ("Booked", "Held"),
        "booking shouted": ("Booked", "BOOKED"),
        "cancelling reworded": ("Cancelled", "Freed"),
        "counts seats": ("count(*)", "count(seat)"),
    }
    harmful = {
        "cancels another seat": ("seat = {seat}", "seat = {seat + 1}"),
        "sums": ("count(*)", "sum(seat)"),
    }
    root = project(tmp_path, SOURCE, tests, harmless | harmful, **client)
    done = run(root, "--only", "catalog", "--engine", engine, "--jobs", "2")
    assert done.status == 1, done.output
    assert "gets one worker" in done.output
    assert done.verdicts == dict.fromkeys(harmless, "survived") | dict.fromkeys(harmful, "caught")


@needs_linux
@pytest.mark.parametrize("client", ["libpq"], indirect=True)
def test_a_client_that_is_loaded_but_connects_to_nothing_costs_no_worker(tmp_path, client):
    tests = """
        import time

        def test_waiting():
            time.sleep(0.01)
        """
    root = project(tmp_path, SOURCE, tests, {"booking reworded": ("Booked", "Held")}, **client)
    done = run(root, "--only", "catalog")
    assert done.status == 1, done.output
    assert "gets one worker" not in done.output
