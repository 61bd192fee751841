"""Asks the tests' own pytest where its root and settings are, and which files are tests."""

import json
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import doubleunder_worker
from doubleunder.errors import InputError
from doubleunder.project.interpreter import Interpreter
from doubleunder.project.layout import TEST_PATTERNS

SCRIPT = Path(doubleunder_worker.__file__).with_name("ask.py")
FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class PytestSettings:
    """Holds the settings that pytest has for one command line. If pytest can't read them, the defaults are used."""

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
