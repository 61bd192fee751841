"""Asks git which files and lines differ from a ref, whether or not the work is committed.

A git command that fails is always an error. Taken for "no such file", it would make a weakened test look new.
"""

import difflib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from doubleunder.errors import DoubleunderError, Exit, InputError
from doubleunder.project import layout
from doubleunder.project.git import git

# The modes that git records for the entries of a tree.
EXECUTABLE, LINK, SUBMODULE = "100755", "120000", "160000"
UNCOMMITTED = (
    "status",
    "--porcelain",
    "-z",
    "--untracked-files=all",
    "--no-renames",
    "--ignore-submodules=none",
)
COMMITTED = ("diff-tree", "-r", "--name-only", "-z", "--ignore-submodules=none")
RENAMED = ("diff-index", "--relative", "--name-status", "-z", "-M", "--diff-filter=R")


class GitError(DoubleunderError):
    """Reports that a git command has failed. It isn't an InputError, since callers catch some of those and go on."""

    status = Exit.USAGE


@dataclass(frozen=True)
class _OldFile:
    """Says where git keeps a file as it was at the ref."""

    checkout: Path  # the repository, or the submodule that holds it
    name: str  # as `commit:path`
    mode: str


class _Hunk(NamedTuple):
    """Holds the line numbers, in each version, of a run of lines that differs."""

    old: range
    new: range


class GitDiff:
    """Holds the differences between the working tree and the merge base of HEAD and a ref.

    Later work on the ref doesn't count. The whole repository is covered, and files are named from the project's
    root, so the name of one outside the project starts with `..`.
    """

    def __init__(self, root: Path, ref: str) -> None:
        self.root, self.ref = root, ref
        top = _top_of_repository(root)
        base = _merge_base(root, ref)
        self._old_files = {layout.from_root(root, path): old for path, old in _differing_files(top, base)}
        self.files = sorted(self._old_files)  # every file that may be new, changed or gone
        renames = _ask_for_list(root, *RENAMED, base, "--")  # a status, an old name and a new name for each
        self._old_names = dict(zip(renames[2::3], renames[1::3], strict=True))
        self._new_names = {old: new for new, old in self._old_names.items()}
        self.at_ref = cache(self._at_ref)
        self._hunks = cache(self._find_hunks)

    def now(self, file: str) -> bytes | None:
        """Return the file's present content, or None if there is no such file."""
        path = self.root / file
        return path.read_bytes() if path.is_file() else None

    def mode_at_ref(self, file: str) -> str | None:
        """Return git's mode for one of the differing files, or None if it is new."""
        old = self._old_files[file]
        return old.mode if old else None

    def is_link(self, file: str) -> bool:
        """Say whether one of the differing files is a symbolic link, or was one at the ref."""
        return self.mode_at_ref(file) == LINK or (self.root / file).is_symlink()

    def has_changed_mode(self, file: str) -> bool:
        """Say whether one of the differing files has become executable, or has stopped being so."""
        return (self.mode_at_ref(file) == EXECUTABLE) != os.access(self.root / file, os.X_OK)

    def old_name(self, file: str) -> str:
        return self._old_names.get(file, file)

    def new_name(self, old_file: str) -> str:
        return self._new_names.get(old_file, old_file)

    def old_text(self, file: str) -> bytes:
        """Return what the file held at the ref, under its old name if it was renamed. A new file held nothing."""
        return self.at_ref(self.old_name(file)) or b""

    def has_changed_lines(self, file: str) -> bool:
        """Say whether the file has gained, lost or changed a line. A change of line ends doesn't count."""
        if file not in self._old_files:
            return False
        return self.old_text(file).splitlines() != (self.now(file) or b"").splitlines()

    def changed_lines(self, file: str) -> set[int]:
        """Return the numbers of the lines that are new or edited."""
        return {line for hunk in self._hunks(file) for line in hunk.new}

    def lost_lines(self, file: str) -> set[int]:
        """Return the old numbers of the lines of code in every hunk that now has fewer lines of code."""
        if not self._hunks(file):
            return set()
        old_code, new_code = _code_lines(self.old_text(file)), _code_lines(self.now(file) or b"")
        lost: set[int] = set()
        for hunk in self._hunks(file):
            before, after = old_code.intersection(hunk.old), new_code.intersection(hunk.new)
            if len(after) < len(before):
                lost |= before
        return lost

    def new_line_number(self, file: str, old_line: int) -> int | None:
        """Return where a line of the old text is now, or None if it has changed or gone."""
        shift = 0
        for hunk in self._hunks(file):
            if old_line in hunk.old:
                return None
            if hunk.old.stop <= old_line:
                shift = hunk.new.stop - hunk.old.stop
        return old_line + shift

    def _at_ref(self, file: str) -> bytes | None:
        """Return what a checkout of the ref has under this name, or None if it has no such file."""
        if file not in self._old_files:
            return self.now(file)
        old = self._old_files[file]
        return _ask(old.checkout, "cat-file", "--filters", old.name) if old else None

    def _find_hunks(self, file: str) -> list[_Hunk]:
        if not self.has_changed_lines(file):
            return []
        old, new = self.old_text(file).splitlines(), (self.now(file) or b"").splitlines()
        opcodes = difflib.SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes()
        return [
            _Hunk(range(old_start + 1, old_end + 1), range(new_start + 1, new_end + 1))
            for kind, old_start, old_end, new_start, new_end in opcodes
            if kind != "equal"
        ]


def _top_of_repository(root: Path) -> Path:
    try:
        answer = git(root, "rev-parse", "--show-toplevel")
    except FileNotFoundError as error:
        raise InputError("--since needs git, which is not on the PATH.") from error
    if answer.returncode:
        raise InputError(f"--since needs a git repository at {root}. Git says:\n{os.fsdecode(answer.stderr)}")
    return Path(os.fsdecode(answer.stdout).removesuffix("\n")).resolve()


def _merge_base(root: Path, ref: str) -> str:
    """Return the commit where HEAD's history branched off from the ref's."""
    is_shallow = _ask(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    advice = " This clone is shallow: fetch the history, with `git fetch --unshallow`." if is_shallow else ""

    def find_commit(arguments: tuple[str, ...], complaint: str) -> str:
        answer = git(root, *arguments)
        if answer.returncode:
            raise InputError(f"--since: {complaint}.{advice}\n{os.fsdecode(answer.stderr)}".rstrip())
        return answer.stdout.decode().strip()

    commit = find_commit(
        ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}"),
        f"git knows no commit named {ref or repr(ref)}",
    )
    return find_commit(("merge-base", commit, "HEAD"), f"git finds no commit that {ref} and HEAD share")


def _differing_files(checkout: Path, base: str | None) -> Iterator[tuple[Path, _OldFile | None]]:
    """Yield each file that may differ from the commit `base`, with its old version if it had one.

    A submodule is compared with the commit that `base` records for it. A new one has no `base`.
    """
    if base is None:
        names = _ask_for_list(checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    else:
        names = [line[3:] for line in _ask_for_list(checkout, *UNCOMMITTED)]  # after two letters and a space
        names += _ask_for_list(checkout, *COMMITTED, base, "HEAD")
    tree = _tree(checkout, base) if base and names else {}
    for name in dict.fromkeys(name.rstrip("/") for name in names):
        path = checkout / name
        mode, object_id = tree.get(name, (None, None))
        if (path / ".git").exists() and not path.is_symlink():
            yield from _differing_files(path, object_id if mode == SUBMODULE else None)
        elif mode != SUBMODULE:
            yield path, _OldFile(checkout, f"{base}:{name}", mode) if mode else None
        # An empty folder is a submodule that isn't checked out.
        elif not path.is_dir() or any(path.iterdir()):
            raise InputError(
                f"--since can't read what the submodule {name} held, as it has been removed. "
                "Run the gate without --since."
            )


def _tree(checkout: Path, commit: str) -> dict[str, tuple[str, str]]:
    """Return the mode and the object id of every file in a commit, by its name."""
    entries = {}
    for line in _ask_for_list(checkout, "ls-tree", "-r", "-z", commit):
        details, _, name = line.partition("\t")
        mode, _, object_id = details.split()
        entries[name] = mode, object_id
    return entries


def _code_lines(text: bytes) -> set[int]:
    """Return the numbers of the lines that do something. A comment, `pass` or `...` is as good as deleted."""
    codes = (line.partition(b"#")[0].strip() for line in text.splitlines())
    return {number for number, code in enumerate(codes, 1) if code not in (b"", b"pass", b"...")}


def _ask(checkout: Path, *arguments: str) -> bytes:
    answer = git(checkout, *arguments)
    if answer.returncode:
        raise GitError(f"--since: git {arguments[0]} failed in {checkout}:\n{os.fsdecode(answer.stderr)}")
    return answer.stdout


def _ask_for_list(checkout: Path, *arguments: str) -> list[str]:
    """Run a git command that ends each item of its output with a null byte."""
    return os.fsdecode(_ask(checkout, *arguments)).split("\0")[:-1]
