"""Only the files that a scope can reach into have their mutants generated."""

from functools import cache

import pytest

from doubleunder.errors import InputError
from doubleunder.model.equivalents import Claim, Entry
from doubleunder.model.results import Scope
from doubleunder.mutate.generate import generate
from doubleunder.mutate.inventory import Recalled, gather
from doubleunder.project.copy import survey
from doubleunder.project.settings import load
from doubleunder.records import equivalents_file
from doubleunder.since.changed_mutants import change_in
from tests.harness.cli.support import Project
from tests.harness.mutate.generating import context

FILES = [f"shop/{name}.py" for name in "abcdef"]


SETTINGS = '[tool.doubleunder.subjects]\nshop.source = ["shop"]\ntill.source = ["till"]\n'


@pytest.fixture
def shop(tmp_path):
    code = dict.fromkeys([*FILES, "till/a.py"], "A = 1\nB = 2\n")
    return Project(tmp_path).write({"pyproject.toml": SETTINGS, "tests/test_it.py": "", **code})


settings_of = cache(load)  # loading starts pytest, and these settings never change


def gathered(shop, *targets, **scope):
    """The inventory, and the files that were generated for it."""
    files = []

    def generator(orders):
        files.extend(source.file for _, source in orders)
        return [generate(*order, context()) for order in orders]

    config, scope = settings_of(shop.root), Scope(targets, **scope)
    recalled = Recalled(change_in(config, scope, jobs=1))
    return gather(config, survey(shop.root, ()), scope, generator, recalled), files


def accept(shop, claim):
    equivalents_file.record(shop.root, Entry(claim, "It makes no difference."))


def last_mutant(shop, file):
    return gathered(shop, file)[0].mutants[-1]


def test_a_subject_or_path_generates_only_its_files(shop):
    assert gathered(shop, "till", "shop/c.py")[1] == ["shop/c.py", "till/a.py"]
    assert gathered(shop, only="catalog")[1] == []


def test_the_search_for_an_id_ends_when_it_is_found(shop):
    mutant = last_mutant(shop, "shop/c.py")
    accept(shop, Claim("gone", "shop/a.py", "1", "2", ""))
    accept(shop, Claim("lost", "shop/c.py", "1", "2", ""))
    inventory, files = gathered(shop, mutant.id)
    assert (inventory.mutants, files) == ((mutant,), FILES[:3])
    assert [problem.file for problem in inventory.unmatched] == ["shop/c.py"]
    with pytest.raises(InputError, match="is not a subject"):
        gathered(shop, "0123456789")


def test_an_accepted_id_needs_no_search(shop):
    mutant = last_mutant(shop, "shop/f.py")
    accept(shop, mutant.claim)
    assert gathered(shop, mutant.id)[1] == ["shop/f.py"]


def test_since_generates_only_the_changed_files_and_those_whose_equivalents_may_lapse(shop):
    unchanged = last_mutant(shop, "shop/a.py")
    accept(shop, unchanged.claim)
    shop.commit().edit("shop/c.py", "2", "3").write({"till/new.py": "A = 1\n"})
    inventory, files = gathered(shop, since="main")
    assert (files, inventory.unmatched) == (["shop/a.py", "shop/c.py", "till/new.py"], ())
    assert {mutant.file for mutant in inventory.mutants} == {"shop/c.py", "till/new.py"}
    assert gathered(shop, "till", since="main")[1] == ["till/new.py"]
    assert gathered(shop, unchanged.id, since="main")[0].mutants == ()


@pytest.mark.long
def test_since_finds_the_entries_that_the_change_leaves_unmatched(shop):
    for file in FILES[:2]:
        accept(shop, last_mutant(shop, file).claim)
    shop.commit().edit("shop/a.py", "B = 2\n", "")
    (shop.root / "shop/b.py").unlink()
    accept(shop, Claim("new", "shop/c.py", "1", "2", ""))
    assert [problem.file for problem in gathered(shop, since="main")[0].unmatched] == FILES[:3]
