"""`run -- ARGS`, the baseline's line, and the way round a red one."""

import contextlib
import shlex

import pytest

from doubleunder.cli.context import for_the_copy
from tests.harness.cli.support import APP, CHECKS_FEE, RUNS_FEE, laid_out, under

BROKEN = """\
import pytest

@pytest.mark.parametrize("text", ["it's a $HOME; `b`", __file__])
def test_broken(text):
    assert False
"""


@pytest.mark.long
def test_they_reach_pytest_from_a_subfolder_and_are_recorded(empty):
    empty.write(APP | {"tests/test_a.py": CHECKS_FEE, "tests/test_b.py": RUNS_FEE})
    assert empty.verdict("--", "test_b.py::test_smoke", cwd="tests") == "survived"
    assert empty.results()["scope"]["pytest_arguments"] == ["tests/test_b.py::test_smoke"]
    assert "agrees on all" in empty.expect(0, "audit").out
    assert empty.verdict() == "caught"


@pytest.mark.parametrize(
    ("typed", "passed"),
    [
        ("--ignore=test_cart.py", "--ignore=tests/test_cart.py"),
        ("--ignore {root}/shop", "--ignore shop"),
        ("-k test_cart.py", "-k test_cart.py"),
        ("--deselect=test_cart.py::test", "--deselect=test_cart.py::test"),
        (". --tb short", "tests --tb short"),
    ],
)
def test_a_path_is_typed_from_the_current_folder(shop, typed, passed):
    with contextlib.chdir(shop.root / "tests"):
        assert for_the_copy(typed.format(root=shop.root).split(), shop.root) == tuple(passed.split())


@pytest.mark.long
def test_each_hint_works_when_pasted_and_keeps_the_last_ones_arguments(tmp_path):
    tests = {"test_a.py": CHECKS_FEE + BROKEN, "test_b.py": "import gone\n", "test_c.py": "import gone\n"}
    _, app = laid_out(tmp_path, under("lib", APP | under("tests", tests)) | {"pytest.ini": ""}, "lib")
    command = ["run"]
    for _ in ("the files that can't be collected", "the tests that fail"):
        hint = app.expect(3, *command, cwd="tests").err.splitlines()[-1]
        program, *command = shlex.split(hint)
        assert program == "doubleunder"
    assert "1 test passed on the unmutated code (2 deselected)" in app.expect(0, *command, cwd="tests").out


@pytest.mark.long
def test_the_baseline_counts_skipped_tests_and_files_as_pytest_does(empty):
    others = "import pytest\n\n@pytest.mark.skip\ndef test_later(): ...\n\ndef test_live(): ...\n"
    optional = "import pytest\npytest.importorskip('gone')\n"
    empty.write(APP | {"test_a.py": CHECKS_FEE + others, "test_b.py": optional})
    ran = empty.expect(0, "run", "--only", "catalog", "--", "-k", "not live")
    assert "1 test passed on the unmutated code (2 skipped, 1 deselected)" in ran.out
