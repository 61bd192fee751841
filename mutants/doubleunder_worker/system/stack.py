"""Tells from the stack who is behind a call: the project, a library, or pytest and its kin."""

from collections.abc import Iterator
from types import FrameType

from .originals import os

STDLIB = os.path.dirname(os.__file__) + os.sep
WORKER = os.path.dirname(os.path.dirname(__file__)) + os.sep
TOOLS = tuple(f"{os.sep}{name}{os.sep}" for name in ("_pytest", "pluggy", "hypothesis", "coverage"))
IMPORTLIB = "<frozen importlib"


def files(frame: FrameType | None) -> Iterator[str]:
    """Yield the file of the frame and of each of its callers, innermost first, leaving out the worker's own."""
    while frame:
        file = frame.f_code.co_filename
        if not file.startswith(WORKER):
            yield file
        frame = frame.f_back


def is_stdlib(file: str) -> bool:
    return file.startswith(("<frozen", STDLIB)) and "-packages" not in file


def is_tool(file: str) -> bool:
    """Say whether the file belongs to pytest, Hypothesis or coverage.py, whose doings are not the project's."""
    return "-packages" in file and any(tool in file for tool in TOOLS)


def is_projects(frame: FrameType | None, root: str) -> bool:
    """Say whether the project's code asked for this, and not a plugin, or a library that is being imported."""
    in_project = (root + os.sep, "<doctest")
    for file in files(frame):
        if file.startswith((*in_project, IMPORTLIB)):
            return file.startswith(in_project)
    return False


def is_setup(frame: FrameType | None, root: str) -> bool:
    """Say whether a library is doing this as it is imported."""
    return not is_projects(frame, root) and any(file.startswith(IMPORTLIB) for file in files(frame))


def caller(frame: FrameType | None) -> str:
    """Return the file on whose behalf the standard library is working. The import system counts as a caller."""
    while frame:
        file = frame.f_code.co_filename
        if file.startswith(IMPORTLIB) or not is_stdlib(file):
            return file
        frame = frame.f_back
    return ""
