"""Of a long suite, `explain` records only the tests that reach its mutants."""

import pytest

from doubleunder.cache.history import StepsReaching
from doubleunder.explain.reaching import MOST_TESTS, choose_tests
from tests.harness.support import needs_linux

TESTS = """\
import os, app, pytest

@pytest.mark.parametrize("number", range(1100))
def test_other(number):
    assert "EXPLAINING" not in os.environ or os._exit(1)

def test_big():
    assert app.big(9) and not app.big(1)
"""


def reach(**steps_by_mutant):
    names = ("<startup>", "test_a.py", *(f"test_a.py::test[{step}]" for step in range(2, 5000)))
    masks = {mutant: f"{sum(1 << step for step in steps):x}" for mutant, steps in steps_by_mutant.items()}
    return StepsReaching(names, masks)


def test_a_mutant_that_runs_at_import_gets_the_tests_of_its_neighbours():
    chosen = choose_tests(reach(constant=[1], caught=[7, 9]), ["constant"])
    assert chosen == ("test_a.py::test[7]", "test_a.py::test[9]")


def test_very_many_tests_are_sampled_without_crowding_out_a_mutant_that_few_reach():
    chosen = choose_tests(reach(common=range(2, 5000), rare=[3, 4]), ["common", "rare"])
    assert len(chosen) <= MOST_TESTS and {"test_a.py::test[3]", "test_a.py::test[4]"} <= set(chosen)
    assert any(
        test.startswith("test_a.py::test[49") and len(test) == len("test_a.py::test[4900]") for test in chosen
    )


@needs_linux
@pytest.mark.long
def test_the_other_tests_do_not_run_and_a_witness_is_found(empty):
    empty.write({"app.py": "def big(n):\n    return n > 5\n", "test_a.py": TESTS}).expect(1, "run")
    assert "Witness: big(5) gives False" in empty.expect(0, "explain", EXPLAINING="1").out
