"""The declaration that no test depends on another: where it is made, and who hears of it."""

import pytest

from tests.harness.cli.support import DEPENDENT, REPORTS

FLAG = "--independent-tests"
SUBJECTS = """
    [tool.doubleunder]
    {shared}
    [tool.doubleunder.subjects.shop]
    source = ["shop"]
    {own}
    [tool.doubleunder.subjects.tax]
    source = ["tax.py"]
    suites.tests = ["tests/test_tax.py"]
"""
TAX = {
    "tax.py": "RATE = 20\n",
    "tests/test_tax.py": "import tax\ndef test_rate():\n    assert tax.RATE == 20\n",
}


def declared(project):
    return [subject["name"] for subject in project.results()["subjects"] if subject["independent_tests"]]


@pytest.mark.parametrize(
    ("shared", "own", "flags", "names"),
    [
        pytest.param("", "independent-tests = true", [], ["shop"], marks=pytest.mark.long),
        ("independent-tests = true", "independent-tests = false", [], ["tax"]),
        pytest.param("", "independent-tests = false", [FLAG], ["shop", "tax"], marks=pytest.mark.long),
    ],
)
def test_a_subject_s_setting_beats_the_project_s_and_the_flag_beats_both(green, shared, own, flags, names):
    green.write({"pyproject.toml": SUBJECTS.format(shared=shared, own=own), **TAX})
    ran = green.expect(0, "run", *flags)
    assert declared(green) == names
    assert f"independent-tests was declared for {', '.join(names)}:" in ran.out


def test_a_true_declaration_keeps_the_verdicts_is_in_every_report_and_passes_the_audit(green):
    verdicts = green.verdicts()
    assert declared(green) == []
    green.expect(0, "run", FLAG)
    assert green.verdicts() == verdicts
    assert green.results()["scope"]["independent_tests"]
    saying = {name for name, data in green.reports().items() if b"was declared for shop" in data}
    assert saying == REPORTS - {"results.json"}
    assert "agrees on all" in green.expect(0, "audit", "--sample", 1).out


def test_the_audit_finds_a_false_declaration(empty):
    empty.write(DEPENDENT).expect(1, "run", "--only", "catalog", FLAG)
    ran = empty.expect(1, "audit")
    assert "recorded survived, but the plain engine says caught" in ran.out
    assert "The declaration of independent-tests may be false for shop" in ran.out
    empty.expect(0, "run", "--only", "catalog")  # and no result that rested on it is reused
    assert empty.verdicts() == {"higher rate": "caught"}


@pytest.mark.long
def test_a_merge_keeps_the_declaration(green):
    for index in (1, 2):
        green.expect(0, "run", FLAG, "--shard", f"{index}/2", "--out", f"part-{index}")
    assert "declared for shop:" in green.expect(0, "merge", "part-1", "part-2").out
    assert declared(green) == ["shop"]
    assert green.results()["scope"]["independent_tests"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('independent-tests = "false"', "independent-tests: must be true or false, without quotes"),
        ("independent_tests = true", "unknown key. Did you mean `independent-tests`?"),
    ],
)
def test_a_mistyped_setting_is_refused(shop, line, words):
    assert words in shop.write({"pyproject.toml": shop.read("pyproject.toml") + line}).refusal("list")
