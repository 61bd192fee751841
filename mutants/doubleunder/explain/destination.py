"""Checks the file that `--write` names, and writes it without losing anything of the user's."""

import ast
import os
from dataclasses import dataclass
from pathlib import Path

from doubleunder.errors import InputError
from doubleunder.explain import testfile
from doubleunder.project import layout
from doubleunder.project.config import Config, matches
from doubleunder.project.ownership import write_whole


@dataclass(frozen=True)
class DestinationFile:
    """Names a file that tests may be written to: either it is new, or `explain` wrote it."""

    file: str  # from the project's root
    text: str  # what it held when it was checked


def check_destination(config: Config, path: Path) -> DestinationFile:
    """Raise InputError unless tests may be written to this path."""
    file = layout.relative(config.root, path)
    if file is None or not file.endswith(".py") or not Path(file).stem.isidentifier():
        raise InputError(
            f"--write needs a Python module's file inside the project, such as test_found.py, not {path}."
        )
    folder = next(parent for parent in (config.root / file).parents if os.path.lexists(parent))
    if not folder.is_dir() or not os.access(folder, os.W_OK) or matches(file, config.ignore):
        raise InputError(f"{file} can't be written, or tool.doubleunder.ignore leaves it out.")
    return DestinationFile(file, _our_text_in(config.root, file))


def write_destination(config: Config, destination: DestinationFile, text: str) -> None:
    """Replace the file's text, unless the user has changed the file since it was checked."""
    if _our_text_in(config.root, destination.file) != destination.text:
        raise InputError(f"{destination.file} has changed meanwhile, so it was left as it is.")
    write_whole(config.root / destination.file, text.encode())


def _our_text_in(root: Path, file: str) -> str:
    """Return the file's text, which is empty if there is no file. Raise InputError if we can't add to it."""
    path = root / file
    if not os.path.lexists(path):
        return ""
    try:
        text = path.read_text("utf-8") if path.is_file() else ""
        if not testfile.is_ours(text):
            raise InputError(
                f"{file} exists, and doubleunder didn't write it. Choose another file for --write."
            )
        ast.parse(text)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{file} can't be read as Python, so no test can be added to it.") from error
    return text
