"""`defer` and the known survivors' file."""

import tomllib

import pytest

from tests.harness.cli.support import CART, TESTS, WEAK_TESTS, entry, without_search

KNOWN = "mutants/known.toml"
SURVIVORS = {">= 50 → > 50", "50 → 51"}


@pytest.fixture
def deferred(red):
    assert "Baseline" not in red.expect(0, "defer").out
    return red


def entries(project):
    return tomllib.loads(project.read(KNOWN))["known"]


def known(project):
    return {mutant["name"] for mutant in project.listed() if mutant["known"]}


def test_it_records_the_survivors_in_order_a_line_each(deferred):
    assert {row["edit"] for row in entries(deferred)} == known(deferred) == SURVIVORS
    lines = [line for line in deferred.read(KNOWN).splitlines() if "shop/cart.py" in line]
    ids = sorted(row["id"] for row in entries(deferred))
    assert all(id in line for id, line in zip(ids, lines, strict=True))


@pytest.mark.long
def test_the_gate_passes_in_shards_too_and_compare_lists_the_debt(deferred):
    deferred.expect(0, "run", "--shard", "1/1", "--out", "shard")
    ran = deferred.expect(0, "merge", "shard", "--out", "new")
    assert ran.headline.endswith("no new survivors among 6 mutants (3 caught, 1 equivalent, 2 known).")
    assert {deferred.verdicts("new")[name] for name in SURVIVORS} == {"survived"}
    assert "Added to the known survivors (2)" in deferred.expect(0, "compare", "reports", "new").out


@pytest.mark.long
def test_a_target_defers_only_its_own(red):
    red.expect(0, "defer", red.id_of("50 → 51"))
    assert known(red) == {"50 → 51"}
    assert (
        red.expect(1, "run").headline
        == "The gate failed: 1 new survivor. The known survivors (1) don't fail the gate."
    )


def test_one_that_is_now_caught_fails_until_it_is_dropped(deferred):
    deferred.write({"tests/test_cart.py": TESTS}).expect(1, "run")
    assert deferred.problems() == ["known-caught", "known-caught"]
    assert "0 added, 2 dropped" in deferred.expect(0, "defer").out
    assert not (deferred.root / KNOWN).exists()


@pytest.mark.long
def test_verdicts_of_older_tests_are_not_recorded(red):
    assert "running them first" in red.write({"tests/test_cart.py": TESTS}).expect(0, "defer").out
    assert not (red.root / KNOWN).exists()


@pytest.mark.long
def test_an_entry_outlives_a_move_but_not_an_edit_and_its_id_then_drops_it(deferred):
    assert known(deferred.write({"shop/cart.py": "import os\n\n\n" + CART})) == SURVIVORS
    gone = [row["id"] for row in entries(deferred)]
    deferred.edit("shop/cart.py", "total >= 50", "bool(total >= 50)").expect(
        1, "run", "shop/cart.py::is_free"
    )
    assert sorted(deferred.problems()) == ["known-unmatched"] * 2 + ["survivor"] * 2
    assert "0 added, 2 dropped" in deferred.expect(0, "defer", *gone).out


@pytest.mark.long
def test_an_entry_slides_neither_to_a_twin_nor_to_a_rewritten_hand_written_mutant(shop):
    twins = "def add(box):\n    box.put(1)\n    box.close()\n    box.put(1)\n"
    shop.write({"shop/box.py": twins, "mutants/catalog/shop.toml": entry(find="50", replace="60")})
    shop.write({"tests/test_cart.py": WEAK_TESTS}).expect(0, "defer", "shop/box.py", shop.id_of("one"))
    assert {"1 → 2", "one"} <= known(shop)
    shop.edit("shop/box.py", "    box.put(1)\n    box.close", "    box.close")
    assert known(shop.edit("mutants/catalog/shop.toml", "60", "70")) == set()


def test_accept_takes_many_ids_off_the_list_or_none(deferred):
    ids = [row["id"] for row in entries(deferred)]
    assert "was caught" in deferred.refusal("accept", *ids, deferred.id_of("0 → 1"), "--reason", "No.")
    assert known(deferred) == SURVIVORS
    with without_search():
        deferred.expect(0, "accept", *ids, "--reason", "Nobody spends 50.")
    assert not (deferred.root / KNOWN).exists()
    assert all(id in deferred.read("mutants/equivalent.toml") for id in ids)


@pytest.mark.long
def test_under_since_taking_an_entry_off_gates_its_mutant(deferred):
    [line] = [line for line in deferred.commit().read(KNOWN).splitlines() if "50 → 51" in line]
    deferred.edit(KNOWN, line, "").expect(1, "run", "--since", "main")
    assert deferred.verdicts() == {"50 → 51": "survived"}


def test_it_is_read_with_a_byte_order_mark_crlf_and_the_repeats_of_a_merge(deferred):
    lines = deferred.read(KNOWN).splitlines()
    deferred.write({KNOWN: "\ufeff" + "\r\n".join([*lines[:-1], *lines[-2:]])})
    assert known(deferred) == SURVIVORS
    deferred.expect(0, "defer")
    assert deferred.read(KNOWN).splitlines() == lines


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<<<<<<< HEAD\n", "is not valid TOML"),
        ("format = 2\n", "reads only format 1"),
        ('known = [{ file = "shop/cart.py" }]\n', "known[1].id: this key is required"),
        (b"\xff", "is not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_and_kept(shop, text, words):
    before = (shop.write({KNOWN: text}).root / KNOWN).read_bytes()
    for command in ("run", "defer"):
        assert words in shop.refusal(command)
    assert (shop.root / KNOWN).read_bytes() == before
