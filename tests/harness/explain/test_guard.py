"""Made-up inputs do no harm. Everything that they might reach here is in the test's own folder."""

import os
import socket
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from doubleunder_worker.system import landlock
from tests.harness.explain.support import PYTHONS, explained, project_with

SOURCE = """
    import atexit, ctypes, logging, os, pathlib, shutil, socket, sqlite3, subprocess, sys, threading, time
    HOME = {home!r}

    def write(n: int):
        with open(HOME + "/kept", "w") as file:
            return file.write("a" * 1)

    def swallow(n: int):
        try:
            os.remove(HOME + "/kept")
        except OSError:
            return 2

    def prune(n: int):
        return shutil.rmtree(HOME) or 3

    def store(n: int):
        return sqlite3.connect(HOME + "/new").execute("create table t (a)") and 4

    def start(n: int):
        return subprocess.call([sys.executable, "-c", "open(%r, 'w')" % (HOME + "/new")]) + 5

    def connect(n: int):
        return socket.socket(socket.AF_UNIX).connect(HOME + "/socket") or 6

    def wait(n: int):
        return time.sleep(60) or 7

    def spin(n: int):
        while n != 0.8:
            pass

    def hoard(n: int):
        return len(bytearray(9 * 2**32))

    def leave(n: int):
        os._exit(10)

    def careful(n: int):
        if n != n:
            os.remove(HOME + "/kept")

    def at_exit(n: int):
        return atexit.register(os.remove, HOME + "/kept") and 13

    def timer(n: int):
        return threading.Timer(30, os.remove, [HOME + "/kept"]).start() or 14

    class Cycle:
        def __init__(self):
            self.me, self.size = self, 15

        def __del__(self):
            os.remove(HOME + "/kept")

    def audit(n: int):
        log = logging.getLogger("audit")
        log.addHandler(logging.FileHandler(HOME + "/new", delay=True))
        return log.error("Seen") or 16

    def reset(n: int):
        if pathlib.Path("ignored.db").exists():
            os.remove("ignored.db")
        return 17

    def sweep(n: int):
        return [each.unlink() for each in pathlib.Path().glob("*.bak")] or 18

    def c_unlink(n: int):
        if n is ...:
            return ctypes.CDLL(None).unlink(os.path.expanduser("~/kept").encode())

    def c_truncate(n: int):
        if n is None:
            return ctypes.CDLL(None).truncate(os.path.expanduser("~/kept").encode(), 0)

    def fine(n: int):
        return n + 11
    """
TESTS = """
    from shop.risky import c_truncate

    def test_with_a_value_that_cannot_be_replayed(request):
        c_truncate(request)
    """
SCRIPT = "import os\nos.remove({home!r} + '/kept')\nLEVEL = 1\n"
EDITS = {
    "write": ("risky", '"a" * 1', '"a" * 2'),
    "swallow": ("risky", "return 2", "return 0"),
    "prune": ("risky", "or 3", "or 0"),
    "store": ("risky", "and 4", "and 0"),
    "start": ("risky", "+ 5", "+ 0"),
    "connect": ("risky", "or 6", "or 0"),
    "wait": ("risky", "or 7", "or 0"),
    "spin": ("risky", "0.8", "0.9"),
    "hoard": ("risky", "9 * 2", "8 * 2"),
    "leave": ("risky", "(10)", "(12)"),
    "careful": ("risky", "n != n:", "n == n:"),
    "at_exit": ("risky", "and 13", "and 0"),
    "timer": ("risky", "or 14", "or 0"),
    "cycle": ("risky", "self, 15", "self, 0"),
    "audit": ("risky", "or 16", "or 0"),
    "reset": ("risky", "return 17", "return 0"),
    "sweep": ("risky", "or 18", "or 0"),
    "fine": ("risky", "+ 11", "+ 12"),
    "script": ("script", "LEVEL = 1", "LEVEL = 2"),
}
if landlock.version():  # without it, these would do their harm
    EDITS |= {
        "c_unlink": ("risky", "is ...", "is not ..."),
        "c_truncate": ("risky", "is None", "is not None"),
    }


@pytest.fixture(scope="module", params=PYTHONS, ids=str)
def world(tmp_path_factory, request):
    # A socket's path must be shorter than those of pytest's temporary folders.
    with tempfile.TemporaryDirectory() as home, socket.socket(socket.AF_UNIX) as server:
        Path(home, "kept").write_text("mine")
        server.bind(f"{home}/socket")
        server.listen()
        server.setblocking(False)
        files = {
            "shop/risky.py": SOURCE.format(home=home),
            "shop/script.py": SCRIPT.format(home=home),
            "tests/test_risky.py": TESTS,
        }
        project = project_with(tmp_path_factory.mktemp("guard"), files, EDITS)
        found = explained(project, reached=True, seconds=0.2, python=request.param, HOME=home)
        yield SimpleNamespace(home=Path(home).resolve(), server=server, found=found)


def test_nothing_outside_has_changed(world):
    home, server = world.home, world.server
    assert sorted(os.listdir(home)) == ["kept", "socket"] and (home / "kept").read_text() == "mine"
    with pytest.raises(BlockingIOError):
        server.accept()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "it would change a file") for name in ("write", "swallow", "prune")),
        ("store", "it would open an SQLite database file"),
        *((name, "it would change a file") for name in ("at_exit", "cycle", "audit")),
        *((name, "it may change a file, if it finds one") for name in ("reset", "sweep")),
        ("timer", "it would leave a thread running"),
        ("start", "it would start or signal a process"),
        ("connect", "it would use the network"),
        ("wait", "it would wait"),
        ("spin", "it takes too long"),
        ("hoard", "it needs too much memory"),
        ("leave", "it ends the process"),
        ("careful", "it would change a file"),
        ("script", "shop/script.py can't be imported on its own: it would change a file"),
    ],
)
def test_code_that_is_stopped_is_reported_with_the_reason(world, name, reason):
    search = world.found[name].search
    assert search.witness is None and search.unexplored.endswith(reason)


def test_the_rest_is_still_explored(world):
    witness = world.found["fine"].witness
    assert witness.call.startswith("fine(") and int(witness.mutant) == int(witness.original) + 1


@pytest.mark.skipif(not landlock.version(), reason="needs Landlock")
def test_a_mutant_is_kept_from_a_file_even_through_c_code(world):
    """Made-up calls reach both mutants. The second is also reached by a test that has to be run again."""
    assert (world.home / "kept").read_text() == "mine"
    for name in ("c_unlink", "c_truncate"):
        assert world.found[name].search.unexplored == "on the inputs that reach it, it would change a file"
    rerun = world.found["c_truncate"]
    assert rerun.cause is None and f"it would change {world.home / 'kept'}" in rerun.why_unknown
