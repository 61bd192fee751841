"""Describes what a result depends on apart from the project: the tests' Python, and doubleunder itself."""

import sys
from functools import cache
from pathlib import Path

import doubleunder
import doubleunder_worker
from doubleunder.model.ids import digest
from doubleunder.project import interpreter
from doubleunder.project.interpreter import Interpreter

OUR_DECIDING_PACKAGES = ("libcst-", "mutmut-", "coverage-")  # they generate the mutants and measure coverage


@cache
def harness_digest() -> str:
    """Return a digest of doubleunder's own code."""
    folders = [Path(folder) for folder in (*doubleunder.__path__, *doubleunder_worker.__path__)]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    return digest(*(file.read_text("utf-8") for file in files))


def environment(python: Interpreter) -> frozenset[str]:
    """Return a phrase for each thing that must be the same for two runs to give the same results."""
    ours = interpreter.inspect(sys.executable).facts
    our_packages = [name for name in ours.packages if name.lower().startswith(OUR_DECIDING_PACKAGES)]
    our_parts = [f"code {harness_digest()}", ours.build, *our_packages]
    return frozenset(
        {python.facts.build, *python.facts.packages, *(f"doubleunder's {part}" for part in our_parts)}
    )


@cache
def environment_digest(python: Interpreter) -> str:
    """Return a digest of `environment`, for the key of a stored result."""
    return digest(*sorted(environment(python)))
