"""Stores pytest's answers about its settings, since asking it takes a new process."""

import os
from collections.abc import Sequence
from pathlib import Path

from doubleunder.cache.environment import environment_digest
from doubleunder.cache.store import Store
from doubleunder.model.ids import digest
from doubleunder.project import pytest_settings
from doubleunder.project.interpreter import Interpreter
from doubleunder.project.pytest_settings import PytestSettings


def ask(python: Interpreter, root: Path, argument_lists: Sequence[Sequence[str]]) -> list[PytestSettings]:
    """Return pytest's settings for each list of arguments. pytest is asked only if they may have changed."""
    added_options = os.environ.get("PYTEST_ADDOPTS", "")
    words = [word for arguments in argument_lists for word in arguments] + added_options.split()
    contents = [(str(file), file.read_bytes()) for file in _possible_settings_files(root, words)]
    name = digest(ascii(argument_lists))
    key = digest(environment_digest(python), ascii((root, added_options, contents)))

    store = Store(root, PytestSettings)
    answers = store.read(name, key)
    if not answers:
        answers = pytest_settings.ask(python, root, argument_lists)
        store.write(name, key, answers)
    return answers


def _possible_settings_files(root: Path, words: Sequence[str]) -> list[Path]:
    """Return the files that pytest may take its settings from, given these words on its command line.

    It looks in and above each path that it is given, and an option such as `-c` can name any file.
    """
    named = {root, *(root / _path_in(word) for word in words)}
    folders = {folder for path in named for folder in (path, *path.parents)}
    files = {folder / name for folder in folders for name in (*pytest_settings.FILES, "setup.py")}
    files |= {path for path in named if path.suffix != ".py"}
    return sorted(file for file in files if os.path.isfile(file) and os.access(file, os.R_OK))


def _path_in(word: str) -> str:
    """Return the PATH of `PATH::TEST`, `--option=PATH` or `@PATH`, or else the whole word."""
    without_test = word.partition("::")[0]
    return without_test.rpartition("=")[2].lstrip("@")
