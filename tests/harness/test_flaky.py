"""A failure that also happens without the mutant is no catch."""

import pytest

from doubleunder.engine import confirm
from doubleunder.engine.outcome import Outcome
from tests.harness.support import cells, on_both_engines, project, run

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


@pytest.mark.parametrize("proof", confirm.PROOFS)
def test_no_rate_of_random_failure_gets_through_a_proof_once_in_ten_thousand(proof):
    passes = proof.controls + 2  # the baseline and the survey
    rates = (step / 1000 for step in range(1001))
    assert max((1 - rate) ** passes * rate**proof.trials for rate in rates) < 1e-4


def test_slow_or_frequent_failures_are_repeated_less_for_more_controls():
    controls = confirm.Controls()
    for test in ("hangs", "quick"):
        controls.failure(test, lambda: Outcome("passed", seconds=0.01), 1, anew=False)
    assert controls.quickest_proof("hangs", 10).trials == 2
    trials = [controls.quickest_proof("quick", 0.01).trials for _ in range(100)]
    assert (trials[0], trials[-1]) == (5, 2)


@pytest.mark.parametrize(
    "statement",
    [
        "import time; time.monotonic()",
        "import datetime; datetime.date.today()",
        "import random; random.random()",
        "import os; os.urandom(1)",
        "import threading; thread = threading.Thread(target=int); thread.start(); thread.join()",
        "from concurrent import futures; pool = futures.ThreadPoolExecutor(); pool.submit(int); pool.shutdown()",
        "import os; os.system('true')",
        "import socket; own = socket.socket(); own.bind(('127.0.0.1', 0)); own.close()",
    ],
)
def test_a_catch_is_repeated_if_its_test_depends_on_more_than_the_code(tmp_path, statement, forked):
    tests = f"def test_first():\n    pass\ndef test_fee():\n    {statement}\n    assert fee(3) == 6\n"
    assert set(cells(project(tmp_path, SOURCE, tests, MUTANTS), "fast", only="catalog").values()) == {
        "caught",
        "missed",
    }
    assert [outcome.kind for _, outcome in forked].count("failed") > 1
