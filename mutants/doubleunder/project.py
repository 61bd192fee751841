"""The files that make up a project, and faithful copies of them."""

import codecs
import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from doubleunder import config
from doubleunder.errors import InputError
from doubleunder.files import layout
from doubleunder.files.ownership import is_report, write_whole

STATE_FOLDER = ".doubleunder"
MAX_FILES = 200_000
MAX_BYTES = 2 * 2**30
CACHES = frozenset(
    {STATE_FOLDER, "__pycache__", ".git", ".hg", ".svn", ".tox", ".nox", ".hypothesis", ".coverage"}
    | {".pytest_cache", ".mypy_cache", ".ruff_cache", ".import_linter_cache"}
)
CHECKED_HASH = b"\3"  # the flags in a bytecode file
GIT_STATE = ("HEAD", "config", "index", "packed-refs", "shallow")


@dataclass(frozen=True)
class Project:
    root: Path
    folders: tuple[str, ...]
    files: tuple[str, ...]  # git-ignored ones too, since tests may need them
    links: dict[str, str]

    def copy_to(self, target: Path) -> "Project":
        target.mkdir(parents=True)
        for folder in self.folders:
            (target / folder).mkdir()
        for file in self.files:
            shutil.copy2(self.root / file, target / file)
        if config.FILE in self.files:
            _drop_byte_order_mark(target / config.FILE)
        for link, destination in self.links.items():
            (target / link).symlink_to(destination)
        copy = Project(target, self.folders, self.files, self.links)
        copy.take_test_bytecode(self.root)
        return copy

    def take_test_bytecode(self, other: Path) -> None:
        """Rewriting assertions can take longer than running them. From 9.2, pytest checks what it has cached
        against the source's hash and corrects its path, so that is right in any copy."""
        for folder in {os.path.dirname(file) for file in self.files if file.endswith(".py")}:
            for cached in (other / folder / "__pycache__").glob("*-pytest-*.pyc"):
                with contextlib.suppress(OSError):
                    if (content := cached.read_bytes())[4:5] == CHECKED_HASH:
                        write_whole(self.root / cached.relative_to(other), content)

    def hashes(self) -> dict[str, str]:
        return {file: _hash(self.root / file) for file in self.files}


def survey(root: Path, ignore: tuple[str, ...]) -> Project:
    folders, files, links, size = [], [], {}, 0
    for name, entry in _walk(root, "", ignore):
        if entry.is_symlink():
            links[name] = _link_destination(root, Path(entry.path))
        elif entry.is_dir():
            folders.append(name)
        elif entry.is_file() and not is_report(Path(entry.path)):
            files.append(name)
            size += entry.stat().st_size
        if len(files) + len(folders) > MAX_FILES or size > MAX_BYTES:
            raise InputError(
                f"The project is too large to copy: the limit of {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB "
                f"was passed at {name}. List what the tests don't need under tool.doubleunder.ignore."
            )
    return Project(root, tuple(folders), tuple(files), links)


def lend_history(root: Path, target: Path) -> None:
    """Give a copy a repository of its own that borrows the project's objects, for tests that ask git."""
    git, borrowed = root / ".git", target / ".git"
    if not (git / "refs").is_dir():
        return
    shutil.copytree(git / "refs", borrowed / "refs", ignore=shutil.ignore_patterns("*.lock"))
    for name in GIT_STATE:
        if (git / name).is_file():
            shutil.copy2(git / name, borrowed / name)
    (borrowed / "objects/info").mkdir(parents=True)
    (borrowed / "objects/info/alternates").write_bytes(os.fsencode(git / "objects") + b"\n")


def _walk(root: Path, prefix: str, ignore: tuple[str, ...]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    try:
        entries = sorted(os.scandir(root / prefix), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{prefix}: {error.strerror}. List it under tool.doubleunder.ignore.") from error
    for entry in entries:
        name = prefix + entry.name
        if entry.name in CACHES or (ignore and config.matches(name, ignore)):
            continue
        if not entry.is_dir(follow_symlinks=False):
            yield name, entry
        elif not any(os.path.exists(f"{entry.path}/{mark}") for mark in ("pyvenv.cfg", "conda-meta")):
            yield name, entry
            yield from _walk(root, name + "/", ignore)


def _link_destination(root: Path, link: Path) -> str:
    """A link within the project must lead within the copy, and any other to the same place as before."""
    real = os.path.realpath(link)
    return real if layout.relative(root, link) is None else os.path.relpath(real, link.parent)


def _drop_byte_order_mark(path: Path) -> None:
    """pytest refuses TOML that starts with one."""
    if (data := path.read_bytes()).startswith(codecs.BOM_UTF8):
        write_whole(path, data.removeprefix(codecs.BOM_UTF8))


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
