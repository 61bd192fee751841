import json
import shutil

import pytest

from tests.harness.cli.support import WEAK_TESTS, Project


@pytest.fixture(scope="module")
def sharded(red_run, tmp_path_factory):
    """Each shard runs in a checkout of its own, with a stray file as on a CI machine."""
    home = Project(tmp_path_factory.mktemp("shards"))
    ran = {}
    for index in (1, 2):
        checkout = red_run[0].copy_to(tmp_path_factory.mktemp("checkout") / f"shop {index}")
        checkout.write({"job.log": str(index)})
        ran[index] = checkout("run", "--fresh", "--shard", f"{index}/2", "--out", home.root / str(index))
    return home, ran


@pytest.fixture
def home(sharded, green):
    """Holds the shards as 1/ and 2/, and an earlier pass in reports/."""
    shutil.copytree(sharded[0].root, green.root, dirs_exist_ok=True)
    return green.write({"tests/test_cart.py": WEAK_TESTS})


def rewrite(home, shard, change):
    results = home.results(shard)
    change(results)
    home.write({f"{shard}/results.json": json.dumps(results)})


def catch_survivors(results):
    for mutant in results["mutants"]:
        if mutant["verdict"] == "survived" and not mutant["control"]:
            mutant.update(verdict="caught", suites={"tests": {"result": "caught", "test": "a test"}})


def test_shards_are_balanced_and_share_nothing(home):
    one, two = home.verdicts("1"), home.verdicts("2")
    assert (len(one), len(two), len(one | two)) == (4, 3, 7)


def test_a_shard_with_a_survivor_fails_early(sharded):
    assert [ran.status for ran in sharded[1].values()] == [1, 1]


def test_merged_reports_are_those_of_a_whole_run(home, red_run):
    ran = home.expect(1, "merge", "2", "1/results.json")
    assert ran.headline == red_run[1].headline
    assert home.reports() == red_run[0].reports()


def test_a_shard_never_says_that_the_gate_passed(green):
    ran = green.expect(0, "run", "--shard", "1/1")
    assert ran.headline.startswith("The gate has no result until the shards are merged")
    assert not green.claims_of_a_pass()
    assert green.expect(0, "merge", "reports").headline.startswith("The gate passed:")
    assert green.results()["passed"]


@pytest.mark.long
def test_a_shard_with_no_mutants_of_its_own_merges(green):
    mutant_id = green.id_of("always free")
    for index in (1, 2):
        green.expect(0, "run", mutant_id, "--shard", f"{index}/2", "--out", f"part-{index}")
    green.expect(0, "merge", "part-1", "part-2")
    assert green.verdicts() == {"always free": "caught"}


@pytest.mark.parametrize("field", ["flaky", "fails_any_edit"])
def test_a_test_that_any_shard_set_aside_is_named(home, field):
    rewrite(home, "1", lambda results: results["subjects"][0]["suites"][0].update({field: ["b", "c"]}))
    rewrite(home, "2", lambda results: results["subjects"][0]["suites"][0].update({field: ["a", "b"]}))
    home.expect(1, "merge", "1", "2")
    assert home.results()["subjects"][0]["suites"][0][field] == ["a", "b", "c"]


def test_an_error_in_a_shard_leaves_the_gate_incomplete(home):
    rewrite(home, "1", catch_survivors)
    rewrite(home, "2", catch_survivors)
    home.expect(0, "merge", "1", "2")
    undecided = {"verdict": "error", "suites": {"tests": {"result": "error"}}}
    rewrite(home, "1", lambda results: results["mutants"][0].update(undecided))
    assert home.expect(4, "merge", "1", "2").headline == "The gate is incomplete: 1 mutant has no verdict."
    assert not home.claims_of_a_pass()


@pytest.mark.parametrize(
    ("status", "folders", "change", "words"),
    [
        (4, "1", None, "A shard is missing: 2/2"),
        (4, "1 2 3", None, "A shard is missing: 3 holds no results.json"),
        (4, "1 2", lambda results: results["mutants"].pop(), "hold 6 mutants, but their run has 7"),
        (4, "1 2", lambda results: results["problems"].append({"kind": "withdrawn"}), "2 is withdrawn"),
        (2, "1 2 1", None, "Shard 1/2 is repeated"),
        (2, "1 2 reports", None, "reports is not a shard"),
        (
            2,
            "1 2",
            lambda results: results.update(digest="other"),
            "the project's files or doubleunder's version",
        ),
        (2, "1 2", lambda results: results["scope"].update(only="catalog"), "their arguments differ"),
        (2, "1 2", lambda results: results["scope"]["shard"].update(count=3), "different numbers"),
        (2, "1 2", lambda results: results["subjects"][0]["suites"].clear(), "their suites differ"),
        (2, "1 2", lambda results: results["scope"].update(independent_tests=True), "only one has --indep"),
        (
            2,
            "1 2",
            lambda results: results["subjects"][0].update(independent_tests=True),
            "different subjects",
        ),
        (2, "1 2", lambda results: results.pop("mutants"), "is not a doubleunder results file"),
        (2, "", None, "Missing argument"),
    ],
)
def test_a_refused_merge_leaves_no_pass(home, status, folders, change, words):
    if change:
        rewrite(home, "2", change)
    assert words in home.expect(status, "merge", *folders.split()).err
    assert not home.claims_of_a_pass()


@pytest.mark.long
def test_shards_of_different_code_are_refused(home):
    home.write({"shop/__init__.py": "# Changed.\n"}).expect(1, "run", "--shard", "2/2", "--out", "later")
    assert "the project's files" in home.refusal("merge", "1", "later")


def test_a_failed_merge_into_a_shards_folder_does_not_lose_the_shard(home):
    home.expect(4, "merge", "1", "--out", "1")
    home.expect(1, "merge", "1", "2", "--out", "1")
