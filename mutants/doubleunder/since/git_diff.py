"""The files and lines that differ from a git ref, committed or not."""

import difflib
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from doubleunder.errors import InputError
from doubleunder.project import layout
from doubleunder.project.git import git

Block = tuple[str, int, int, int, int]  # as difflib's opcodes


class _Blob(NamedTuple):
    checkout: Path
    name: str | None  # as `commit:path`; None if the whole submodule is new


class Changes:
    """Compares with the commit where HEAD left the ref, so that later work on the ref doesn't count.

    Names are from the project's root, and cover its whole repository.
    """

    def __init__(self, root: Path, ref: str) -> None:
        self.root = root
        try:
            probe = git(root, "rev-parse", "--show-toplevel")
        except FileNotFoundError as error:
            raise InputError("--since needs git, which is not on the PATH.") from error
        if probe.returncode:
            raise InputError(
                f"--since needs a git repository at {root}. Git says:\n{os.fsdecode(probe.stderr)}"
            )
        top = Path(os.fsdecode(probe.stdout).removesuffix("\n")).resolve()
        shallow = _answer(root, "rev-parse", "--is-shallow-repository") == "true"
        advice = " This clone is shallow: fetch the history, with `git fetch --unshallow`." if shallow else ""
        if not (commit := _answer(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")):
            raise InputError(f"--since: git knows no commit named {ref or repr(ref)}.{advice}")
        if not (base := _answer(root, "merge-base", commit, "HEAD")):
            raise InputError(f"--since: {ref} and HEAD have no commit in common.{advice}")
        self._blobs = {layout.from_root(root, path): blob for path, blob in _differing(top, base)}
        renames = _listed(
            root, "diff-index", "--relative", "--name-status", "-z", "-M", "--diff-filter=R", base, "--"
        )
        self.old_names = dict(zip(renames[2::3], renames[1::3], strict=True))
        self.at_ref: Callable[[str], bytes | None] = cache(self._at_ref)
        self._blocks = cache(self._compare)

    @property
    def files(self) -> list[str]:
        """All that may be new, changed or gone."""
        return sorted(self._blobs)

    def now(self, file: str) -> bytes | None:
        return (self.root / file).read_bytes() if (self.root / file).is_file() else None

    def before(self, file: str) -> bytes:
        """Under its old name, if it has moved. Empty for a new file."""
        return self.at_ref(self.old_names.get(file, file)) or b""

    def touch(self, file: str) -> bool:
        """True too of a file that only lost lines, or has gone."""
        return file in self._blobs and self.before(file).splitlines() != (self.now(file) or b"").splitlines()

    def lines(self, file: str) -> set[int]:
        return {line + 1 for _, _, _, start, end in self._blocks(file) for line in range(start, end)}

    def lost_lines(self, file: str) -> set[int]:
        """By their old numbers: the lines of code in each passage that now has fewer."""
        old, new = _code_lines(self.before(file)), _code_lines(self.now(file) or b"")
        passages = (
            (old.intersection(range(start, end)), new.intersection(range(first, last)))
            for _, start, end, first, last in self._blocks(file)
        )
        return {line + 1 for before, after in passages if len(after) < len(before) for line in before}

    def new_number(self, file: str, old_line: int) -> int | None:
        """Where a line is now. None if it has changed or gone."""
        shift = 0
        for _, start, end, _, last in self._blocks(file):
            if start < old_line <= end:
                return None
            shift = last - end if end < old_line else shift
        return old_line + shift

    def _at_ref(self, file: str) -> bytes | None:
        """None if there was no such file."""
        if file not in self._blobs:
            return self.now(file)
        checkout, name = self._blobs[file]
        done = name and git(checkout, "cat-file", "--filters", name)
        return done.stdout if done and not done.returncode else None

    def _compare(self, file: str) -> list[Block]:
        if not self.touch(file):
            return []
        old, new = self.before(file).splitlines(), (self.now(file) or b"").splitlines()
        blocks = difflib.SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes()
        return [block for block in blocks if block[0] != "equal"]


def _differing(checkout: Path, base: str | None) -> Iterator[tuple[Path, _Blob]]:
    """A submodule is compared with the commit that the base records for it."""
    if base is None:
        names = _listed(checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    else:
        status = (
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules=none",
        )
        names = [line[3:] for line in _listed(checkout, *status)]
        names += _listed(
            checkout, "diff-tree", "-r", "--name-only", "-z", "--ignore-submodules=none", base, "HEAD"
        )
    for name in dict.fromkeys(names):
        if ((path := checkout / name) / ".git").exists():
            recorded = base and _answer(checkout, "rev-parse", "--verify", f"{base}:{name}")
            yield from _differing(
                path, recorded and _answer(path, "rev-parse", "--verify", f"{recorded}^{{commit}}")
            )
        else:
            yield path, _Blob(checkout, base and f"{base}:{name}")


def _code_lines(text: bytes) -> set[int]:
    """From 0. Code that is commented out, or has given way to `pass`, is as good as deleted."""
    codes = (line.partition(b"#")[0].strip() for line in text.splitlines())
    return {number for number, code in enumerate(codes) if code not in (b"", b"pass", b"...")}


def _answer(folder: Path, *arguments: str) -> str | None:
    done = git(folder, *arguments)
    return None if done.returncode else done.stdout.decode().strip()


def _listed(folder: Path, *arguments: str) -> list[str]:
    """A failure must not read as no change."""
    if (done := git(folder, *arguments)).returncode:
        raise InputError(f"--since: git {arguments[0]} failed:\n{os.fsdecode(done.stderr)}")
    return os.fsdecode(done.stdout).split("\0")[:-1]
