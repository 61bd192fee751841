"""What the shape of a project says: its root, its package, its tests and where its imports start."""

import os
import re
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path, PurePosixPath

ROOT_MARKS = (
    ("pyproject.toml", "setup.py"),
    ("pytest.ini", ".pytest.ini", "pytest.toml", "setup.cfg", "tox.ini"),
)
REPOSITORY_MARKS = (".git", ".hg", ".jj", ".svn")
TEST_PATTERNS = ("test_*.py", "*_test.py")  # pytest's default for `python_files`
TEST_SUPPORT = re.compile(r"(.*/)?(tests?/.*|tests\.py|conftest\.py)")
NOT_THE_PRODUCT = re.compile(
    r"\..*|tests?|testing|docs?|examples?|benchmarks?|scripts|build|setup|noxfile|conftest"
)


def find_root(start: Path) -> Path:
    for marks in ROOT_MARKS:
        for folder in (start, *start.parents):
            if any((folder / mark).is_file() for mark in marks):
                return folder
            if (folder / ".git").exists():
                break
    return start


def find_repository(start: Path) -> Path | None:
    folders = (start, *start.parents)
    return next((each for each in folders if any((each / mark).exists() for mark in REPOSITORY_MARKS)), None)


def find_top(root: Path, pytests: Iterable[Path]) -> Path:
    """The outermost folder that plain pytest may depend on: its own root, the repository's, or a superproject's."""
    found, repository = [root, *pytests], find_repository(root)
    while repository:
        found.append(repository)
        is_submodule = (repository / ".git").is_file() and b"/modules/" in (repository / ".git").read_bytes()
        repository = find_repository(repository.parent) if is_submodule else None
    return min(
        (folder for folder in found if root.is_relative_to(folder)), key=lambda folder: len(folder.parts)
    )


def is_test(file: str, patterns: Iterable[str] = TEST_PATTERNS) -> bool:
    """Whether pytest takes it for a test, or it lies among the tests."""
    return bool(TEST_SUPPORT.fullmatch(file)) or any(
        fnmatchcase(f"/{file}", f"*/{pattern}")
        if "/" in pattern
        else fnmatchcase(file.rpartition("/")[2], pattern)
        for pattern in patterns
    )


def is_environment(folder: str | Path) -> bool:
    return any(os.path.exists(f"{folder}/{mark}") for mark in ("pyvenv.cfg", "conda-meta"))


def is_within(file: str, path: str) -> bool:
    return path in (".", file) or file.startswith(path + "/")


def is_around(name: str) -> bool:
    """Whether a name from the project's root is of something outside it."""
    return name.startswith("../")


def overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def from_root(root: Path, path: str | Path) -> str:
    """With forward slashes, and `..` for a path that lies around the project."""
    return Path(os.path.relpath(path, root)).as_posix()


def relative(root: Path, path: Path) -> str | None:
    """The path inside the project, through any links, or None if it lies outside."""
    if "\0" in str(path):
        return None
    real = Path(os.path.realpath(path))
    return real.relative_to(root).as_posix() if real.is_relative_to(root) else None


def guess_source(root: Path, project_name: str, test_patterns: Iterable[str]) -> list[str]:
    if any((root / "src").rglob("*.py")):
        return ["src"]
    packages = [path.parent for path in root.glob("*/__init__.py")]
    modules = [path for path in root.glob("*.py") if not is_test(path.name, test_patterns)]
    namespaces = [path.parent for path in root.glob("*/*.py")]
    named = re.sub(r"[-.]", "_", project_name.lower())
    for candidates in (
        [path for path in packages + modules if path.stem.lower() == named],
        [path for path in namespaces if path.name.lower() == named],
        packages,
        modules,
    ):
        if found := sorted({path.name for path in candidates if not NOT_THE_PRODUCT.fullmatch(path.stem)}):
            return found
    return []


def import_root(root: Path, file: str) -> PurePosixPath:
    """The folder that must be on the path for `file` to be imported under its usual name."""
    folders = list(reversed(PurePosixPath(file).parents))
    for folder in folders[1:]:
        is_package = (root / folder / "__init__.py").is_file()
        if is_package or folder.name == "src":
            found = folder.parent if is_package else folder
            return folders[0] if found == folders[0] or _is_namespace(root / found) else found
    members = (
        each for each in reversed(folders) if any((root / each / mark).is_file() for mark in ROOT_MARKS[0])
    )
    return next(members, folders[0])


@cache
def _is_namespace(folder: Path) -> bool:
    """A package with no `__init__.py`. On the path, a module of it such as `secrets` would hide another."""
    if any(
        entry.stem in sys.stdlib_module_names and (entry.suffix == ".py" or (entry / "__init__.py").is_file())
        for entry in folder.iterdir()
        if entry.stem != "__main__"
    ):
        return True
    own_import = re.compile(rb"^\s*(from|import) %s[. ]" % re.escape(os.fsencode(folder.name)), re.MULTILINE)
    is_shadowed = (folder / folder.name).is_dir() or (
        folder / f"{folder.name}.py"
    ).is_file()  # as in shop/shop/
    return not is_shadowed and any(
        own_import.search(file.read_bytes()) for file in folder.rglob("*.py") if file.is_file()
    )


def import_names(root: Path, files: Iterable[str]) -> dict[str, str]:
    """The file that each module name should load."""
    parts = {
        file: PurePosixPath(file).relative_to(import_root(root, file)).with_suffix("").parts for file in files
    }
    return {".".join(name).removesuffix(".__init__"): file for file, name in parts.items()}
