"""The lines that differ from a git ref, committed or not."""

import difflib
import os
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

from doubleunder.errors import InputError


class Changes:
    """Compares with the commit where HEAD left the ref, so that later work on the ref doesn't count."""

    def __init__(self, root: Path, ref: str) -> None:
        self.root = root
        if (probe := self._run("rev-parse", "--git-dir")).returncode:
            raise InputError(
                f"--since needs a git repository at {root}. Git says:\n{os.fsdecode(probe.stderr)}"
            )
        shallow = self._git("rev-parse", "--is-shallow-repository") == b"true\n"
        advice = " This clone is shallow: fetch the history, with `git fetch --unshallow`." if shallow else ""
        commit = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if commit is None:
            raise InputError(f"--since: git knows no commit named {ref or repr(ref)}.{advice}")
        base = self._git("merge-base", commit.decode().strip(), "HEAD")
        if base is None:
            raise InputError(f"--since: {ref} and HEAD have no commit in common.{advice}")
        self.base = base.decode().strip()
        self.old_names = self._renames()
        self.lines: Callable[[str], set[int]] = cache(self._lines)
        self.before: Callable[[str], bytes] = cache(self._before)

    def touch(self, file: str) -> bool:
        """True too of a file that only lost lines."""
        old, new = self._versions(file)
        return old != new and bool(old or self._git("check-ignore", "--", file) is None)

    def _versions(self, file: str) -> tuple[list[bytes], list[bytes]]:
        return self.before(file).splitlines(), (self.root / file).read_bytes().splitlines()

    def _before(self, file: str) -> bytes:
        """Empty for a new file."""
        return self._git("cat-file", "blob", f"{self.base}:./{self.old_names.get(file, file)}") or b""

    def _lines(self, file: str) -> set[int]:
        if not self.touch(file):
            return set()
        old, new = self._versions(file)
        blocks = difflib.SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes()
        return {line + 1 for tag, _, _, start, end in blocks if tag != "equal" for line in range(start, end)}

    def _renames(self) -> dict[str, str]:
        # Unlike `git diff`, this never rewrites the user's index.
        listing = self._git(
            "diff-index", "--relative", "--name-status", "-z", "-M", "--diff-filter=R", self.base, "--"
        )
        fields = os.fsdecode(listing or b"").split("\0")
        return dict(zip(fields[2::3], fields[1::3], strict=True))

    def _git(self, *arguments: str) -> bytes | None:
        done = self._run(*arguments)
        return done.stdout if done.returncode == 0 else None

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, check=False)
        except FileNotFoundError as error:
            raise InputError("--since needs git, which is not on the PATH.") from error
