"""What the shape of a project says: its root, its package, its tests and where its imports start."""

import os
import re
import sys
from collections.abc import Iterable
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
        if (root / folder / "__init__.py").is_file():
            # In a namespace package such as ns/logging, the parent would hide a standard module.
            return folders[0] if folder.name in sys.stdlib_module_names else folder.parent
        if folder.name == "src":
            return folder
    return folders[0]


def import_names(root: Path, files: Iterable[str]) -> dict[str, str]:
    """The file that each module name should load."""
    parts = {
        file: PurePosixPath(file).relative_to(import_root(root, file)).with_suffix("").parts for file in files
    }
    return {".".join(name).removesuffix(".__init__"): file for file, name in parts.items()}
