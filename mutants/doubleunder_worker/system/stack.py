"""Who is behind a call: the project, a library, or pytest and its kin."""

import os
from collections.abc import Iterator
from types import FrameType

STDLIB = os.path.dirname(os.__file__) + os.sep
WORKER = os.path.dirname(os.path.dirname(__file__)) + os.sep
TOOLS = tuple(f"{os.sep}{name}{os.sep}" for name in ("_pytest", "pluggy", "hypothesis", "coverage"))
IMPORTLIB = "<frozen importlib"


def files(frame: FrameType | None) -> Iterator[str]:
    """Of the frame and its callers, innermost first, without our own."""
    while frame:
        if not (file := frame.f_code.co_filename).startswith(WORKER):
            yield file
        frame = frame.f_back


def is_stdlib(file: str) -> bool:
    return file.startswith(("<frozen", STDLIB)) and "-packages" not in file


def is_tool(file: str) -> bool:
    return "-packages" in file and any(tool in file for tool in TOOLS)


def is_projects(frame: FrameType | None, root: str) -> bool:
    """Whether the project's code asked for this, and not a library that is setting itself up, or a plugin."""
    asking = (root + os.sep, "<doctest")
    return next((file for file in files(frame) if file.startswith((*asking, IMPORTLIB))), "").startswith(
        asking
    )


def is_setup(frame: FrameType | None, root: str) -> bool:
    """Whether a library is doing this as it is imported."""
    return not is_projects(frame, root) and any(file.startswith(IMPORTLIB) for file in files(frame))


def caller(frame: FrameType | None) -> str:
    """The nearest file that is the import system's, or else not the standard library's."""
    return next((file for file in files(frame) if file.startswith(IMPORTLIB) or not is_stdlib(file)), "")
