"""Runs functions of this package for the controller, when their answers depend on which Python runs them."""

import importlib
import os
import platform
import sys
import traceback
from dataclasses import dataclass
from importlib import metadata

from .wire import decode, encode, message


@message
@dataclass(frozen=True)
class FunctionName:
    """Names the function to call. Its arguments follow as a message of their own."""

    module: str  # within this package, as in `source.sites`
    name: str


@message
@dataclass(frozen=True)
class CallFailed:
    """This is sent in place of an answer when the function has raised an exception."""

    traceback: str


@message
@dataclass(frozen=True)
class PythonFacts:
    """Describes a Python and what is installed for it."""

    version: tuple[int, int, int]
    build: str  # Pythons of the same build compile alike, and can share compiled modules
    stdlib_names: frozenset[str]
    packages: frozenset[str]  # as in `pytest-8.0.2`
    pytest_version: str | None


def describe_python() -> PythonFacts:
    """Describe the Python that is running."""
    folders = [folder for folder in sys.path if os.path.isdir(folder)]
    entries = [entry for folder in folders for entry in os.listdir(folder)]
    return PythonFacts(
        version=(sys.version_info.major, sys.version_info.minor, sys.version_info.micro),
        build=f"{sys.implementation.name} {platform.python_version()}{getattr(sys, 'abiflags', '')} on {sys.platform}",
        stdlib_names=frozenset(sys.stdlib_module_names),
        packages=frozenset(
            entry.removesuffix(".dist-info") for entry in entries if entry.endswith(".dist-info")
        ),
        pytest_version=next((found.version for found in metadata.distributions(name="pytest")), None),
    )


def serve() -> None:
    """Answer the calls on standard input until it closes."""
    questions, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    answers.write(b"\n" + encode("ready"))  # a `sitecustomize` may have printed something
    answers.flush()
    while line := questions.readline():
        wanted: FunctionName = decode(line)
        arguments = questions.readline()
        try:
            # The import comes first, as it may define messages that are among the arguments.
            module = importlib.import_module(f"{__package__}.{wanted.module}")
            answer = encode(getattr(module, wanted.name)(*decode(arguments)))
        except Exception:
            answer = encode(CallFailed(traceback.format_exc()))
        answers.write(answer)
        answers.flush()
