"""Lists the files that make up a project and those around it, and makes faithful copies of them."""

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
from typing import NamedTuple

from doubleunder.errors import InputError
from doubleunder.project import config, layout, pytest_settings
from doubleunder.project.layout import is_around
from doubleunder.project.ownership import is_report, write_whole

STATE_FOLDER = ".doubleunder"
MAX_FILES = 200_000
MAX_BYTES = 2 * 2**30
# Around the project, what the suites don't use is copied only while that costs next to nothing. These limits
# are for all such files together, and for one such file or folder.
SPARE_FILES = 1_000
SPARE_FILES_EACH = 300
SPARE_BYTES_EACH = 4 * 2**20
CACHES = frozenset(
    {STATE_FOLDER, "__pycache__", ".git", ".hg", ".svn", ".tox", ".nox", ".hypothesis", ".coverage"}
    | {".pytest_cache", ".mypy_cache", ".ruff_cache", ".import_linter_cache"}
)
ALWAYS_COPIED = ("conftest.py", ".gitignore", ".gitattributes", ".gitmodules", *pytest_settings.FILES)
CHECKED_BY_HASH = b"\3"  # the fifth byte of a bytecode file that holds its source's hash, and not its date


@dataclass(frozen=True)
class Project:
    """Lists what a copy of the project holds. Names are from the root, so those outside it start with `..`."""

    root: Path
    place: str  # the root's path, starting with the name of the top folder that is copied
    folders: tuple[str, ...]
    files: tuple[str, ...]  # inside the root; git-ignored ones too, since tests may need them
    links: dict[str, str]  # each with where it leads in a copy
    around: tuple[str, ...] = ()  # the files outside the root
    borrowed: dict[str, str] = field(default_factory=dict)  # what a copy only links to, with its real path
    repositories: tuple[str, ...] = ()  # the folders that have a `.git`

    @property
    def top(self) -> Path:
        """Return the outermost folder that is copied. It is the root, or a folder above it."""
        return (self.root, *self.root.parents)[self.place.count("/")]

    def copy_to(self, folder: Path) -> "Project":
        """Make a copy whose top folder lies in `folder`, and return it."""
        new_root = folder / self.place
        new_root.mkdir(parents=True)
        for name in self.folders:
            (new_root / name).mkdir()
        for file in (*self.files, *self.around):
            shutil.copy2(self.root / file, new_root / file)
        if config.FILE in self.files:
            content = (new_root / config.FILE).read_bytes()
            if as_copied(config.FILE, content) != content:
                write_whole(new_root / config.FILE, as_copied(config.FILE, content))
        for link, destination in (self.links | self.borrowed).items():
            (new_root / link).symlink_to(destination)
        copy = replace(self, root=new_root)
        copy.take_test_bytecode(self.root)
        return copy

    def with_contents(self, contents: Mapping[str, bytes | None]) -> "Project":
        """Write these files, delete those whose content is None, and return the new listing. Use it only on a copy.

        A name is passed over if a folder or a link is there, or if the way to it leads through a file or a link.
        """
        folders = dict.fromkeys(self.folders)  # these two are ordered sets
        files = dict.fromkeys((*self.files, *self.around))
        links = self.links | self.borrowed
        for file, content in contents.items():
            path = self.root / file
            parents = [folder.as_posix() for folder in reversed(Path(file).parents)]
            if path.is_dir() or file in links or any(name in links or name in files for name in parents):
                continue
            if content is None:
                path.unlink(missing_ok=True)
                files.pop(file, None)
                continue
            folders |= dict.fromkeys(name for name in parents if not (self.root / name).is_dir())
            old_mode = path.stat().st_mode if file in files else None
            write_whole(path, as_copied(file, content))
            if old_mode:
                path.chmod(old_mode)
            files[file] = None
        inside = tuple(file for file in files if not is_around(file))
        return replace(self, folders=tuple(folders), files=inside, around=tuple(filter(is_around, files)))

    def take_test_bytecode(self, other_root: Path) -> None:
        """Copy pytest's bytecode for the tests from `other_root`, as compiling them can take longer than running them.

        Only bytecode that is checked by its source's hash is right in any copy. pytest writes that from 9.2.
        """
        for folder in {os.path.dirname(file) for file in self.files if file.endswith(".py")}:
            for cached in (other_root / folder / "__pycache__").glob("*-pytest-*.pyc"):
                with contextlib.suppress(OSError):
                    content = cached.read_bytes()
                    if content[4:5] == CHECKED_BY_HASH:
                        write_whole(self.root / cached.relative_to(other_root), content)

    def hashes(self) -> dict[str, str]:
        """Return the SHA-256 of each file, by its name."""
        return {file: _hash_of(self.root / file) for file in (*self.files, *self.around)}

    def lacks(self, used: Iterable[str], listed: Collection[str]) -> set[str]:
        """Return the borrowed paths that must be copied after all, because a suite has used them.

        `used` has the real paths that the suite used, and `listed` the folders that it listed. A walk of a folder
        doesn't follow links, so whatever is borrowed in a listed folder is needed too.
        """
        if not self.borrowed:
            return set()
        name_by_real_path = {Path(real): name for name, real in self.borrowed.items()}
        lacking = {name for name in self.borrowed if posixpath.dirname(name) in listed}
        for path in map(Path, used):
            for borrowed_path in (path, *path.parents):
                if name := name_by_real_path.get(borrowed_path):
                    lacking.add(posixpath.normpath(f"{name}/{path.relative_to(borrowed_path).as_posix()}"))
                    break
        return lacking


def survey(
    root: Path, ignore: tuple[str, ...], top: Path | None = None, needed: Collection[str] = ()
) -> Project:
    """List what a copy of the project is to hold. `needed` names what its suites are known to use outside the root."""
    top = top or root
    surroundings = _Surroundings(root, ignore, needed)
    folders = []
    files = []
    links = {}
    size = 0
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
    up_to_top = [
        layout.from_root(root, folder) for folder in (root, *root.parents) if folder.is_relative_to(top)
    ]
    return Project(
        root,
        Path(top.name or "project", root.relative_to(top)).as_posix(),
        tuple(folders),
        tuple(file for file in files if not is_around(file)),
        links,
        around=tuple(filter(is_around, files)),
        borrowed=surroundings.borrowed,
        repositories=tuple(name for name in (*up_to_top, *folders) if os.path.exists(f"{root}/{name}/.git")),
    )


def as_copied(file: str, content: bytes) -> bytes:
    """Return the content that a file has in a copy. pyproject.toml loses any byte-order mark, which pytest refuses."""
    return content.removeprefix(codecs.BOM_UTF8) if file == config.FILE else content


class _NamedEntry(NamedTuple):
    name: str  # from the project's root
    entry: os.DirEntry[str]


class _Surroundings:
    """Chooses what to copy of the repository around a project, at a cost that doesn't grow with the repository.

    What is neither needed nor small is *borrowed*: the copy gets a link to the real thing.
    """

    def __init__(self, root: Path, ignore: tuple[str, ...], needed: Collection[str]) -> None:
        self.root = root
        self.ignore = ignore
        self.needed = frozenset(needed)
        self.parents_of_needed = {folder for name in needed for folder in Path(name).parents}
        self.borrowed: dict[str, str] = {}
        self.spare_files_left = SPARE_FILES

    @cached_property
    def can_borrow(self) -> bool:
        """Say whether we may make links. Windows lets only some users."""
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory() as folder:
            os.symlink(folder, os.path.join(folder, "link"))
            return True
        return False

    def entries(self, top: Path) -> Iterator[_NamedEntry]:
        """Yield what is to be copied, from the root's parent up to `top`, and note the rest in `borrowed`."""
        inner = self.root
        while inner != top:
            yield from self._chosen_in(layout.from_root(self.root, inner.parent) + "/", without=inner.name)
            inner = inner.parent

    def _chosen_in(self, prefix: str, without: str | None = None) -> Iterator[_NamedEntry]:
        children = [
            child for child in _children(self.root, prefix, self.ignore) if child.entry.name != without
        ]
        files_first = sorted(children, key=lambda child: child.entry.is_dir())
        for child in files_first:
            if child.name in self.needed or not self.can_borrow:
                yield from _with_descendants(self.root, child, self.ignore)
            elif Path(child.name) in self.parents_of_needed and child.entry.is_dir(follow_symlinks=False):
                yield child
                yield from self._chosen_in(child.name + "/")
            elif small := self._whole_if_small(child):
                yield from small
            else:
                self.borrowed[child.name] = os.path.realpath(child.entry.path)

    def _whole_if_small(self, child: _NamedEntry) -> list[_NamedEntry]:
        """Return a file, or a folder with all that is in it, if it is cheap to copy. Otherwise return nothing.

        Hidden things may be private, so of those only git's and pytest's are copied unasked.
        """
        entry = child.entry
        if entry.is_symlink() or (entry.name in ALWAYS_COPIED and entry.is_file()):
            return [child]
        if self.spare_files_left <= 0 or entry.name.startswith("."):
            return []
        with contextlib.suppress(InputError, OSError):
            parts = list(islice(_with_descendants(self.root, child, self.ignore), SPARE_FILES_EACH))
            self.spare_files_left -= len(parts)
            size = sum(part.entry.stat(follow_symlinks=False).st_size for part in parts)
            is_small = len(parts) < SPARE_FILES_EACH and size < SPARE_BYTES_EACH
            if is_small and all(os.access(part.entry.path, os.R_OK) for part in parts):
                return parts
        return []


def _walk(root: Path, prefix: str, ignore: tuple[str, ...]) -> Iterator[_NamedEntry]:
    for child in _children(root, prefix, ignore):
        yield from _with_descendants(root, child, ignore)


def _with_descendants(root: Path, child: _NamedEntry, ignore: tuple[str, ...]) -> Iterator[_NamedEntry]:
    yield child
    if child.entry.is_dir(follow_symlinks=False):
        yield from _walk(root, child.name + "/", ignore)


def _children(root: Path, prefix: str, ignore: tuple[str, ...]) -> Iterator[_NamedEntry]:
    """Yield what is in the folder that `prefix` names, apart from caches, environments and what `ignore` matches."""
    try:
        entries = sorted(os.scandir(os.path.normpath(root / prefix)), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{prefix}: {error.strerror}. List it under tool.doubleunder.ignore.") from error
    # Only a glob that starts with `..` is meant for what lies around the project.
    globs = tuple(glob for glob in ignore if is_around(glob) == is_around(prefix))
    for entry in entries:
        name = prefix + entry.name
        if entry.name in CACHES or (globs and config.matches(name, globs)):
            continue
        if entry.is_dir(follow_symlinks=False) and layout.is_environment(entry.path):
            continue
        yield _NamedEntry(name, entry)


def _link_destination(top: Path, link: Path) -> str:
    """Return where a link's copy must lead: within the copy if it stays under `top`, or else to the same place."""
    real = os.path.realpath(link)
    return real if layout.relative(top, link) is None else os.path.relpath(real, link.parent)


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
