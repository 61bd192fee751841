"""Asks pytest for its settings only when a file that it could take them from has changed."""

import os
from collections.abc import Sequence
from pathlib import Path

from doubleunder.cache.environment import environment_digest
from doubleunder.cache.store import Store
from doubleunder.model.ids import digest
from doubleunder.project import pytest_settings
from doubleunder.project.pytest_settings import PytestSettings


def ask(root: Path, argument_lists: Sequence[Sequence[str]]) -> list[PytestSettings]:
    added = os.environ.get("PYTEST_ADDOPTS", "")
    words = (word for arguments in (*argument_lists, added.split()) for word in arguments)
    named = {root, *(root / word.partition("::")[0].rpartition("=")[2].lstrip("@") for word in words)}
    folders = {folder for path in named for folder in (path, *path.parents)}
    files = {folder / name for folder in folders for name in (*pytest_settings.FILES, "setup.py")}
    files |= {path for path in named if path.suffix != ".py"}
    readable = (file for file in files if os.path.isfile(file) and os.access(file, os.R_OK))
    contents = sorted((str(file), file.read_bytes()) for file in readable)
    name, key = digest(ascii(argument_lists)), digest(environment_digest(), ascii((root, added, contents)))
    store = Store(root, PytestSettings)
    if not (answers := store.read(name, key)):
        answers = pytest_settings.ask(root, argument_lists)
        store.write(name, key, answers)
    return answers
