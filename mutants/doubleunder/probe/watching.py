"""What the baseline, the survey and a lead all need to notice: source files opened, and by whom."""

import _thread
import functools
import importlib.machinery
import os
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .protocol import Spec

STDLIB = os.path.dirname(os.__file__) + os.sep
INSTALLED = tuple(os.path.realpath(sysconfig.get_path(name)) + os.sep for name in ("stdlib", "purelib"))
PROBE = os.path.dirname(__file__) + os.sep
TOOLS = tuple(f"{os.sep}{name}{os.sep}" for name in ("_pytest", "pluggy", "hypothesis", "coverage"))
SPAWN_EVENTS = frozenset(
    {"subprocess.Popen", "os.fork", "os.forkpty", "os.system", "os.posix_spawn", "os.spawn"}
)
SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")


class Sources:
    """Maps any path of a source file, or of its cached bytecode, to its name in the project."""

    def __init__(self, spec: Spec) -> None:
        self.by_path = {os.path.join(spec["root"], *file.split("/")): file for file in spec["sources"]}
        self.known: dict[str, str | None] = {}

    def find(self, path: object) -> str | None:
        if not isinstance(path, str | bytes | os.PathLike):
            return None
        name = os.fsdecode(path)
        if name not in self.known or not os.path.isabs(name):
            folder, base = os.path.split(name)
            is_cached = os.path.basename(folder) == "__pycache__"
            file = (
                os.path.join(os.path.dirname(folder), base.partition(".")[0] + ".py") if is_cached else name
            )
            self.known[name] = self.by_path.get(_real(file))
        return self.known[name]


def _real(path: str) -> str:
    try:
        return path if path.startswith((*INSTALLED, STDLIB, "<")) else os.path.realpath(path)
    except (OSError, ValueError, TypeError, AttributeError):  # a test has removed its folder, or mocked `os`
        return path


def announce_starts() -> None:
    """multiprocessing starts a fresh Python without an audit event, and Python 3.11 so starts a thread."""
    for owner, name, event in (
        (sys.modules.get("_posixsubprocess"), "fork_exec", "os.spawn"),
        (threading.Thread, "start", "_thread.start_new_thread"),
        (_thread, "start_new_thread", "_thread.start_new_thread"),
    ):
        if owner:
            setattr(owner, name, _announcing(getattr(owner, name), event))


def _announcing(function: Callable[..., Any], event: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        sys.audit(event)
        return function(*arguments)

    return call


def on_open(sources: Sources, callback: Callable[[str], None], is_wanted: Callable[[], bool]) -> None:
    """Call back just before anything looks at a source file."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and is_wanted() and (file := sources.find(arguments[0])):
            callback(file)

    # The import system notes a file's date, to check its bytecode against, before it opens either.
    loader = importlib.machinery.SourceFileLoader
    date = loader.path_stats

    def path_stats(self: Any, path: str) -> Any:
        hear("open", (path,))
        return date(self, path)

    loader.path_stats = path_stats  # type: ignore[method-assign]
    sys.addaudithook(hear)


def stack(frame: FrameType | None) -> Iterator[str]:
    """The files of the callers, innermost first, without our own."""
    while frame:
        if not frame.f_code.co_filename.startswith(PROBE):
            yield frame.f_code.co_filename
        frame = frame.f_back


def is_stdlib(file: str) -> bool:
    return file.startswith(("<frozen", STDLIB)) and "site-packages" not in file


def is_tool(file: str) -> bool:
    return "-packages" in file and any(tool in file for tool in TOOLS)


def is_library_import(frame: FrameType | None, root: str) -> bool:
    """Whether this is a library or the import system setting itself up, which no mutant has a say in."""
    return (
        next((file for file in stack(frame) if file.startswith((root, "<frozen importlib"))), root)[0] == "<"
    )


def is_inspection(frame: FrameType | None) -> bool:
    """Whether a source file is being read for what it says, and not to be imported or quoted in a traceback."""
    for file in stack(frame):
        if file.startswith("<frozen importlib") or is_tool(file):
            return False
        if not is_stdlib(file):
            return True
    return True


def outside_path(path: object, scratch: str) -> str | None:
    """The absolute path, if it lies beyond what doubleunder copies and cleans."""
    if not isinstance(path, str | bytes | os.PathLike):
        return None
    name = _real(os.fsdecode(path))
    is_ours = name.startswith((scratch, *SYSTEM_FOLDERS)) or "__pycache__" in name or not os.path.isabs(name)
    return None if is_ours else name
