"""A run says which engine it used and what slowed it, and its log keeps a worker's error."""

import re

import pytest

from tests.harness.support import CONFIGURATION, log_of, needs_linux, project, run, write

pytestmark = needs_linux

SOURCE = "def fee(n):\n    return max(n * 2, 1)\n"
MUTANTS = {"triple": ("n * 2", "n * 3"), "higher floor": (", 1)", ", 2)")}
VERDICTS = {"triple": "caught", "higher floor": "survived"}
TESTS = "def test_first():\n    pass\n\ndef test_fee():\n    assert fee(3) == 6\n"


def with_options(addopts):
    return {"pyproject.toml": f'{CONFIGURATION}[tool.pytest.ini_options]\naddopts = "{addopts}"\n'}


def engines_used(done):
    return set(re.findall(r"\d on the (fast|plain) engine", done.output))


@pytest.mark.parametrize("engine", ["fast", pytest.param("plain", marks=pytest.mark.long)])
def test_an_ordinary_run_names_its_engine_and_takes_no_slow_path(tmp_path, engine):
    """The slow paths give the right verdicts too, so only this notices if the fast one stops working."""
    root = project(tmp_path, SOURCE, TESTS, MUTANTS)
    done = run(root, "--only", "catalog", "--engine", engine)
    assert (done.verdicts, engines_used(done)) == (VERDICTS, {engine}), done.output
    assert "Slow path" not in done.output + log_of(root)


def test_a_suite_that_cannot_be_mapped_says_that_it_used_the_plain_engine(tmp_path):
    tests = TESTS + "\nglobals()[f'test_{len(open(\"pkg/core.py\").read())}'] = lambda: None\n"
    done = run(project(tmp_path, SOURCE, tests, MUTANTS), "--only", "catalog")
    assert (done.verdicts, engines_used(done)) == (VERDICTS, {"plain"}), done.output
    assert "needs the plain engine" in done.output


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("threading.Thread(target=threading.Event().wait, daemon=True).start()", "a thread is running"),
        pytest.param(
            "subprocess.run(['cat', 'pkg/core.py'], check=True)", "starts cat", marks=pytest.mark.long
        ),
    ],
    ids=["thread", "child"],
)
def test_a_slow_path_is_named_with_its_test_reason_and_cost(tmp_path, statement, reason):
    tests = f"""
        import subprocess, threading, time

        def test_first():
            pass

        def test_culprit():
            {statement}

        def test_slow():
            time.sleep(0.2)

        def test_fee():
            assert fee(3) == 6
        """
    root = project(tmp_path, SOURCE, tests, MUTANTS)
    done = run(root, "--only", "catalog")
    assert done.verdicts == VERDICTS
    [line] = re.findall(r"Slow path.*", done.output)
    assert "tests/test_core.py::test_culprit" in line
    assert reason in line
    assert float(re.search(r"([\d.]+) s\b", line)[1]) >= 0.2  # each trial has to sit through `test_slow`
    assert line in log_of(root)


BREAKING_HOOK = """
    import sys

    def pytest_runtest_logfinish():
        if sys.modules["pkg.core"].fee(0) != 1:
            raise RuntimeError("the hook " + "broke")
"""


@pytest.mark.parametrize("engine", ["fast", pytest.param("plain", marks=pytest.mark.long)])
def test_the_log_holds_an_error_from_outside_the_project(tmp_path, engine):
    site = write(tmp_path / "site", {"breaking.py": BREAKING_HOOK})
    root = project(tmp_path, SOURCE, TESTS, MUTANTS, **with_options("-p breaking"))
    done = run(root, "--only", "catalog", "--engine", engine, PYTHONPATH=str(site))
    assert done.verdicts == dict.fromkeys(MUTANTS, "caught"), done.output  # plain pytest fails too
    assert "RuntimeError: the hook broke" in log_of(root)


@pytest.mark.long
def test_an_error_in_the_projects_own_hook_is_a_catch_that_names_it(tmp_path):
    root = project(tmp_path, SOURCE, TESTS, MUTANTS, **{"conftest.py": BREAKING_HOOK})
    done = run(root, "--only", "catalog")
    assert (done.verdicts, engines_used(done)) == (dict.fromkeys(MUTANTS, "caught"), {"fast"}), done.output
    assert done.results["mutants"][1]["suites"]["tests"]["detail"] == "RuntimeError"


def test_the_log_holds_an_error_in_the_baseline(tmp_path):
    files = with_options("-p early") | {"early.py": "raise RuntimeError('the plugin ' + 'broke')\n"}
    root = project(tmp_path, SOURCE, TESTS, MUTANTS, **files)
    done = run(root, "--only", "catalog")
    assert done.status == 3, done.output
    assert "RuntimeError: the plugin broke" in done.output
    assert "RuntimeError: the plugin broke" in log_of(root)


@pytest.mark.parametrize(
    "addopts",
    [pytest.param("", marks=pytest.mark.long), "--cov=pkg --cov-fail-under=100 -n 2"],
    ids=["loaded", "in use"],
)
def test_installed_plugins_cost_no_snapshot(tmp_path, addopts):
    conftest = """
        def pytest_sessionstart(session):
            loaded = {dist.project_name for _, dist in session.config.pluginmanager.list_plugin_distinfo()}
            assert loaded >= {"hypothesis", "pytest-cov", "pytest-xdist"}
        """
    root = project(tmp_path, SOURCE, TESTS, MUTANTS, **with_options(addopts), **{"conftest.py": conftest})
    done = run(root, "--only", "catalog", plugins=True)
    assert (done.verdicts, engines_used(done)) == (VERDICTS, {"fast"}), done.output
    assert "Slow path" not in log_of(root)
    assert "one worker" not in done.output
