"""`audit`, `compare`, and files that users have stored."""

import json
from pathlib import Path

import pytest

from doubleunder import audit
from doubleunder.report import folder
from tests.harness.cli.support import EQUIVALENT, EQUIVALENTS

# Never regenerate these: they stand for the files that users hold.
FORMAT_1 = Path(__file__).parent / "samples/format-1"


class TestAudit:
    @pytest.mark.long
    def test_true_results_stand(self, green):
        ran = green.expect(0, "audit", "--sample", 1)
        assert ran.headline == "Audited 3 mutants: the plain engine agrees on all."
        assert green.results()["passed"]

    def test_a_false_catch_is_found_and_the_pass_withdrawn(self, red):
        results = red.results()
        [mutant] = [mutant for mutant in results["mutants"] if mutant["name"] == "50 → 51"]
        mutant.update(verdict="caught", suites={"tests": {"result": "caught"}})
        tampered = {**results, "passed": True, "problems": [], "mutants": [mutant]}
        ran = red.write({"reports/results.json": json.dumps(tampered)}).expect(1, "audit")
        assert f"{mutant['id']}  verdict: recorded caught, but the plain engine says survived" in ran.out
        assert "suite tests: recorded caught, but the plain engine says missed" in ran.out
        assert "independent-tests" not in ran.out
        assert not red.claims_of_a_pass()

    def test_a_sample_holds_every_survivor(self, red):
        results = folder.read(red.root / "reports")
        for sample, catches in ((0, 0), (2, 2), (99, 3), (None, 3)):
            verdicts = [mutant.verdict for mutant in audit.choose(results, sample)]
            assert (verdicts.count("caught"), len(verdicts)) == (catches, catches + 4)

    @pytest.mark.long
    def test_results_of_other_code_are_refused(self, green):
        assert "has changed since" in green.write({"shop/__init__.py": "# New.\n"}).expect(2, "audit").err
        assert not green.claims_of_a_pass()

    def test_before_any_run(self, shop):
        assert "no results to audit" in shop.refusal("audit")


class TestCompare:
    def test_a_weakened_suite(self, green, red):
        text = red.expect(0, "compare", green.root / "reports/results.json", "reports").out
        survivors, lost = text.split("New survivors")[1].split("Catches that a suite lost")
        assert red.id_of("50 → 51") in survivors
        assert red.id_of("50 → 51") in lost

    def test_no_change(self, green):
        assert "No new survivors" in green.expect(0, "compare", "reports", "reports").out

    @pytest.mark.parametrize(
        ("content", "words"),
        [
            (None, "No such file"),
            ("{", "is not a doubleunder results file"),
            ("[]", "is not a doubleunder results file"),
            ('{"format": 2}', "is in a newer format"),
            (b"\xff", "is not UTF-8"),
        ],
    )
    def test_a_file_that_is_not_results(self, shop, content, words):
        shop.write({"old.json": content} if content else {})
        message = shop.refusal("compare", "old.json", FORMAT_1)
        assert message.startswith("old.json")
        assert words in message


class TestFormat1:
    @pytest.fixture
    def stored(self, shop):
        names = {"catalog.toml": "mutants/catalog/shop.toml", "equivalent.toml": EQUIVALENTS}
        names["results.json"] = "reports/results.json"
        shop.write({path: (FORMAT_1 / name).read_bytes() for name, path in names.items()})
        return shop.write(shop.results()["sources"])

    def test_the_catalogue_opens_and_every_id_is_as_it_was(self, stored):
        def outline(mutants):
            return [(mutant["id"], mutant["name"], mutant["control"], mutant["diff"]) for mutant in mutants]

        assert outline(stored.listed()) == outline(stored.results()["mutants"])

    def test_the_equivalent_has_not_lapsed(self, stored):
        assert "Verdict: equivalent." in stored.expect(0, "show", stored.id_of(EQUIVALENT)).out

    def test_the_results_declare_nothing_that_came_later(self):
        results = folder.read(FORMAT_1)
        [subject] = results.subjects
        assert not results.scope.independent_tests
        assert not subject.independent_tests
        assert [suite.fails_any_edit for suite in subject.suites] == [()]

    def test_every_report_can_be_drawn_from_the_results(self, stored):
        folder.write(stored.root / "drawn", folder.read(FORMAT_1))
        assert "The gate passed" in stored.read("drawn/README.md")
        assert "No new survivors" in stored.expect(0, "compare", FORMAT_1, "drawn").out
