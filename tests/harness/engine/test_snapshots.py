"""A trial from a snapshot goes on as a fresh pytest would, with all its hooks, fixtures and state."""

import textwrap

import pytest

from tests.harness.support import agreed_verdicts, needs_linux, project, run

pytestmark = needs_linux

SOURCE = """
    import logging
    import warnings

    __all__ = ["double", "note", "remember", "recall", "modern", "late", "OPS"]
    LIMIT = 5
    OPS = {"next": lambda n: n + 1}
    _seen = []

    def double(n):
        return n * 2

    def note(n):  # only pytest's log handler turns a bad format into a failure
        logging.warning("%d", n)

    def remember(n):  # leaves state only when mutated
        if n > LIMIT:
            _seen.append(n)

    def recall():
        return _seen

    def modern(old):  # only the project's filter turns this warning into a failure
        if old is True:
            warnings.warn(DeprecationWarning())

    def late(n):
        return -n

    def unused():
        return 1
"""
TESTS = """
    import pytest

    @pytest.mark.parametrize("n", range(3))
    def test_double(n):
        assert double(n) == n + n

    def test_note():
        note(1)

    def test_remember():
        remember(5)

    def test_modern():
        modern(False)

    @pytest.mark.xfail
    def test_expected_to_fail():
        assert late(1) == 7

    @pytest.mark.skip
    def test_never_run():
        assert late(1) == -1

    def test_nothing_was_remembered():
        assert recall() == []

    def test_table():
        assert OPS["next"](1) == 2
"""
STRICT = '[tool.doubleunder]\nsource = ["pkg"]\n[tool.pytest.ini_options]\nfilterwarnings = ["error"]\n'
DOUBLE = "def double(n):\n    return n * 2\n"
TRIPLE = {"triple": ("n * 2", "n * 3")}


@pytest.mark.long
def test_the_engines_agree_on_every_generated_mutant(tmp_path):
    root = project(tmp_path, SOURCE, TESTS, {}, **{"pyproject.toml": STRICT})
    fast, plain = (run(root, "--fresh", "--engine", engine).cells for engine in ("fast", "plain"))
    assert fast == plain
    assert set(fast.values()) == {"caught", "missed", "unreached"}


def test_a_test_is_not_run_without_the_hook_that_prepares_it(tmp_path):
    conftest = """
        import os

        def pytest_runtest_setup():
            os.environ["READY"] = "1"

        def pytest_runtest_teardown():
            del os.environ["READY"]
    """
    tests = """
        import os

        def test_guarded():
            if double(3) != 6 and "READY" not in os.environ:
                os._exit(1)

        def test_last():
            pass
    """
    root = project(tmp_path, DOUBLE, tests, TRIPLE, **{"conftest.py": conftest})
    assert agreed_verdicts(root) == {"triple": "survived"}


@pytest.mark.parametrize("fixture", ["", "picky"])
def test_a_mutant_is_not_caught_by_running_a_test_twice(tmp_path, fixture):
    source = """
        _busy = {}

        def enter():
            assert not _busy.get(0)
            _busy[0] = True
            _busy.pop(0, None)
    """
    tests = f"""
        import pytest

        @pytest.fixture
        def picky(request):  # fails after the test has run, unless pytest ran it
            yield
            assert hasattr(request.node, "seen")

        def test_once({fixture}):
            enter()
    """
    conftest = "def pytest_runtest_makereport(item):\n    item.seen = True\n"
    mutants = {"stays busy": ("pop(0,", "pop(1,")}
    root = project(tmp_path, source, tests, mutants, **{"conftest.py": conftest})
    assert agreed_verdicts(root) == {"stays busy": "survived"}


PRICES = """
    RATE = 2
    SIZES = [1, 2]

    def price(n):
        return n * RATE
"""
PRICE_MUTANTS = {"dearer": ("RATE = 2", "RATE = 3"), "larger": ("[1, 2]", "[1, 3]")}


@pytest.mark.parametrize(
    ("tests", "conftest", "dearer"),
    [
        pytest.param(
            """
            @pytest.mark.parametrize("extra", {0, 5})
            @pytest.mark.parametrize("n, cost", [(size, 2 * size) for size in SIZES])
            def test_price(n, cost, extra):
                assert price(n) + extra == cost + extra
            """,
            "",
            "caught",
            id="stacked tables",
        ),
        pytest.param(
            """
            @pytest.fixture
            def cost(n, request):
                assert request.node.name.endswith("]")
                return 2 * n

            @pytest.mark.parametrize("n", SIZES)
            def test_price(n, cost):
                assert price(n) == cost
            """,
            "",
            "caught",
            id="a fixture that needs the real test",
        ),
        pytest.param(
            """
            @pytest.mark.parametrize("n", [pytest.param(n, marks=pytest.mark.skip) if RATE - 2 else n for n in SIZES])
            def test_price(n):
                assert price(n) == 2 * n
            """,
            "",
            "survived",
            id="the mutant skips its cases",
        ),
        pytest.param(
            """
            @pytest.mark.parametrize("n", range(1, RATE + 1))
            def test_price(n):
                assert n < 3
            """,
            "",
            "caught",
            id="the mutant adds a case",
        ),
        pytest.param(
            """
            @pytest.mark.parametrize("n", SIZES)
            def test_price(n):
                assert price(n) == 2 * n
            """,
            """
            import pytest
            from pkg.core import RATE

            def pytest_collection_modifyitems(items):
                for item in items:
                    if RATE != 2 and "[" in item.name:
                        item.add_marker(pytest.mark.skip)
            """,
            "survived",
            id="a hook skips its cases",
        ),
    ],
)
def test_a_constant_that_decides_the_cases_of_a_test(tmp_path, tests, conftest, dearer):
    tests = f"import pytest\n{textwrap.dedent(tests)}\ndef test_last():\n    pass\n"
    root = project(tmp_path, PRICES, tests, PRICE_MUTANTS, **{"conftest.py": conftest})
    assert run(root, "--only", "catalog").verdicts == {"dearer": dearer, "larger": "survived"}


def test_a_catch_names_the_first_case_that_fails(tmp_path):
    tests = """
        import pytest

        def test_first():
            pass

        @pytest.mark.parametrize("n", [0, 7, 9])
        def test_price(n):
            assert price(n) == 2 * n
    """
    done = run(project(tmp_path, PRICES, tests, PRICE_MUTANTS), "--only", "catalog")
    assert done.results["mutants"][0]["suites"]["tests"]["test"] == "tests/test_core.py::test_price[7]"


def test_a_seeded_generator_is_state_that_a_later_test_can_rely_on(tmp_path):
    """Were `test_draw` left out, the last test would draw 0.84 for 0.76, and fail with a factor of 3."""
    tests = """
        import random

        random.seed(0)

        def test_first():
            assert factor()

        def test_draw():
            random.random()

        def test_second_number():
            assert random.random() * factor() < 2.4
    """
    root = project(tmp_path, "def factor():\n    return 2\n", tests, {"three": ("2", "3")})
    assert agreed_verdicts(root) == {"three": "survived"}


def test_a_case_that_pytest_would_deselect_catches_nothing(tmp_path):
    tests = """
        import pytest

        def test_first():
            pass

        @pytest.mark.parametrize("n", [0, RATE])
        def test_rate(n):
            assert n < 3
    """
    options = '[tool.doubleunder]\nsource = ["pkg"]\n[tool.pytest.ini_options]\naddopts = "-k \'not 3\'"\n'
    root = project(tmp_path, "RATE = 2\n", tests, {"three": ("2", "3")}, **{"pyproject.toml": options})
    assert agreed_verdicts(root) == {"three": "survived"}


@pytest.mark.parametrize("library", ["mailbox", "numpy"])
def test_a_library_is_not_loaded_early_for_code_that_looks_for_it(tmp_path, library):
    source = f"""
        import sys

        def size():
            if {library!r} in sys.modules:
                return 7
            return 3 + 4
    """
    tests = f"def test_size():\n    assert size() == 7\ndef test_later():\n    import {library}\n"
    mutants = {"loaded": ("return 7", "return 8"), "not loaded": ("3 + 4", "4 + 4")}
    done = run(project(tmp_path, source, tests, mutants), "--only", "catalog")
    assert {name: result for (_, name, _), result in done.cells.items()} == {
        "loaded": "unreached",
        "not loaded": "caught",
    }


def test_a_plugin_still_sees_each_parameter_set_up(tmp_path):
    conftest = """
        def pytest_fixture_setup(request):
            if getattr(request, "param", None) == 0:
                request.param = 5
    """
    tests = """
        import pytest

        @pytest.mark.parametrize("n", [0, 0])
        def test_price(n):
            assert price(n) == 2 * n
    """
    root = project(
        tmp_path, PRICES, tests, {"divides": ("n * RATE", "n / RATE")}, **{"conftest.py": conftest}
    )
    assert agreed_verdicts(root) == {"divides": "caught"}


def test_a_pattern_that_warns_is_not_compiled_ahead(tmp_path):
    source = """
        import re

        def pattern(n):
            return re.compile(["[a]", "[[a]"][n + 0])
    """
    tests = """
        import pytest

        def test_quiet():
            pattern(0)

        @pytest.mark.filterwarnings("ignore")
        def test_warning():
            __import__("re").compile("[[a]")
    """
    root = project(tmp_path, source, tests, {"nested set": ("+ 0", "+ 1")}, **{"pyproject.toml": STRICT})
    assert agreed_verdicts(root) == {"nested set": "caught"}


def test_a_case_that_is_named_after_the_time_costs_no_snapshot(tmp_path):
    tests = """
        import pytest, sys

        # As if the clock had ticked after the baseline and the map's run, which alone load these.
        IS_EARLY = "coverage" in sys.modules or hasattr(sys.modules["builtins"], "__doubleunder__")

        @pytest.mark.parametrize("now", ["12:00" if IS_EARLY else "12:01"])
        def test_the_time(now):
            assert now

        def test_fee():
            assert fee(3) == 6
    """
    root = project(tmp_path, "def fee(n):\n    return n * 2\n", tests, {"triple": ("n * 2", "n * 3")})
    assert run(root, "--only", "catalog").verdicts == {"triple": "caught"}
    assert "another order" not in (root / ".doubleunder/run.log").read_text("utf-8")
