"""From one run to the next: survivors, lines and functions as targets, the order of work, and an interruption."""

import shutil
from unittest import mock

import pytest

from doubleunder.engine.fill import rounds
from tests.harness.cli.support import APP, CHECKS_FEE, FEE, TESTS, entry

SURVIVORS = {">= 50 → > 50", "50 → 51"}
TILL = "class Till:\n    RATE = 2\n\n    @staticmethod\n    def add(a=3):\n        return a + 4\n"


class TestSurvivors:
    def test_only_they_run_until_none_is_left(self, red):
        ran = red.write({"tests/test_cart.py": TESTS}).expect(0, "run", "--survivors")
        assert red.verdicts() == dict.fromkeys(SURVIVORS, "caught")
        assert "part of the project (earlier survivors only)" in ran.headline
        assert red.expect(0, "run", "--survivors").headline.endswith("there are no mutants to test.")

    @pytest.mark.long
    def test_a_narrower_run_in_between_forgets_none(self, red):
        red.expect(0, "run", red.id_of("0 → 1"))
        red.expect(1, "run", "--survivors")
        assert set(red.verdicts()) == SURVIVORS

    @pytest.mark.long
    def test_they_can_come_from_the_reports_alone(self, red):
        shutil.rmtree(red.root / ".doubleunder")
        red.expect(1, "run", "--survivors")
        assert set(red.verdicts()) == SURVIVORS

    @pytest.mark.long
    def test_a_merge_is_a_later_run_than_the_last_one_here(self, green, red):
        red.expect(1, "run", "--shard", "1/1", "--out", "shard")
        green.write({"tests/test_cart.py": red.read("tests/test_cart.py")}).expect(
            1, "merge", red.root / "shard"
        )
        green.expect(1, "run", "--survivors")
        assert set(green.verdicts()) == SURVIVORS

    def test_without_an_earlier_run(self, shop):
        assert "needs an earlier run" in shop.refusal("run", "--survivors")


class TestTargets:
    @pytest.mark.parametrize(
        ("target", "lines"),
        [
            ("cart.py:7", {7}),
            ("cart.py:7:16:", {7}),
            ("cart.py::change", {6, 7, 8}),
            ("till.py::Till", {2, 5, 6}),
            ("till.py::Till.add", {5, 6}),
            ("till.py::Till::add", {5, 6}),
            ("till.py::add", {5, 6}),
        ],
    )
    def test_a_line_or_a_function(self, shop, target, lines):
        listed = shop.write({"shop/till.py": TILL}).listed(target, cwd="shop")
        assert {(mutant["file"], mutant["line"]) for mutant in listed} == {
            (f"shop/{target[:7]}", n) for n in lines
        }

    @pytest.mark.parametrize(
        ("target", "words"),
        [
            ("shop/cart.py:99", "has no line 99"),
            ("shop/cart.py::chnage", "The nearest is change."),
            ("shop/gone.py:1", "is not a subject"),
        ],
    )
    def test_one_that_is_not_there(self, shop, target, words):
        assert words in shop.refusal("run", target)

    def test_a_line_without_mutants_is_no_pass(self, shop):
        shop.expect(4, "run", "shop/cart.py:3")
        assert shop.problems() == ["no-mutants"]


@pytest.mark.long
def test_changed_code_and_the_last_survivors_go_first_and_an_interruption_shows_them(red, monkeypatch):
    def only_once(*arguments, fill=rounds.fill):
        monkeypatch.setattr(rounds, "fill", mock.Mock(side_effect=KeyboardInterrupt))
        return fill(*arguments)

    test = "from shop.a import fee\n\ndef test_fee():\n    assert (fee(3), fee(4)) == (0, 8)\n"
    red.write({"shop/a.py": FEE + "RATE = 1\n", "tests/test_a.py": test}).expect(1, "run")
    red.edit("shop/a.py", "RATE = 1", "RATE = 7")
    monkeypatch.setattr(rounds, "fill", only_once)
    as_found, _, summary = red.expect(130, "run").out.partition("\n\n")
    places = {line.split()[1] for line in as_found.splitlines() if line.startswith("Survived: ")}
    assert {place.split(":")[0] for place in places} == {"shop/a.py", "shop/cart.py"}
    assert all(f"\n{place}" in summary for place in places)
    assert "The 4 survivors are in 2 statements." in summary
    *_, verdicts, resuming = summary.splitlines()
    assert resuming.startswith("The next run goes on from here")
    assert verdicts.endswith("have a verdict so far. 4 mutants: 4 survived.")
    assert not red.claims_of_a_pass()


@pytest.mark.long
@pytest.mark.parametrize("engine", ["fast", "plain"])
def test_each_catch_says_how(empty, engine):
    edits = {
        "assertion": ("* 2", "* 3"),
        "exception": ("* 2", "* None"),
        "import": ("def fee", "def charge"),
        "crash": ("* 2", "* __import__('os')._exit(0)"),
    }
    catalog = "".join(entry(how, file="app.py", find=old, replace=new) for how, (old, new) in edits.items())
    empty.write(APP | {"test_a.py": CHECKS_FEE, "mutants/catalog/app.toml": catalog})
    ran = empty.expect(0, "run", "--only", "catalog", "--engine", engine)
    hows = {mutant["name"]: mutant["suites"]["tests"]["how"] for mutant in empty.results()["mutants"]}
    assert hows == {how: how for how in edits}
    assert "Catches  Assertion  Exception  Import  Crash" in ran.out
