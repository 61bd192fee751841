import pytest

from doubleunder.model.results import Cell, Exemption, Scope, Shard
from doubleunder.report import compare
from tests.harness.report.build import green, mutant, results, survivor
from tests.harness.report.reading import sections

TITLE = "Mutation results compared"
AT = "shop/price.py:7 >= → >"


def compared(old, new):
    return sections(compare.markdown(old, new))


def test_the_same_results_have_no_changes():
    run = green(survivor("old"))
    (found,) = compared(run, run).values()
    assert found[:2] == [
        "Old: The gate failed: 1 mutant survived.",
        "New: The gate failed: 1 mutant survived.",
    ]
    assert [line[:16] for line in found[2:]] == ["No new survivors"]


def test_new_survivors_are_neither_old_ones_nor_controls():
    old = results(mutant("a"), survivor("b"))
    new = results(survivor("a"), survivor("b"), survivor("c"), survivor("d", control=True))
    found = compared(old, new)["New survivors (2)"]
    assert found[::2] == [f"{AT} (a). Before: caught.", f"{AT} (c). A new mutant."]
    assert "+    if total > FREE_FROM:" in found[1]


def test_a_new_equivalent_shows_its_reason():
    accepted = mutant("a", "equivalent", unit="missed", exemption=Exemption("Never read.", False))
    assert compared(green(survivor("a")), green(accepted))["New equivalents (1)"] == [
        f"{AT} (a): Never read. (Before: survived.)"
    ]


def test_a_lost_catch_shows_even_if_another_suite_still_has_it():
    old = results(mutant("a", edges="caught"), mutant("b", edges="timeout"), mutant("c", edges="caught"))
    new = results(mutant("a"), mutant("b", suites={"unit": Cell("caught")}), mutant("c", edges="timeout"))
    assert compared(old, new)["Catches that a suite lost (2)"] == [
        f"edges (now missed): {AT} (a)",
        f"edges (suite removed): {AT} (b)",
    ]


@pytest.mark.parametrize(("was", "now"), [("caught", "not-run"), ("not-run", "missed"), ("caught", "error")])
def test_a_cell_without_a_result_is_not_a_lost_catch(was, now):
    found = compared(results(mutant("a", edges=was)), results(mutant("a", edges=now)))
    assert list(found) == [TITLE]
    assert found[TITLE][2].startswith("Not compared: 1 cell with no result")


@pytest.mark.parametrize(
    "scope",
    [Scope(), Scope(("shop",)), Scope(("shop/",)), Scope(("shop/price.py",)), Scope(only="generated")],
)
def test_a_mutant_missing_from_the_new_scope_is_removed(scope):
    found = compared(results(mutant("a"), mutant("b")), results(mutant("a"), scope=scope))
    assert found["Mutants removed (1)"] == [f"{AT} (b). Before: caught."]


@pytest.mark.parametrize(
    "scope",
    [Scope(("a",)), Scope(("sho",)), Scope(only="catalog"), Scope(since="main"), Scope(shard=Shard(1, 2))],
)
def test_a_mutant_outside_the_new_scope_is_not_removed(scope):
    found = compared(results(mutant("a"), mutant("b")), results(mutant("a"), scope=scope))
    assert list(found) == [TITLE]
    assert found[TITLE][2].startswith("The two runs cover different parts")
    assert found[TITLE][3].startswith("Not compared: 1 mutant of the old run")


def test_a_survivor_outside_the_old_scope_may_not_be_new():
    found = compared(results(scope=Scope(since="main")), results(survivor("a")))
    assert "May not be new" in found["New survivors (1)"][0]


def test_a_long_list_is_cut_and_says_so():
    old = results(*(mutant(f"m{n}") for n in range(1000)))
    new = results(*(survivor(f"m{n}") for n in range(1000)))
    assert compared(old, new)["New survivors (1,000)"][-1] == "And 925 more."
    assert len(compare.markdown(old, new)) < 65_536
