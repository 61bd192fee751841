"""A stored result is reused only while nothing that it depends on has changed."""

import shutil

import pytest

from tests.harness.support import edit, needs_linux, project, run, write

pytestmark = needs_linux

FILES = {
    "pyproject.toml": """
        [tool.doubleunder.subjects.shop]
        source = ["pkg"]
        suites.unit = ["tests/test_core.py"]

        [tool.doubleunder.subjects.other]
        source = ["other.py"]
        suites.unit = ["tests/test_other.py"]
    """,
    "other.py": "def one():\n    return 1\n",
    "tests/test_other.py": "from other import one\ndef test_one():\n    assert one() == 1\n",
    "tests/conftest.py": "import pytest\n@pytest.fixture\ndef extra():\n    return 0\n",
    "tests/amount.txt": "0",
    "oracle.py": "AMOUNT = 0\n",
    "NOTES.md": "Nothing reads this.",
}
TESTS = """
    import os
    from pathlib import Path

    import library
    import oracle

    def test_fee(extra):
        amount = 0 + extra + oracle.AMOUNT + library.AMOUNT
        amount += int(Path("tests/amount.txt").read_text()) + int(os.environ.get("AMOUNT", 0))
        assert fee(amount) == amount * 2
"""
# Each makes the test try an amount other than zero, which catches the mutant.
CHANGES = {
    "test": ("project/tests/test_core.py", "amount = 0", "amount = 1"),
    "conftest": ("project/tests/conftest.py", "return 0", "return 1"),
    "data file": ("project/tests/amount.txt", "0", "1"),
    "oracle": ("project/oracle.py", "0", "1"),
    "package": ("site/library.py", "0", "10"),
}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("reuse") / "live"
    root = project(home, "def fee(n):\n    return n * 2\n", TESTS, {"triple": ("n * 2", "n * 3")}, **FILES)
    write(home, {"site/library.py": "AMOUNT = 0\n"})
    assert again(root).verdicts["triple"] == "survived"
    return root, shutil.copytree(home, home.with_name("saved"))


@pytest.fixture
def root(first_run):
    root, saved = first_run
    shutil.rmtree(root.parent)
    shutil.copytree(saved, root.parent)
    return root


def again(root, *arguments, **variables):
    return run(root, *arguments, PYTHONPATH=str(root.parent / "site"), **variables)


def test_all_is_reused_after_a_change_that_no_suite_reads(root):
    edit(root / "NOTES.md", "Nothing", "No test")
    done = again(root)
    assert done.reused == len(done.cells)


def test_fresh_reuses_nothing(root):
    assert again(root, "--fresh").reused == 0


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_forces_a_rerun(root, change):
    file, old, new = CHANGES[change]
    edit(root.parent / file, old, new)
    assert again(root, "shop").verdicts["triple"] == "caught"


def test_a_variable_that_a_test_reads_forces_a_rerun(root):
    assert again(root, "shop", AMOUNT="1").verdicts["triple"] == "caught"


def test_a_newly_installed_package_forces_a_rerun(root):
    (root.parent / "site/plugin-1.0.dist-info").mkdir()
    assert again(root, "other").reused == 0


def test_an_edit_to_one_subject_keeps_the_other_s_results(root):
    edit(root / "other.py", "return 1", "return 2 - 1")
    done = again(root)
    assert done.reused == sum(mutant["subject"] == "shop" for mutant in done.results["mutants"])


def test_a_damaged_cache_is_rebuilt(root):
    files = [path for path in (root / ".doubleunder").rglob("*") if path.is_file()]
    for path in files:
        path.write_bytes(b"\xff\0" + path.read_bytes().replace(b'"missed"', b'"caught"')[:-9])
    assert again(root).verdicts["triple"] == "survived"
    done = again(root)
    assert done.reused == len(done.cells)
