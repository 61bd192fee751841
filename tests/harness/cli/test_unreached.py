"""A report may say that no test runs a function only if that is so, whatever part of it the run covers."""

from tests.harness.cli.support import Project

APP = """\
import functools


@functools.cache
def in_child(flag):
    if flag:
        return 1
    return 0


def never(flag):
    if flag:
        return 1
    return 0


def outer():
    def inner():
        return 1
"""
TESTS = """\
import subprocess
import sys


def test_it():
    subprocess.run([sys.executable, "-c", "import app; app.in_child(False); app.outer()"], check=True)
"""


def test_a_function_that_runs_in_another_process_is_not_called_unreached_in_a_narrow_run(tmp_path):
    app = Project(tmp_path).write(
        {"pyproject.toml": '[project]\nname = "app"\n', "app.py": APP, "test_app.py": TESTS}
    )
    app.expect(1, "run", "app.py:4", "app.py:7", "app.py:13", "app.py:19", "--jobs", 1)
    unreached = {mutant["line"]: mutant["unreached_function"] for mutant in app.results()["mutants"]}
    assert unreached == {
        4: None,
        7: None,
        13: {"name": "never", "line": 11},
        19: {"name": "outer.inner", "line": 18},
    }
