"""Calling tests directly must give no catch that pytest wouldn't, in that test or in a later one."""

import textwrap

import pytest

from tests.harness.glance_suites import CONFTESTS, EXCUSED, FAILED
from tests.harness.support import cells, project, write

pytestmark = pytest.mark.usefixtures("every_shortcut")
# Each has one mutant that makes `size()` 3: in a function it is swapped in, and as a default it acts at import.
SOURCES = {"swapped": "def size():\n    return 2\n", "at import": "def size(n=2):\n    return n\n"}
on_both_paths = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
HEAD = """
import contextlib, io, logging, os, sys, threading, unittest, warnings, weakref
import pytest

def test_first():
    size()  # the first test to reach a mutant isn't glanced at
"""
TAIL = "\ndef test_last():\n    pass\n"


def result(tmp_path, source, tests, **files):
    root = write(project(tmp_path, source, HEAD + textwrap.dedent(tests) + TAIL, {}), files)
    [found] = [cell for (_, name), cell in cells(root, "fast").items() if name == "2 → 3"]
    return found


@on_both_paths
@pytest.mark.parametrize("tests", EXCUSED.values(), ids=EXCUSED)
def test_what_pytest_would_let_pass_is_no_catch(tmp_path, source, tests):
    assert result(tmp_path, source, tests) == "missed"


@on_both_paths
@pytest.mark.parametrize("tests", FAILED.values(), ids=FAILED)
def test_a_failure_that_a_glance_finds_needs_no_other_trial(tmp_path, source, tests, forked):
    assert result(tmp_path, source, tests) == "caught"
    [failure] = [outcome for _, outcome in forked if outcome.kind != "passed"]
    assert failure.glanced is not None
    assert "test_it" in failure.step


@on_both_paths
@pytest.mark.parametrize("name", CONFTESTS)
def test_a_conftest_can_excuse_a_test(tmp_path, source, name):
    tests = "class Case(unittest.TestCase):\n    def test_it(self):\n        size() == 2 or self.fail()\n"
    files = {name.split()[0]: "import pytest\n" + textwrap.dedent(CONFTESTS[name])}
    assert result(tmp_path, source, tests, **files, **{"tests/other/test_other.py": ""}) == "missed"


@on_both_paths
@pytest.mark.parametrize(("limit", "expected"), [(2, "caught"), (3, "missed")])
def test_a_test_that_only_passes_under_pytest_is_left_to_pytest(tmp_path, source, limit, expected):
    tests = f"""
        import traceback

        def test_it():
            assert size() <= {limit}
            assert "pytest_pyfunc_call" in [frame.name for frame in traceback.extract_stack()]
    """
    assert result(tmp_path, source, tests) == expected


def with_options(options):
    return {"pyproject.toml": f'[tool.doubleunder]\nsource = ["pkg"]\n[tool.pytest.ini_options]\n{options}\n'}


@on_both_paths
@pytest.mark.parametrize(
    "statement", ["return size() - 2 or None", "weakref.finalize(set(), divmod, 1, size() - 3)"]
)
def test_a_failure_that_raises_nothing_is_found_in_the_mutants_own_trial(tmp_path, source, statement, forked):
    tests = f"def test_it():\n    {statement}\n"
    assert result(tmp_path, source, tests, **with_options('filterwarnings = ["error"]')) == "caught"
    assert all(trial.tests for trial, outcome in forked if outcome.kind == "failed")


@on_both_paths
def test_filters_outlast_a_test_without_pytests_warnings_plugin(tmp_path, source):
    tests = """
        warnings.simplefilter("error")

        def test_early():
            size()

        def test_lenient():
            warnings.simplefilter("ignore")

        def test_it():
            if size() != 2:
                warnings.warn("changed")
    """
    assert result(tmp_path, source, tests, **with_options('addopts = "-p no:warnings"')) == "missed"
