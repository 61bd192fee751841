"""Before any mutant runs, a suite must run a test, and each test must pass an edit that changes nothing."""

import pytest

from tests.harness.support import agreed_verdicts, in_turn, on_both_engines, project, run

SOURCE = "def fee(n):\n    return n * 2\n\ndef tip(n):\n    return n + 1\n"
MUTANTS = {"triple": ("n * 2", "n * 3"), "no tip": ("n + 1", "n")}


@on_both_engines
def test_a_suite_of_expected_failures_runs_tests(tmp_path, engine):
    tests = """
        import pytest

        @pytest.mark.xfail(strict=True)
        def test_fee():
            assert fee(1) == 3

        @pytest.mark.xfail
        def test_tip():
            assert tip(1) == 1
        """
    verdicts = agreed_verdicts(project(tmp_path, SOURCE, tests, MUTANTS), "--engine", engine)
    assert verdicts == {"triple": "caught", "no tip": "survived"}


def test_a_suite_that_starts_no_test_is_refused(tmp_path):
    tests = """
        import pytest

        @pytest.mark.skip
        def test_fee():
            assert fee(1) == 2

        @pytest.mark.xfail(run=False)
        def test_tip():
            assert tip(1) == 1
        """
    done = run(project(tmp_path, SOURCE, tests, MUTANTS), "--only", "catalog")
    assert (done.status, "runs no test" in done.output) == (3, True), done.output


@pytest.mark.parametrize(
    "options", [["--engine", "fast"], ["--engine", "plain"], ["--independent-tests"]], ids=" ".join
)
def test_a_test_that_fails_on_any_edit_is_named_and_only_the_others_catch(tmp_path, options):
    tests = f"""
        import pathlib

        def test_checksum():
            assert tip(1) and pathlib.Path("pkg/core.py").read_text() == {SOURCE!r}

        def test_fee():
            assert fee(1) == 2
        """
    done = run(project(tmp_path, SOURCE, tests, MUTANTS), "--only", "catalog", *options)
    assert (done.status, done.verdicts) == (1, {"triple": "caught", "no tip": "survived"}), done.output
    assert done.results["mutants"][0]["suites"]["tests"]["test"] == "tests/test_core.py::test_fee"
    assert done.results["subjects"][0]["suites"][0]["fails_any_edit"] == ["tests/test_core.py::test_checksum"]
    assert "test_checksum" in done.output


def test_a_suite_that_cannot_start_after_any_edit_is_refused(tmp_path):
    conftest = f"assert open('pkg/core.py').read() == {SOURCE!r}\n"
    root = project(tmp_path, SOURCE, "def test_fee():\n    fee(1)\n", MUTANTS, **{"conftest.py": conftest})
    done = run(root, "--only", "catalog")
    assert (done.status, "an edit that changes nothing" in done.output) == (3, True), done.output


@pytest.mark.usefixtures("home")
def test_a_test_that_compares_two_source_files_is_named_and_catches_nothing(tmp_path):
    tests = """
        from pathlib import Path

        def test_fee():
            assert fee(1) == 2 and tip(1)

        def test_twins():
            assert Path("pkg/core.py").read_text() == Path("pkg/vendored.py").read_text()
        """
    twin = {"pkg/vendored.py": SOURCE}
    done = in_turn(project(tmp_path, SOURCE, tests, MUTANTS, **twin))
    assert done.verdicts == {"triple": "caught", "no tip": "survived"}
    assert done.results["subjects"][0]["suites"][0]["fails_any_edit"] == ["tests/test_core.py::test_twins"]


@pytest.mark.usefixtures("home")
def test_a_test_that_fails_only_while_coverage_is_measured_still_catches(tmp_path):
    tests = """
        import sys

        def is_slowed():  # stands for a time bound, without depending on the machine's speed
            monitoring = getattr(sys, "monitoring", None)
            return sys.gettrace() or (monitoring and monitoring.get_tool(monitoring.COVERAGE_ID))

        def test_fee():
            assert not is_slowed()
            assert fee(1) == 2 and tip(1)
        """
    done = in_turn(project(tmp_path, SOURCE, tests, MUTANTS))
    assert done.verdicts == {"triple": "caught", "no tip": "survived"}
