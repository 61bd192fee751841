"""Chooses the Python that runs the tests, and checks that it has what the worker needs."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from doubleunder.errors import InputError
from doubleunder.project import installation, interpreter, layout
from doubleunder.project.interpreter import Interpreter

OLDEST_PYTHON = (3, 10)
OLDEST_PYTEST = (7, 4)
INTERPRETERS_IN_ENVIRONMENT = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
ADVICE = "Name the environment that runs your tests with --python PATH."
START_SECONDS = 60
# Any Python can run this, however old. A `sitecustomize` may print lines of its own before it.
IDENTIFY = r"import sys; sys.stdout.write('\nPython %d.%d at ' % sys.version_info[:2] + sys.executable)"
IDENTITY = re.compile(r"^Python (\d+)\.(\d+) at (.+)", re.MULTILINE)


@dataclass(frozen=True)
class PythonChoice:
    """Holds the chosen Python, and says where it was found."""

    python: Interpreter
    place: str

    def __str__(self) -> str:
        facts = self.python.facts
        versions = f"Python {_dotted(facts.version)}, pytest {facts.pytest_version}"
        return f"The tests run in {self.place}: {self.python.path} ({versions})."


def choose(root: Path, given: Path | None = None) -> PythonChoice:
    """Return the Python for the tests of the project at `root`. `given` is the value of `--python`."""
    path, place = locate(root, given)
    return PythonChoice(checked(path), place)


def locate(root: Path, given: Path | None) -> tuple[Path, str]:
    """Return the path of an interpreter or an environment, and the words for where it was found."""
    if given:
        return given, "the Python that you named"
    if not installation.launcher():
        return Path(sys.executable), "doubleunder's own environment"
    if active := _active_environment():
        return active, "the active environment"
    if environment := _project_environment(root):
        return environment, "the project's .venv"
    for name in ("python", "python3"):
        if found := shutil.which(name, path=installation.users_path(os.environ)):
            return Path(found), f"the {name} on PATH"
    raise InputError(f"No environment is active, the project has no .venv, and PATH has no python. {ADVICE}")


def checked(path: Path) -> Interpreter:
    """Describe the interpreter or environment at this path, or raise an InputError that says what it lacks."""
    program = _program(path)
    python = interpreter.inspect(program if program == sys.executable else _real_interpreter(program))
    found = python.facts.pytest_version
    if found is None or _numbers(found) < OLDEST_PYTEST:
        has = f"pytest {found}" if found else "no pytest"
        raise InputError(
            f"{program} has {has}, and the tests need pytest {_dotted(OLDEST_PYTEST)} or later. {ADVICE}"
        )
    return python


def _active_environment() -> Path | None:
    """Return the activated environment. Conda's `base` doesn't count, since conda activates it in every shell."""
    folder = os.environ.get("VIRTUAL_ENV")
    if not folder and os.environ.get("CONDA_DEFAULT_ENV") != "base":
        folder = os.environ.get("CONDA_PREFIX")
    if not folder or installation.is_own_environment(folder):
        return None
    return Path(folder)


def _project_environment(root: Path) -> Path | None:
    """Return the project's `.venv`, or else that of a workspace or repository that the project is in."""
    for folder in (root, *root.parents):
        is_repository = (folder / ".git").exists()
        is_project = folder == root or is_repository or (folder / "pyproject.toml").is_file()
        if is_project and layout.is_environment(folder / ".venv"):
            return folder / ".venv"
        if is_repository:
            break
    return None


def _program(path: Path) -> str:
    """Return the interpreter that a path names. Links are kept, as a virtual environment's Python is one."""
    if os.path.isdir(path):
        for name in INTERPRETERS_IN_ENVIRONMENT:
            if os.path.isfile(path / name):
                return os.path.abspath(path / name)
        raise InputError(f"{path} is a folder with no working Python in it. {ADVICE}")
    found = (
        str(path) if os.path.isfile(path) else shutil.which(path, path=installation.users_path(os.environ))
    )
    if not found:
        raise InputError(f"{path} does not exist. {ADVICE}")
    return os.path.abspath(found)


def _real_interpreter(program: str) -> str:
    """Check that the program is a recent enough Python, and return the path that it gives for itself.

    The two paths differ for a shim such as pyenv's, which could choose another Python in a copy of the project.
    """
    try:
        done = subprocess.run(
            [program, "-c", IDENTIFY],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=START_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{program} can't be run as Python: {error}\n{ADVICE}") from error
    identity = IDENTITY.search(os.fsdecode(done.stdout))
    if not identity:
        complaint = os.fsdecode(done.stderr)
        raise InputError(f"{complaint}\n{program} can't be run as Python. {ADVICE}")
    version = int(identity[1]), int(identity[2])
    if version < OLDEST_PYTHON:
        raise InputError(
            f"{program} is Python {_dotted(version)}, and the tests need {_dotted(OLDEST_PYTHON)} or later. {ADVICE}"
        )
    return identity[3]


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version))


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
