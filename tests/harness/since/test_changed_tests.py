"""Which tests a change on the tests' side counts for, going by its text. Nothing runs, not even git."""

from types import SimpleNamespace

import pytest

from doubleunder.project.settings import load
from doubleunder.since.changed_tests import ChangedTests
from doubleunder.since.python_edits import EVERY_USER, Impact
from tests.harness.cli.support import APP, Project

A, B, NEW = "tests/test_a.py", "tests/test_b.py", "tests/test_new.py"
CONFTEST, HELPERS = "tests/conftest.py", "tests/helpers.py"
AT_REF = {
    A: """\
import pytest
import app.rates
from app import fee
from helpers import Base, check
DUE = 8
SEEN = []
def test_one(): assert fee(4) == DUE
@pytest.mark.parametrize("days", [1, 2])
def test_two(cart, days): check(cart.json(), abs(days))
def test_look(): SEEN.append(fee(1))
def test_called(days=0): assert fee(days) >= 0
def test_caller(): test_called(9)
class TestPlain:
    def test_method(self): assert fee(0) == 0
class TestParent:
    def test_shared(self): assert self.rate
class TestChild(TestParent, Base):
    rate = 2
""",
    B: "def test_other(tmp_path): assert tmp_path\n",
    CONFTEST: """\
import pytest
from helpers import no_leaks
@pytest.fixture
def items(request): return getattr(request.module, "ITEMS", [2])
@pytest.fixture
def cart(items): return Cart(items)
@pytest.fixture(scope="session")
def log(): return []
""",
    HELPERS: """\
STRICT = True
CASES = []
def check(cart, days): assert cart or not STRICT
def case(function): CASES.append(function)
def relax():
    global STRICT
    STRICT = False
def relax_all(): relax()
def test_like(): assert STRICT
@pytest.fixture(autouse=True)
def no_leaks(): yield
@pytest.fixture(autouse=True)
def lenient(): yield
class Base:
    def verify(self): assert self
    def test_base(self): self.verify()
""",
    "app.py": '''\
def fee(days):
    """Charge.

    >>> fee(4)
    8
    """
    assert days
    return days * 2
''',
    "cases.txt": "4 8\n",
    "pyproject.toml": "[project]\nversion = '1'\n",
    "../tox.ini": "[tox]\nenvlist = a\n",
}


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """Make one edit to AT_REF. With no `old`, `new` is added at the end, and with no `new`, the file goes."""
    config = load(Project(tmp_path_factory.mktemp("app")).write(APP).root)

    def edit(file, old, new):
        before = AT_REF.get(file, "")
        assert old in before
        now = AT_REF | {file: None if new is None else before.replace(old, new) if old else before + new}
        diff = SimpleNamespace(
            files=[file],
            at_ref=lambda name: AT_REF[name].encode() if name in AT_REF else None,
            now=lambda name: None if now[name] is None else now[name].encode(),
            new_name=lambda name: name,
            is_link=lambda name: False,
        )
        return ChangedTests(diff, config, AT_REF)

    return edit


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (A, "", "def test_new(cart):\n    found = []\n    found.append(fee(0))\n    check(cart, DUE)\n"),
        (A, "import pytest\n", "import json\nimport pytest\nimport app.tax\n"),
        (A, "import fee", "import charge, fee, tax"),
        (A, "", "LIMIT = 5\ndef build(): return LIMIT\nclass Fake: pass\n"),
        (A, "", "@pytest.fixture\ndef fresh(): pass\ndef test_new(fresh): pass\n"),
        (
            A,
            "",
            "class TestNew(Base):\n    def setup_method(self): self.rate = 1\n    def test_one(self): pass\n",
        ),
        (A, "class TestParent", "    def test_one(self): pass\n    def build(self): pass\nclass TestParent"),
        (A, "fee(4) == DUE", "(fee( 4 ) == DUE)  # as agreed"),
        (B, "", "from app import fee\n@pytest.mark.parametrize('n', [1])\ndef test_one(n): pass\n"),
        (NEW, "", "pytestmark = pytest.mark.skip\n@pytest.fixture(autouse=True)\ndef cart(): pass\n"),
        (NEW, "", "pytest.importorskip('x')\ntry:\n    import y\nexcept ImportError:\n    y = None\n"),
        (NEW, "", "def test_new(monkeypatch): monkeypatch.setattr(helpers, 'STRICT', False)\n"),
        (NEW, "", "if __name__ == '__main__':\n    unittest.main()\n"),
        (HELPERS, "", "import json\ndef build(): pass\n"),
        (CONFTEST, "Cart(items)", "Cart( items )"),
        ("tests/builders.py", "", "SIZE = 3\ndef build(): pass\n"),
        ("pyproject.toml", "'1'", "'2'"),
    ],
)
def test_what_counts_for_no_test(changed, file, old, new):
    impact = changed(file, old, new).impact(file)
    assert impact == Impact(added=impact.added)


@pytest.mark.parametrize(
    ("old", "new", "test", "counts_for_its_file"),
    [
        ("assert fee(4) == DUE", "fee(4)", "test_one", False),
        ("assert fee(0) == 0", "pass", "TestPlain::test_method", False),
        ("def test_one(): assert fee(4) == DUE\n", "", "test_one", True),
        ("def test_one", "@pytest.mark.skip\ndef test_one", "test_one", True),
        ("def test_one", "def one", "test_one", True),
        ("[1, 2]", "[1]", "test_two", True),
    ],
)
def test_an_edit_to_one_test(changed, old, new, test, counts_for_its_file):
    assert changed(A, old, new).impact(A) == Impact(frozenset({test}), own_tests=counts_for_its_file)


EDITS_FOR_EVERY_USER = {
    "a constant": (A, "DUE = 8", "DUE = ANY"),
    "a class attribute": (A, "rate = 2", "rate = ANY"),
    "a base class": (A, "(TestParent, Base)", "(TestParent)"),
    "a removed import": (CONFTEST, "from helpers import no_leaks\n", ""),
    "another order": (A, "DUE = 8\nSEEN = []", "SEEN = []\nDUE = 8"),
    "a fixture": (CONFTEST, "Cart(items)", "Mock()"),
    "a helper": (HELPERS, "assert cart or", "cart or"),
    "a helper named like a test": (HELPERS, "assert STRICT", "pass"),
    "a comment in what may be a sample": (HELPERS, "CASES = []", "CASES = []  # noqa"),
    "a test that another calls": (A, "assert fee(days) >= 0", "pass"),
    "a test that is inherited": (A, "assert self.rate", "pass"),
    "a test that left something for others": (A, "SEEN.append(fee(1))", "fee(1)"),
    "a test that now changes what others read": (A, "assert fee(4) == DUE", "SEEN.clear()"),
    "a syntax error": (A, "", "def"),
    "a removed file": (B, "", None),
    "data": ("cases.txt", "4 8", ""),
    "new data": ("skip.txt", "", "test_a\n"),
    "a second test of one name": (A, "", "def test_one(): pass\n"),
    "a test that is assigned to": (A, "", "test_one = pytest.mark.skip(test_one)\n"),
    "a shadowed import": (A, "", "def fee(days): return 8\n"),
    "a shadowed builtin": (A, "", "from fakes import zero as abs\n"),
    "a shadowed module": ("tests/sub/helpers.py", "", "def build(): pass\n"),
    "a shadowed package": ("tests/app/__init__.py", "", ""),
    "a star import": (A, "", "from fakes import *\n"),
    "an overridden helper method": (A, "", "    def verify(self): pass\n"),
    "an overridden test": (A, "", "    def test_base(self): pass\n"),
    "an overridden method of unittest": (A, "", "    def run(self): pass\n"),
    "a fixture that a fixture asks for": (A, "", "@pytest.fixture\ndef items(): return []\n"),
    "the same by another name": (A, "", "@pytest.fixture(name='items')\ndef fresh(): return []\n"),
    "the same by a call": (A, "", "items = pytest.fixture(list)\n"),
    "an overridden autouse fixture": (
        A,
        "",
        "@pytest.fixture\ndef no_leaks(): pass\ndef test_n(no_leaks): 1\n",
    ),
    "an overridden fixture of pytest": (CONFTEST, "", "@pytest.fixture\ndef tmp_path(): pass\n"),
    "a fixture for a plugin": (B, "", "@pytest.fixture\ndef anyio_backend(): return 'trio'\n"),
    "an imported autouse fixture": (B, "", "from helpers import lenient as other\n"),
    "a new autouse fixture": (B, "", "@pytest.fixture(autouse=True)\ndef fake(): pass\n"),
    "one that outlives its new file": (NEW, "", "@fixture(autouse=True, scope='session')\ndef f(): pass\n"),
    "a name that a fixture looks for": (B, "", "ITEMS = []\n"),
    "pytestmark": (B, "", "pytestmark = pytest.mark.xfail\n"),
    "__test__": (A, "", "    __test__ = False\n"),
    "a setup function": (B, "", "def setup_function(): pass\n"),
    "importorskip": (B, "", "pytest.importorskip('gone')\n"),
    "a hook": ("conftest.py", "", "def pytest_collection_modifyitems(items): items.pop()\n"),
    "collect_ignore": ("../conftest.py", "", "collect_ignore_glob = ['*']\n"),
    "a plugin": (NEW, "", "pytest_plugins = ['fakes']\n"),
    "a patch at import": (NEW, "", "app.fee = min\n"),
    "a call at import": (NEW, "", "mock.patch('app.fee').start()\n"),
    "a new check that registers itself": (NEW, "", "@helpers.case\ndef always(): pass\n"),
    "a new test that sets a flag": (NEW, "", "def test_new(): helpers.STRICT = False\n"),
    "the same through helpers": (NEW, "", "def test_new(): helpers.relax_all()\n"),
    "the same by setattr": (NEW, "", "def test_new(): setattr(helpers, 'STRICT', False)\n"),
    "a new test that empties a list": (B, "", "def test_new(): helpers.CASES.clear()\n"),
    "or a session's fixture": (B, "", "def test_new(log): log.clear()\n"),
    "or sets a variable": (B, "", "def test_new(): os.environ['LAX'] = '1'\n"),
    "a doctest in the source": ("app.py", "fee(4)\n", "fee(4)  # doctest: +SKIP\n"),
    "an assert in the source": ("app.py", "    assert days\n", ""),
}


@pytest.mark.parametrize("edit", EDITS_FOR_EVERY_USER)
def test_what_counts_for_every_test_that_uses_the_file(changed, edit):
    file, old, new = EDITS_FOR_EVERY_USER[edit]
    change = changed(file, old, new)
    assert (change.files, change.impact(file)) == ([file], EVERY_USER)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("app.py", "days * 2", "days * 3"),
        ("app.py", "Charge.", "Return the fee."),
        ("app.py", "    8\n", "    8\n    >>> fee(5)\n    10\n"),
        ("mutants/catalog/app.toml", "", "[[mutant]]\n"),
        ("mutants/known.toml", "", "format = 1\n"),
    ],
)
def test_what_is_not_on_the_tests_side(changed, file, old, new):
    assert changed(file, old, new).files == []


@pytest.mark.parametrize(
    ("file", "old", "new", "runs_everything"),
    [
        ("pyproject.toml", "", "[tool.pytest.ini_options]\naddopts = '-k fast'\n", True),
        ("pyproject.toml", "", "[tool.doubleunder.subjects.a]\nsuites.unit = ['tests/unit']\n", True),
        ("pyproject.toml", "", "[tool.doubleunder]\nskip = []\n", True),
        ("pyproject.toml", "'1'", "'2'", False),
        ("../pytest.ini", "", "", True),
        ("../tox.ini", "", "[pytest]\ntestpaths = a\n", True),
        ("../tox.ini", "= a", "= b", False),
    ],
)
def test_only_the_settings_of_pytest_and_doubleunder_bring_in_everything(
    changed, file, old, new, runs_everything
):
    assert changed(file, old, new).cause_to_run_everything() == (file if runs_everything else None)
