"""A workspace: the packages under one root, where each one's tests are, and whose tests can reach whose code."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from doubleunder.project import layout
from doubleunder.project.documents import read_toml, value_at
from doubleunder.project.pytest_settings import Ask, PytestSettings

OWN_SUITE, ROOT_SUITE = "tests", "workspace"
MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "src")
NOT_OURS = re.compile(r"\..*|mutants|node_modules|__pycache__|build|dist|site-packages")
NAMED = re.compile(rb"""^\s*(?:from|import)\s+(\w+)|["']([\w-]+)[.\["'<>=~]""", re.MULTILINE)


@dataclass(frozen=True)
class Member:
    name: str
    folder: str
    source: tuple[str, ...]
    tests: tuple[str, ...]  # as arguments for pytest


def folders(root: Path, document: object, own_source: Sequence[str]) -> list[str]:
    """uv's members. Failing those, the projects one or two levels down, if the root has no package of its own."""
    if declared := value_at(document, "tool", "uv", "workspace"):
        members, excluded = (_expand(root, value_at(declared, key)) for key in ("members", "exclude"))
        inside = (each for each in members if each not in (".", *excluded) and not each.startswith(".."))
        return [each for each in inside if (root / each / "pyproject.toml").is_file()]
    if any(not path.endswith(".py") or value_at(document, "project") for path in own_source):
        return []
    found: list[str] = []
    for folder in _expand(root, ["*/", "*/*/"]):
        parts = folder.split("/")
        is_apart = any(layout.NOT_THE_PRODUCT.fullmatch(part) or NOT_OURS.fullmatch(part) for part in parts)
        if not (is_apart or parts[0] in found or layout.is_environment(root / parts[0])):
            found += [folder] if any((root / folder / mark).exists() for mark in MARKS) else []
    return found


def read(root: Path, names: Sequence[str], own_source: Sequence[str], ask: Ask) -> list[Member]:
    """The root comes last, with the source and the tests that belong to no other."""
    at_root, *answers = ask(root, [[], *([folder] for folder in names)])

    def member(folder: str, settings: PytestSettings) -> Member:
        file = f"{folder}/pyproject.toml"
        name = value_at(read_toml(root, file), "project", "name") if (root / file).is_file() else None
        name = str(name or Path(folder).name)
        source = layout.guess_source(root / folder, name, settings.python_files)
        named = _testpaths(root, settings)
        is_whole = not named or any(layout.is_within(folder, path) for path in named)
        places = [folder] if is_whole else [path for path in named if layout.is_within(path, folder)]
        return Member(
            name, folder, tuple(f"{folder}/{path}" for path in source), _with_tests(root, places, settings)
        )

    def apart(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(path for path in paths if not any(layout.overlap(path, folder) for folder in names))

    places = apart(_testpaths(root, at_root) or _expand(root, ["*"]))
    return [
        *map(member, names, answers),
        Member(ROOT_SUITE, ".", apart(own_source), _with_tests(root, places, at_root)),
    ]


def suites(root: Path, members: Sequence[Member]) -> dict[str, dict[str, list[str]]]:
    """By folder. A member meets its own tests, those of the members that use it, and the root's."""
    *named, outer = members
    mentions = {member: _mentions(root / member.folder) for member in named}
    found, users = {}, {}
    for used in members:
        files = (layout.from_root(root, file) for path in used.source for file in _python_files(root / path))
        names = {used.name, *(name.partition(".")[0] for name in layout.import_names(root, files))}
        users[used] = [user for user in named if names & mentions[user]]
    for member in members:
        reaching = [member]
        for each in reaching:
            reaching += [user for user in users[each] if user not in reaching]
        # With no tests at all, any suite will show its code to be unreached.
        tested = [each for each in (*reaching, outer) if each.tests] or [
            each for each in members if each.tests
        ][:1]
        found[member.folder] = {
            OWN_SUITE if each is member else each.name: list(each.tests) for each in tested
        }
    return found


def _mentions(folder: Path) -> set[str]:
    """What a member imports, or names in quotes, as it would a dependency or a plugin."""
    files = [*_python_files(folder), *folder.glob("pyproject.toml")]
    return {
        word.decode() for file in files for pair in NAMED.findall(file.read_bytes()) for word in pair if word
    }


def _testpaths(root: Path, settings: PytestSettings) -> list[str]:
    base = Path(settings.root or root)
    return [layout.from_root(root, base / path) for path in _expand(base, list(settings.testpaths))]


def _with_tests(root: Path, places: Iterable[str], settings: PytestSettings) -> tuple[str, ...]:
    def has_tests(place: str) -> bool:
        names = (file.name for file in _python_files(root / place) if file.name != "conftest.py")
        return any(layout.is_test(name, settings.python_files) for name in names)

    return tuple(place for place in places if not NOT_OURS.fullmatch(place) and has_tests(place))


def _python_files(place: Path) -> Iterator[Path]:
    if place.suffix == ".py" and place.is_file():
        yield place
    for folder, inner, names in os.walk(place):
        is_ours = not layout.is_environment(folder)
        inner[:] = [name for name in inner if is_ours and not NOT_OURS.fullmatch(name)]
        yield from (path for name in names if name.endswith(".py") and (path := Path(folder, name)).is_file())


def _expand(root: Path, patterns: object) -> list[str]:
    found = (
        Path(path).as_posix()
        for pattern in (patterns if isinstance(patterns, list) else ())
        for path in sorted(glob.glob(str(pattern), root_dir=root, recursive=True))
    )
    return list(dict.fromkeys(found))
