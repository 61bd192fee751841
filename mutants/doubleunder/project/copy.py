"""The files that make up a project and those around it, and faithful copies of them."""

import codecs
import contextlib
import hashlib
import os
import posixpath
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from doubleunder.errors import InputError
from doubleunder.project import config, layout, pytest_settings
from doubleunder.project.layout import is_around
from doubleunder.project.ownership import is_report, write_whole

STATE_FOLDER = ".doubleunder"
MAX_FILES = 200_000
MAX_BYTES = 2 * 2**30
# Around the project, what the suites don't use is copied only while that costs next to nothing.
SPARE_FILES, SPARE_FILES_EACH, SPARE_BYTES_EACH = 1_000, 300, 4 * 2**20
CACHES = frozenset(
    {STATE_FOLDER, "__pycache__", ".git", ".hg", ".svn", ".tox", ".nox", ".hypothesis", ".coverage"}
    | {".pytest_cache", ".mypy_cache", ".ruff_cache", ".import_linter_cache"}
)
ALWAYS_COPIED = ("conftest.py", ".gitignore", ".gitattributes", ".gitmodules", *pytest_settings.FILES)
CHECKED_HASH = b"\3"  # the flags in a bytecode file

Entry = tuple[str, os.DirEntry[str]]


@dataclass(frozen=True)
class Project:
    """All names are from the root, so those of what lies around it start with `..`."""

    root: Path
    place: str  # the root's path, from the top folder's own name on
    folders: tuple[str, ...]
    files: tuple[str, ...]  # git-ignored ones too, since tests may need them
    links: dict[str, str]
    around: tuple[str, ...] = ()  # the files outside the root
    borrowed: dict[str, str] = field(default_factory=dict)  # what the copy only links to, with its real path
    repositories: tuple[str, ...] = ()  # the folders that have a `.git`

    @property
    def top(self) -> Path:
        return (self.root, *self.root.parents)[self.place.count("/")]

    def copy_to(self, folder: Path) -> "Project":
        """The copy's top folder is made in this one."""
        target = folder / self.place
        target.mkdir(parents=True)
        for name in self.folders:
            (target / name).mkdir()
        for file in (*self.files, *self.around):
            shutil.copy2(self.root / file, target / file)
        content = (target / config.FILE).read_bytes() if config.FILE in self.files else b""
        if as_copied(config.FILE, content) != content:
            write_whole(target / config.FILE, as_copied(config.FILE, content))
        for link, destination in (self.links | self.borrowed).items():
            (target / link).symlink_to(destination)
        copy = replace(self, root=target)
        copy.take_test_bytecode(self.root)
        return copy

    def with_contents(self, contents: Mapping[str, bytes | None]) -> "Project":
        """For a copy only: writes these files in it, and removes those that have no content."""
        folders, files = dict.fromkeys(self.folders), dict.fromkeys((*self.files, *self.around))
        for file, content in contents.items():
            path, above = self.root / file, [folder.as_posix() for folder in reversed(Path(file).parents)]
            if (
                path.is_dir()
                or any(name in self.links or name in self.borrowed or name in files for name in above)
                or file in self.links
                or file in self.borrowed
            ):
                continue
            if content is None:
                path.unlink(missing_ok=True)
                files.pop(file, None)
            else:
                folders |= dict.fromkeys(name for name in above if not (self.root / name).is_dir())
                mode = path.stat().st_mode if file in files else None
                write_whole(path, as_copied(file, content))
                path.chmod(mode or path.stat().st_mode)
                files[file] = None
        own, around = (tuple(file for file in files if is_around(file) == side) for side in (False, True))
        return replace(self, folders=tuple(folders), files=own, around=around)

    def take_test_bytecode(self, other: Path) -> None:
        """Rewriting assertions can take longer than running them. From 9.2, pytest checks what it has cached
        against the source's hash and corrects its path, so that is right in any copy."""
        for folder in {os.path.dirname(file) for file in self.files if file.endswith(".py")}:
            for cached in (other / folder / "__pycache__").glob("*-pytest-*.pyc"):
                with contextlib.suppress(OSError):
                    if (content := cached.read_bytes())[4:5] == CHECKED_HASH:
                        write_whole(self.root / cached.relative_to(other), content)

    def hashes(self) -> dict[str, str]:
        return {file: hash_of(self.root / file) for file in (*self.files, *self.around)}

    def lacks(self, used: Iterable[str], listed: Collection[str]) -> set[str]:
        """What must be copied after all, for a suite that used these real paths and listed these folders.

        A walk doesn't enter a link, so whatever is borrowed in a listed folder is needed too.
        """
        names = {real: name for name, real in self.borrowed.items()}
        found = {name for name in self.borrowed if posixpath.dirname(name) in listed}
        for path in map(Path, used if names else ()):
            if link := next((str(each) for each in (path, *path.parents) if str(each) in names), None):
                found.add(posixpath.normpath(f"{names[link]}/{path.relative_to(link).as_posix()}"))
        return found


def survey(
    root: Path, ignore: tuple[str, ...], top: Path | None = None, needed: Collection[str] = ()
) -> Project:
    """`needed` names what the suites are known to use around the root."""
    top = top or root
    surroundings = _Surroundings(root, ignore, needed)
    folders, files, links, size = [], [], {}, 0
    for name, entry in chain(_walk(root, "", ignore), surroundings.entries(top)):
        if entry.is_symlink():
            links[name] = _link_destination(top, Path(entry.path))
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
    above = [layout.from_root(root, folder) for folder in (root, *root.parents) if folder.is_relative_to(top)]
    return Project(
        root,
        Path(top.name or "project", root.relative_to(top)).as_posix(),
        tuple(folders),
        tuple(file for file in files if not is_around(file)),
        links,
        around=tuple(filter(is_around, files)),
        borrowed=surroundings.borrowed,
        repositories=tuple(name for name in (*above, *folders) if os.path.exists(f"{root}/{name}/.git")),
    )


def as_copied(file: str, content: bytes) -> bytes:
    """pytest refuses TOML that starts with a byte-order mark."""
    return content.removeprefix(codecs.BOM_UTF8) if file == config.FILE else content


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Surroundings:
    """Chooses what to copy of the repository around a project. Its cost doesn't grow with the repository."""

    def __init__(self, root: Path, ignore: tuple[str, ...], needed: Collection[str]) -> None:
        self.root, self.ignore, self.needed = root, ignore, frozenset(needed)
        self.on_the_way = {folder for name in needed for folder in Path(name).parents}
        self.borrowed: dict[str, str] = {}
        self.spare = SPARE_FILES

    @cached_property
    def can_borrow(self) -> bool:
        return _can_link()

    def entries(self, top: Path) -> Iterator[Entry]:
        inner = self.root
        while inner != top:
            yield from self._within(layout.from_root(self.root, inner.parent) + "/", without=inner.name)
            inner = inner.parent

    def _within(self, prefix: str, without: str | None = None) -> Iterator[Entry]:
        entries = (each for each in _entries(self.root, prefix, self.ignore) if each[1].name != without)
        for name, entry in sorted(entries, key=lambda each: each[1].is_dir()):
            if name in self.needed or not self.can_borrow:
                yield from _with_contents(self.root, (name, entry), self.ignore)
            elif Path(name) in self.on_the_way and entry.is_dir(follow_symlinks=False):
                yield name, entry
                yield from self._within(name + "/")
            elif small := self._if_small(name, entry):
                yield from small
            else:
                self.borrowed[name] = os.path.realpath(entry.path)

    def _if_small(self, name: str, entry: os.DirEntry[str]) -> list[Entry]:
        """Hidden things may be private, so only git's and pytest's are copied unasked."""
        if entry.is_symlink() or (entry.name in ALWAYS_COPIED and entry.is_file()):
            return [(name, entry)]
        if self.spare <= 0 or entry.name.startswith("."):
            return []
        with contextlib.suppress(InputError, OSError):
            found = list(islice(_with_contents(self.root, (name, entry), self.ignore), SPARE_FILES_EACH))
            self.spare -= len(found)
            size = sum(each.stat(follow_symlinks=False).st_size for _, each in found)
            is_small = len(found) < SPARE_FILES_EACH and size < SPARE_BYTES_EACH
            if is_small and all(os.access(each.path, os.R_OK) for _, each in found):
                return found
        return []


def _walk(root: Path, prefix: str, ignore: tuple[str, ...]) -> Iterator[Entry]:
    for entry in _entries(root, prefix, ignore):
        yield from _with_contents(root, entry, ignore)


def _with_contents(root: Path, entry: Entry, ignore: tuple[str, ...]) -> Iterator[Entry]:
    yield entry
    if entry[1].is_dir(follow_symlinks=False):
        yield from _walk(root, entry[0] + "/", ignore)


def _entries(root: Path, prefix: str, ignore: tuple[str, ...]) -> Iterator[Entry]:
    try:
        entries = sorted(os.scandir(os.path.normpath(root / prefix)), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{prefix}: {error.strerror}. List it under tool.doubleunder.ignore.") from error
    # Only a glob that starts with `..` is meant for what lies around the project.
    globs = tuple(each for each in ignore if is_around(each) == is_around(prefix))
    for entry in entries:
        is_left_out = entry.name in CACHES or (globs and config.matches(prefix + entry.name, globs))
        if not is_left_out and not (
            entry.is_dir(follow_symlinks=False) and layout.is_environment(entry.path)
        ):
            yield prefix + entry.name, entry


def _link_destination(top: Path, link: Path) -> str:
    """A link within the repository must lead within the copy, and any other to the same place as before."""
    real = os.path.realpath(link)
    return real if layout.relative(top, link) is None else os.path.relpath(real, link.parent)


def _can_link() -> bool:
    """Windows lets only some users."""
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory() as folder:
        os.symlink(folder, os.path.join(folder, "link"))
        return True
    return False
