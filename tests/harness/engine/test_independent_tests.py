"""With `independent-tests`, a suite that keeps its word gets plain pytest's verdicts."""

import pytest

from tests.harness.support import CONFIGURATION, agreed_verdicts, needs_linux, project, run, write

pytestmark = needs_linux

INDEPENDENT = {"pyproject.toml": CONFIGURATION + "independent-tests = true\n"}

# Each test passes alone and in any order, but the first to need something does the work for the rest.

SOURCE = """
    import functools

    RATE = 11
    SIZES = [12]
    UNCHECKED = 13
    HANDLERS = {}
    _memo = {}
    _settings = None

    def register(function):
        HANDLERS[function.__name__] = 14
        return function

    @register
    def price(n, extra=15):
        return n * RATE + extra

    def build_table():
        return 16

    TABLE = build_table()

    @functools.cache
    def cached():
        return 17

    def memoized():
        if not _memo:
            _memo["value"] = 18
        return _memo["value"]

    def settings():
        global _settings
        if _settings is None:
            _settings = {"depth": 19}
        return _settings

    class Shop:
        doors = 20

        @functools.cached_property
        def stock(self):
            return 21

    SHOP = Shop()

    def for_session():
        return 22

    def for_module():
        return 23

    def for_class():
        return 24

    def for_teardown():
        return 25

    def for_parameter(n):
        return n + 26

    def for_late_import():
        return 27

    def loosely():
        return 28

    def never():
        return 29
"""
CONFTEST = """
    import pytest
    from pkg import core

    @pytest.fixture(scope="session")
    def of_session():
        return core.for_session()

    @pytest.fixture(scope="session")
    def closing():
        yield
        assert core.for_teardown() == 25
"""
USES = """
    def test_first():
        pass

    def test_caches():
        assert cached() and memoized() and settings() and SHOP.stock

    def test_fixtures(of_session, closing):
        assert of_session

    def test_late_import():
        import pkg.late

    def test_loosely():
        assert loosely() and UNCHECKED and price(1)
"""
CHECKS = """
    import unittest
    import pytest
    from pkg.core import *

    @pytest.fixture(scope="module")
    def of_module():
        return for_module()

    @pytest.fixture(scope="module", params=[0, 1])
    def of_parameter(request):
        return for_parameter(request.param) - request.param

    def test_uses_fixtures(of_module, of_parameter):
        assert of_module and of_parameter

    @pytest.mark.parametrize("size", SIZES)
    def test_size(size):
        assert size == 12

    def test_of_module(of_module):
        assert of_module == 23

    def test_of_parameter(of_parameter):
        assert of_parameter == 26

    def test_of_session(of_session):
        assert of_session == 22

    class TestClass(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.value = for_class()

        def test_any(self):
            assert self.value

        def test_exact(self):
            assert self.value == 24

    def test_late():
        from pkg.late import VALUE
        assert VALUE == 27
""" + "".join(
    f"\n    def test_{name}():\n        assert {check}\n"
    for name, check in {
        "rate": "price(1, 0) == 11",
        "handlers": "HANDLERS == {'price': 14}",
        "default": "price(0) == 15",
        "table": "TABLE == 16",
        "cached": "cached() == 17",
        "memoized": "memoized() == 18",
        "settings": "settings()['depth'] == 19",
        "doors": "Shop.doors == 20",
        "stock": "SHOP.stock == 21",
    }.items()
)
NUMBERS = {  # each mutant changes one
    "a constant": (11, "caught"),
    "a constant that gives a test its cases": (12, "caught"),
    "a constant that no test checks": (13, "survived"),
    "a decorator": (14, "caught"),
    "a default": (15, "caught"),
    "a call at import": (16, "caught"),
    "functools.cache": (17, "caught"),
    "a cache in a dict": (18, "caught"),
    "a lazy global": (19, "caught"),
    "a class attribute": (20, "caught"),
    "a cached property": (21, "caught"),
    "a session fixture": (22, "caught"),
    "a module fixture": (23, "caught"),
    "setUpClass": (24, "caught"),
    "a session fixture's teardown": (25, "caught"),
    "a wide fixture with parameters": (26, "caught"),
    "a module that a test imports": (27, "caught"),
    "a function that no test checks": (28, "survived"),
    "a function that no test calls": (29, "survived"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {
        "tests/conftest.py": CONFTEST,
        "tests/test_exact.py": CHECKS,
        "pkg/late.py": "from pkg.core import for_late_import\nVALUE = for_late_import()\n",
    }
    mutants = {name: (str(number), "99") for name, (number, _) in NUMBERS.items()}
    return project(tmp_path_factory.mktemp("verdicts"), SOURCE, USES, mutants, **INDEPENDENT, **files)


@pytest.mark.parametrize("engine", ["fast", pytest.param("plain", marks=pytest.mark.long)])
def test_work_that_one_test_does_for_the_others_hides_no_mutant(root, engine):
    done = run(root, "--only", "catalog", "--fresh", "--engine", engine)
    assert done.verdicts == {name: verdict for name, (_, verdict) in NUMBERS.items()}, done.output
    assert [subject["independent_tests"] for subject in done.results["subjects"]] == [True]


def test_a_mutant_meets_only_the_tests_that_may_notice_it(tmp_path):
    """This suite breaks its word, which is the only way to see the difference."""
    source = "seen = []\n\ndef note():\n    seen.append(1)\n"
    tests = """
        def test_first():
            pass

        def test_note():
            note()

        def test_what_another_test_left():
            assert 2 not in seen
        """
    root = project(tmp_path, source, tests, {"two": ("(1)", "(2)")})
    assert run(root, "--only", "catalog", "--independent-tests").verdicts == {"two": "survived"}
    assert run(root, "--only", "catalog").verdicts == {"two": "caught"}  # and so nothing was reused


CACHES = """
    import functools

    @functools.cache
    def port():
        return 80

    class Report:
        @functools.cached_property
        def total(self):
            return 80 + 0

    memo = {}

    def by_hand():
        return memo.get("port") or memo.setdefault("port", 0 + 80)
"""
HIDDEN_USERS = {  # the edit, and tests of which only the middle one would catch it
    "a value on a fixture that is made anew": ("80 + 0", "report.total", "report.total == 80", "True"),
    "a cache that the last test empties": ("0 + 80", "by_hand()", "by_hand() == 80", "not memo.clear()"),
    "a cache that the first test empties": (
        "return 80\n",
        "port.cache_clear() or port()",
        "port() == 80",
        "port()",
    ),
}


@pytest.mark.parametrize("case", HIDDEN_USERS)
@pytest.mark.long
def test_a_test_behind_a_cache_that_does_not_last_meets_the_mutant(tmp_path, case):
    find, *checks = HIDDEN_USERS[case]
    tests = "import pytest\n@pytest.fixture(scope='module')\ndef report():\n    return Report()\n"
    tests += "".join(f"def test_{n}(report):\n    assert {check}\n" for n, check in enumerate(checks))
    root = project(tmp_path, CACHES, tests, {"other": (find, find.replace("80", "81"))}, **INDEPENDENT)
    assert agreed_verdicts(root) == {"other": "caught"}


def test_a_hook_that_judges_the_session_still_catches(tmp_path):
    source = "held = []\n\ndef use():\n    held.append(1)\n    held.pop()\n"
    conftest = (
        "from pkg import core\ndef pytest_sessionfinish(session):\n    session.exitstatus |= len(core.held)\n"
    )
    tests = "def test_first():\n    pass\n\ndef test_use():\n    use()\n"
    mutants = {"leaks": ("held.pop()", "pass"), "harmless": ("(1)", "(2)")}
    root = project(tmp_path, source, tests, mutants, **INDEPENDENT, **{"conftest.py": conftest})
    assert agreed_verdicts(root) == {"leaks": "caught", "harmless": "survived"}


@pytest.mark.long
def test_a_new_test_meets_a_stored_survivor_with_the_cases_that_it_adds(tmp_path):
    source = "LEVELS = 2\nNAMES = 'low', 'high'\n"
    root = project(
        tmp_path, source, "def test_low():\n    assert NAMES[0]\n", {"more": ("2", "3")}, **INDEPENDENT
    )
    assert agreed_verdicts(root) == {"more": "survived"}
    later = """
        import pytest
        from pkg.core import *

        @pytest.mark.parametrize("level", range(LEVELS))
        def test_has_a_name(level):
            assert NAMES[level]
    """
    assert agreed_verdicts(write(root, {"tests/test_later.py": later})) == {"more": "caught"}
