"""`doubleunder explain` and `accept` work on the results of a real run."""

import json
import subprocess
import sys

import pytest

from doubleunder import pipeline
from doubleunder.cache import explanations
from doubleunder.cli.context import settings_of
from doubleunder.model.equivalents import Entry
from doubleunder.model.results import Scope
from doubleunder.records import equivalents_file
from tests.harness.cli.support import CART, EQUIVALENT, EQUIVALENTS, SHOP, WEAK_TESTS, Project, environment

FOUND = "tests/test_found.py"
NOTE = '\n\ndef note(text):\n    return text + "\\n\\"\\"\\"\\0#"\n'
TIE = ">= 50 → > 50"


@pytest.fixture(scope="module")
def has_run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("run") / "shop")
    project.write({**SHOP, "shop/cart.py": CART + NOTE, "tests/test_cart.py": WEAK_TESTS})
    project.expect(1, "run", "--jobs", 1)
    return project


@pytest.fixture
def shop(has_run, tmp_path):
    return has_run.copy_to(tmp_path / "shop")


def explain(project, status, *arguments):
    ran = project.expect(status, "explain", "--json", "--jobs", 1, "--seconds", 0.5, *arguments)
    return {found["name"]: found for found in json.loads(ran.out)}


def stored(project):
    config = settings_of(project.root)
    surveyed = pipeline.files_of(config)
    return explanations.valid(surveyed), explanations.witnesses(surveyed, config)


def plain_pytest(project, test):
    command = [sys.executable, "-B", "-m", "pytest", "-q", test]
    return subprocess.run(command, cwd=project.root, env=environment(), capture_output=True).returncode


def test_a_survivor_gets_a_witness_and_a_test_and_the_reports_show_it_until_the_code_changes(shop):
    before = shop.results()
    found = explain(shop, 0, "shop/cart.py:2", "shop/cart.py:6", "--write", FOUND)
    tie = found[TIE]
    assert tie["witness"] == {
        "call": "is_free(50)",
        "original": "True",
        "mutant": "False",
        "imports": ["from shop.cart import is_free"],
    }
    assert tie["test"] == "test_is_free" and "assert is_free(50) is True" in shop.read(FOUND)
    assert (found[EQUIVALENT]["cause"], found[EQUIVALENT]["witness"]) == ("no-difference", None)
    assert "sides swapped" not in found  # it is a control
    (shop.root / FOUND).unlink()

    after = shop.results()
    shown = {mutant["id"]: mutant.pop("explanation") for mutant in after["mutants"]}
    assert shown[tie["id"]]["witness"]["call"] == "is_free(50)"
    assert {mutant.pop("explanation") for mutant in before["mutants"]} == {None}
    assert after == before

    assert stored(shop)[0].keys() == {mutant["id"] for mutant in found.values()}
    shop.edit("tests/test_cart.py", "80", "90")
    causes, witnesses = stored(shop)
    assert not causes and witnesses[tie["id"]].call == "is_free(50)"
    shop.edit("shop/cart.py", "50", "60")
    assert stored(shop) == ({}, {})
    assert "Run `doubleunder run` first" in shop.refusal("explain")


@pytest.mark.long
def test_written_tests_are_added_to_and_plain_pytest_bears_them_out(shop):
    explain(shop, 0, "shop/cart.py:2", "--write", FOUND)
    shop.edit(FOUND, "is True", "is True  # checked")
    shop.expect(1, "run", "--jobs", 1)
    found = explain(shop, 0, "--write", FOUND)
    assert "is True  # checked" in shop.read(FOUND) and "import doubleunder" not in shop.read(FOUND)
    assert plain_pytest(shop, FOUND) == 0

    claimed = [mutant["id"] for mutant in found.values() if mutant["test"] == "test_note"]
    assert claimed and all(mutant_id in shop.read(FOUND) for mutant_id in claimed)
    shop.edit("shop/cart.py", NOTE, NOTE.replace("+", "-"))
    assert plain_pytest(shop, f"{FOUND}::test_note") == 1


@pytest.mark.long
def test_a_witness_refutes_an_equivalent(shop):
    def claim(name):
        [mutant] = [mutant for mutant in inventory.mutants if mutant.name == name]
        equivalents_file.record(shop.root, Entry(mutant.claim, "Nobody would notice."))
        return mutant.id

    config = settings_of(shop.root)
    inventory = pipeline.take_inventory(config, pipeline.files_of(config), Scope())
    ran = shop.expect(1, "explain", claim(TIE), claim(EQUIVALENT), "--jobs", 1, "--seconds", 1)
    assert ran.out.count(f"This refutes its entry in {EQUIVALENTS}.") == 1
    assert "inputs gave no difference." in ran.out and ran.headline == "2 equivalents: 1 refuted."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--write", "tests/test_cart.py"), "doubleunder didn't write it"),
        (("--seconds", "0"), "--seconds"),
        (("--seconds", "nan"), "--seconds"),
        (("nowhere.py",), "nowhere.py"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(shop, arguments, message):
    assert message in shop.refusal("explain", *arguments)
    assert shop.read("tests/test_cart.py") == WEAK_TESTS


def test_accept_needs_no_run_and_records_nothing_if_one_mutant_has_a_witness(empty):
    shop = empty.write({**SHOP, "tests/test_cart.py": WEAK_TESTS})
    tie = shop.id_of(TIE)
    refusal = shop.refusal("accept", shop.id_of(EQUIVALENT), tie, "--reason", "Never happens.")
    assert f"{tie} is not equivalent: is_free(50) gives True, but False" in refusal
    assert not (shop.root / EQUIVALENTS).exists()


@pytest.mark.long
def test_show_and_a_later_run_carry_the_witness_until_the_code_changes(shop):
    witness = "Witness: is_free(50) gives True, but False with this edit."
    explain(shop, 0)
    assert witness in shop.expect(0, "show", shop.id_of(TIE)).out
    annotations = shop.expect(1, "run", GITHUB_ACTIONS="true").out.splitlines()
    assert any(line.startswith("::error") and witness in line for line in annotations)
    shop.edit("shop/cart.py", "return 0", "return 0 * due")
    assert "Witness" not in shop.expect(0, "show", shop.id_of(TIE)).out


def test_a_witness_reaches_the_reports_though_its_cause_is_unknown(empty):
    tests = (
        "import threading\nfrom shop.cart import is_free\n\n\ndef test_in_a_thread():\n"
        "    thread = threading.Thread(target=is_free, args=[80])\n    thread.start()\n    thread.join()\n"
    )
    shop = empty.write({**SHOP, "tests/test_cart.py": tests})
    tie = shop.id_of(TIE)
    shop.expect(1, "run", tie, "--jobs", 1)
    assert explain(shop, 0)[TIE]["cause"] is None

    [result] = shop.results()["mutants"]
    assert (result["explanation"]["cause"], result["explanation"]["witness"]["call"]) == (None, "is_free(50)")
    assert "is_free(50)" in shop.read("reports/index.html")
    shown = shop.expect(0, "show", tie).out
    assert "Cause: unknown, since it may run where calls aren't watched." in shown
    assert "Witness: is_free(50) gives True" in shown
