"""What a result depends on, apart from the project."""

import platform
import sys
from functools import cache
from pathlib import Path

import doubleunder
import doubleunder_worker
from doubleunder.model.ids import digest


@cache
def harness_digest() -> str:
    folders = (
        Path(package.__file__).parent for package in (doubleunder, doubleunder_worker) if package.__file__
    )
    return digest(*(path.read_text("utf-8") for folder in folders for path in sorted(folder.rglob("*.py"))))


@cache
def environment() -> frozenset[str]:
    """Python, the harness and the installed packages with their versions."""
    packages = (path.stem for entry in sys.path if entry for path in Path(entry).glob("*.dist-info"))
    python = f"{platform.python_implementation()} {platform.python_version()} on {sys.platform}"
    return frozenset({python, f"doubleunder's code {harness_digest()}", *packages})


@cache
def environment_digest() -> str:
    return digest(*sorted(environment()))
