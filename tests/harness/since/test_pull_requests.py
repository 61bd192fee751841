"""`run --since`: did this change let anything new survive?"""

import re

import pytest

from doubleunder.project import copy as project
from tests.harness.cli.support import (
    APP,
    CHECKS_FEE,
    EQUIVALENT,
    EQUIVALENTS,
    FEE,
    RUNS_FEE,
    Project,
    entry,
    laid_out,
    under,
)

WEAKENED = CHECKS_FEE.replace("assert ", "")
SINCE = ("run", "--since", "main", "--jobs", 1)


def gated(app, status, *arguments):
    """The names of the mutants that fail the gate."""
    app.expect(status, *SINCE, *arguments)
    failing = {problem["id"] for problem in app.results()["problems"]}
    return {mutant["name"] for mutant in app.results()["mutants"] if mutant["id"] in failing}


def stops_triple(app):
    return gated(app, 1, "--only", "catalog") == {"triple"}


@pytest.fixture
def app(empty):
    return empty.write(APP | {"test_a.py": CHECKS_FEE, "test_b.py": RUNS_FEE}).commit()


def in_scope(app):
    return {(mutant["line"], mutant["verdict"]) for mutant in app.results()["mutants"]}


class TestAChangedTest:
    def test_that_is_weakened_brings_in_only_what_it_ran_or_caught(self, empty):
        source = "LIMIT = 5\nOTHER = 7\ndef a(): return 1\ndef b(): return 2\ndef c(): return 3\ndef d(): return 4\n"
        tests = (
            "import app\n"
            "def test_before(): assert app.a() == 1\n"
            "def test_it(): app.d(); assert (app.b(), app.LIMIT) == (2, 5)\n"
            "def test_after(): assert app.c() == 3\n"
        )
        empty.write({"pyproject.toml": APP["pyproject.toml"], "app.py": source, "test_a.py": tests}).commit()
        empty.edit("test_a.py", "assert (", "(")
        assert gated(empty, 1) == {"5 → 6", "LIMIT = 5 → LIMIT = None", "2 → 3"}
        assert {line for line, _ in in_scope(empty)} == {1, 4, 6}
        assert [mutant["line"] for mutant in empty.results()["mutants"] if mutant["inherited"]] == [6]

    def test_that_is_added_with_a_helper_a_fixture_and_data_runs_no_mutant(self, app):
        test = "import builders\n\ndef test_new(days):\n    assert fee(days) == builders.due()\n"
        helper = "def due():\n    return int(open('due.txt').read())\n"
        fixture = "import pytest\n\n@pytest.fixture\ndef days():\n    return 5\n"
        files = {"test_a.py": test + CHECKS_FEE, "builders/__init__.py": helper, "conftest.py": fixture}
        app.write({"pyproject.toml": APP["pyproject.toml"] + 'source = ["app.py"]\n'}).commit()
        app.write(files | {"due.txt": "10", "README.md": "Fees."}).expect(0, *SINCE)
        assert in_scope(app) == set()

    @pytest.mark.long
    def test_that_is_added_must_pass(self, app):
        app.write({"test_c.py": "def test_new():\n    assert False\n"}).expect(3, *SINCE)

    @pytest.mark.long
    def test_that_is_weakened_fails_in_shards_and_agrees_with_an_audit(self, empty):
        strong = "from app import fee\n\ndef test_late():\n    assert fee(9) == 18\n"
        empty.write(APP | {"test_a.py": strong}).commit().edit("test_a.py", "assert ", "")
        for part in "12":
            empty(*SINCE, "--shard", f"{part}/2", "--out", empty.root.parent / part)
        empty.expect(1, "merge", empty.root.parent / "1", empty.root.parent / "2")
        mutants = empty.results()["mutants"]
        assert {mutant["line"] for mutant in mutants if not mutant["inherited"]} == {3}
        assert len(empty.problems()) == 3
        assert "agrees on all" in empty.expect(0, "audit").out

    @pytest.mark.long
    def test_that_is_only_renamed_passes(self, app):
        assert gated(app.edit("test_a.py", "test_fee", "test_charge"), 0, "--only", "catalog") == set()
        assert app.verdicts() == {"triple": "caught"}

    @pytest.mark.long
    def test_that_is_declared_independent_is_tried_alone(self, empty):
        test = "import app\n\ndef test_it():\n    assert app.LIMIT == 5\n"
        files = {
            "pyproject.toml": APP["pyproject.toml"],
            "app.py": "LIMIT = 5\nOTHER = 7\n",
            "test_a.py": test,
        }
        empty.write(files).commit().edit("test_a.py", "assert ", "")
        empty.expect(1, *SINCE, "--independent-tests")
        assert in_scope(empty) == {(1, "survived")}

    @pytest.mark.long
    @pytest.mark.parametrize("renamed", ["function", "file"])
    def test_whose_code_is_renamed_in_the_same_change(self, empty, renamed):
        source = "# Fees.\n" * 9 + "def fee(days):\n    return days * days\n"
        test = "import app\n\ndef test_it():\n    assert app.fee(3) == 9\n"
        settings = '[tool.doubleunder]\nsource = ["."]\noperators = ["mutmut"]\n'
        empty.write({"pyproject.toml": settings, "app.py": source, "test_a.py": test}).commit()
        if renamed == "file":
            empty.git("mv", "app.py", "fees.py")
            empty.edit("test_a.py", "app", "fees")
        else:
            empty.edit("app.py", "def fee", "\ndef charge").edit("test_a.py", "fee", "charge")
        assert gated(empty.edit("test_a.py", "assert ", ""), 1) == {"days * days → days / days"}

    @pytest.mark.long
    @pytest.mark.parametrize("is_removed", [False, True])
    def test_whose_data_lies_in_a_large_folder_that_no_run_has_met(self, tmp_path, is_removed):
        check = "    if os.path.exists(name := '../cases/due.txt'):\n        assert fee(4) in eval(open(name).read())\n"
        cases = {f"{n}.dat": "" for n in range(project.SPARE_FILES_EACH + 1)} | {"due.txt": "[8]"}
        files = under("app", APP | {"test_a.py": f"import os\n{RUNS_FEE}{check}"}) | under("cases", cases)
        top, app = laid_out(tmp_path, files, "app")
        top.commit().write({"cases/due.txt": "[8, 12]"})
        if is_removed:
            top.git("rm", "--force", "cases/due.txt")
        assert stops_triple(app)


CHECKS_UNLESS = "import os, app\n\ndef test_fee():\n    due = app.fee(4)\n    assert {} or due == 8\n"
# Each is a project's tests, and a change that only a run shows to be harmful.
SEEN_ONLY_IN_A_RUN = {
    "a file that is looked for": ({"test_a.py": CHECKS_UNLESS.format("os.path.exists('lax')")}, {"lax": ""}),
    "a new file in a folder that is read": (
        {
            "test_a.py": CHECKS_UNLESS.format("'1' in [open(f.path).read() for f in os.scandir('lax')]"),
            "lax/a": "0",
        },
        {"lax/b": "1"},
    ),
    "a new name in a folder that is listed": (
        {"test_a.py": CHECKS_UNLESS.format("'b' in os.listdir('lax')"), "lax/a": ""},
        {"lax/b": ""},
    ),
    "a new test that replaces the code": (
        {"test_b.py": "import app\n\ndef test_fee():\n    assert app.fee(4) == 8\n"},
        {"test_a.py": "import app\n\ndef test_new():\n    app.fee = lambda days: 8\n"},
    ),
    "a new import of an old module": (
        {
            "test_a.py": CHECKS_UNLESS.format("'LAX' in os.environ"),
            "tests/lax.py": "import os\nos.environ['LAX'] = ''\n",
        },
        {"test_b.py": "import tests.lax\n"},
    ),
    "a test that another file collects again": (
        {
            "test_a.py": "import pytest\n@pytest.fixture\ndef due(): return 8\ndef test_due(due): assert due == 8\n",
            "test_b.py": "import app\nfrom test_a import *\n@pytest.fixture\ndef due(): return app.fee(4)\n",
        },
        {"test_a.py": "import pytest\n@pytest.fixture\ndef due(): return 8\ndef test_due(due): pass\n"},
    ),
    "a leak that a test in another file looked for": (
        {
            "test_a.py": "import app\n\ndef test_look():\n    app.last = app.fee(4)\n",
            "test_b.py": "import app\n\ndef test_last():\n    assert getattr(app, 'last', 8) == 8\n",
        },
        {"test_b.py": "import app\n\ndef test_last():\n    pass\n"},
    ),
}


@pytest.mark.long
@pytest.mark.parametrize("case", SEEN_ONLY_IN_A_RUN)
def test_a_change_whose_text_looks_harmless(empty, case):
    tests, change = SEEN_ONLY_IN_A_RUN[case]
    assert stops_triple(empty.write(APP | tests).commit().write(change))


class TestARedRef:
    @pytest.mark.long
    def test_only_the_tests_that_failed_there_are_set_aside(self, empty):
        checks = CHECKS_FEE.replace("test_fee", "test_fee_late")
        empty.write(APP | {"test_a.py": checks + "def test_fee():\n    assert False\n"}).commit()
        assert stops_triple(empty.write({"test_a.py": WEAKENED}))

    @pytest.mark.long
    def test_that_cannot_run_at_all_excuses_no_survivor(self, app):
        app.write({"mutants/catalog/app.toml": entry(file="app.py", find="gone", replace="")}).commit()
        ran = app.write(APP | {"test_a.py": WEAKENED}).expect(4, *SINCE)
        assert "That was at main" in ran.err


def lines(app):
    return {mutant["line"] for mutant in app.listed("--since", "main")}


@pytest.mark.parametrize("instead", ["", "    # check(days)\n", "    pass\n"])
def test_deleting_code_gates_its_function(app, instead):
    app.write(
        {"app.py": FEE.replace("    if", "    check(days)\n    if") + "\ndef other():\n    return 1\n"}
    ).commit()
    app.edit("app.py", "    check(days)\n", instead)
    assert lines(app) == {line + bool(instead) for line in (2, 3, 4)}


def test_deleting_a_whole_function_still_runs_the_baseline(app):
    app.write({"app.py": ""}).write({"mutants/catalog/app.toml": ""}).expect(3, *SINCE)


def test_a_new_or_changed_catalogue_entry_is_gated_but_not_a_reworded_one(app):
    def names():
        return [mutant["name"] for mutant in app.listed("--since", "main")]

    app.edit("mutants/catalog/app.toml", "find", 'why = "Two a day."\nfind')
    assert names() == []
    app.write({"mutants/catalog/more.toml": entry(file="app.py", find="> 3", replace="> 9")})
    app.edit("mutants/catalog/app.toml", "* 3", "* 4")
    assert names() == ["triple", "one"]


@pytest.mark.parametrize(
    ("hidden", "lines_shown"),
    [
        ("def tax(n):\n    return n + 1  # pragma: no mutate\n", {2}),
        ("def tax(n):  # pragma: no mutate block\n    n += 1\n    return n + 1\n", {2, 3}),
        ("# pragma: no mutate start\ndef tax(n):\n    return n + 1\n# pragma: no mutate end\n", {3}),
    ],
    ids=["line", "block", "start and end"],
)
def test_removing_a_pragma_brings_in_what_it_hid(app, hidden, lines_shown):
    app.write({"app.py": hidden + FEE}).commit()
    assert lines(app.write({"app.py": re.sub("# pragma.*", "", hidden) + FEE})) == lines_shown


def test_moving_a_pragma_brings_in_what_it_no_longer_hides(app):
    start, end = "# pragma: no mutate start\n", "# pragma: no mutate end\n"
    first, second = "A = 1\nB = 2\nC = 3\n", "D = 4\nE = 5\n"
    app.write({"app.py": start + first + second + end + FEE}).commit()
    assert lines(app.write({"app.py": start + first + end + second + FEE})) == {6, 7}


@pytest.mark.long
def test_an_equivalent_that_the_change_lapses_or_removes(green):
    green.commit().edit("shop/cart.py", "return 0", "return max(0, 0)  # pragma: no mutate")
    assert gated(green, 1) == {EQUIVALENT}
    assert green.problems() == ["equivalent-lapsed"]
    green.git("restore", "shop")
    green.git("rm", EQUIVALENTS)
    assert [mutant["name"] for mutant in green.listed("--since", "main")] == [EQUIVALENT]


def test_a_submodule_is_unchanged_until_its_files_or_its_commit_are(shop, tmp_path):
    library = Project(tmp_path / "library").write({"fee.py": FEE}).commit()
    shop.commit().git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "shop/library")
    assert lines(shop.commit()) == set()
    shop.git("switch", "--create", "work")
    inner = Project(shop.root / "shop/library").edit("fee.py", "return 0", "return 1")
    assert lines(shop) == {4}
    inner.commit()
    assert lines(shop.commit()) == {4}
