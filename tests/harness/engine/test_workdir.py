"""A worker's copy is the same after a trial as before it, whatever the trial did."""

import contextlib
import shutil

import pytest

from doubleunder.engine.execute.workdir import Workdir
from doubleunder.project.copy import survey
from tests.harness.support import write

DAMAGE = {
    "nothing": lambda root: None,
    "a new file": lambda root: (root / "pkg/new.txt").write_text("x"),
    "a new folder": lambda root: write(root, {"deep/er/new.txt": "x"}),
    "a changed file": lambda root: (root / "data/a.txt").write_text("b"),
    "a changed mode": lambda root: (root / "data/a.txt").chmod(0o400),
    "a deleted file": lambda root: (root / "data/a.txt").unlink(),
    "a deleted folder": lambda root: shutil.rmtree(root / "data"),
    "a moved folder": lambda root: (root / "data").rename(root / "pkg/data"),
    "a locked folder": lambda root: (root / "data").chmod(0),
    "a link for a file": lambda root: (
        (root / "data/a.txt").unlink(),
        (root / "data/a.txt").symlink_to(".."),
    ),
    "a file for a folder": lambda root: (shutil.rmtree(root / "data"), (root / "data").write_text("x")),
}


def contents(root):
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in root.rglob("*")}


@pytest.mark.parametrize("damage", DAMAGE)
def test_it_is_wound_back(tmp_path, damage):
    original = write(tmp_path / "project", {"pkg/core.py": "A = 1\n", "data/a.txt": "a"})
    with contextlib.closing(Workdir(survey(original, ()), original, tmp_path / "area")) as workdir:
        before = contents(workdir.root)
        for _ in range(2):  # what was put back must be watched too
            with workdir.edited({"pkg/core.py": b"A = 2\n"}):
                assert (workdir.root / "pkg/core.py").read_bytes() == b"A = 2\n"
                DAMAGE[damage](workdir.root)
            assert contents(workdir.root) == before
