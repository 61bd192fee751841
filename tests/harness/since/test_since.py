"""What `--since` makes of a git repository."""

import os

import pytest

from doubleunder.project.copy import survey
from doubleunder.since.git_diff import GitDiff
from doubleunder.since.restore import restored
from tests.harness.cli.support import CART, Project

BLANK = {"mutants/catalog/shop.toml": ""}


@pytest.fixture
def repo(shop):
    return shop.write(BLANK).commit()


def places(project, ref="main", **options):
    return {(mutant["file"], mutant["line"]) for mutant in project.listed("--since", ref, **options)}


def test_committed_staged_uncommitted_and_untracked_work(repo):
    repo.git("switch", "--create", "work")
    repo.edit("shop/cart.py", "50", "60").commit()
    repo.edit("shop/cart.py", "return 0", "return 1").git("add", ".")
    repo.edit("shop/cart.py", "paid - due", "due - paid").write({"shop/né w.py": "A = 1\n"})
    expected = {("shop/cart.py", 2), ("shop/cart.py", 7), ("shop/cart.py", 8), ("shop/né w.py", 1)}
    assert places(repo, cwd="tests") == expected
    assert places(repo, "HEAD") == expected - {("shop/cart.py", 2)}


def test_a_hand_written_mutant_on_a_changed_line(shop):
    shop.commit().edit("shop/cart.py", ">= 50", ">= 50  # pounds")
    assert len(shop.listed("--since", "main", "--only", "catalog")) == 2


def test_later_work_on_the_ref_does_not_count(repo):
    repo.git("branch", "work")
    repo.edit("shop/cart.py", "50", "60").commit().git("switch", "work")
    assert places(repo) == set()


def test_a_renamed_file_has_only_its_edits(repo):
    repo.git("mv", "shop/cart.py", "shop/le panier é.py")
    repo.edit("shop/le panier é.py", "50", "60")
    assert places(repo) == {("shop/le panier é.py", 2)}


def test_moved_lines_new_line_ends_and_ignored_files_are_no_change(repo):
    moved = ("# A remark.\n" + CART).replace("\n", "\r\n")
    assert (
        places(repo.write({"shop/cart.py": moved, ".gitignore": "built.py", "shop/built.py": "A = 1\n"}))
        == set()
    )


def test_a_project_in_a_subfolder_of_its_repository(shop):
    Project(shop.write(BLANK).root.parent).commit()
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    assert places(shop.edit("shop/basket.py", "return 0", "return 1")) == {("shop/basket.py", 8)}


def test_old_survivors_do_not_fail_the_gate(red):
    ran = (
        red.commit().edit("shop/cart.py", "return 0", "return 0  # exact").expect(0, "run", "--since", "main")
    )
    assert ran.headline.startswith("The gate passed for part of the project (changes since main)")
    assert red.verdicts() == {"0 → 1": "caught"}


def test_an_empty_scope_says_so_and_exits_0(repo):
    assert repo.expect(0, "run", "--since", "main").headline.endswith("there are no mutants to test.")


@pytest.mark.parametrize("ref", ["mian", "--all", "main..main", "main:shop", ""])
def test_an_unknown_ref(repo, ref):
    assert f"git knows no commit named {ref}" in repo.refusal("run", f"--since={ref}")


def test_a_shallow_clone(repo, tmp_path):
    repo.git("switch", "--create", "work")
    repo.edit("shop/cart.py", "50", "60").commit()
    repo.git("clone", "--depth=1", "--no-single-branch", repo.root.as_uri(), tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    for ref in ("HEAD~1", "origin/main"):
        assert "git fetch --unshallow" in clone.refusal("run", "--since", ref)
    clone.git("fetch", "--unshallow")
    assert places(clone, "origin/main") == {("shop/cart.py", 2)}


def test_without_a_repository_or_git(shop):
    ceiling = {"GIT_CEILING_DIRECTORIES": str(shop.root.parent)}
    assert "needs a git repository" in shop.refusal("run", "--since", "main", **ceiling)
    assert "needs git, which is not on the PATH" in shop.refusal("run", "--since", "main", PATH="")


def test_an_old_text_that_git_cannot_read_is_an_error(repo):
    blob = repo.git("rev-parse", "main:tests/test_cart.py").strip()
    repo.git("switch", "--create", "work")
    repo.edit("tests/test_cart.py", "assert ", "").commit()
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert "git cat-file failed" in repo.refusal("run", "--since", "main")


def test_a_submodule_that_git_cannot_read_is_an_error(repo, tmp_path):
    library = Project(tmp_path / "library").write({"due.txt": "8"}).commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "library")
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},library")
    repo.git("commit", "--message=A commit that the submodule lacks")
    assert "failed" in repo.refusal("list", "--since", "main")
    repo.git("rm", "--force", "library")
    assert "the submodule library" in repo.refusal("list", "--since", "main")


def test_the_copy_of_the_ref_has_its_files_links_and_modes(empty, tmp_path):
    empty.write({"edited": "old", "bin/gone": "#!", "file": "", "a": "A", "b": "B"})
    (empty.root / "bin/gone").chmod(0o755)
    (empty.root / "link").symlink_to("a")
    empty.commit().git("rm", "bin/gone", "link", "file")
    empty.write({"edited": "new", "added/deep/file": "", "file/now a folder": ""})
    for link in ("link", "new link"):
        (empty.root / link).symlink_to("b")

    copy = survey(empty.root, ()).copy_to(tmp_path / "copy")
    old = restored(copy, GitDiff(empty.root, "main"), empty.root)
    assert (sorted(old.files), old.folders) == (["a", "b", "bin/gone", "edited", "file"], ("bin",))
    assert old.links == {"link": "a"}
    assert [(old.root / file).read_text() for file in ("edited", "link")] == ["old", "A"]
    assert os.access(old.root / "bin/gone", os.X_OK)
