"""Every verdict is plain pytest's with the edit on disk, under default settings. Each case here once wasn't."""

import subprocess

import pytest

from tests.harness.support import agreed_verdicts, environment, on_both_engines, project, run

FEE = "def fee(total):\n    return total + 5\n"
FEE_MUTANTS = {"dearer": ("+ 5", "+ 9"), "sides swapped": ("total + 5", "5 + total")}
FEE_VERDICTS = {"dearer": "caught", "sides swapped": "survived"}
BOTH_SURVIVE = dict.fromkeys(FEE_MUTANTS, "survived")
SLOW_TEST = (
    "def test_slow():\n    assert len({str(n) for n in range(300_000)})\n"  # tempts an engine to leave it out
)


def generated_verdicts(root):
    """Each generated mutant's verdict, in order, once the fast engine is shown to agree with the plain one."""
    fast, plain = (
        run(root, "--only", "generated", "--fresh", "--engine", name) for name in ("fast", "plain")
    )
    assert fast.status == plain.status, fast.output
    assert fast.cells == plain.cells
    return [mutant["verdict"] for mutant in fast.results["mutants"]]


# State that tests share


def test_a_test_that_never_reaches_the_mutant_still_sets_state_in_another_library(tmp_path):
    source = "import logging\n\ndef silence():\n    logging.getLogger('http').setLevel(logging.ERROR)\n"
    tests = """
        def test_runs():
            silence()

        def test_client():
            logging.getLogger("http").setLevel(logging.ERROR)
        """
    last = """
        from pkg.core import *

        def test_level():
            silence()
            assert logging.getLogger("http").level == logging.ERROR
        """
    mutants = {"another logger": ("'http'", "'ftp'"), "another level": ("ERROR", "INFO")}
    root = project(
        tmp_path, source, tests, mutants, **{"tests/test_m.py": SLOW_TEST, "tests/test_z.py": last}
    )
    assert agreed_verdicts(root) == {"another logger": "survived", "another level": "caught"}


@pytest.mark.long
def test_two_mutants_that_would_cancel_out_are_each_caught(tmp_path):
    tests = """
        from pkg import core

        def test_symmetric():
            left, right = (getattr(core, f"{side}_MARGIN") for side in ("LEFT", "RIGHT"))
            assert left == right
        """
    source = "LEFT_MARGIN = 4\nRIGHT_MARGIN = 4\n"
    root = project(tmp_path, source, tests, {"wider": ("T_MARGIN = 4\nR", "T_MARGIN = 7\nR")})
    (root / "tests/test_slow.py").write_text(SLOW_TEST)
    assert set(generated_verdicts(root)) == {"caught"}


# Reach


def test_code_that_runs_after_a_greenlet_switch_is_reached(tmp_path):
    pytest.importorskip("greenlet")
    source = """
        from greenlet import getcurrent, greenlet

        def load():
            getcurrent().parent.switch()

        async def fee(total, pending=None):
            if pending:
                worker = greenlet(load)
                worker.switch()
                await pending
                worker.switch()
            if total >= 50:
                return 0
            return 5
        """
    tests = """
        import asyncio

        async def ask(total):
            return await fee(total, asyncio.sleep(0))

        def test_limit():
            assert (asyncio.run(ask(50)), asyncio.run(ask(49))) == (0, 5)

        def test_large():
            assert asyncio.run(fee(80)) == 0
        """
    mutants = {"strict": (">= 50", "> 50"), "dearer": ("return 5", "return 6")}
    assert agreed_verdicts(project(tmp_path, source, tests, mutants)) == dict.fromkeys(mutants, "caught")


def test_a_program_started_before_the_tests_does_not_reach_dead_code(tmp_path):
    """pytest-benchmark runs git as it loads."""
    source = FEE + "\ndef unused(n):\n    return n >= 1\n"
    conftest = 'import subprocess\nsubprocess.run(["git", "--version"], check=True)\n'
    tests = "def test_fee():\n    assert fee(1) == 6\n"
    root = project(tmp_path, source, tests, {"dead": ("n >= 1", "1 <= n")}, **{"conftest.py": conftest})
    done = run(root, "--only", "catalog")
    assert (done.status, list(done.cells.values())) == (1, ["unreached"]), done.output


# What the harness brings with it


@on_both_engines
def test_our_own_settings_hide_no_catch(tmp_path, engine, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    source = 'import os\n\ndef limit_threads():\n    os.environ.setdefault("OMP_NUM_THREADS", "1")\n'
    tests = """
        def test_limit():
            limit_threads()
            assert os.environ["OMP_NUM_THREADS"] == "1"
        """
    root = project(tmp_path, source, tests, {"two threads": ('"1"', '"2"')})
    assert agreed_verdicts(root, "--engine", engine) == {"two threads": "caught"}


@on_both_engines
def test_a_unix_socket_fits_in_tmp_path(tmp_path, engine):
    tests = """
        import socket

        def test_server_listens_on_a_unix_socket(tmp_path):
            with socket.socket(socket.AF_UNIX) as server:
                server.bind(str(tmp_path / "app.sock"))
            assert fee(1) == 6
        """
    assert agreed_verdicts(project(tmp_path, FEE, tests, FEE_MUTANTS), "--engine", engine) == FEE_VERDICTS


@on_both_engines
@pytest.mark.long
def test_a_mutant_that_only_waits_longer_is_no_timeout(tmp_path, engine):
    """It waits for longer than the project's `timeout`, and then passes."""
    source = "import time\n\ndef wait_until(ready):\n    while not ready():\n        time.sleep(0.01)\n"
    tests = """
        def test_polls():
            answers = [True] + [False] * 6
            wait_until(answers.pop)
            assert answers == []
        """
    root = project(tmp_path, source, tests, {"patient": ("0.01", "1.01")})
    assert run(root, "--only", "catalog", "--engine", engine).verdicts == {"patient": "survived"}


# Failures that are not the mutant's doing


@on_both_engines
def test_one_mutants_leftovers_outside_the_copy_decide_nothing_for_the_next(tmp_path, engine):
    source = f"""
        import sys
        from pathlib import Path

        LOCK = Path({str(tmp_path / "app.lock")!r})

        def main():
            LOCK.touch(exist_ok=False)
            print(2)
            note(sys.stderr)
            LOCK.unlink()

        def note(stream):
            stream.write("Job done")
        """
    tests = """
        import subprocess

        def test_command():
            command = [sys.executable, "-c", "import pkg.core; pkg.core.main()"]
            done = subprocess.run(command, capture_output=True, text=True)
            assert (done.returncode, done.stdout) == (0, "2\\n")
        """
    mutants = {"crashes with the lock held": ("note(sys.stderr)", "note(None)"), "reworded": ("Job", "Work")}
    done = run(
        project(tmp_path, source, tests, mutants), "--only", "catalog", "--engine", engine, "--jobs", "1"
    )
    assert done.status == 4, done.output
    assert done.verdicts.get("reworded") not in ("caught", "timeout")


@pytest.mark.long
def test_chance_that_python_cannot_see_makes_no_catch(tmp_path):
    """The baseline may well see the test fail, and refuse the suite. Then we try again."""
    tests = """
        import sqlite3

        def test_fails_one_time_in_five():
            spare()
            assert sqlite3.connect(":memory:").execute("select random() % 5").fetchone() != (0,)
        """
    source = f"def spare():\n    return {list(range(100, 120))}\n"
    root = project(tmp_path, source, tests, {f"no {n}": (str(n), "0") for n in range(100, 120)})
    attempts = (run(root, "--only", "catalog", "--fresh") for _ in range(30))
    done = next(each for each in attempts if each.status != 3)
    assert done.status in (1, 4), done.output
    assert not {"caught", "timeout"} & set(done.verdicts.values())


def test_a_test_that_asks_git_for_a_clean_tree_is_named_and_catches_nothing(tmp_path):
    tests = """
        import subprocess

        def test_smoke():
            fee(1)

        def test_nothing_is_edited():
            subprocess.run(["git", "diff", "--exit-code", "--quiet"], check=True)
        """
    root = project(tmp_path, FEE, tests, FEE_MUTANTS)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *step], cwd=root, check=True)
    done = run(root, "--only", "catalog")
    assert "test_nothing_is_edited" in done.output
    assert (done.status, done.verdicts) == (1, BOTH_SURVIVE), done.output


# Stored results


@pytest.mark.long
def test_a_stored_catch_goes_when_its_test_is_skipped(tmp_path):
    tests = """
        import shutil, pytest

        def test_smoke():
            fee(1)

        @pytest.mark.skipif(not shutil.which("pdftool"), reason="needs pdftool")
        def test_fee():
            assert fee(1) == 6
        """
    root, tool = project(tmp_path, FEE, tests, FEE_MUTANTS), tmp_path / "bin/pdftool"
    tool.parent.mkdir()
    tool.touch(mode=0o755)
    path = f"{environment()['PATH']}:{tool.parent}"
    assert agreed_verdicts(root, PATH=path) == FEE_VERDICTS
    tool.unlink()
    assert agreed_verdicts(root, PATH=path) == BOTH_SURVIVE


@pytest.mark.long
def test_a_stored_catch_goes_when_a_variable_that_only_a_child_reads_changes(tmp_path):
    tests = """
        import subprocess

        def test_fee():
            subprocess.run(f'test -z "$STRICT" || test {fee(1)} = 6', shell=True, check=True)
        """
    root = project(tmp_path, FEE, tests, FEE_MUTANTS)
    assert agreed_verdicts(root, STRICT="1") == FEE_VERDICTS
    assert agreed_verdicts(root) == BOTH_SURVIVE


def test_a_file_that_nothing_reads_costs_no_stored_result(tmp_path):
    root = project(tmp_path, FEE, "def test_fee():\n    assert fee(1) == 6\n", FEE_MUTANTS)
    assert run(root, "--only", "catalog").verdicts == FEE_VERDICTS
    (root / "NOTES.txt").write_text("Nothing reads this.\n")
    assert run(root, "--only", "catalog").reused == len(FEE_MUTANTS)
