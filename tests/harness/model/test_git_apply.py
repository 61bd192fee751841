"""Git itself takes the diffs. These tests start processes, so they are no suite of the gate."""

import random
import shutil
import subprocess

import pytest

from doubleunder.model.edits import diff
from tests.harness.model.support import AWKWARD_CHANGES, patched

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def assert_git_applies(folder, changes):
    for name, (before, _) in changes.items():
        (folder / name).write_bytes(before.encode())
    patch = "".join(diff(name, *change) for name, change in changes.items())
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)  # or a repository above would be used
    command = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"]
    done = subprocess.run(command, cwd=folder, input=patch.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr
    for name, (_, after) in changes.items():
        assert (folder / name).read_bytes().decode() == after, name


def test_awkward_changes(tmp_path):
    assert_git_applies(tmp_path, {f"{kind}.py": change for kind, change in AWKWARD_CHANGES.items()})


def test_a_name_with_accents(tmp_path):
    assert_git_applies(tmp_path, {"café.py": ("\ufeffé\n", "\ufeffè\n")})


def test_random_changes_among_repeated_lines(tmp_path):
    chance = random.Random(0)

    def text(most):
        return "".join(chance.choices(["\n", "a\n", "a\r\n", "b"], [6, 3, 1, 1], k=chance.randint(0, most)))

    pieces = [(text(10), text(3), text(3), text(10)) for _ in range(500)]
    changes = [(above + old + below, above + new + below) for above, old, new, below in pieces if old != new]
    assert_git_applies(tmp_path, {f"{n}.py": change for n, change in enumerate(changes)})
    for before, after in changes:  # the reader that the gate's suites use agrees with git
        assert patched(before, diff("f.py", before, after)) == after
