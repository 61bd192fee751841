"""The gate's exit statuses, and what a run leaves in the output folder."""

import pytest

from doubleunder import pipeline
from doubleunder.cli.main import execute
from tests.harness.cli.support import (
    CART,
    EQUIVALENT,
    EQUIVALENTS,
    REASON,
    REPORTS,
    SHOP,
    TESTS,
    entry,
)


class TestAPass:
    def test_every_mutant_has_its_verdict(self, green_run):
        project, ran = green_run
        assert project.verdicts() == {
            "always free": "caught",
            "sides swapped": "survived",
            ">= 50 → > 50": "caught",
            "50 → 51": "caught",
            EQUIVALENT: "equivalent",
            "paid - due → paid + due": "caught",
            "0 → 1": "caught",
        }
        assert ran.headline == "The gate passed: no survivors among 6 mutants (5 caught, 1 equivalent)."
        assert "Baseline shop/tests: 1 test passed" in ran.out

    def test_the_reports_say_so(self, green_run):
        project, _ = green_run
        assert set(project.reports()) == REPORTS
        assert project.claims_of_a_pass() == REPORTS - {"shop.md"}
        assert REASON in project.read("reports/shop.md")

    def test_nothing_else_is_written(self, green):
        assert {name: green.read(name) for name in SHOP} == SHOP
        written = green.commit().git("ls-files").split()
        assert set(written) == {*SHOP, EQUIVALENTS, *(f"reports/{name}" for name in REPORTS)}

    def test_git_takes_every_diff(self, green, tmp_path):
        green.commit()
        for mutant in green.results()["mutants"]:
            (tmp_path / "patch").write_text(mutant["diff"])
            green.git("apply", tmp_path / "patch")
            assert green.read("shop/cart.py") != CART
            green.write({"shop/cart.py": CART})

    def test_output_to_a_pipe_is_plain(self, green_run):
        assert "\x1b" not in green_run[1].out
        assert "::error" not in green_run[1].out


class TestAFailure:
    def test_a_weakened_suite(self, red_run):
        project, ran = red_run
        assert project.problems() == ["survivor", "survivor"]
        assert ran.headline == "The gate failed: 2 mutants survived."
        assert "\nshop/cart.py:2  in is_free\n" in ran.out
        assert "+    return total > 50" in ran.out
        assert f"  and 1 more in this statement: {project.id_of('50 → 51')}\n" in ran.out
        assert not project.claims_of_a_pass()

    @pytest.mark.long
    def test_a_caught_control(self, green):
        green.edit("mutants/catalog/shop.toml", "50 <= total", "50 < total")
        green.expect(1, "run", green.id_of("sides swapped"))
        assert green.problems() == ["control-caught"]
        assert not green.claims_of_a_pass()

    @pytest.mark.long
    def test_an_unreached_control(self, green):
        control = entry(file="shop/tax.py", find="a + b", replace="b + a", expect="survived")
        green.write(
            {"shop/tax.py": "def add(a, b):\n    return a + b\n", "mutants/catalog/tax.toml": control}
        )
        green.expect(1, "run", green.id_of("one"))
        assert green.problems() == ["control-unreached"]

    def test_on_github_the_survivors_line_is_annotated(self, red_run):
        [annotation] = [line for line in red_run[1].out.splitlines() if line.startswith("::error")]
        assert annotation.startswith("::error file=shop/shop/cart.py,line=2,")
        assert all(problem["id"] in annotation for problem in red_run[0].results()["problems"])

    def test_on_github_the_step_summary_is_added_to(self, red_run):
        summary = red_run[0].read("../summary.md")
        assert summary.startswith("An earlier step's.\n")
        assert "The gate failed: 2 mutants survived." in summary


@pytest.mark.parametrize(
    ("status", "files", "arguments", "words"),
    [
        (2, {}, ["--jobs", "0"], "--jobs"),
        (2, {}, ["--frist-catch"], "--first-catch"),
        (2, {}, ["--out"], "requires an argument"),
        (2, {}, ["--shard", "0/2"], "K from 1 to N"),
        (2, {}, ["nowhere"], "nowhere is not a subject (shop), a path in the project or a mutant's id"),
        (2, {"pyproject.toml": "[tool"}, [], "pyproject.toml is not valid TOML"),
        (2, {"shop/cart.py": CART.replace(">= 50", ">= 60")}, [], '"always free": `find` matches nothing'),
        (2, {"shop/broken.py": "x = 1\ndef f(:\n"}, [], "shop/broken.py:2 can't be parsed"),
        (3, {"tests/test_cart.py": TESTS.replace("== 2", "== 3")}, [], "fails on the unmutated code"),
        (3, {"tests/test_cart.py": "import pytest\ndef test():\n    pytest.skip()\n"}, [], "runs no test"),
        (
            4,
            {"shop/cart.py": "", "mutants/catalog/shop.toml": "", EQUIVALENTS: ""},
            [],
            "there are no mutants",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_earlier_pass_is_left_standing(green, status, files, arguments, words):
    ran = green.write(files).expect(status, "run", *arguments)
    assert words in ran.out + ran.err
    assert status != 2 or "Baseline" not in ran.out
    assert not green.claims_of_a_pass()


@pytest.mark.long
def test_a_suite_that_tests_another_copy_of_the_source(green, tmp_path):
    other = green.copy_to(tmp_path / "installed")
    green.write({"tests/conftest.py": f"import sys\nsys.path.insert(0, {str(other.root)!r})\n"})
    assert "tests another copy of the source" in green.expect(3, "run").err
    assert not green.claims_of_a_pass()


@pytest.mark.parametrize("arguments", [["--jobs=0", "--out", "other"], ["--out=other", "--bad", "x", "y"]])
def test_a_mistyped_run_withdraws_only_the_folder_that_it_names(green, arguments):
    green.write({f"other/{name}": data for name, data in green.reports().items()})
    green.refusal("run", *arguments)
    assert not green.claims_of_a_pass("other")
    assert green.claims_of_a_pass()


def test_a_bug_is_not_taken_for_a_survivor(green, monkeypatch, capsys):
    monkeypatch.setattr(pipeline, "run", lambda *_: 1 / 0)
    monkeypatch.chdir(green.root)
    assert execute(["run"]) == 4
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert not green.claims_of_a_pass()


@pytest.mark.parametrize("name", sorted(REPORTS))
def test_a_file_of_the_users_is_never_replaced(shop, name):
    message = shop.write({f"reports/{name}": "Mine.\n"}).refusal("run")
    assert f"{name} is in the way" in message
    assert "--out" in message
    assert shop.reports() == {name: b"Mine.\n"}


@pytest.mark.parametrize("out", ["pyproject.toml", "pyproject.toml/reports", "dangling"])
def test_an_output_folder_that_cannot_be_made(shop, out):
    (shop.root / "dangling").symlink_to("nowhere")
    assert "is in the way" in shop.refusal("run", "--out", out)


@pytest.mark.long
def test_a_partial_run_says_so_and_leaves_other_subjects_alone(green):
    subjects = """
        [tool.doubleunder.subjects.shop]
        source = ["shop"]
        [tool.doubleunder.subjects.tax]
        source = ["tax.py"]
        suites.first = ["tests/test_tax.py"]
        suites.second = ["tests/test_tax.py::test_rate"]
    """
    tax = {
        "tax.py": "RATE = 20\n",
        "tests/test_tax.py": "import tax\ndef test_rate():\n    assert tax.RATE == 20\n",
    }
    before = green.write({"pyproject.toml": subjects, **tax}).reports()
    ran = green.expect(0, "run", "tax", "--first-catch")
    assert ran.headline.startswith("The gate passed for part of the project (tax):")
    after = green.reports()
    assert after.pop("shop.md") == before["shop.md"]
    assert after.keys() == REPORTS - {"shop.md"} | {"tax.md"}
    assert [name for name, data in after.items() if b"part of the project" not in data] == ["results.json"]
    assert green.results()["scope"]["targets"] == ["tax"]
    for mutant in green.results()["mutants"]:
        assert [cell["result"] for cell in mutant["suites"].values()] == ["caught", "not-run"]
    assert "agrees on all" in green.expect(0, "audit", "--sample", 1).out


@pytest.mark.long
def test_a_test_that_fails_on_any_edit_is_named_and_catches_nothing(red):
    test = (
        f"import pathlib\ndef test_text():\n    assert pathlib.Path('shop/cart.py').read_text() == {CART!r}\n"
    )
    ran = red.write({"tests/test_text.py": test}).expect(1, "run", red.id_of("50 → 51"))
    assert red.verdicts() == {"50 → 51": "survived"}
    assert red.results()["subjects"][0]["suites"][0]["fails_any_edit"] == ["tests/test_text.py::test_text"]
    assert "and so catch nothing:\n  tests/test_text.py::test_text (shop, tests)" in ran.out
    assert "Fails on any edit in tests: `tests/test_text.py::test_text`" in red.read("reports/shop.md")
