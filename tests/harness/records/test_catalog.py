"""Hand-written mutants are read from the catalogue, and each fault in it is named."""

import sys
from types import SimpleNamespace

import pytest

from doubleunder.analysis.parsing import read_source
from doubleunder.errors import InputError
from doubleunder.project.config import Subject
from doubleunder.project.copy import survey
from doubleunder.project.interpreter import inspect
from doubleunder.records import catalog
from doubleunder_worker.source.syntax import Outline
from tests.harness.cli.support import CART, entry

FILE = "mutants/catalog/shop.toml"
TILL = """\
class Till:
    def opening(self):
        return 100  # the float

    def closing(self):
        x = 1
        return 100 if self.has_been_counted_by_two_people and x >= 1 else None
"""
GOOD = {"find": "total >= 50", "replace": "True"}


def in_till(**keys):
    return entry(file="shop/till.py", **keys)


def edit(find, replace, more=""):
    return f'[[mutant.edits]]\nfind = "{find}"\nreplace = "{replace}"\n{more}\n'


@pytest.fixture
def shop(shop):
    return shop.write({"shop/till.py": TILL})


def refusal(project, text):
    """Return the error that loading this catalogue gives, without the cost of a whole command."""
    root = project.write({FILE: text}).root
    config = SimpleNamespace(subjects=(Subject("shop", ("shop",), (), ()),), python=inspect(sys.executable))
    with pytest.raises(InputError) as raised:
        catalog.load(config, survey(root, ()), lambda file: Outline(read_source(root, file)))
    return str(raised.value)


def changed_lines(project, text):
    [mutant] = project.write({FILE: text}).listed("--only", "catalog")
    return [
        line for line in mutant["diff"].splitlines() if line[0] in "+-" and line[:3] not in ("+++", "---")
    ]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (entry(**GOOD, replce="x"), "mutant[1].replce: unknown key. Did you mean `replace`?"),
        (entry(**GOOD).replace("mutant]", "mutants]"), "mutants: unknown key. Did you mean `mutant`?"),
        (
            entry() + edit("a", "b", "witin = 'f'"),
            "mutant[1].edits[1].witin: unknown key. Did you mean `within`?",
        ),
        (
            entry(**GOOD).replace("[[mutant]]", "[mutant]"),
            "mutant: must be a list: give each of its tables [[",
        ),
        (entry(**GOOD) + entry(None, **GOOD), "mutant[2].name: this key is required"),
        (entry(" ", **GOOD), "mutant[1].name: must not be blank"),
        (entry(find="", replace="x"), "mutant[1].find: must not be empty"),
        (entry(find=50, replace="x"), "mutant[1].find: must be text"),
        (entry(**GOOD, expect="survive"), "mutant[1].expect: must be 'caught' or 'survived'"),
        ("format = 2\nnew = 1\n", "format: this doubleunder reads only format 1"),
        (entry(**GOOD) * 2, f'"one": the name is already used in {FILE}'),
        (entry(find="total"), '"one": `find` and `replace` are both required'),
        (entry(**GOOD, file=None), '"one": `file` is required'),
        (entry(**GOOD, file="shop/no.py"), '"one": shop/no.py is not a file of the project'),
        (entry(**GOOD, file="../cart.py"), '"one": ../cart.py is not a file of the project'),
        (entry(**GOOD, file="a\0"), '"one": a\0 is not a file of the project'),
        (entry(**GOOD, file="pyproject.toml"), '"one": pyproject.toml is not a .py file'),
        (entry(**GOOD, subject="shpo"), '"one": set `subject` to the one whose suites should catch it: shop'),
        (entry(find="paid", replace="x"), '"one": `find` matches 3 times in shop/cart.py (lines 5, 6, 7)'),
        (entry(**GOOD, within="change"), '"one": `find` matches nothing in change in shop/cart.py'),
        (
            in_till(**GOOD, within="Till.close"),
            '"one": shop/till.py defines no Till.close. The nearest is Till.closing',
        ),
        (entry(find=">= 50", replace=">="), '"one": shop/cart.py doesn\'t compile with the edit'),
        (entry(find=">= 50", replace=">= 50"), '"one": `find` and `replace` are the same'),
        (
            entry(find=">= 50", replace=">=(0x32)"),
            '"one": the edit leaves the syntax tree of shop/cart.py as it was',
        ),
        (entry(find=">= 50", replace=">= 50  # new"), '"one": the edit leaves the syntax tree'),
        (in_till(find="the float", replace="x", expect="survived"), '"one": the edit leaves the syntax tree'),
        (entry(**GOOD) + edit("0", "1"), '"one": give either `find` and `replace`, or `edits`'),
        (entry() + edit(">= 50", "< 9") + edit("50", "60"), '"one": two of its edits overlap'),
        (entry(**GOOD) * (catalog.MAX_MUTANTS + 1), "mutant: is over the limit of 10,000"),
    ],
    ids=lambda value: "" if "\n" in value else value[:60],
)
def test_a_fault_names_the_file_and_the_entry(shop, text, fault):
    assert f"{FILE}: {fault}" in refusal(shop, text)


@pytest.mark.parametrize(
    ("find", "line", "shown"),
    [
        (
            "x >= 2 else",
            7,
            ["        return 100 if self.has_been_counted_by_two_people and x >= 1 else None"],
        ),
        (
            "def opening(self):\n  return 100",
            2,
            ["    def opening(self):", "        return 100  # the float"],
        ),
    ],
)
def test_a_stale_anchor_shows_the_nearest_match(shop, find, line, shown):
    first, *rest = refusal(shop, in_till(find=find, replace="")).splitlines()
    assert first.endswith(f"The nearest is at line {line}:")
    assert rest == [f"  | {text}" for text in shown]


def test_faults_are_reported_together_up_to_a_screenful(shop):
    shop.write({FILE: "".join(entry(f"n{n}", find="?", replace="") for n in range(500))})
    *faults, last = shop.refusal("run").splitlines()
    assert [fault.split('"')[1] for fault in faults] == [f"n{n}" for n in range(20)]
    assert last == "There may be more."


@pytest.mark.parametrize("path", ["mutants/catalogue/shop.toml", "mutants/catalog.toml"])
def test_a_misplaced_catalogue_is_not_passed_over(shop, path):
    assert "go in mutants/catalog/*.toml" in shop.write({path: entry(**GOOD)}).refusal("run")


def test_which_files_are_read(shop):
    names = ("a.TOML", "deep/b.toml", ".hidden.toml", "c.toml~", "notes.md")
    shop.write({FILE: "", **{f"mutants/catalog/{name}": entry(name, **GOOD) for name in names}})
    assert [mutant["name"] for mutant in shop.listed("--only", "catalog")] == ["a.TOML", "deep/b.toml"]


def test_within_narrows_the_search(shop):
    text = in_till(find="100", replace="0", within="Till.opening")
    assert changed_lines(shop, text) == ["-        return 100  # the float", "+        return 0  # the float"]


def test_several_edits_in_several_files(shop):
    other = 'file = "shop/till.py"\nwithin = "Till.closing"'
    text = entry() + edit("return 0", "return 1") + edit(">= 50", ">= 9") + edit("x = 1", "x = 2", other)
    added = [line[1:].strip() for line in changed_lines(shop, text) if line[0] == "+"]
    assert added == ["return total >= 9", "return 1", "x = 2"]


def test_a_comment_may_be_reworded_as_a_test_can_read_it(shop):
    assert changed_lines(shop, in_till(find="the float", replace="x"))[1] == "+        return 100  # x"


def test_an_excluded_file_may_be_edited_by_hand(shop):
    shop.edit("pyproject.toml", '["shop"]', '["shop"]\nexclude = ["shop"]')
    assert [mutant["origin"] for mutant in shop.listed()] == ["catalog", "catalog"]


@pytest.mark.parametrize("ending", ["\r\n", "\n"])
def test_find_matches_whatever_the_line_ends(shop, ending):
    text = entry(find="due:\n        return paid", replace="due:\n        pass\n        return -paid")
    shop.write({"shop/cart.py": CART.replace("\n", ending), FILE: text})
    [mutant] = shop.listed("--only", "catalog")
    assert f"+        pass{ending}+        return -paid - due{ending}" in mutant["diff"]
