"""`run --since`: did this change let anything new survive?"""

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


class TestAChangedTest:
    def test_that_is_weakened_fails_for_what_only_it_caught_in_shards_and_in_an_audit(self, empty):
        strong = "from app import fee\n\ndef test_late():\n    assert fee(9) == 18\n"
        empty.write(APP | {"test_a.py": strong}).commit().edit("test_a.py", "assert ", "")
        for part in "12":
            empty(*SINCE, "--shard", f"{part}/2", "--out", empty.root.parent / part)
        empty.expect(1, "merge", empty.root.parent / "1", empty.root.parent / "2")
        mutants = empty.results()["mutants"]
        assert {each["line"] for each in mutants if not each["inherited"]} == {3}
        assert len(empty.problems()) == 3
        assert {each["verdict"] for each in mutants} == {"survived"}
        assert "agrees on all" in empty.expect(0, "audit").out

    def test_that_is_deleted(self, app):
        app.git("rm", "test_a.py")
        assert stops_triple(app)

    def test_that_pytests_settings_leave_out(self, app):
        assert stops_triple(app.write({"pytest.ini": "[pytest]\naddopts = -k smoke\n"}))

    def test_that_is_only_renamed_passes(self, app):
        assert gated(app.edit("test_a.py", "test_fee", "test_charge"), 0, "--only", "catalog") == set()
        assert app.verdicts() == {"triple": "caught"}

    def test_that_is_added_needs_only_to_pass(self, app):
        ran = app.write({"test_c.py": "def test_new():\n    assert False\n"}).expect(3, *SINCE)
        assert "may weaken" not in ran.out

    def test_that_alone_checked_a_constant_and_a_class_attribute(self, empty):
        source = "LIMIT = 5\nOTHER = 7\n\nclass Plan:\n    days = 30\n"
        test = "import app\n\ndef test_it():\n    assert (app.LIMIT, app.Plan.days) == (5, 30)\n"
        empty.write({"pyproject.toml": APP["pyproject.toml"], "app.py": source, "test_a.py": test}).commit()
        failing = gated(empty.edit("test_a.py", "assert ", ""), 1)
        assert {"5 → 6", "30 → 31"} <= failing
        assert "7 → 8" not in failing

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

    def test_whose_data_lies_in_a_large_folder_that_no_run_has_met(self, tmp_path):
        test = RUNS_FEE + "    for due in open('../cases/due.txt'):\n        assert fee(4) == int(due)\n"
        cases = {f"{n}.dat": "" for n in range(project.SPARE_FILES_EACH)} | {"due.txt": "8"}
        top, app = laid_out(tmp_path, under("app", APP | {"test_a.py": test}) | under("cases", cases), "app")
        top.commit().write({"cases/due.txt": ""})
        assert stops_triple(app)


class TestARedRef:
    def test_only_the_tests_that_failed_there_are_set_aside(self, empty):
        checks, broken = (
            CHECKS_FEE.replace("test_fee", "test_fee_late"),
            "def test_fee():\n    assert False\n",
        )
        empty.write(APP | {"test_a.py": checks + broken}).commit()
        assert stops_triple(empty.write({"test_a.py": WEAKENED}))

    def test_that_cannot_run_at_all_gives_no_result(self, app):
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
