"""What the shape of a project says: its root, its package, its tests and where its imports start."""

import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath

ROOT_MARKS = (
    ("pyproject.toml", "setup.py"),
    ("pytest.ini", ".pytest.ini", "pytest.toml", "setup.cfg", "tox.ini"),
)
TEST_FILE = re.compile(r"(.*/)?(tests?/.*|test_[^/]*|[^/]*_test\.py|tests\.py|conftest\.py)")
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


def is_test(file: str) -> bool:
    return TEST_FILE.fullmatch(file) is not None


def is_within(file: str, path: str) -> bool:
    return path in (".", file) or file.startswith(path + "/")


def relative(root: Path, path: Path) -> str | None:
    """The path inside the project, through any links, or None if it lies outside."""
    if "\0" in str(path):
        return None
    real = Path(os.path.realpath(path))
    return real.relative_to(root).as_posix() if real.is_relative_to(root) else None


def guess_source(root: Path, project_name: str) -> list[str]:
    if any((root / "src").rglob("*.py")):
        return ["src"]
    packages = [path.parent for path in root.glob("*/__init__.py")]
    modules = [path for path in root.glob("*.py") if not is_test(path.name)]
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
    return folders[0]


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
