"""Keeps a worker's own copy of the project and its temporary folder, which can be edited and wound back."""

import contextlib
import glob
import itertools
import math
import os
import posixpath
import shutil
import stat
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.util import cache_from_source
from pathlib import Path

from doubleunder.project.copy import Project
from doubleunder.project.git import lend_history
from doubleunder_worker.protocol import BYTECODE, GuardRules
from doubleunder_worker.system.inotify import Activity, Watch
from doubleunder_worker.wire import encode

Signature = tuple[int, ...]  # what tells that a file, folder or link has changed; it starts with the mode
OUTPUT_TAIL_BYTES = 6000
CACHE = "__pycache__"
MAX_REMEMBERED_BYTES = 64 * 2**20
# Each edit gets a date of its own, in whole seconds, or bytecode cached for one could be taken for another's.
_dates = itertools.count(int(time.time()) + 2)


@dataclass(frozen=True)
class Saved:
    """Says how to put one file, folder or link back."""

    signature: Signature
    # A Path is a file to copy from, bytes are a file's content, a str is a link's destination, and None is a folder.
    content: Path | bytes | str | None


class Workdir:
    """This is one copy of the project, with a record of the state to restore after each trial.

    The paths in that record are relative to `area`.
    """

    def __init__(self, pristine: Project, original: Path, area: Path) -> None:
        self.pristine = pristine
        self.area = area  # holds the copy and the temporary folder
        self.home = area.with_suffix(".own")  # holds our own files, such as the log
        self.home.mkdir()
        self.log, self.output = self.home / "log", self.home / "output"
        self.project = f"p/{pristine.place}"
        self.root, self.tmp = self.area / self.project, self.area / "t"  # short, as sockets' paths must be
        self.top = pristine.copy_to(self.area / "p").top
        for folder in pristine.repositories:
            lend_history(original / folder, self.root / folder)
        self.tmp.mkdir()
        self.watch = Watch(str(self.area))
        self.watch.add("")
        self.saved: dict[str, Saved] = {}
        files = (*pristine.files, *pristine.around)
        self._names = {posixpath.normpath(f"{self.project}/{file}"): file for file in files}
        self._save({name: pristine.root / file for name, file in self._names.items()}, math.inf)
        self.initial = dict(self.saved)
        # The project's files that were opened during the latest `edited` block, or None if that isn't known.
        self.opened: frozenset[str] | None = frozenset()

    @contextlib.contextmanager
    def edited(self, files: Mapping[str, bytes]) -> Iterator[None]:
        """Give these files new contents for the block. Afterwards everything is as it was at the last `mark`."""
        caches = (Path(cache_from_source(self.root / file)) for file in files)
        bytecode = {cache: cache.read_bytes() for cache in caches if cache.exists()}
        for file, content in files.items():
            mode, _, own_date, _ = self.saved[f"{self.project}/{file}"].signature
            date = next(second for second in _dates if second != own_date // 10**9)
            self._write(self.root / file, content, mode, date * 10**9)
        self._drain()
        yield
        changed, opened = self._drain()
        prefix = f"{self.project}/"
        self.opened = (
            None if opened is None else frozenset(self._names[name] for name in opened & self._names.keys())
        )
        self._rewind(None if changed is None else changed | {prefix + file for file in files})
        # Restore the edited files' bytecode too, or the next trial would have to compile them.
        for cache, content in bytecode.items():
            with contextlib.suppress(OSError):
                if cache.read_bytes() != content:
                    _overwrite(cache, content)
        self._drain()

    def start_log(self, rules: GuardRules | None) -> None:
        """Empty the log for the next run, and put first in it the rules that the guard is to hold that run to."""
        _overwrite(self.log, encode(rules))

    def end_of_output(self) -> str:
        """Return the last of what the latest process here has printed."""
        with self.output.open("rb") as output:
            output.seek(max(output.seek(0, os.SEEK_END) - OUTPUT_TAIL_BYTES, 0))
            return output.read().decode(errors="replace")

    def mark(self) -> bool:
        """Take what a fork server has written so far as the state to go back to. Return False if it is too much."""
        return self._drain().changed == set() or self._save({})

    def reset(self) -> None:
        """Make the copy as it was when it was new."""
        self.saved = dict(self.initial)
        self._rewind(None)
        self._drain()

    def close(self) -> None:
        self.watch.close()
        remove(self.area)
        remove(self.home)

    def _drain(self) -> Activity:
        """Return what has happened here since the last call.

        Cached bytecode may stay, so writing it is no change, and opening it counts as opening its source.
        """
        changed, opened = self.watch.drain()
        if changed is None or opened is None:
            return Activity(None, None)
        caches = [name for name in changed if name.endswith(CACHE)]
        for name in caches:
            self.watch.add(name)
        return Activity(
            None if caches else {name for name in changed if not BYTECODE.search(name)},
            {BYTECODE.sub(r"\1.py", name) for name in opened},
        )

    def _save(self, copies: Mapping[str, Path], most_bytes: float = MAX_REMEMBERED_BYTES) -> bool:
        """Record how everything is now, unless it takes too many bytes. `copies` has files kept elsewhere."""
        saved, size = {}, 0
        for name, signature in _scan(str(self.area)).items():
            mode, path = signature[0], self.area / name
            if stat.S_ISDIR(mode):
                self.watch.add(name)
                saved[name] = Saved(signature, None)
            elif name in self.saved and self.saved[name].signature == signature:
                saved[name] = self.saved[name]
            elif name in copies or stat.S_ISLNK(mode):
                saved[name] = Saved(signature, copies.get(name) or os.readlink(path))
            elif stat.S_ISREG(mode) and (size := size + signature[1]) <= most_bytes:
                saved[name] = Saved(signature, path.read_bytes())
            else:
                return False
        self.saved = saved
        self._drain()
        return True

    def _rewind(self, changed: set[str] | None) -> None:
        """Restore the `changed` paths to their saved state, or if that is None, scan the whole copy for changes.

        A scan takes longer than a trial, so it is kept for when the changes aren't known or include a saved folder.
        """
        try:
            now, saved = self._compare(changed)
        except PermissionError:
            _unlock(self.area)
            now, saved = self._compare(None)
        for name, signature in now.items():
            kept = self.saved.get(name)
            is_new = kept is None and not name.endswith(CACHE)
            is_other_kind = kept is not None and stat.S_IFMT(kept.signature[0]) != stat.S_IFMT(signature[0])
            if is_new or is_other_kind:
                remove(self.area / name)
        for name in saved:
            if now.get(name) != self.saved[name].signature:
                self._restore(name)
        # Drop the bytecode of modules that a test wrote. Python would take it for that of a later module with the
        # same name and size, written in the same second.
        for name in {name for name in changed or now if name.endswith(".py") and name not in self.initial}:
            for cache in (self.area / name).parent.glob(f"{CACHE}/{glob.escape(Path(name).stem)}.*.pyc"):
                cache.unlink()

    def _compare(self, changed: set[str] | None) -> tuple[dict[str, Signature], list[str]]:
        """Return what is there now, and the names of what should be there. Parents come before their contents."""
        if changed is None or any(self._is_saved_folder(name) for name in changed):
            return _scan(str(self.area)), list(self.saved)
        now = {}
        for name in sorted(changed):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                now[name] = _signature(os.lstat(f"{self.area}/{name}"))
        return now, [name for name in changed if name in self.saved]

    def _is_saved_folder(self, name: str) -> bool:
        return not name or (name in self.saved and self.saved[name].content is None)

    def _restore(self, name: str) -> None:
        entry, path = self.saved[name], self.area / name
        if entry.content is None:
            path.mkdir(exist_ok=True)
            path.chmod(entry.signature[0])
            self.watch.add(name)
        elif isinstance(entry.content, str):
            path.unlink(missing_ok=True)
            path.symlink_to(entry.content)
        else:
            content = entry.content.read_bytes() if isinstance(entry.content, Path) else entry.content
            self._write(path, content, entry.signature[0], entry.signature[2])
        restored = Saved(_signature(path.lstat()), entry.content)
        self.saved[name] = restored
        if self.initial.get(name) is entry:
            self.initial[name] = restored

    def _write(self, path: Path, content: bytes, mode: int, date_ns: int) -> None:
        """Write a file in place, as a fork server may have it open, but never through a link that a test has made."""
        if path.is_symlink() or not os.access(path, os.W_OK) or path.stat().st_nlink > 1:
            path.unlink(missing_ok=True)
        _overwrite(path, content)
        path.chmod(mode)
        os.utime(path, ns=(date_ns, date_ns))


def remove(path: Path) -> None:
    """Remove a file, link or folder, whatever permissions a test has left on it."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
        if path.exists():
            _unlock(path)
            shutil.rmtree(path)
    elif os.path.lexists(path):
        if not os.access(path.parent, os.W_OK):
            path.parent.chmod(path.parent.stat().st_mode | stat.S_IRWXU)
        path.unlink()


def _overwrite(path: Path, content: bytes) -> None:
    """Replace a file's content without emptying it first, which would make ext4 write it to the disk at once."""
    with open(path, "r+b" if path.exists() else "wb") as file:
        file.write(content)
        file.truncate()


def _unlock(folder: Path) -> None:
    """Give us back the right to list and empty these folders, which a test of permission errors may have taken."""
    folder.chmod(stat.S_IRWXU)
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            _unlock(Path(entry.path))
        elif sys.platform == "win32" and not entry.is_symlink():  # which won't remove a read-only file
            os.chmod(entry.path, stat.S_IWRITE)


def _scan(folder: str, prefix: str = "") -> dict[str, Signature]:
    """Return the signature of everything below the folder but bytecode, parents first."""
    found: dict[str, Signature] = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            if BYTECODE.search(name := prefix + entry.name):
                continue
            found[name] = _signature(entry.stat(follow_symlinks=False))
            if entry.is_dir(follow_symlinks=False):
                found.update(_scan(entry.path, name + "/"))
    return found


def _signature(status: os.stat_result) -> Signature:
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
