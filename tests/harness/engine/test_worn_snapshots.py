"""A snapshot that earlier trials, time or the fork itself have changed decides no verdict."""

import shutil
import subprocess
import sys

import pytest

from tests.harness.support import in_turn, log_of, needs_linux, project

pytestmark = [needs_linux, pytest.mark.usefixtures("home")]

FEE = "def fee(n):\n    return n + 5\n"


def flaky_tests(done):
    return done.results["subjects"][0]["suites"][0]["flaky"]


def test_a_class_that_removes_its_working_folder_is_not_flaky(tmp_path):
    tests = """
        import os
        import shutil
        import tempfile
        import unittest
        from pathlib import Path

        class TestInAFolder(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.before, cls.folder = os.getcwd(), tempfile.mkdtemp()
                os.chdir(cls.folder)

            @classmethod
            def tearDownClass(cls):
                os.chdir(cls.before)
                shutil.rmtree(cls.folder)

            def test_empty(self):
                assert os.listdir() == []

            def test_save(self):
                Path("fee.txt").write_text(str(fee(1)))
                assert Path("fee.txt").read_text() == "6"
    """
    mutants = {"harmless": ("n + 5", "5 + n"), "dearer": ("5", "6"), "also harmless": ("5", "2 + 3")}
    done = in_turn(project(tmp_path, FEE, tests, mutants))
    assert done.verdicts == {"harmless": "survived", "dearer": "caught", "also harmless": "survived"}
    assert flaky_tests(done) == []


@pytest.mark.long
def test_a_test_that_fails_only_in_an_old_snapshot_is_not_flaky(tmp_path):
    tests = """
        import time

        COLLECTED = time.monotonic()

        def test_fee():
            assert time.monotonic() - COLLECTED < 1.5
            assert fee(1) == 6
    """
    # Several short waits, since during a long one the other mutants would go on from a new snapshot.
    waits = {f"waits {n}": ("n + 5", f"__import__('time').sleep(0.4{n}) or n + 5") for n in range(4)}
    done = in_turn(project(tmp_path, FEE, tests, waits | {"dearer": ("5", "6")}))
    assert done.verdicts == dict.fromkeys(waits, "survived") | {"dearer": "caught"}
    assert flaky_tests(done) == []


WATCHES_DATES = """
    from pathlib import Path

    import pytest

    @pytest.fixture(scope="session", autouse=True)
    def tests_leave_the_tree_alone():
        before = Path("pkg/core.py").stat().st_mtime_ns
        yield
        assert Path("pkg/core.py").stat().st_mtime_ns == before
"""
ASKS_GIT = """
    import subprocess

    def status():
        return subprocess.check_output(["git", "status", "--porcelain"])

    def pytest_sessionstart(session):
        session.config.before = status()

    def pytest_sessionfinish(session):
        if status() != session.config.before:
            session.exitstatus = 1
"""
SMOKE = "def test_first():\n    pass\n\ndef test_smoke():\n    assert fee(1)\n"
SMOKE_MUTANTS = {"dearer": ("5", "6"), "free": ("n + 5", "0")}


def test_a_fixture_that_watches_the_files_dates_does_not_catch_the_edit(tmp_path):
    root = project(tmp_path, FEE, SMOKE, SMOKE_MUTANTS, **{"conftest.py": WATCHES_DATES})
    assert in_turn(root).verdicts == {"dearer": "survived", "free": "caught"}


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.long
def test_a_hook_that_compares_git_s_status_does_not_catch_the_edit(tmp_path):
    files = {"conftest.py": ASKS_GIT, ".gitignore": "reports\n__pycache__\n"}
    root = project(tmp_path, FEE, SMOKE, SMOKE_MUTANTS, **files)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *arguments], cwd=root, check=True, capture_output=True)
    assert in_turn(root).verdicts == {"dearer": "survived", "free": "caught"}


@pytest.mark.skipif(sys.version_info < (3, 12), reason="asyncio forgets its loop in a fork from Python 3.12")
def test_asyncio_remembers_that_an_earlier_test_has_closed_its_loop(tmp_path):
    source = "import asyncio\n\ndef choose(loop):\n    return loop or asyncio.get_event_loop()\n"
    tests = """
        def test_other():
            asyncio.run(asyncio.sleep(0))

        def test_choose():
            assert choose("a loop")
    """
    root = project(tmp_path, source, tests, {"always asks": (" or ", " and ")})
    assert in_turn(root).verdicts == {"always asks": "caught"}


def test_a_library_s_cache_among_the_bytecode_is_wound_back(tmp_path):
    library = """
        from pathlib import Path

        def compiled(function):  # like numba's, the cache outlives a change to another file's constant
            def call():
                cache = Path(__file__).with_name("__pycache__") / "fast.fee.nbc"
                if not cache.exists():
                    cache.parent.mkdir(exist_ok=True)
                    cache.write_text(str(function()))
                return int(cache.read_text())

            return call
    """
    fast = "from pkg.core import RATE\nfrom pkg.jit import compiled\n\nfee = compiled(lambda: RATE + 1)\n"
    tests = "from pkg.fast import fee\n\ndef test_fee():\n    assert fee() == 6\n"
    mutants = {"harmless": ("5", "2 + 3"), "dearer": ("5", "6"), "also harmless": ("5", "1 + 4")}
    root = project(tmp_path, "RATE = 5\n", tests, mutants, **{"pkg/jit.py": library, "pkg/fast.py": fast})
    assert in_turn(root).verdicts == {"harmless": "survived", "dearer": "caught", "also harmless": "survived"}


def test_a_log_that_the_session_removes_is_still_the_one_that_the_next_trial_reads(tmp_path):
    source = """
        import logging

        def log_in(password):
            logging.getLogger("app").warning("***")
    """
    conftest = """
        import logging
        import os

        logging.getLogger("app").addHandler(logging.FileHandler("test.log"))

        def pytest_sessionfinish():
            os.remove("test.log")
    """
    tests = """
        from pathlib import Path

        def test_the_password_is_not_logged():
            log_in("swordfish")
            assert "swordfish" not in Path("test.log").read_text()
    """
    mutants = {"harmless": ('"***"', '"###"'), "leaks": ('"***"', "password")}
    root = project(tmp_path, source, tests, mutants, **{"conftest.py": conftest})
    assert in_turn(root).verdicts == {"harmless": "survived", "leaks": "caught"}


def test_a_log_that_an_earlier_test_left_open_is_wound_back_and_costs_no_snapshot(tmp_path):
    source = 'import logging\n\ndef greet():\n    logging.getLogger("app").warning("hello")\n'
    tests = """
        from pathlib import Path

        def test_opens():
            logging.getLogger("app").addHandler(logging.FileHandler("test.log"))
            logging.getLogger("app").warning("first")

        def test_greets():
            greet()
            assert Path("test.log").read_text().lower().split() == ["first", "hello"]
    """
    mutants = {"other": ("hello", "bye"), "louder": ("hello", "HELLO"), "also louder": ("hello", "Hello")}
    root = project(tmp_path, source, tests, mutants)
    assert in_turn(root).verdicts == {"other": "caught", "louder": "survived", "also louder": "survived"}
    assert "is open" not in log_of(root)
