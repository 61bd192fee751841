"""Finds the members of a workspace, where their tests are, and whose tests can reach whose code."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from doubleunder.project import layout
from doubleunder.project.documents import read_toml, value_at
from doubleunder.project.pytest_settings import AskInProject, PytestSettings

OWN_SUITE = "tests"
ROOT_SUITE = "workspace"
SIGNS_OF_A_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "src")
NOT_HAND_WRITTEN = re.compile(r"\..*|mutants|node_modules|__pycache__|build|dist|site-packages")
IMPORTED_OR_QUOTED = re.compile(rb"""^\s*(?:from|import)\s+(\w+)|["']([\w-]+)[.\["'<>=~]""", re.MULTILINE)


@dataclass(frozen=True)
class WorkspaceMember:
    """Describes one of a workspace's projects, or what lies at its root. Its paths are from the workspace's root."""

    name: str
    folder: str
    source: tuple[str, ...]
    tests: tuple[str, ...]  # as arguments for pytest


def folders(root: Path, pyproject: object, own_source: Sequence[str]) -> list[str]:
    """Return the members' folders, or none if the project is no workspace.

    They are those that uv is told of. Failing that, if the root has no package of its own, they are the projects one
    or two levels down.
    """
    if declared := value_at(pyproject, "tool", "uv", "workspace"):
        left_out = (".", *_expand(root, value_at(declared, "exclude")))
        return [
            folder
            for folder in _expand(root, value_at(declared, "members"))
            if folder not in left_out
            and not folder.startswith("..")
            and (root / folder / "pyproject.toml").is_file()
        ]
    # Loose modules at the root are only scripts, unless the root declares a project.
    has_package = any(not path.endswith(".py") for path in own_source)
    if has_package or (own_source and value_at(pyproject, "project")):
        return []
    return _nested_projects(root)


def read(
    root: Path, member_folders: Sequence[str], own_source: Sequence[str], ask: AskInProject
) -> list[WorkspaceMember]:
    """Describe each member. The root comes last, with the source and the tests that belong to no member."""
    at_root, *in_members = ask([[], *([folder] for folder in member_folders)])
    members = [
        _member(root, folder, settings) for folder, settings in zip(member_folders, in_members, strict=True)
    ]

    def in_no_member(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(
            path for path in paths if not any(layout.overlap(path, folder) for folder in member_folders)
        )

    places = in_no_member(_testpaths(root, at_root) or _expand(root, ["*"]))
    members.append(
        WorkspaceMember(ROOT_SUITE, ".", in_no_member(own_source), _with_tests(root, places, at_root))
    )
    return members


def suites(
    root: Path, members: Sequence[WorkspaceMember], stdlib_names: frozenset[str]
) -> dict[str, dict[str, list[str]]]:
    """Return each member's suites, by its folder: its own tests, those of the members that use it, and the root's."""
    *inner_members, root_member = members
    mentions = {member: _mentions(root / member.folder) for member in inner_members}
    direct_users = {}
    for member in members:
        names = _names_of(root, member, stdlib_names)
        direct_users[member] = [user for user in inner_members if names & mentions[user]]

    by_folder = {}
    for member in members:
        users = [member]
        for user in users:  # the list grows as users of users are found
            users += [indirect for indirect in direct_users[user] if indirect not in users]
        testers = [user for user in (*users, root_member) if user.tests]
        if not testers:  # any suite will show that its code is unreached
            testers = [other for other in members if other.tests][:1]
        by_folder[member.folder] = {
            OWN_SUITE if tester is member else tester.name: list(tester.tests) for tester in testers
        }
    return by_folder


def _nested_projects(root: Path) -> list[str]:
    found: list[str] = []
    for folder in _expand(root, ["*/", "*/*/"]):
        parts = folder.split("/")
        if any(layout.NOT_THE_PRODUCT.fullmatch(part) or NOT_HAND_WRITTEN.fullmatch(part) for part in parts):
            continue
        if parts[0] in found or layout.is_environment(root / parts[0]):
            continue
        if any((root / folder / sign).exists() for sign in SIGNS_OF_A_PROJECT):
            found.append(folder)
    return found


def _member(root: Path, folder: str, settings: PytestSettings) -> WorkspaceMember:
    file = f"{folder}/pyproject.toml"
    pyproject = read_toml(root, file) if (root / file).is_file() else {}
    name = str(value_at(pyproject, "project", "name") or Path(folder).name)
    source = tuple(
        f"{folder}/{path}" for path in layout.guess_source(root / folder, name, settings.python_files)
    )
    testpaths = _testpaths(root, settings)
    if not testpaths or any(layout.is_within(folder, path) for path in testpaths):
        places = [folder]
    else:
        places = [path for path in testpaths if layout.is_within(path, folder)]
    return WorkspaceMember(name, folder, source, _with_tests(root, places, settings))


def _names_of(root: Path, member: WorkspaceMember, stdlib_names: frozenset[str]) -> set[str]:
    """Return the names that others know a member by: its project's, and those of its top-level modules."""
    files = [layout.from_root(root, file) for path in member.source for file in _python_files(root / path)]
    modules = layout.import_names(root, files, stdlib_names)
    return {member.name, *(module.partition(".")[0] for module in modules)}


def _mentions(folder: Path) -> set[str]:
    """Return the names that a member imports or has in quotes. A quoted name may be a dependency or a plugin."""
    names = set()
    for file in (*_python_files(folder), *folder.glob("pyproject.toml")):
        for imported, quoted in IMPORTED_OR_QUOTED.findall(file.read_bytes()):
            names.add((imported or quoted).decode())
    return names


def _testpaths(root: Path, settings: PytestSettings) -> list[str]:
    """Return pytest's `testpaths`, as names from the workspace's root."""
    base = Path(settings.root or root)
    return [layout.from_root(root, base / path) for path in _expand(base, list(settings.testpaths))]


def _with_tests(root: Path, places: Iterable[str], settings: PytestSettings) -> tuple[str, ...]:
    """Return those of the files and folders in which pytest would find a test file."""

    def has_tests(place: str) -> bool:
        names = (file.name for file in _python_files(root / place) if file.name != "conftest.py")
        return any(layout.is_test(name, settings.python_files) for name in names)

    return tuple(place for place in places if not NOT_HAND_WRITTEN.fullmatch(place) and has_tests(place))


def _python_files(place: Path) -> Iterator[Path]:
    """Yield the Python files at or below a path, apart from those of environments, builds and caches."""
    if place.suffix == ".py" and place.is_file():
        yield place
    for folder, subfolders, names in os.walk(place):
        if layout.is_environment(folder):
            subfolders.clear()
        subfolders[:] = [name for name in subfolders if not NOT_HAND_WRITTEN.fullmatch(name)]
        for name in names:
            if name.endswith(".py") and Path(folder, name).is_file():
                yield Path(folder, name)


def _expand(root: Path, patterns: object) -> list[str]:
    """Return the paths that a list of globs matches, once each. A value that is no list matches nothing."""
    if not isinstance(patterns, list):
        return []
    paths = [
        path
        for pattern in patterns
        for path in sorted(glob.glob(str(pattern), root_dir=root, recursive=True))
    ]
    return list(dict.fromkeys(Path(path).as_posix() for path in paths))
