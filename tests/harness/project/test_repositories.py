"""The copy is what plain pytest would see, and the real repository stays as it is."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from doubleunder.project import copy, git
from tests.harness.cli.support import APP, CHECKS_FEE, FEE, RUNS_FEE, Project, entry, laid_out, under

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what C code opens")
HEAD = "import os, sqlite3, subprocess, sys\nfrom pathlib import Path\nfrom app import fee\n\n\n"
FILLER = {f"cases/filler/{n}.dat": "" for n in range(copy.SPARE_FILES_EACH)}
WALK = "import os; print(*(f'{top}/{n}' for top, _, names in os.walk('..') for n in names if n == 'due.txt'))"
# Each gives the paths of the cases, in a way of its own.
FINDERS = {
    "named": "['../cases/due.txt']",
    "globbed": "Path('../cases').glob('*.txt')",
    "walked from above": "Path('..').rglob('due.txt')",
    "found by a child": "subprocess.getoutput('find ../cases -name due.txt').split()",
    "walked by a Python child": f"subprocess.check_output([sys.executable, '-c', {WALK!r}]).split()",
}


def first_and_long(cases):
    """Mark all cases but the first as long."""
    first, *others = cases
    return [first, *(pytest.param(case, marks=pytest.mark.long) for case in others)]


def beside(tmp_path, body, around):
    """A project in a subfolder, whose one test has this body."""
    test = f"{HEAD}def test_fee():\n    fee(9)\n    {body}\n"
    top, app = laid_out(tmp_path, under("app", APP | {"test_a.py": test}) | around, "app")
    top.git("init")
    return top, app


def each_case(finder):
    return f"for path in {finder}: assert fee(4) == int(open(path).read())"


def contents(top):
    """Of all that isn't doubleunder's own."""
    files = (path for path in top.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not {".doubleunder", "reports"} & {*path.parts}}


class TestAboveTheProject:
    @pytest.mark.long
    def test_pytests_settings_apply_until_they_change(self, tmp_path):
        live = "import pytest\n" + CHECKS_FEE.replace("def test", "@pytest.mark.live\ndef test")
        files = under("libs/app", APP | {"test_a.py": RUNS_FEE, "test_b.py": live})
        settings = {"pytest.ini": "[pytest]\naddopts = -m 'not live'\nmarkers = live\n"}
        top, app = laid_out(tmp_path, files | settings, "libs/app")
        ran = app.expect(1, "run", "--only", "catalog")
        assert "1 test passed on the unmutated code (1 deselected)" in ran.out
        top.edit("pytest.ini", "not live", "live")
        assert app.verdict() == "caught"
        assert app.results()["mutants"][0]["suites"]["tests"]["test"] == "test_b.py::test_fee"

    @pytest.mark.long
    def test_a_conftest_applies_until_it_changes(self, tmp_path):
        test = "from app import fee\n\ndef test_fee(due):\n    assert fee(4) in due\n"
        conftest = "import pytest\n\n@pytest.fixture\ndef due():\n    return [8]\n"
        files = under("app", APP | {"test_a.py": test}) | {"pytest.ini": "", "conftest.py": conftest}
        top, app = laid_out(tmp_path, files, "app")
        assert app.verdict() == "caught"
        top.edit("conftest.py", "[8]", "[8, 12]")
        assert app.verdict() == "survived"

    @pytest.mark.long
    def test_nothing_around_is_source(self, tmp_path):
        _, app = beside(tmp_path, "assert fee(4) == 8", {"tool.py": FEE})
        app.edit("pyproject.toml", "operators", 'source = ["."]\noperators').verdict()
        [subject] = app.results()["subjects"]
        assert (subject["files"], subject["excluded"]) == (["app.py"], ["test_a.py"])


class TestASiblingFolder:
    def test_a_small_one_is_copied_and_a_large_or_hidden_one_only_linked(self, tmp_path):
        top, app = beside(tmp_path, "", FILLER | {"small/a.txt": "", ".env": "", ".gitignore": ""})
        found = copy.survey(app.root, (), top.root)
        assert set(found.around) == {"../small/a.txt", "../.gitignore"}
        assert set(found.borrowed) == {"../cases", "../.env"}

    def test_where_links_cannot_be_made_all_is_copied(self, tmp_path, monkeypatch):
        def refuse(*_):
            raise PermissionError

        top, app = beside(tmp_path, "", FILLER)
        monkeypatch.setattr(os, "symlink", refuse)
        found = copy.survey(app.root, (), top.root)
        assert (found.borrowed, len(found.around)) == ({}, len(FILLER))

    @pytest.mark.long
    def test_results_stand_until_a_file_that_the_suite_uses_changes(self, tmp_path):
        top, app = beside(tmp_path, each_case(FINDERS["globbed"]), {"cases/x.dat": "", "notes.md": "A"})
        assert app.verdict() == "survived"
        top.write({"notes.md": "B"})
        assert "Reused 1 stored results; 0 to run." in app.expect(1, "run", "--only", "catalog").out
        top.write({"cases/due.txt": "8"})
        assert app.verdict() == "caught"

    @pytest.mark.parametrize("way", first_and_long(FINDERS))
    def test_a_large_one_is_seen_as_plain_pytest_sees_it(self, tmp_path, way):
        _, app = beside(tmp_path, each_case(FINDERS[way]), FILLER | {"cases/due.txt": "8"})
        assert app.verdict() == "caught"
        assert "../cases/due.txt" in app.results()["files"]

    @pytest.mark.long
    @needs_linux
    def test_what_only_c_code_or_a_child_reads_is_copied(self, tmp_path):
        body = "assert subprocess.getoutput('cat ../cases/due.txt') == str(fee(4))"
        _, app = beside(tmp_path, body, FILLER | {"cases/due.txt": "8"})
        assert app.verdict() == "caught"
        assert "../cases/due.txt" in app.results()["files"]

    @pytest.mark.long
    def test_what_the_suite_only_names_to_a_command_stops_no_mutant(self, tmp_path):
        body = "assert os.system('test -f ../cases/due.txt') == 0 and fee(4) == 8"
        assert beside(tmp_path, body, FILLER | {"cases/due.txt": "8"})[1].verdict() == "caught"

    @pytest.mark.long
    def test_a_mutant_changes_only_the_copy(self, tmp_path):
        body = "Path('../cases/due.txt').read_text(); os.system(f'echo {fee(4)} > ../cases/due.txt')"
        top, app = beside(tmp_path, body, FILLER | {"cases/due.txt": "8\n"})
        assert app.verdict() == "survived"
        assert top.read("cases/due.txt") == "8\n"

    @pytest.mark.long
    @pytest.mark.parametrize(
        "harm",
        [
            "open('../cases/due.txt', 'w')",
            "os.remove('../cases/due.txt')",
            "os.system('echo >../cases/due.txt')",
            "subprocess.run(['rm', 'due.txt'], cwd='../cases')",
        ],
    )
    def test_a_mutant_is_stopped_before_it_changes_one_through_a_link(self, tmp_path, harm):
        top, app = beside(tmp_path, f"if fee(4) != 8: {harm}", FILLER | {"cases/due.txt": "8"})
        before = contents(top)
        app.expect(4, "run", "--only", "catalog")
        assert contents(top) == before


@pytest.mark.long
@needs_linux
def test_results_fall_with_an_outside_file_that_only_c_code_reads(empty, tmp_path):
    def set_due(value):
        with closing(sqlite3.connect(tmp_path / "due.db")) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS due (value)")
            database.execute("INSERT INTO due VALUES (?)", [value])

    test = f"""{HEAD}def test_fee():
    database = sqlite3.connect(":memory:")
    database.execute("ATTACH ? AS other", [{str(tmp_path / "due.db")!r}])
    assert (fee(4),) in database.execute("SELECT value FROM due").fetchall()
"""
    set_due(8)
    (empty.root / "reports").mkdir()  # or the second run would find a new folder in the project
    assert empty.write(APP | {"test_a.py": test}).verdict() == "caught"
    assert "Reused 1 stored results" in empty.expect(0, "run", "--only", "catalog").out
    set_due(12)
    assert empty.verdict() == "survived"


@pytest.mark.long
def test_results_stand_for_a_suite_that_resolves_paths_and_writes_files(empty):
    (empty.root / "reports").mkdir()
    body = "Path('out').resolve().write_text(''); assert fee(4) == 8"
    assert empty.write(APP | {"test_a.py": f"{HEAD}def test_fee():\n    {body}\n"}).verdict() == "caught"
    assert "Reused 1 stored results" in empty.expect(0, "run", "--only", "catalog").out


class TestGit:
    TEST = f"""{HEAD}def git(*words):
    return subprocess.check_output(["git", "-c", "user.name=a", "-c", "user.email=a@b.invalid", *words], text=True)


def test_fee():
    assert git("log", "--format=%s") == "work\\n"
    if fee(4) != 8:
        git("commit", "--allow-empty", "--all", "--message=harm")
        git("tag", "harm")
        git("config", "user.name", "harm")
        git("rm", "-rf", ":/")
"""

    @pytest.mark.parametrize("kind", first_and_long(["clone", "hook", "worktree", "submodule"]))
    def test_tests_can_ask_it_and_a_mutant_changes_nothing(self, tmp_path, kind):
        top, app = laid_out(tmp_path, under("lib", APP | {"test_a.py": self.TEST}), "lib")
        top.commit()
        variables = (
            {"GIT_DIR": str(top.root / ".git"), "GIT_WORK_TREE": str(top.root)} if kind == "hook" else {}
        )
        if kind == "worktree":
            top.git("worktree", "add", tmp_path / "other")
            app = Project(tmp_path / "other/lib")
        if kind == "submodule":
            outer = Project(tmp_path / "outer").write({"README": ""}).commit()
            outer.git("-c", "protocol.file.allow=always", "submodule", "add", top.root, "inner")
            app = Project(outer.root / "inner/lib")
        before = contents(Project(tmp_path))
        assert app.verdict(**variables) == "survived"
        assert contents(Project(tmp_path)) == before

    def test_a_link_to_a_repository_that_has_gone_lends_nothing(self, empty, tmp_path):
        empty.write({".git": "gitdir: ../gone\n"})
        git.lend_history(empty.root, tmp_path / "copy")
        assert not (tmp_path / "copy").exists()

    @pytest.mark.long
    def test_an_annotation_has_its_path_in_the_repository_under_a_checkouts_path(self, tmp_path):
        _, app = beside(tmp_path, "", {})
        ran = app.expect(1, "run", "--only", "catalog", GITHUB_ACTIONS="true", GITHUB_WORKSPACE=str(tmp_path))
        assert "::error file=app/app.py,line=3," in ran.out


class TestNoSourceDropsOutInSilence:
    def test_what_is_ignored_linked_or_wholly_excluded_is_named(self, empty):
        settings = """
            [tool.doubleunder]
            ignore = ["**/data"]
            subjects.app.source = ["app"]
            subjects.old = { source = ["old"], exclude = ["old"] }
        """
        sources = dict.fromkeys(
            ("app/__init__.py", "app/data/loader.py", "old/tax.py", "shared/rate.py"), FEE
        )
        catalog = entry(file="app/__init__.py", find="* 2", replace="* 3")
        empty.write(
            sources | {"pyproject.toml": settings, "test_a.py": CHECKS_FEE, "mutants/catalog/a.toml": catalog}
        )
        (empty.root / "app/shared").symlink_to("../shared")
        ran = empty.expect(0, "run", "--only", "catalog")
        assert list(empty.results()["unmutated"]) == ["app/data/loader.py", "app/shared", "old/tax.py"]
        for path in empty.results()["unmutated"]:
            assert f"{path} is not mutated" in ran.out
            assert path in empty.read("reports/README.md")

    def test_a_link_out_of_the_project_is_refused_until_it_is_excluded(self, shop, tmp_path):
        Project(tmp_path / "elsewhere").write({"rate.py": FEE})
        (shop.root / "shop/linked").symlink_to(tmp_path / "elsewhere")
        assert "shop/linked links to a folder outside the project" in shop.refusal("list")
        shop.edit("pyproject.toml", "source", 'exclude = ["shop/linked"]\nsource')
        assert {mutant["file"] for mutant in shop.listed()} == {"shop/cart.py"}

    @pytest.mark.parametrize("path", ["shop", "mutants"])
    def test_what_the_run_needs_cannot_be_ignored(self, shop, path):
        shop.edit("pyproject.toml", "source", f'ignore = ["{path}"]\nsource')
        assert f"it leaves out {path}" in shop.refusal("list")

    def test_files_that_pytest_takes_for_tests_are_not_source(self, shop):
        shop.write({"pytest.ini": "[pytest]\npython_files = *_checks.py\n", "shop/cart_checks.py": FEE})
        assert {mutant["file"] for mutant in shop.write({"shop/test_kit.py": FEE}).listed()} == {
            "shop/cart.py",
            "shop/test_kit.py",
        }


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    files = APP | {"pyproject.toml": "\ufeff" + APP["pyproject.toml"], "test_a.py": CHECKS_FEE}
    app = Project(tmp_path_factory.mktemp("sharded") / "app").write(files | {".gitignore": "built.py\n"})
    app.expect(0, "run", "--only", "catalog", "--shard", "1/1", "--out", "shard")
    return app


class TestMergeInACheckout:
    @pytest.fixture
    def checkout(self, sharded, tmp_path):
        return sharded.copy_to(tmp_path / "outer/app")

    def test_the_same_code_passes_whatever_git_ignores(self, checkout):
        checkout.commit().write({"built.py": "", "notes.md": ""}).expect(0, "merge", "shard")

    @pytest.mark.parametrize("file", ["app.py", "new.py", "test_a.py", "pytest.ini", "mutants/known.toml"])
    def test_other_code_is_refused(self, checkout, file):
        checkout.expect(0, "merge", "shard")
        assert f"differs in {file}" in checkout.write({file: "# other\n"}).refusal("merge", "shard")
        assert not checkout.claims_of_a_pass()

    def test_even_where_a_repository_ignores_the_whole_project(self, checkout):
        Project(checkout.root.parent).write({".gitignore": "app\n"}).commit()
        assert "differs in app.py" in checkout.edit("app.py", "3", "4").refusal("merge", "shard")

    def test_outside_a_checkout_nothing_is_compared(self, sharded, empty):
        shutil.copytree(sharded.root / "shard", empty.root / "shard")
        assert empty.expect(0, "merge", "shard").headline.startswith("The gate passed")
