"""What lies outside the copy decides no verdict, and a mutant does no harm there."""

import http.server
import threading

import pytest

from tests.harness.support import in_turn, needs_linux, project, run, write

pytestmark = [needs_linux, pytest.mark.usefixtures("home")]

OPENS_A_LOG = 'import pathlib\n(pathlib.Path.home() / "app.log").open("a").close()\n'
NOTES = """
    import os
    import time
    from pathlib import Path

    def add(note, pause=0):
        store = Path(os.environ.get("APP_DIR", Path.home()), "notes.txt")
        with store.open("a") as file:
            print(note, file=file)
        time.sleep(pause)
        return store.read_text().split()
"""
NOTE_TESTS = """
    import subprocess
    import sys

    def in_a_child(note):
        command = [sys.executable, "-c", f"from pkg.core import add; print(*add({note!r}))"]
        return subprocess.check_output(command, text=True).split()

    def test_add(tmp_path, monkeypatch):
        monkeypatch.setenv("APP_DIR", str(tmp_path))
        assert CALL == ["milk"]
"""
# Each falls back on the home folder, and passes unless it finds another's note there.
STRAYS = {name: ('"APP_DIR"', f'"{name}"') for name in ("app_dir", "APP_DIRS", "APP", "DIR")}


@pytest.mark.parametrize(
    ("call", "conftest", "left"),
    [
        pytest.param('add("milk")', "", [], id="in the test"),
        pytest.param('in_a_child("milk")', "", [], id="in a child"),
        pytest.param('add("milk")', OPENS_A_LOG, ["app.log"], id="beside the suite's own file"),
    ],
)
def test_a_file_that_a_mutant_makes_outside_is_gone_before_the_next(tmp_path, home, call, conftest, left):
    root = project(tmp_path, NOTES, NOTE_TESTS.replace("CALL", call), STRAYS, **{"conftest.py": conftest})
    assert in_turn(root).verdicts == dict.fromkeys(STRAYS, "survived")
    assert [path.name for path in home.iterdir()] == left


@pytest.mark.long
def test_two_workers_do_not_meet_in_a_file_that_their_mutants_make_outside(tmp_path, home):
    tests = NOTE_TESTS.replace("CALL", 'add("milk", pause=0.3)')
    shouts = {
        "shouts": ('"APP_DIR", Path.home()), "notes.txt")', '"", Path.home()), "notes.txt"); note = "MILK"')
    }
    done = run(project(tmp_path, NOTES, tests, shouts | STRAYS), "--only", "catalog", "--jobs", "2")
    expected = {"shouts": "caught"} | dict.fromkeys(STRAYS, "survived")
    assert (done.status, done.verdicts) == (1, expected), done.output
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        pytest.param("shutil.rmtree(folder, ignore_errors=True)", ".app", id="rmtree"),
        pytest.param('(folder / "mine.txt").write_text("")', ".app/mine.txt", id="overwrite"),
        pytest.param(
            '(folder / "mine.txt").exists() and (folder / "mine.txt").rename(folder / "old.txt")',
            ".app/mine.txt",
            id="rename",
        ),
        pytest.param(
            '__import__("ctypes").CDLL(None).truncate(bytes(folder / "mine.txt"), 0)',
            ".app/mine.txt",
            id="C code",
        ),
        pytest.param('os.system(f"rm -f {folder}/mine.txt")', ".app/mine.txt", id="a shell"),
    ],
)
def test_a_mutant_is_stopped_before_it_harms_the_user_s_file(tmp_path, home, harm, named):
    source = f"""
        import os
        import shutil
        from pathlib import Path

        def clear():
            folder = Path(os.environ.get("APP_DIR", Path.home() / ".app"))
            {harm}
    """
    tests = """
        def test_clear(tmp_path, monkeypatch):
            monkeypatch.setenv("APP_DIR", str(tmp_path))
            clear()
    """
    write(home, {".app/mine.txt": "precious"})
    done = run(project(tmp_path, source, tests, {"strays": ("APP_DIR", "app_dir")}), "--only", "catalog")
    assert (home / ".app/mine.txt").read_text() == "precious"
    assert (done.status, done.verdicts) == (4, {"strays": "error"}), done.output
    assert str(home.resolve() / named) in done.output


@pytest.fixture
def port():
    """Of a server that holds one word: a path sets it, and "/" only asks for it."""

    class Handler(http.server.BaseHTTPRequestHandler):
        word = ""

        def do_GET(self):
            Handler.word = self.path[1:] or Handler.word
            self.send_response(200)
            self.end_headers()
            self.wfile.write(Handler.word.encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.05])
        thread.start()
        yield server.server_port
        server.shutdown()
        thread.join()


# The first does empty the store, which would hide from the second's test that the second doesn't.
CLEARING = {"harmless": ('"empty"', '"EMPTY".lower()'), "does nothing": ('"empty"', '""')}


def test_a_library_that_probes_for_a_port_hides_no_server(tmp_path, port):
    source = f"""
        import http.client
        import socket

        with socket.socket() as probe:  # as urllib3 does, to find out whether there is IPv6
            probe.bind(("127.0.0.1", 0))

        def call(word):
            connection = http.client.HTTPConnection("127.0.0.1", {port})
            connection.request("GET", "/" + word)
            with connection.getresponse() as response:
                return response.read()

        def clear():
            return call("empty")
    """
    tests = """
        def test_add():
            assert call("milk") == b"milk"

        def test_clear():
            assert clear() == b"empty"
    """
    done = in_turn(project(tmp_path, source, tests, CLEARING))
    assert done.verdicts == {"harmless": "survived", "does nothing": "caught"}


def test_what_a_python_child_leaves_outside_is_made_anew_for_each_mutant(tmp_path):
    source = """
        from pathlib import Path

        STORE = Path.home() / "todo.txt"

        def put(word):
            if word:
                STORE.write_text(word)
            print(STORE.read_text())

        def clear():
            put("empty")
    """
    tests = """
        import subprocess
        import sys

        def tool(call):
            return subprocess.check_output([sys.executable, "-c", f"from pkg.core import *; {call}"]).strip()

        def test_add():
            assert tool("put('milk')") == b"milk"

        def test_clear():
            assert tool("clear()") == b"empty"
    """
    done = in_turn(project(tmp_path, source, tests, CLEARING))
    assert done.verdicts == {"harmless": "survived", "does nothing": "caught"}


def test_a_later_test_still_clears_up_after_a_catch(tmp_path, home):
    tests = """
        from pathlib import Path

        USERS = Path.home() / "users"

        def test_create():
            USERS.mkdir()

        def test_count():
            assert count(USERS) == 1

        def test_delete():
            USERS.rmdir()
    """
    source = "def count(folder):\n    return folder.exists() + 0\n"
    mutants = {"one more": ("+ 0", "+ 1"), "harmless": ("+ 0", "- 0")}
    done = in_turn(project(tmp_path, source, tests, mutants))
    assert done.verdicts == {"one more": "caught", "harmless": "survived"}
    assert done.results["mutants"][0]["suites"]["tests"]["test"] == "tests/test_core.py::test_count"
    assert not list(home.iterdir())


def test_a_hook_that_judges_the_whole_session_does_not_fail_one_that_we_cut_short(tmp_path):
    conftest = """
        unused = {"test_fee", "test_last"}

        def pytest_runtest_call(item):
            unused.discard(item.name)

        def pytest_sessionfinish(session):  # as syrupy does with snapshots that no test has used
            if unused:
                session.exitstatus = 1
    """
    tests = "def test_fee():\n    assert fee(1) == 6\n\ndef test_last():\n    pass\n"
    files = {"conftest.py": OPENS_A_LOG, "tests/conftest.py": conftest}
    root = project(tmp_path, "def fee(n):\n    return n + 5\n", tests, {"dearer": ("5", "6")}, **files)
    assert in_turn(root).verdicts == {"dearer": "caught"}


def test_a_write_to_a_folder_that_does_not_exist_shares_nothing(tmp_path, home):
    source = "def save(path):\n    with open(path, 'w') as file:\n        file.write('a')\n"
    tests = f"""
        import pytest

        def test_no_such_folder():
            with pytest.raises(FileNotFoundError):
                save({str(home / "missing/file")!r})
        """
    makes_it = "__import__('os').makedirs(path.removesuffix('file'), exist_ok=True)\n    with open"
    mutants = {"makes the folder": ("with open", makes_it), "other text": ("'a'", "'b'")}
    done = in_turn(project(tmp_path, source, tests, mutants))
    assert done.verdicts == {"makes the folder": "caught", "other text": "survived"}
    assert "one worker" not in done.output
    assert not (home / "missing").exists()


@pytest.mark.parametrize(
    "claim",
    [
        "socket.socket(socket.AF_UNIX).bind('\\0' + os.environ['HOME'][-60:])",
        "fcntl.flock(open(os.environ['HOME'] + '/lock'), fcntl.LOCK_EX | fcntl.LOCK_NB)",
        "open(name := f'/dev/shm/fee-{os.urandom(8).hex()}', 'w').close(); os.remove(name)",
    ],
    ids=["an abstract socket", "a lock on a file that it only reads", "shared memory"],
)
def test_a_suite_that_claims_something_other_than_a_plain_file_gets_one_worker(tmp_path, home, claim):
    (home / "lock").touch()
    tests = f"import fcntl, os, socket\n\ndef test_fee():\n    {claim}\n    assert fee()\n"
    done = run(
        project(tmp_path, "def fee():\n    return 5\n", tests, {"dearer": ("5", "6")}), "--only", "catalog"
    )
    assert done.verdicts == {"dearer": "survived"}
    assert "gets one worker" in done.output
