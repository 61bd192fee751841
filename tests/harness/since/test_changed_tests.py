"""Which tests a change may have weakened, and which import-time code those rely on. Nothing runs."""

import pytest

from doubleunder.project.layout import TEST_PATTERNS
from doubleunder.project.pytest_settings import said_in
from doubleunder.since import static_reach
from doubleunder.since.changed_tests import EVERY_TEST, affected, named_by
from doubleunder_worker.source.syntax import Outline
from doubleunder_worker.source.text import Source

A, B, CONFTEST, HELPERS = "tests/test_a.py", "tests/test_b.py", "tests/conftest.py", "tests/helpers.py"
AT_REF = {
    A: """\
import pytest
from helpers import check as verify
DUE = 8
def test_one(): assert fee(4) == DUE
def test_two(cart): verify(cart)
class TestBase:
    def test_shared(self): assert self.rate == LIMIT
class TestSub(TestBase):
    rate = 2
TestMachine = Machine.TestCase
""",
    B: """\
@pytest.fixture
def items(): return [1]
@pytest.fixture
def anyio_backend(): return "trio"
def test_cart(cart): assert cart
def test_cases(): assert all(Path("cases").rglob("*"))
def test_rates(): assert all(HERE.glob("rate_*.json"))
def test_script(): run("tests/script.py", skip="skipped.txt")
""",
    CONFTEST: "@pytest.fixture\ndef cart(items): return Cart(items)\n@pytest.fixture\ndef items(): return [2]\n",
    HELPERS: "def check(cart): assert cart.total\ndef unused(): pass\n",
    "tests/script.py": "def main(): pass\n",
}
PRODUCT = {"app.py": 'def fee(days):\n    """\n    >>> fee(4)\n    8\n    """\n    return days * 2\n'}
USERS_OF_CART = {f"{A}::test_two", f"{B}::test_cart"}


def encoded(files):
    return {file: text.encode() for file, text in files.items()}


def after(file, old, new):
    """With no `old`, `new` is added at the end."""
    before = (AT_REF | PRODUCT).get(file, "")
    assert old in before
    now = before.replace(old, new) if old else before + new
    return affected(encoded(AT_REF), {file: (before.encode(), now.encode())}, TEST_PATTERNS)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (A, "", "def test_new(): assert fee(0) == 0\n"),
        (A, "", "import os\n@pytest.fixture\ndef fresh(): pass\n"),
        (A, "    rate = 2\n", "    rate = 2\n    def test_new(self): pass\n"),
        (A, "fee(4) == DUE", "(fee( 4 ) == DUE)  # as agreed"),
        ("tests/test_new.py", "", "pytestmark = pytest.mark.skip\ndef test_one(): pass\n"),
        ("tests/cases/new.txt", "", "1"),
        (HELPERS, "def unused(): pass\n", ""),
        ("app.py", "days * 2", "days * 3"),
    ],
)
def test_adding_and_reformatting_weaken_nothing(file, old, new):
    assert after(file, old, new) == set()


@pytest.mark.parametrize(
    ("old", "new", "tests"),
    [
        ("assert fee(4) == DUE", "fee(4)", "test_one"),
        ("def test_one(): assert fee(4) == DUE\n", "", "test_one"),
        ("def test_one", "@pytest.mark.skip\ndef test_one", "test_one"),
        ("def test_one", "def one", "test_one"),
        ("DUE = 8", "DUE = ANY", "test_one"),
        ("", "def test_one(): pass\n", "test_one"),
        ("", "test_one = pytest.mark.skip(test_one)\n", "test_one"),
        ("", "def fee(days): return 8\n", "fee test_one"),
        ("TestMachine = Machine.TestCase\n", "", "TestMachine"),
        ("rate = 2", "rate = ANY", "TestSub"),
        ("assert self.rate == LIMIT", "pass", "TestBase::test_shared TestSub"),
        ("    rate = 2\n", "    rate = 2\n    def test_shared(self): pass\n", "TestSub::test_shared"),
        ("", "class TestBase:\n    def test_new(self): pass\n", "TestBase TestSub"),
    ],
)
def test_a_test_that_changes_goes_or_is_hidden(old, new, tests):
    assert after(A, old, new) == {f"{A}::{test}" for test in tests.split()}


@pytest.mark.parametrize(
    ("file", "old", "new", "tests"),
    [
        (HELPERS, "assert cart.total", "pass", {f"{A}::test_two"}),
        (CONFTEST, "Cart(items)", "Mock()", USERS_OF_CART),
        (B, "[1]", "[]", {f"{B}::test_cart"}),
        (A, "", "@pytest.fixture\ndef items(): return []\n", {f"{A}::test_two"}),
        (B, '"trio"', '"asyncio"', {B}),
        (A, "", "pytestmark = pytest.mark.skip\n", {A}),
        (A, "", "pytest.importorskip('gone')\n", {A}),
        (CONFTEST, "", "@pytest.fixture(autouse=True)\ndef fake(): pass\n", {"tests/"}),
        (CONFTEST, "", "collect_ignore = ['test_a.py']\n", {"tests/"}),
        ("conftest.py", "", "def pytest_collection_modifyitems(items): items.pop()\n", {EVERY_TEST}),
        ("../conftest.py", "", "collect_ignore_glob = ['*']\n", {EVERY_TEST}),
        ("tests/script.py", "pass", "return", {f"{B}::test_script"}),
        ("skipped.txt", "", "test_a\n", {f"{B}::test_script"}),
        ("app.py", "fee(4)\n", "fee(4)  # doctest: +SKIP\n", {"app.py"}),
    ],
)
def test_what_tests_use_or_pytest_applies_unasked(file, old, new, tests):
    assert after(file, old, new) >= tests


@pytest.mark.parametrize(
    ("file", "tests"),
    [
        ("cases/late/one.txt", {f"{B}::test_cases"}),
        ("rate_high.json", {f"{B}::test_rates"}),
        ("tests/snapshots/test_a.ambr", {"tests/"}),
        ("README.md", set()),
    ],
)
def test_a_data_file(file, tests):
    assert affected(encoded(AT_REF), {file: (b"1", b"")}, TEST_PATTERNS) == tests


@pytest.mark.parametrize(
    ("file", "old", "new", "differs"),
    [
        ("pyproject.toml", "", "[tool.pytest.ini_options]\naddopts = '-k fast'\n", True),
        ("pyproject.toml", "", "[tool.doubleunder.subjects.a]\nsuites.unit = ['tests/unit']\n", True),
        ("pyproject.toml", "[project]\nversion = '1'\n", "[project]\nversion = '2'\n", False),
        ("../pytest.ini", "", "[pytest]\n", True),
        ("setup.cfg", "[tool:pytest]\ntestpaths = a b\n", "[tool:pytest]\ntestpaths = a\n", True),
        ("tox.ini", "[tox]\nenvlist = a\n", "[tox]\nenvlist = b\n", False),
    ],
)
def test_only_pytests_part_of_a_settings_file_counts(file, old, new, differs):
    assert (said_in(file, old.encode()) != said_in(file, new.encode())) is differs


MODULE = """\
BASE = 1
LIMIT = BASE + 1
OTHER = 3
class Plugin:
    def __init_subclass__(cls): register(cls)
class Csv(Plugin):
    suffix = "csv"
"""


@pytest.mark.parametrize(
    ("text", "test", "lines"),
    [
        (AT_REF[A], "TestSub", {1, 2}),
        (AT_REF[A], "test_one", set()),
        ("def test_it(): assert Plugin.of('csv')\n", "test_it", {4, 5, 6, 7}),
    ],
    ids=["through an inherited test", "nothing", "through a register of subclasses"],
)
def test_the_import_time_code_that_a_test_relies_on(text, test, lines):
    named = named_by([f"{A}::{test}"], {A: text.encode()}, TEST_PATTERNS)
    outlines = {"app.py": Outline(Source("app.py", MODULE, "utf-8"))}
    assert static_reach.relied_on(outlines, named, {"app.py": range(8)}, {}) == {"app.py": lines}
