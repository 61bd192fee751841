"""Generated mutants take the fast engine's shortcuts. Here each is given a chance to go wrong."""

import textwrap

import pytest

from doubleunder.engine import confirm, plain
from tests.harness.support import cells, project, write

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
pytestmark = pytest.mark.usefixtures("every_shortcut")


def test_the_engines_agree_on_every_generated_mutant(tmp_path):
    root = project(tmp_path, SOURCE, TESTS, {}, **{"pyproject.toml": STRICT})
    fast = cells(root, "fast")
    assert fast == cells(root, "plain")
    assert set(fast.values()) == {"caught", "missed", "unreached"}


def test_an_ordinary_project_needs_no_slow_path(tmp_path, monkeypatch, forked):
    """The slow paths give the right verdicts too, so only this notices if the fast ones stop working."""
    modes, run = [], plain.run

    def noting_run(*arguments, **options):
        modes.append(options.get("mode"))
        return run(*arguments, **options)

    monkeypatch.setattr(plain, "run", noting_run)
    tests = "def test_once():\n    assert double(3) == 6\ndef test_again():\n    assert double(4) == 8\n"
    tests += "def test_child():\n    __import__('os').system('true')\n"
    found = cells(project(tmp_path, "def double(n):\n    return max(n * 2, 0)\n", tests, {}), "fast")
    outcomes = [(bool(trial.swap), bool(trial.glances), outcome.kind) for trial, outcome in forked]
    assert modes == ["baseline"]
    assert outcomes.count((True, True, "failed")) == list(found.values()).count("caught") > 0
    assert "missed" in found.values()
    assert "void" not in {kind for _, _, kind in outcomes}


def test_a_test_is_not_called_without_the_hook_that_prepares_it(tmp_path):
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
    root = write(
        project(tmp_path, "def double(n):\n    return n * 2\n", tests, {}), {"conftest.py": conftest}
    )
    assert set(cells(root, "fast").values()) == {"missed"}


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
    root = write(project(tmp_path, source, tests, {}), {"conftest.py": conftest})
    assert {result for (_, name), result in cells(root, "fast").items() if name == "0 → 1"} == {"missed"}


PRICES = """
    RATE = 2
    SIZES = [1, 2]

    def price(n):
        return n * RATE
"""


@pytest.mark.parametrize(
    ("tests", "conftest"),
    [
        pytest.param(
            """
            @pytest.mark.parametrize("extra", {0, 5})
            @pytest.mark.parametrize("n, cost", [(size, 2 * size) for size in SIZES])
            def test_price(n, cost, extra):
                assert price(n) + extra == cost + extra
            """,
            "",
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
            id="a fixture that needs the real test",
        ),
        pytest.param(
            """
            @pytest.mark.parametrize("n", [pytest.param(n, marks=pytest.mark.skip) if RATE - 2 else n for n in SIZES])
            def test_price(n):
                assert price(n) == 2 * n
            """,
            "",
            id="the mutant skips its cases",
        ),
        pytest.param(
            """
            @pytest.mark.parametrize("n", range(1, RATE + 1))
            def test_price(n):
                assert n < 3
            """,
            "",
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
            id="a hook skips its cases",
        ),
    ],
)
def test_the_engines_agree_on_parametrized_tests_of_constants(tmp_path, tests, conftest):
    tests = f"import pytest\n{textwrap.dedent(tests)}\ndef test_last():\n    pass\n"
    root = write(project(tmp_path, PRICES, tests, {}), {"conftest.py": conftest})
    assert cells(root, "fast") == cells(root, "plain")


def test_a_catch_through_a_sketch_names_the_real_test(tmp_path, forked):
    tests = """
        import pytest

        def test_first():
            pass

        @pytest.mark.parametrize("n", [0, 7, 9])
        def test_price(n):
            assert price(n) == 2 * n
    """
    cells(project(tmp_path, PRICES, tests, {}), "fast")
    sketched = {(outcome.kind, outcome.step) for trial, outcome in forked if trial.sketched}
    assert ("failed", "tests/test_core.py::test_price[7]") in sketched


def test_a_seeded_generator_is_state_that_a_later_test_can_rely_on(tmp_path):
    """Were `test_draw` passed over, the last test would draw 0.84 for 0.76, and fail with a factor of 3."""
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
    root = project(tmp_path, "def factor():\n    return 2\n", tests, {})
    assert set(cells(root, "fast").values()) == {"missed"}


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
    found = cells(project(tmp_path, "RATE = 2\n", tests, {}, **{"pyproject.toml": options}), "fast")
    assert [result for (_, name), result in found.items() if name == "2 → 3"] == ["missed"]


@pytest.mark.parametrize("library", ["asyncio", "numpy"])
def test_a_library_is_not_loaded_early_for_code_that_looks_for_it(tmp_path, library):
    source = f"""
        import sys

        def size():
            if {library!r} in sys.modules:
                return 7
            return 3 + 4
    """
    tests = f"def test_size():\n    assert size() == 7\ndef test_later():\n    import {library}\n"
    found = {
        name: result for (_, name), result in cells(project(tmp_path, source, tests, {}), "fast").items()
    }
    assert (found["7 → 8"], found["3 → 4"]) == ("unreached", "caught")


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
    root = write(project(tmp_path, PRICES, tests, {}), {"conftest.py": conftest})
    found = {name: result for (_, name), result in cells(root, "fast").items()}
    assert found["n * RATE → n / RATE"] == "caught"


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
    found = cells(project(tmp_path, source, tests, {}, **{"pyproject.toml": STRICT}), "fast")
    assert [result for (_, name), result in found.items() if name == "0 → 1"] == ["caught"]


@pytest.mark.parametrize("engine", ["fast", "plain"])
def test_a_mutant_that_makes_a_steady_test_a_gamble_is_not_let_off_by_luck(tmp_path, engine):
    """Each mutant that drops `min` passes one time in three."""
    source = "import random\ndef pick(choose=random.choice):\n    return choose([1, 2, 3])\n"
    source += "".join(f"def least{n}():\n    return pick(min)\n" for n in range(12))
    tests = "".join(f"def test_least{n}():\n    assert least{n}() == 1\n" for n in range(12))
    mutants = {
        f"gamble {n}": (f"least{n}():\n    return pick(min)", f"least{n}():\n    return pick()")
        for n in range(12)
    }
    found = cells(project(tmp_path, source, tests, mutants), engine, only="catalog")
    assert list(found.values()) == ["caught"] * 12


def test_repeats_of_a_trial_draw_their_own_numbers(tmp_path):
    draws = tmp_path / "draws"
    tests = f"""
        import random

        def test_first():
            pass

        def test_drawing():
            drawn = random.random()
            if factor() != 2:
                with open({str(draws)!r}, "a") as file:
                    print(drawn, file=file)
                assert False
    """
    cells(project(tmp_path, "def factor():\n    return 2\n", tests, {}), "fast")
    drawn = draws.read_text().split()
    assert len(set(drawn)) == len(drawn) >= min(proof.trials for proof in confirm.PROOFS)
