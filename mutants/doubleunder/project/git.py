"""A project's git repository: asking git about it, and lending its history to a copy."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

# Set in a git hook, these would lead the git of any copy back to the real repository.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
SHARED_STATE = ("config", "packed-refs", "shallow", "refs", "reftable", "info")
OWN_STATE = ("HEAD", "index", "sharedindex.*")


def git(folder: Path, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """For questions: it leaves the index as it is. Raises FileNotFoundError without git."""
    variables = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, cwd=folder, env=variables, input=given, capture_output=True, check=False)


def ignored(root: Path, files: Iterable[str]) -> set[str]:
    """Those that git would leave out of a commit. There are none outside a repository."""
    try:
        done = git(root, "check-ignore", "-z", "--stdin", given=os.fsencode("\0".join(files)))
    except FileNotFoundError:
        return set()
    return set(os.fsdecode(done.stdout).split("\0")) - {""}


def tracks(folder: Path) -> bool:
    """Whether git tracks any file in it."""
    try:
        return bool(git(folder, "ls-files").stdout)
    except FileNotFoundError:
        return False


def lend_history(checkout: Path, copy: Path) -> None:
    """Gives the copy of a clone, a worktree or a submodule a repository of its own, which borrows the objects."""
    own, borrowed = _followed(checkout / ".git"), copy / ".git"
    shared = _followed(own / "commondir") if (own / "commondir").is_file() else own
    if not (shared / "objects").is_dir():
        return
    (borrowed / "objects/info").mkdir(parents=True)
    (borrowed / "objects/info/alternates").write_bytes(os.fsencode(shared / "objects") + b"\n")
    for source in (
        *(shared / name for name in SHARED_STATE),
        *(path for name in OWN_STATE for path in own.glob(name)),
    ):
        if source.is_dir():
            shutil.copytree(source, borrowed / source.name, ignore=shutil.ignore_patterns("*.lock"))
        elif source.is_file():
            shutil.copy2(source, borrowed / source.name)
    with (borrowed / "config").open("a", encoding="utf-8") as settings:  # the last value of a key counts
        settings.write("\n[core]\nbare = false\nworktree = ..\nfsmonitor = false\n")


def _followed(path: Path) -> Path:
    """A folder, or the one that a file names."""
    if not path.is_file():
        return path.resolve()
    return (path.parent / os.fsdecode(path.read_bytes()).removeprefix("gitdir:").strip()).resolve()
