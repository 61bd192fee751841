"""Choices that only save time: where to stop for a snapshot, and which independent tests go first."""

from types import SimpleNamespace

import pytest

from doubleunder.engine.plan.ordering import spaced
from doubleunder.engine.plan.planner import FRESH, StepSet
from doubleunder.engine.survey.coverage_map import CoverageMap
from tests.harness.support import agreed_verdicts, log_of, needs_linux, project

pytestmark = needs_linux


def session(*seconds):
    steps = [
        SimpleNamespace(seconds=took, obstacle=None, is_passed_over=False, effects={}) for took in seconds
    ]
    return CoverageMap(steps, {}, StepSet(), StepSet(), {})


def start_of(step, steps, starts):
    return spaced(steps, starts).up_to(step).last


LONG = session(0.2, 0.01, 0.01, 0.01, 5, 0.01, 5)


def test_a_few_mutants_share_a_snapshot_just_before_their_own():
    assert [start_of(step, LONG, [1, 3, 5, 6]) for step in (1, 3, 5, 6)] == [1, 1, 5, 5]


def test_many_mutants_keep_their_own_snapshot():
    assert start_of(3, LONG, [1, *[3] * 1000]) == 3


def test_no_mutant_is_sent_back_to_a_new_process():
    assert start_of(1, session(0, 0, 10), [FRESH, 1]) == 1


# With independent tests, any may notice a static mutant, and the slow ones go last.

STATIC = "SIZES = list([1])\nLIMIT = int(7)\nseen = []\n"
SLOW = """
    import time

    def test_slow():
        time.sleep(0.7)
        assert not seen
"""


def independent(tmp_path, tests, mutants, **files):
    root = project(tmp_path, STATIC, tests, mutants, **files)
    return agreed_verdicts(root, "--independent-tests"), root


def test_a_quick_test_catches_before_a_slow_one_that_stands_ahead_of_it(tmp_path):
    tests = SLOW + "        assert LIMIT == 7\n\n    def test_quick():\n        assert LIMIT == 7\n"
    verdicts, root = independent(tmp_path, tests, {"higher": ("7", "8")})
    assert verdicts == {"higher": "caught"}
    assert "failed at tests/test_core.py::test_quick" in log_of(root)


def test_a_scout_finds_the_test_for_a_static_mutant_but_decides_nothing(tmp_path):
    source = """
        def rate():
            return 7

        def fee():
            return 3

        RATE, FEE, seen = rate(), fee(), []
        """
    tests = f"""{SLOW}
    def test_the_rate_is_as_it_was_at_import():
        assert rate() == RATE

    def test_the_fee():
        assert fee() == 3
    """
    root = project(tmp_path, source, tests, {"rate": ("7", "8"), "fee": ("3", "4")})
    assert agreed_verdicts(root, "--independent-tests") == {"rate": "survived", "fee": "caught"}
    assert "failed at tests/test_core.py::test_the_rate_is_as_it_was_at_import" in log_of(root)


@pytest.mark.long
@pytest.mark.parametrize(
    "conftest",
    [
        "def pytest_sessionfinish(session):\n    session.exitstatus |= len(core.SIZES) - 1\n",
        "def pytest_pycollect_makeitem(name):\n    assert len(core.SIZES) == 1\n",
        "def pytest_generate_tests(metafunc):\n    metafunc.parametrize('size', core.SIZES)\n"
        "@pytest.fixture(autouse=True)\ndef small(size):\n    assert size == 1\n",
    ],
    ids=["the shutdown", "the collection", "a new case"],
)
def test_what_is_not_among_the_known_tests_still_catches(tmp_path, conftest):
    files = {"conftest.py": f"import pytest\nfrom pkg import core\n{conftest}"}
    mutants = {"more": ("[1]", "[1, 2]"), "higher": ("7", "8")}
    assert independent(tmp_path, SLOW, mutants, **files)[0] == {"more": "caught", "higher": "survived"}


@pytest.mark.long
def test_a_test_that_fails_only_for_being_put_last_catches_nothing(tmp_path):
    tests = SLOW + "\n    def test_leaves_something():\n        seen.append(1)\n"
    assert independent(tmp_path, tests, {"higher": ("7", "8")})[0] == {"higher": "survived"}


@pytest.mark.long
@pytest.mark.parametrize("edit", [("7", "8"), ("[1]", "[1, 2]")], ids=["a split file", "a new case"])
def test_a_fixture_that_fails_when_it_is_set_up_twice_catches_nothing(tmp_path, edit):
    tests = """
        import time
        import pytest

        @pytest.fixture(scope="module", autouse=True)
        def folder(tmp_path_factory):
            tmp_path_factory.mktemp("data", numbered=False)

        @pytest.mark.parametrize("size", SIZES)
        def test_quick(size):
            pass

        def test_slow():
            time.sleep(0.7)
    """
    files = {"tests/test_other.py": "def test_other():\n    pass\n"}
    assert independent(tmp_path, tests, {"harmless": edit}, **files)[0] == {"harmless": "survived"}
