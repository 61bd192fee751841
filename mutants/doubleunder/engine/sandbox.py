"""A worker's own copy of the project and temporary folder, which can be edited and wound back."""

import contextlib
import itertools
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from doubleunder.engine.watch import Watch
from doubleunder.probe import tree
from doubleunder.project import Project, lend_history

MAX_REMEMBERED_BYTES = 64 * 2**20
# Each edit gets a date of its own, in whole seconds, or bytecode cached for one could be taken for another's.
_dates = itertools.count(int(time.time()) + 2)


@dataclass(frozen=True)
class Saved:
    """How to put one entry back."""

    signature: tree.Signature
    content: Path | bytes | str | None  # a file to copy, a file's bytes, a link's destination, or a folder


class Sandbox:
    def __init__(self, pristine: Project, original: Path, scratch: Path) -> None:
        self.pristine = pristine
        self.home = Path(tempfile.mkdtemp(prefix="", dir=scratch))
        self.log = self.home / "log"
        self.area = self.home / "in"
        self.project = f"project/{pristine.root.name}"
        self.root, self.tmp = self.area / self.project, self.area / "tmp"
        pristine.copy_to(self.root)
        lend_history(original, self.root)
        self.tmp.mkdir()
        self.watch = Watch(self.area)
        self.watch.add("")
        self.saved: dict[str, Saved] = {}
        self._save({f"{self.project}/{file}": pristine.root / file for file in pristine.files})
        self.initial = dict(self.saved)
        self.opened: frozenset[str] | None = frozenset()  # project files, during the latest `edited` block

    @contextlib.contextmanager
    def edited(self, files: Mapping[str, bytes]) -> Iterator[None]:
        """Afterwards everything is as it was at the last `mark`, whatever ran inside."""
        for file, content in files.items():
            date = next(_dates)
            self._write(
                self.root / file, content, self.saved[f"{self.project}/{file}"].signature[0], date * 10**9
            )
        self.watch.drain()
        yield
        activity = self.watch.drain()
        prefix = f"{self.project}/"
        names = (name.removeprefix(prefix) for name in activity.opened or ())
        self.opened = None if activity.opened is None else frozenset(names)
        edited = {prefix + file for file in files}
        self._rewind(None if activity.changed is None else activity.changed | edited)
        self.watch.drain()

    def mark(self) -> bool:
        """Keep what a lead has written so far. False if that is too much to put back after each trial."""
        return self.watch.drain().changed == set() or self._save({})

    def reset(self) -> None:
        self.saved = dict(self.initial)
        self._rewind(None)
        self.watch.drain()

    def close(self) -> None:
        self.watch.close()
        remove(self.home)

    def _save(self, copies: Mapping[str, Path]) -> bool:
        saved, size = {}, 0
        for name, signature in tree.scan(str(self.area)).items():
            mode, path = signature[0], self.area / name
            if stat.S_ISDIR(mode):
                self.watch.add(name)
                saved[name] = Saved(signature, None)
            elif name in self.saved and self.saved[name].signature == signature:
                saved[name] = self.saved[name]
            elif name in copies or stat.S_ISLNK(mode):
                saved[name] = Saved(signature, copies.get(name) or os.readlink(path))
            elif stat.S_ISREG(mode) and (size := size + signature[1]) <= MAX_REMEMBERED_BYTES:
                saved[name] = Saved(signature, path.read_bytes())
            else:
                return False
        self.saved = saved
        self.watch.drain()
        return True

    def _rewind(self, changed: set[str] | None) -> None:
        """Looks only at what is known to have changed, as a scan of everything takes longer than a trial."""
        try:
            now, saved = self._compare(changed)
        except PermissionError:
            _unlock(self.area)
            now, saved = self._compare(None)
        for name, signature in now.items():
            kept = self.saved.get(name)
            if kept is None or stat.S_IFMT(kept.signature[0]) != stat.S_IFMT(signature[0]):
                remove(self.area / name)
        for name in saved:
            if now.get(name) != self.saved[name].signature:
                self._restore(name)
        # A test wrote these modules, and may write others of the same size in the same second.
        for name in {name for name in changed or now if name.endswith(".py") and name not in self.initial}:
            remove((self.area / name).parent / "__pycache__")

    def _compare(self, changed: set[str] | None) -> tuple[dict[str, tree.Signature], list[str]]:
        """What is there now, and the names of what should be. Parents come first."""
        if changed is None or any(self._is_saved_folder(name) for name in changed):
            return tree.scan(str(self.area)), list(self.saved)
        now = {}
        for name in sorted(changed):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                now[name] = tree.signature(os.lstat(f"{self.area}/{name}"))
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
        restored = Saved(tree.signature(path.lstat()), entry.content)
        self.saved[name] = restored
        if self.initial.get(name) is entry:
            self.initial[name] = restored

    def _write(self, path: Path, content: bytes, mode: int, date_ns: int) -> None:
        path.unlink(missing_ok=True)  # never write through a link that a test has put here
        path.write_bytes(content)
        path.chmod(mode)
        os.utime(path, ns=(date_ns, date_ns))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
        if path.exists():
            _unlock(path)
            shutil.rmtree(path)
    elif os.path.lexists(path):
        path.parent.chmod(path.parent.stat().st_mode | stat.S_IRWXU)
        path.unlink()


def _unlock(folder: Path) -> None:
    """Tests of permission errors leave folders that can't be listed or emptied."""
    folder.chmod(stat.S_IRWXU)
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            _unlock(Path(entry.path))
