"""With `independent-tests`, a rerun keeps no stale verdict, and runs little."""

import shutil

import pytest

from tests.harness.support import CONFIGURATION, edit, needs_linux, project, run

pytestmark = needs_linux

INDEPENDENT = {"pyproject.toml": CONFIGURATION + "independent-tests = true\n"}

# An amount of zero hides the mutant of `fee`, and an amount of one hides that of `tip`.

SHOP = "\n\n\n".join(  # so far apart that no mutant's diff shows another of them
    [
        "BASE = 0\n",
        "def minimum():\n    return 0\n",
        "def fee(n):\n    return n * 2\n",
        "def tip(n):\n    return n * 5\n",
        "def tax(n):\n    return n * 7 + 100 // 100\n",
    ]
)
SHOP_TESTS = """
    from pathlib import Path
    import pytest
    from tests.helpers import helped

    START = 0

    def beside():
        return 0

    def test_first():  # it runs before every snapshot, so every result rests on it
        pass

    @pytest.mark.parametrize("case", [0], ids=["only"])
    def test_charges(extra, case):
        amount = 0 + START + BASE + case + extra + minimum() + helped() + beside()
        amount += int(Path("tests/amount.txt").read_text())
        assert fee(amount) == amount * 2
        assert tip(1 - amount) == (1 - amount) * 5

    def test_tax():
        assert tax(1) // 4 == 2
"""
SHOP_FILES = {
    "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef extra():\n    return 0\n",
    "tests/helpers.py": "def helped():\n    return 0\n",
    "tests/amount.txt": "0",
}
SHOP_MUTANTS = {
    "fee": ("n * 2", "n * 3"),
    "tip": ("n * 5", "n * 6"),
    "much more tax": ("n * 7", "n * 70"),
    "a little more tax": ("100 //", "200 //"),
}
BEFORE = {"fee": "survived", "tip": "caught", "much more tax": "caught", "a little more tax": "survived"}
SWAPPED = {"fee": "caught", "tip": "survived"}
TEST_FILE = "tests/test_core.py"
LAST_TEST = "def test_tax():"
# These leave `test_tax`, and all that it runs, as it was.
NARROW_CHANGES = {
    "a test": (TEST_FILE, "amount = 0", "amount = 1", SWAPPED),
    "a test's cases": (TEST_FILE, "[0]", "[1]", SWAPPED),
    "a function": ("pkg/core.py", "return 0", "return 1", SWAPPED),
    "a helper": ("tests/helpers.py", "0", "1", SWAPPED),
    "a helper in the test's file": (TEST_FILE, "return 0", "return 1", SWAPPED),
    "a conftest": ("tests/conftest.py", "0", "1", SWAPPED),
    "a new test": (
        TEST_FILE,
        LAST_TEST,
        f"def test_new():\n    assert fee(1) == 2\n\n{LAST_TEST}",
        {"fee": "caught"},
    ),
}
WIDE_CHANGES = {
    "a data file": ("tests/amount.txt", "0", "1", SWAPPED),
    "a skipped test": (
        TEST_FILE,
        "def test_charges",
        "@pytest.mark.skip\ndef test_charges",
        {"tip": "survived"},
    ),
    "a constant": ("pkg/core.py", "BASE = 0", "BASE = 1", SWAPPED),
    "a constant in the test's file": (TEST_FILE, "START = 0", "START = 1", SWAPPED),
    "a test that is one no more": (TEST_FILE, "def test_charges", "def check_charges", {"tip": "survived"}),
}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    root = project(
        tmp_path_factory.mktemp("reuse"), SHOP, SHOP_TESTS, SHOP_MUTANTS, **INDEPENDENT, **SHOP_FILES
    )
    assert run(root, "--only", "catalog").verdicts == BEFORE
    return root, shutil.copytree(root, root.with_name("saved"))


@pytest.fixture
def root(first_run):
    root, saved = first_run
    shutil.rmtree(root)
    return shutil.copytree(saved, root)


def test_all_is_reused_after_a_comment_moves_the_code(root):
    edit(root / "pkg/core.py", "BASE = 0", "# What is charged.\nBASE = 0")
    edit(root / TEST_FILE, "START = 0", "# What is checked.\nSTART = 0")
    done = run(root, "--only", "catalog")
    assert (done.verdicts, done.reused) == (BEFORE, len(BEFORE))


MAIN_CHANGES = {"a test", "a function", "a new test", "a constant"}


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(change, marks=[] if change in MAIN_CHANGES else pytest.mark.long)
        for change in NARROW_CHANGES | WIDE_CHANGES
    ],
)
def test_a_change_leaves_no_stale_verdict_and_spares_the_rest(root, change):
    file, old, new, changed = (NARROW_CHANGES | WIDE_CHANGES)[change]
    edit(root / file, old, new)
    done = run(root, "--only", "catalog")
    assert done.verdicts == BEFORE | changed, done.output
    assert done.reused >= (2 if change in NARROW_CHANGES else 0)
