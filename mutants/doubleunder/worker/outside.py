"""Tells from audit events what a process does to the world outside its copy.

The Pythons that tests start in the map's run have this text as their `sitecustomize`, so it stands alone.
"""

import os
import sys
from os import getcwd  # bound now, as a test may replace it
from os.path import basename, dirname, isabs, isdir, join, normpath, realpath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SPAWNS = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty"})
CHANGES = frozenset(
    {"open", "os.mkdir", "os.rmdir", "os.rename", "os.remove", "os.truncate", "sqlite3.connect"}
)
SOCKETS = frozenset({"socket.bind", "socket.connect"})
SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")
# They open their own sockets, which raises no audit event. Each is part of a library's or a module's name.
NATIVE_CLIENTS = (
    *("libpq", "psycopg", "libmysqlclient", "libmariadb", "_mysql", "odbc", "libclntsh", "libsybdb"),
    *("kafka", "zmq", "libcurl", "pycurl", "libmemcached", "cygrpc", "uvloop"),
)
STARTED, STRAYED = b".", b"!"


def changed(event: str, arguments: "tuple[Any, ...]", scratch: str) -> list[str]:
    """The paths outside the scratch folder that an event in CHANGES is about to change."""
    if event == "open":
        is_idle = not arguments[2] & (os.O_WRONLY | os.O_RDWR)
    else:
        in_folder = event != "os.truncate" and isinstance(arguments[-1], int) and arguments[-1] >= 0
        is_idle = in_folder or (event == "os.mkdir" and isdir(arguments[0]))
    names = () if is_idle else filter(None, map(absolute, arguments[: 2 if event == "os.rename" else 1]))
    # A link may lead out of the copy. Only opening follows the last one.
    real = (
        realpath(name) if event == "open" else join(realpath(dirname(name)), basename(name)) for name in names
    )
    return [name for name in real if is_outside(name, scratch)]


def is_outside(name: str, scratch: str) -> bool:
    return not name.startswith((scratch + os.sep, *SYSTEM_FOLDERS)) and "__pycache__" not in name


def absolute(path: object) -> str | None:
    try:
        name = os.fsdecode(path).removeprefix("file:")  # type: ignore[arg-type]
        return normpath(name if isabs(name) else join(getcwd(), name))
    except (OSError, TypeError):  # a descriptor, or a test has removed its folder
        return None


def report(file: str, scratch: str) -> None:
    """In a child: notes in the file that it has started, and whenever it may have left something outside."""

    def note(mark: bytes) -> None:
        with open(file, "ab") as notes:
            notes.write(mark)

    def hear(event: str, arguments: "tuple[Any, ...]") -> None:
        is_client = event == "import" and any(name in arguments[0] for name in NATIVE_CLIENTS)
        if (
            is_client
            or event in SPAWNS
            or event in SOCKETS
            or (event in CHANGES and changed(event, arguments, scratch))
        ):
            note(STRAYED)

    note(STARTED)
    sys.addaudithook(hear)
