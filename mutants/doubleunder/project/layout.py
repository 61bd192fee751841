"""Reads what it can from the shape of a project: its root, its package, its tests and where its imports start."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path, PurePosixPath

PROJECT_FILES = ("pyproject.toml", "setup.py")
PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")
REPOSITORY_FOLDERS = (".git", ".hg", ".jj", ".svn")
TEST_PATTERNS = ("test_*.py", "*_test.py")  # pytest's default for `python_files`
TEST_SUPPORT = re.compile(r"(.*/)?(tests?/.*|tests\.py|conftest\.py)")
NOT_THE_PRODUCT = re.compile(
    r"\..*|tests?|testing|docs?|examples?|benchmarks?|scripts|build|setup|noxfile|conftest"
)


def find_root(start: Path) -> Path:
    """Return the nearest folder that has a project's file, or else one of pytest's, or else `start` itself.

    The search goes upwards, and ends at the top of a git repository.
    """
    for names in (PROJECT_FILES, PYTEST_FILES):
        for folder in (start, *start.parents):
            if _has_any(folder, names):
                return folder
            if (folder / ".git").exists():
                break
    return start


def find_repository(start: Path) -> Path | None:
    """Return the top folder of the repository that `start` is in, under any common version control."""
    for folder in (start, *start.parents):
        if any((folder / name).exists() for name in REPOSITORY_FOLDERS):
            return folder
    return None


def find_top(root: Path, pytest_folders: Iterable[Path]) -> Path:
    """Return the outermost folder around the project that plain pytest may depend on.

    That is the top of the repository, of a superproject, or one of the folders where pytest has its root and settings.
    """
    candidates = [root, *pytest_folders]
    repository = find_repository(root)
    while repository:
        candidates.append(repository)
        repository = find_repository(repository.parent) if _is_submodule(repository) else None
    around_root = [folder for folder in candidates if root.is_relative_to(folder)]
    return min(around_root, key=lambda folder: len(folder.parts))


def is_test(file: str, patterns: Iterable[str] = TEST_PATTERNS) -> bool:
    """Say whether pytest takes the file for a test, or it lies among the tests."""
    return bool(TEST_SUPPORT.fullmatch(file)) or any(
        _matches_as_in_pytest(file, pattern) for pattern in patterns
    )


def is_environment(folder: str | Path) -> bool:
    """Say whether the folder is a virtual environment or a conda environment."""
    return os.path.exists(f"{folder}/pyvenv.cfg") or os.path.exists(f"{folder}/conda-meta")


def is_within(file: str, path: str) -> bool:
    """Say whether `file` is `path` or lies below it. Both are names from the project's root."""
    return path in (".", file) or file.startswith(path + "/")


def is_around(name: str) -> bool:
    """Say whether a path, given from the project's root, leads outside the project."""
    return name.startswith("../")


def overlap(one: str, other: str) -> bool:
    """Say whether either path lies within the other."""
    return is_within(one, other) or is_within(other, one)


def from_root(root: Path, path: str | Path) -> str:
    """Return a path's name from the root, with forward slashes. It starts with `..` if it lies outside."""
    return Path(os.path.relpath(path, root)).as_posix()


def relative(root: Path, path: Path) -> str | None:
    """Return a path's name from the root after following any links, or None if it then lies outside."""
    if "\0" in str(path):
        return None
    real = Path(os.path.realpath(path))
    return real.relative_to(root).as_posix() if real.is_relative_to(root) else None


def guess_source(root: Path, project_name: str, test_patterns: Iterable[str]) -> list[str]:
    """Return the folders and modules that seem to be the project's own code, for when no source is configured."""
    if any((root / "src").rglob("*.py")):
        return ["src"]
    packages = [path.parent for path in root.glob("*/__init__.py")]
    modules = [path for path in root.glob("*.py") if not is_test(path.name, test_patterns)]
    folders_with_code = [path.parent for path in root.glob("*/*.py")]
    import_name = re.sub(r"[-.]", "_", project_name.lower())
    best_first = (
        [path for path in packages + modules if path.stem.lower() == import_name],
        [path for path in folders_with_code if path.name.lower() == import_name],
        packages,
        modules,
    )
    for candidates in best_first:
        if names := {path.name for path in candidates if not NOT_THE_PRODUCT.fullmatch(path.stem)}:
            return sorted(names)
    return []


def import_root(root: Path, file: str, stdlib_names: frozenset[str]) -> PurePosixPath:
    """Return the folder that must be on `sys.path` for the file to be imported under its usual name.

    `stdlib_names` are the standard library's modules in the tests' Python.
    """
    project_root, *folders = reversed(PurePosixPath(file).parents)
    for folder in folders:
        if (root / folder / "__init__.py").is_file():
            found = folder.parent
        elif folder.name == "src":
            found = folder
        else:
            continue
        if found == project_root or _is_namespace_package(root / found, stdlib_names):
            return project_root
        return found
    # The file is in no package, so it is imported from the top of the innermost project that it is in.
    nested_projects = [folder for folder in folders if _has_any(root / folder, PROJECT_FILES)]
    return nested_projects[-1] if nested_projects else project_root


def import_names(root: Path, files: Iterable[str], stdlib_names: frozenset[str]) -> dict[str, str]:
    """Return the files by the names of the modules that they are imported as."""
    by_name = {}
    for file in files:
        module_path = PurePosixPath(file).relative_to(import_root(root, file, stdlib_names)).with_suffix("")
        by_name[".".join(module_path.parts).removesuffix(".__init__")] = file
    return by_name


@cache
def _is_namespace_package(folder: Path, stdlib_names: frozenset[str]) -> bool:
    """Say whether a folder with no `__init__.py` is a package all the same, and so doesn't belong on `sys.path`.

    It is if one of its modules would hide one of the standard library's there, or if its code imports it by name.
    """
    for entry in folder.iterdir():
        is_module = entry.suffix == ".py" or (entry / "__init__.py").is_file()
        if is_module and entry.stem in stdlib_names and entry.stem != "__main__":
            return True
    if (folder / folder.name).is_dir() or (folder / f"{folder.name}.py").is_file():
        return False  # in shop/shop/, `import shop` means the inner one
    own_import = re.compile(rb"^\s*(from|import) %s[. ]" % re.escape(os.fsencode(folder.name)), re.MULTILINE)
    return any(own_import.search(file.read_bytes()) for file in folder.rglob("*.py") if file.is_file())


def _has_any(folder: Path, names: Iterable[str]) -> bool:
    return any((folder / name).is_file() for name in names)


def _is_submodule(repository: Path) -> bool:
    git_link = repository / ".git"
    return git_link.is_file() and b"/modules/" in git_link.read_bytes()


def _matches_as_in_pytest(file: str, pattern: str) -> bool:
    """Match a pattern of `python_files` against the end of the path if it has a slash, or else the file's name."""
    if "/" in pattern:
        return fnmatchcase(f"/{file}", f"*/{pattern}")
    return fnmatchcase(file.rpartition("/")[2], pattern)
