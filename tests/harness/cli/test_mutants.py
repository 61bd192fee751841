"""`list`, `show` and `accept`, and the life of an equivalent."""

import tomllib

import pytest

from tests.harness.cli.support import CART, EQUIVALENT, EQUIVALENTS, REASON


def entries(project):
    return tomllib.loads(project.read(EQUIVALENTS).removeprefix("\ufeff"))["equivalent"]


class TestList:
    def test_a_line_a_mutant(self, shop):
        lines = shop.expect(0, "list").out.splitlines()
        assert len(lines) == 7
        assert lines[0] == f"{shop.id_of('always free')}  shop/cart.py:2  always free"
        assert not (shop.root / "reports").exists()

    def test_json_agrees_with_a_run(self, green):
        for listed, result in zip(green.listed(), green.results()["mutants"], strict=True):
            assert listed.items() <= result.items()

    def test_scopes(self, shop):
        shop.write({"shop/deep/tax.py": "RATE = 20\n"})
        assert len(shop.listed("shop")) == 9
        assert len(shop.listed("--only", "generated")) == 7
        assert len(shop.listed("./shop/deep/")) == 2
        assert len(shop.listed(shop.root / "shop/cart.py", "--only", "catalog")) == 2
        assert len(shop.listed("shop/deep/tax.py", shop.id_of("0 → 1"))) == 3
        assert len(shop.listed(".", cwd="shop/deep")) == 2
        assert len(shop.listed("../cart.py", cwd="shop/deep")) == 7
        assert shop.expect(0, "list", "tests").err == "There are no mutants to list.\n"

    @pytest.mark.long
    def test_ids_hold_when_other_code_moves_or_changes(self, shop, tmp_path):
        before = {mutant["id"]: mutant["name"] for mutant in shop.listed()}
        first, second = CART.split("\n\n\n")
        moved = shop.copy_to(tmp_path / "elsewhere")
        moved.write({"shop/cart.py": f"def new(total):\n    return 0\n\n{second}\n# A remark.\n{first}\n"})
        assert before.items() < {mutant["id"]: mutant["name"] for mutant in moved.listed()}.items()

    def test_a_pragma_hides_its_line(self, shop):
        shop.edit("shop/cart.py", "return 0", "return 0  # pragma: no mutate")
        assert {mutant["line"] for mutant in shop.listed()} == {2, 6, 7}


class TestShow:
    def test_a_catch(self, green):
        shown = green.expect(0, "show", "always free").out
        assert "Guards: Small orders pay for shipping." in shown
        assert "+    return True" in shown
        assert "tests: caught by assertion (tests/test_cart.py::test_cart)" in shown
        assert shown.endswith("Verdict: caught. Caught by tests.\n")

    def test_a_survivor_has_the_tests_that_reach_it(self, red):
        shown = red.expect(0, "show", red.id_of("50 → 51"), cwd="tests").out
        assert "tests: missed\n    Reached by 1 test:\n      tests/test_cart.py::test_cart" in shown
        assert "Verdict: survived." in shown

    def test_an_equivalent_has_its_reason(self, green):
        assert REASON in green.expect(0, "show", green.id_of(EQUIVALENT)).out

    def test_before_any_run(self, shop):
        shown = shop.expect(0, "show", shop.id_of("0 → 1")).out
        assert "+    return 1" in shown
        assert "No result yet" in shown

    def test_an_unknown_id(self, shop):
        assert "No mutant has the id 0123456789" in shop.refusal("show", "0123456789")


class TestAccept:
    def test_the_entry_shows_the_edit_and_the_reason(self, shop):
        [entry] = entries(shop.accept())
        assert entry["id"] == shop.id_of(EQUIVALENT)
        assert (entry["file"], entry["before"], entry["after"]) == ("shop/cart.py", "> due", ">= due")
        assert entry["reason"] == REASON

    @pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
    def test_the_rest_of_the_file_is_kept(self, shop, mark, ending):
        text = shop.accept().read(EQUIVALENTS).replace("\nfile =", "  # beside\n# within\nfile =")
        text = f"{mark}# Above.\nnote = 'Checked twice.'\n{text}# Below.\n".replace("\n", ending)
        shop.write({EQUIVALENTS: text}).accept("0 → 1", "Second.").accept(reason="Renewed.")
        after = shop.read(EQUIVALENTS)
        assert after.startswith(text.replace(REASON, "Renewed."))
        assert after.count("\n") == after.count(ending)
        assert [entry["reason"] for entry in entries(shop)] == ["Renewed.", "Second."]

    @pytest.mark.parametrize("text", ["", "equivalent = []\n", "# No line end"])
    def test_into_a_file_with_no_entries(self, shop, text):
        assert len(entries(shop.write({EQUIVALENTS: text}).accept().accept("0 → 1"))) == 2

    def test_after_a_last_line_with_no_end(self, shop):
        shop.accept().write({EQUIVALENTS: shop.read(EQUIVALENTS).rstrip()})
        assert [entry["reason"] for entry in entries(shop.accept("0 → 1", "Second."))] == [REASON, "Second."]

    def test_a_reason_typed_in_an_ascii_locale(self, shop):
        undecoded = "égal".encode().decode("ascii", "surrogateescape")
        assert entries(shop.accept(reason=undecoded))[0]["reason"] == "égal"

    def test_any_reason_can_be_read_back(self, shop):
        reason = "\"\"\" ''' \\ é\n\x1b[0m\x7f #"
        assert entries(shop.accept(reason=reason))[0]["reason"] == reason

    @pytest.mark.parametrize(
        ("name", "reason", "words"),
        [
            ("0 → 1", "No.", "was caught when it last ran"),
            ("sides swapped", "No.", "is hand-written"),
            (EQUIVALENT, " ", "--reason is empty"),
            (EQUIVALENT, "\udce9gal", "--reason is not valid UTF-8"),
        ],
    )
    def test_refusals_leave_the_file_alone(self, green, name, reason, words):
        before = green.read(EQUIVALENTS)
        assert words in green.refusal("accept", green.id_of(name), "--reason", reason)
        assert green.read(EQUIVALENTS) == before

    @pytest.mark.parametrize(
        ("change", "words"),
        [
            (lambda text: text + text.partition("\n")[2], "has two entries"),
            (lambda text: text.replace(REASON, ""), "equivalent[1].reason: must not be blank"),
            (
                lambda text: text.replace("fingerprint", "print"),
                "equivalent[1].fingerprint: this key is required",
            ),
            (lambda text: text + "<<<<<<< HEAD\n", "is not valid TOML"),
        ],
    )
    def test_a_damaged_file_is_named_and_left_alone(self, green, change, words):
        mutant_id, damaged = green.id_of(EQUIVALENT), change(green.read(EQUIVALENTS))
        message = green.write({EQUIVALENTS: damaged}).refusal("accept", mutant_id, "--reason", "Yes.")
        assert message.startswith(EQUIVALENTS)
        assert words in message
        assert green.read(EQUIVALENTS) == damaged


class TestAnEquivalent:
    @pytest.mark.long
    def test_holds_through_layout_and_changes_elsewhere(self, green):
        mutant_id = green.id_of(EQUIVALENT)
        green.write({"shop/cart.py": "LIMIT = 1\n" + CART})
        green.edit("shop/cart.py", "    if paid > due:", '    """Doc."""\n    if (paid > due):  # remark')
        assert "(1 equivalent)" in green.expect(0, "run", mutant_id).headline

    @pytest.mark.long
    def test_lapses_when_its_function_changes_until_it_is_renewed(self, green):
        mutant_id = green.edit("shop/cart.py", "paid - due", "abs(paid - due)").id_of(EQUIVALENT)
        assert f"doubleunder accept {mutant_id}" in green.expect(1, "run", mutant_id).out
        assert green.problems() == ["equivalent-lapsed"]
        green.accept().expect(0, "run", mutant_id)

    @pytest.mark.long
    def test_fails_the_gate_when_it_is_caught(self, shop):
        shop.accept("0 → 1").expect(1, "run", shop.id_of("0 → 1"))
        assert shop.problems() == ["equivalent-caught"]

    @pytest.mark.long
    @pytest.mark.parametrize(
        ("file", "old", "new"),
        [
            ("shop/cart.py", "paid > due", "due < paid"),
            (EQUIVALENTS, '">= due"', '"< due"'),
            (EQUIVALENTS, "shop/cart.py", "shop/gone.py"),
        ],
    )
    def test_fails_the_gate_when_it_matches_no_mutant(self, green, file, old, new):
        green.edit(file, old, new).expect(1, "run")
        assert "equivalent-unmatched" in green.problems()

    @pytest.mark.long
    def test_that_matches_no_mutant_waits_under_since_until_its_file_changes(self, green):
        green.edit(EQUIVALENTS, '">= due"', '"< due"').commit().expect(0, "run", "--since", "HEAD")
        green.write({"shop/cart.py": green.read("shop/cart.py") + "# A remark.\n"})
        green.expect(1, "run", "--since", "HEAD")
        assert green.problems() == ["equivalent-unmatched"]

    @pytest.mark.long
    def test_that_is_new_and_matches_no_mutant_fails_under_since(self, green):
        green.commit().edit(EQUIVALENTS, green.id_of(EQUIVALENT), "0123456789")
        green.expect(1, "run", "--since", "HEAD")
        assert green.problems() == ["survivor", "equivalent-unmatched"]
