"""pytest's own answer to where its root and settings are, and which files are tests."""

import configparser
import contextlib
import json
import posixpath
import subprocess
import sys
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import doubleunder_worker as worker
from doubleunder.errors import IncompleteError
from doubleunder.project.documents import value_at
from doubleunder.project.layout import TEST_PATTERNS

SCRIPT = Path(worker.__file__).with_name("ask.py")
FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class PytestSettings:
    root: str | None = None
    file: str | None = None
    python_files: Sequence[str] = TEST_PATTERNS
    testpaths: Sequence[str] = ()


Ask = Callable[[Path, Sequence[Sequence[str]]], list[PytestSettings]]


def ask(root: Path, argument_lists: Sequence[Sequence[str]]) -> list[PytestSettings]:
    """One answer for each list, as for pytest started in `root`."""
    command, question = [sys.executable, "-P", str(SCRIPT)], json.dumps(argument_lists).encode()
    done = subprocess.run(command, input=question, cwd=root, capture_output=True, check=False)
    if done.returncode:
        raise IncompleteError(f"{done.stderr.decode(errors='replace')}\npytest could not be started.")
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
