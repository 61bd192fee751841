"""Few tests are written, and they leave the project's own tests passing."""

import pytest

from doubleunder.explain.choose import greedy_cover
from doubleunder.explain.testcases import WrittenTest
from doubleunder.explain.writing import BrokenSuiteError, find_culprits
from tests.harness.explain.support import project_with

SOURCE = """
    _rate = 2

    def set_rate(rate: int):
        global _rate
        _rate = -abs(rate)
        return rate + 1

    def fee(days):
        return days * _rate

    def half(size: int):
        return size // 2
    """
TESTS = "from shop.fees import fee\n\ndef test_fee():\n    assert fee(3) == 6\n"
EDITS = {"global": ("fees", "rate + 1", "rate + 2"), "pure": ("fees", "// 2", "// 3")}


def test_a_witness_that_exposes_nothing_new_is_not_chosen():
    assert greedy_cover([{"a"}, {"d"}, {"a", "b", "c"}, {"c"}]) == [1, 2]


@pytest.mark.parametrize("culprit", "abcde")
def test_the_test_that_breaks_the_suite_is_singled_out(culprit):
    def failing_tests(tests):
        if any(test.name == culprit for test in tests):
            raise BrokenSuiteError("test_fee fails")
        return set()

    assert find_culprits([WrittenTest(name, "") for name in "abcde"], failing_tests) == {culprit}


def test_no_test_is_blamed_for_a_suite_that_fails_anyway():
    def failing_tests(tests):
        raise BrokenSuiteError("test_fee fails")

    with pytest.raises(BrokenSuiteError):
        find_culprits([WrittenTest("a", "")], failing_tests)


@pytest.mark.long
def test_one_that_breaks_a_later_test_is_left_out(tmp_path):
    project = project_with(tmp_path, {"shop/fees.py": SOURCE, "tests/test_z.py": TESTS}, EDITS)
    project.expect(1, "run", "--jobs", 1)
    project.expect(0, "explain", "--jobs", 1, "--seconds", 0.2, "--write", "tests/test_found.py")
    written = project.read("tests/test_found.py")
    assert "def test_half" in written and "set_rate" not in written
