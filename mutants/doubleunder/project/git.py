"""Asks git about a project, and gives a copy of the project a repository of its own."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Collection
from pathlib import Path

from doubleunder.errors import IncompleteError

# Git sets these for a hook. They would lead the git of any copy back to the real repository.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
SHARED_BY_WORKTREES = ("config", "packed-refs", "shallow", "refs", "reftable", "info")
OWN_TO_A_WORKTREE = ("HEAD", "index", "sharedindex.*")


def git(folder: Path, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run a git command that only reads, with `given` as its input. Raises FileNotFoundError if there is no git."""
    variables = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    command = ["git", "--no-optional-locks", *arguments]  # without the option, git may rewrite the index
    return subprocess.run(command, cwd=folder, env=variables, input=given, capture_output=True, check=False)


def ignored(root: Path, files: Collection[str]) -> set[str]:
    """Return those of the files that git is known to ignore. There are none outside a repository."""
    if not files:
        return set()
    try:
        return _names(git(root, "check-ignore", "-z", "--stdin", given=os.fsencode("\0".join(files))))
    except FileNotFoundError:
        return set()


def not_ignored(folder: Path) -> set[Path]:
    """Return the files below a folder that git is known not to ignore, those of any inner repository included.

    Outside a repository, as in an unpacked archive, the `.gitignore` files apply all the same.
    """
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    try:
        if any((outer / ".git").exists() for outer in (folder, *folder.parents)):
            done = git(folder, *listing)
        else:
            with tempfile.TemporaryDirectory() as empty_repository:
                git(folder, "init", "--bare", empty_repository)
                done = git(folder, f"--git-dir={empty_repository}", "--work-tree=.", *listing)
    except FileNotFoundError:
        return set()
    if done.returncode:
        raise IncompleteError(f"git can't say which files it ignores in {folder}: {os.fsdecode(done.stderr)}")
    files = set()
    for name in _names(done):
        path = folder / name
        if not path.is_symlink() and os.path.exists(path / ".git"):
            files |= not_ignored(path)
        else:
            files.add(path)
    return files


def tracks(folder: Path) -> bool:
    """Say whether git tracks any file in the folder."""
    try:
        return bool(git(folder, "ls-files").stdout)
    except FileNotFoundError:
        return False


def lend_history(checkout: Path, copy: Path) -> None:
    """Give the copy of a clone, a worktree or a submodule a repository of its own, which borrows the objects.

    Tests can then ask git about the project, and whatever a mutant has git change stays in the copy.
    """
    own = _git_folder(checkout / ".git")
    shared = _git_folder(own / "commondir") if (own / "commondir").is_file() else own
    if not (shared / "objects").is_dir():
        return
    new = copy / ".git"
    (new / "objects/info").mkdir(parents=True)
    (new / "objects/info/alternates").write_bytes(os.fsencode(shared / "objects") + b"\n")
    state = [shared / name for name in SHARED_BY_WORKTREES]
    state += [path for pattern in OWN_TO_A_WORKTREE for path in own.glob(pattern)]
    for path in state:
        if path.is_dir():
            shutil.copytree(path, new / path.name, ignore=shutil.ignore_patterns("*.lock"))
        elif path.is_file():
            shutil.copy2(path, new / path.name)
    with (new / "config").open("a", encoding="utf-8") as settings:  # the last value of a key counts
        settings.write("\n[core]\nbare = false\nworktree = ..\nfsmonitor = false\n")


def _names(done: subprocess.CompletedProcess[bytes]) -> set[str]:
    return set(os.fsdecode(done.stdout).split("\0")) - {""}


def _git_folder(path: Path) -> Path:
    """Return the path itself if it is a folder, or else the folder that the file there names."""
    if not path.is_file():
        return path.resolve()
    named = os.fsdecode(path.read_bytes()).removeprefix("gitdir:").strip()
    return (path.parent / named).resolve()
