"""Asks the tests' own pytest where its root and settings are, and which files are tests."""

import configparser
import contextlib
import json
import posixpath
import subprocess
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import doubleunder_worker
from doubleunder.errors import InputError
from doubleunder.project.documents import value_at
from doubleunder.project.interpreter import Interpreter
from doubleunder.project.layout import TEST_PATTERNS

SCRIPT = Path(doubleunder_worker.__file__).with_name("ask.py")
FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class PytestSettings:
    """Holds what pytest makes of one command line. The defaults stand for settings that it can't read."""

    root: str | None = None
    file: str | None = None
    python_files: Sequence[str] = TEST_PATTERNS
    testpaths: Sequence[str] = ()


Ask = Callable[[Interpreter, Path, Sequence[Sequence[str]]], list[PytestSettings]]
AskInProject = Callable[[Sequence[Sequence[str]]], list[PytestSettings]]  # with the first two arguments bound


def ask(python: Interpreter, root: Path, argument_lists: Sequence[Sequence[str]]) -> list[PytestSettings]:
    """Return the settings that pytest would have for each list of arguments, if it were started in `root`."""
    question = json.dumps(argument_lists).encode()
    done = subprocess.run([python.path, SCRIPT], input=question, cwd=root, capture_output=True, check=False)
    if done.returncode:
        raise InputError(f"{done.stderr.decode(errors='replace')}\npytest can't be started in {python.path}.")
    return [PytestSettings(**answer) for answer in json.loads(done.stdout.splitlines()[-1])]


def said_in(file: str, text: bytes) -> object:
    """What this version of a file says about which tests run, and how."""
    name, words = posixpath.basename(file), text.decode("utf-8-sig", "replace")
    if name not in FILES:
        return None
    with contextlib.suppress(ValueError, configparser.Error):
        if name.endswith(".toml"):
            document = tomllib.loads(words)
            ours = value_at(document, "tool", "doubleunder")
            subjects = value_at(ours, "subjects")
            suites = [
                value_at(each, "suites")
                for each in (ours, *(subjects.values() if isinstance(subjects, dict) else ()))
            ]
            return value_at(document, "tool", "pytest"), document.get("pytest"), list(filter(None, suites))
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_file(words.splitlines())
        return [dict(parser[section]) for section in ("pytest", "tool:pytest") if section in parser]
    return words
