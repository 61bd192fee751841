"""What ordinary projects do, and the worker might trip over, costs them no verdict and no fast engine."""

import pytest

from tests.harness.support import agreed_verdicts, log_of, needs_linux, project, run, write

pytestmark = needs_linux
FEE = "def fee(days, rate=2):\n    return rate if days > 3 else 0\n"
TEST = "def test_fee():\n    assert (fee(3), fee(4)) == (0, 2)\n"
MUTANTS = {"sooner": ("> 3", ">= 3"), "harmless": ("> 3", ">= 4")}
EXPECTED = {"sooner": "caught", "harmless": "survived"}

CONFTESTS = {
    "a mocked socket and eval": """
        from unittest import mock
        import pytest

        @pytest.fixture(scope="session", autouse=True)
        def offline():
            with mock.patch("socket.socket", side_effect=RuntimeError), mock.patch("builtins.eval"):
                yield
    """,
    "modules named like ours": "import coverage, resource\nassert coverage.OURS and resource.OURS\n",
    "a frozen garbage collector": "import gc\n\ndef pytest_collection_finish():\n    gc.freeze()\n",
    "the privileges that sudo needs": """
        import os

        def pytest_sessionstart():
            assert os.geteuid() or "NoNewPrivs:\\t0" in open("/proc/self/status").read()
    """,
    "a signal during the opening of a folder": """
        import os, signal

        def pytest_sessionstart():
            signal.signal(signal.SIGALRM, lambda *_: None)
            signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
            assert all(os.listdir() for _ in range(2000))
            signal.setitimer(signal.ITIMER_REAL, 0)
    """,
}


@pytest.mark.parametrize("conftest", CONFTESTS.values(), ids=CONFTESTS)
def test_the_fast_engine_decides_every_mutant(tmp_path, conftest):
    files = {"conftest.py": conftest, "coverage.py": "OURS = True\n", "resource.py": "OURS = True\n"}
    done = run(
        project(tmp_path, FEE, "def test_first():\n    pass\n\n" + TEST, MUTANTS, **files),
        "--only",
        "catalog",
    )
    assert done.verdicts == EXPECTED, done.output
    assert "Decided 2 on the fast engine" in done.output
    assert "inconclusive" not in log_of(tmp_path / "project")


def test_a_library_that_notes_the_process_id_as_it_loads_costs_no_snapshot(tmp_path):
    site = write(tmp_path / "site-packages", {"tracing.py": "import os\nPID = os.getpid()\n"})
    root = project(tmp_path, "import tracing\n" + FEE, TEST, MUTANTS)
    done = run(root, "--only", "catalog", PYTHONPATH=str(site))
    assert done.verdicts == EXPECTED
    assert "process id" not in log_of(root)


def test_a_fork_that_collects_garbage_hides_no_trap(tmp_path):
    tests = """
        import gc, os

        def test_in_a_fork():
            if not os.fork():
                charged = fee(3)
                gc.collect()
                os._exit(charged)
            assert os.wait()[1] == 0
    """
    assert agreed_verdicts(project(tmp_path, FEE, tests, {"sooner": MUTANTS["sooner"]})) == {
        "sooner": "caught"
    }


def test_a_default_that_only_a_child_reads_is_caught(tmp_path):
    tests = """
        import subprocess, sys

        def test_help():
            show = "import inspect, pkg.core; print(inspect.signature(pkg.core.fee))"
            assert "rate=2" in subprocess.check_output([sys.executable, "-c", show], text=True)
    """
    assert agreed_verdicts(project(tmp_path, FEE, tests, {"dearer": ("=2", "=3")})) == {"dearer": "caught"}


def test_nothing_on_the_path_makes_up_for_a_mutant_that_breaks_the_project_s_own(tmp_path):
    source = "import os, sys\nsys.path.append(os.path.join(os.getcwd(), 'src'))\nfrom rates import RATE\n"
    tests = "def test_rate():\n    assert RATE == 5\n"
    root = project(tmp_path, source, tests, {"lost": ("'src'", "'lib'")}, **{"src/rates.py": "RATE = 5\n"})
    assert agreed_verdicts(root) == {"lost": "caught"}


def test_a_stored_catch_goes_when_a_file_that_only_the_mutant_looks_for_appears(tmp_path):
    source = "def load():\n    return open('real.txt').read()\n"
    tests = "def test_load():\n    assert load()\n"
    root = project(tmp_path, source, tests, {"other": ("real", "other")}, **{"real.txt": "text"})
    assert run(root, "--only", "catalog").verdicts == {"other": "caught"}
    write(root, {"other.txt": "text"})
    assert run(root, "--only", "catalog").verdicts == {"other": "survived"}


@pytest.mark.long
def test_a_stored_catch_goes_when_a_variable_is_found_by_its_prefix(tmp_path):
    tests = """
        import os

        def test_fee():
            assert fee(3) == 0 or any(name.startswith("PRICING_") for name in os.environ)
    """
    root = project(tmp_path, FEE, tests, {"sooner": MUTANTS["sooner"]})
    assert run(root, "--only", "catalog").verdicts == {"sooner": "caught"}
    assert run(root, "--only", "catalog", PRICING_REGION="eu").verdicts == {"sooner": "survived"}


def test_a_probe_leaves_a_growing_text_a_plain_local_variable(tmp_path):
    """Python extends a string in place only there. In a closure, each `+=` would copy all of it."""
    source = """
        import sys

        def join(rows):
            text = ""
            for row in rows:
                if text == "":
                    text += "#"
                text += row
            return text, sys._getframe().f_code.co_cellvars
    """
    tests = (
        "def test_join():\n    text, cells = join('ab')\n    assert text == '#ab' and 'text' not in cells\n"
    )
    root = project(tmp_path, source, tests, {"inverted": ('text == ""', 'text != ""')})
    assert run(root, "--only", "catalog").verdicts == {"inverted": "caught"}
    assert "behaves differently" not in log_of(root)
