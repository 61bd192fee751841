"""A failure that also happens without the mutant is no catch."""

from tests.harness.support import on_both_engines, project, run

SOURCE = "def fee(n):\n    return max(n * 2, 1)\n"
MUTANTS = {"triple": ("n * 2", "n * 3"), "higher floor": (", 1)", ", 2)")}
TESTS = """
    import os
    from pathlib import Path

    def test_moody():
        fee(3)
        counter = Path(os.environ["COUNTER"])
        with counter.open("a") as file:
            file.write(".")
        runs = counter.stat().st_size
        assert {passes}

    def test_steady():
        assert fee(3) == 6
"""


@on_both_engines
def test_a_test_that_goes_bad_after_the_baseline_is_named_and_catches_nothing(tmp_path, engine):
    root = project(tmp_path, SOURCE, TESTS.format(passes="runs <= 2"), MUTANTS)
    done = run(root, "--only", "catalog", "--engine", engine, COUNTER=str(tmp_path / "counter"))
    assert done.verdicts == {"triple": "caught", "higher floor": "survived"}
    assert done.results["mutants"][0]["suites"]["tests"]["test"].endswith("test_steady")
    assert "test_moody" in (root / "reports/pkg.md").read_text("utf-8").replace("\\", "")


def test_a_test_that_fails_every_third_time_catches_nothing(tmp_path):
    root = project(tmp_path, SOURCE, TESTS.format(passes="runs % 3"), MUTANTS)
    done = run(root, "--only", "catalog", COUNTER=str(tmp_path / "counter"))
    assert done.verdicts == {"triple": "caught", "higher floor": "survived"}
    assert done.results["subjects"][0]["suites"][0]["flaky"] == ["tests/test_core.py::test_moody"]
