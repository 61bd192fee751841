"""What is packed for a cluster: a git-ignored file's contents go only if the run reads it."""

import pytest

from doubleunder.errors import IncompleteError, InputError
from doubleunder.project.copy import survey
from doubleunder.project.parcel import pack
from tests.harness.cli.support import Project, laid_out, under

SECRET = "A secret."
FILES = {"app.py": "Code.", ".gitignore": ".env\n_*.py\n", ".env": SECRET, "_version.py": "A version."}


def unpacked(tmp_path, top, root, needed=()):
    """Return the parcel, and the text of each file in it by its name from the top."""
    parcel = pack(survey(root.root, (), top.root), needed)
    _, folder = parcel.unpack(tmp_path / "unpacked")
    files = (path for path in folder.rglob("*") if path.is_file())
    return parcel, {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("in_git", [True, False])
def test_an_ignored_file_that_is_not_read_becomes_an_empty_one(tmp_path, in_git):
    top, _ = laid_out(tmp_path, FILES)
    if in_git:
        top.commit().write({"new.py": "Untracked."})
    parcel, texts = unpacked(tmp_path, top, top, {"app.py", "_version.py"})
    assert (parcel.ignored_but_sent, parcel.withheld) == (("_version.py",), {".env"})
    assert texts == FILES | {".env": ""} | ({"new.py": "Untracked."} if in_git else {})


def test_files_around_the_project(tmp_path):
    around = {
        ".gitignore": "*.key\n",
        "a.key": SECRET,
        "b.key": "Read.",
        ".env": SECRET,
        "notes.md": "Notes.",
    }
    top, app = laid_out(tmp_path, under("app", FILES) | around, "app")
    parcel, texts = unpacked(tmp_path, top.commit(), app, {"../b.key"})
    assert parcel.ignored_but_sent == ("../b.key",)
    assert {name: texts[name] for name in around} == around | {"a.key": "", ".env": ""}


@pytest.mark.parametrize("is_submodule", [True, False])
def test_an_inner_repository_has_its_own_rules(tmp_path, is_submodule):
    top, inner = laid_out(tmp_path, under("inner", FILES) | {"README": ""}, "inner")
    inner.commit()
    top.commit() if is_submodule else top.git("init")
    _, texts = unpacked(tmp_path, top, top)
    assert (texts["inner/app.py"], texts["inner/.env"]) == ("Code.", "")


def test_of_a_project_that_is_ignored_whole_only_what_is_read_is_sent(tmp_path):
    top, app = laid_out(tmp_path, under("app", FILES) | {".gitignore": "app\n"}, "app")
    parcel, texts = unpacked(tmp_path, top.commit(), app, {"app.py"})
    assert parcel.ignored_but_sent == ("app.py",)
    assert {name for name, text in texts.items() if text} == {".gitignore", "app/app.py"}


def test_no_bytecode_is_sent(tmp_path):
    top, _ = laid_out(
        tmp_path, FILES | {"__pycache__/_version.cpython-311-pytest-9.2.0.pyc": "0123\3" + SECRET}
    )
    assert unpacked(tmp_path, top, top)[1].keys() == FILES.keys()


def test_if_the_reads_are_not_known_an_ignored_file_is_refused(tmp_path):
    project = Project(tmp_path).write(FILES)
    with pytest.raises(InputError, match=r"such as \.env\. List them under tool\.doubleunder\.ignore"):
        pack(survey(project.root, ()), None)
    assert not pack(survey(project.root, (".env", "_version.py")), None).withheld


def test_if_git_fails_nothing_is_packed(tmp_path):
    project = Project(tmp_path).write(FILES | {".git": "gitdir: gone\n"})
    with pytest.raises(IncompleteError, match="git can't say which files it ignores"):
        pack(survey(project.root, ()), ())
