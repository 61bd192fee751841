"""Turns Python's audit events into what a process is doing to files, processes and sockets.

Every audit hook that cares for those starts with `classify`, so all of them see an event the same way.
"""

from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from .changes import WRITING, Change, change_of, change_of_opening, changes_of_moving, is_outside, is_within
from .originals import os

# These clients open their own sockets, which raises no audit event. Each is part of a library's or a module's name.
NATIVE_CLIENTS = (
    *("libpq", "psycopg", "libmysqlclient", "libmariadb", "_mysql", "odbc", "libclntsh", "libsybdb"),
    *("kafka", "zmq", "libcurl", "pycurl", "libmemcached", "cygrpc", "uvloop"),
)
SHELL_SIGNS = dict.fromkeys(map(ord, "\"'=;&|<>()"), " ")


class ReadsFile(NamedTuple):
    path: str


class ListsFolder(NamedTuple):
    path: str


class ChangesFiles(NamedTuple):
    changes: list[Change]  # empty if the call will fail


class LocksFile(NamedTuple):
    path: str


class StartsProcess(NamedTuple):
    program: str | None  # its name; None for a fork
    folder: str | None  # where it starts
    paths: set[str]  # each word of its command, taken as a path


class UsesSocket(NamedTuple):
    socket: Any
    address: Any
    binds: bool


class LoadsLibrary(NamedTuple):
    name: str


Action = ReadsFile | ListsFolder | ChangesFiles | LocksFile | StartsProcess | UsesSocket | LoadsLibrary


def classify(event: str, arguments: tuple[Any, ...]) -> Action | None:
    """Return what the event says that the process is about to do, or None if that stays inside the process."""
    if event not in _CLASSIFIERS:
        return None
    try:
        return _CLASSIFIERS[event](*arguments)
    except (OSError, TypeError, ValueError):  # the call has bad arguments, and will say so itself
        return None


def absolute(path: Any, folder_descriptor: int | None = None) -> str:
    """Return a path, or a descriptor's, from the top of the file system. Raises OSError if its folder has gone."""
    if isinstance(path, int):
        return os.readlink(f"/proc/self/fd/{path}")
    name = os.fsdecode(path)
    if os.path.isabs(name):
        return name
    has_folder = folder_descriptor is not None and folder_descriptor >= 0
    return os.path.join(absolute(folder_descriptor) if has_folder else os.getcwd(), name)


def is_native_client(name: str) -> bool:
    """Say whether a module or library of this name may reach a server with no audit event."""
    return any(client in name for client in NATIVE_CLIENTS)


def reached_through_links(process: StartsProcess, private: tuple[str, ...], original: str) -> list[str]:
    """Return what a command names of the user's own repository, by way of a link in the copy."""
    named = [path for path in (process.folder, *process.paths) if path and "\0" not in path]
    real = [os.path.realpath(path) for path in named if is_within(path, private)]
    return sorted(path for path in real if is_within(path, [original]) and is_outside(path, private))


def _changing(*changes: Change | None) -> ChangesFiles:
    return ChangesFiles([change for change in changes if change])


def _opening(path: Any, mode: object, flags: int) -> Action | None:
    if isinstance(path, int):  # the file is open already
        return None
    if flags & (WRITING | os.O_CREAT):
        return _changing(change_of_opening(absolute(path), flags))
    return ReadsFile(absolute(path))


def _opening_database(database: Any) -> Action | None:
    """Classify a connection to SQLite, which takes a path, a `file:` URI, or a name that stands for memory."""
    name, mode = os.fsdecode(database), "rwc"
    if name.startswith("file:"):
        address = urlsplit(name)
        options = parse_qs(address.query)
        name = unquote(address.path, errors="surrogateescape")
        mode = "memory" if options.get("vfs") == ["memdb"] else options.get("mode", [mode])[-1]
        if os.name == "nt" and name[2:3] == ":":  # as in file:///C:/folder
            name = name[1:]
    if name in ("", ":memory:") or mode == "memory":
        return None
    return _opening(name, None, {"ro": os.O_RDONLY, "rw": os.O_RDWR}.get(mode, os.O_RDWR | os.O_CREAT))


def _altering(path: Any, folder: int | None = None) -> Action:
    return _changing(change_of(absolute(path, folder), "alter", follows=True))


def _removing(path: Any, folder: int | None = None) -> Action:
    return _changing(change_of(absolute(path, folder), "alter", follows=False))


def _creating(path: Any, folder: int | None) -> Action:
    return _changing(change_of(absolute(path, folder), "create", follows=False))


def _moving(source: Any, destination: Any, source_folder: int, destination_folder: int) -> Action:
    return ChangesFiles(
        changes_of_moving(absolute(source, source_folder), absolute(destination, destination_folder))
    )


def _listing(path: Any) -> Action:
    return ListsFolder(absolute("." if path is None else path))


def _starting(program: Any, command: Any, folder: Any = None) -> Action:
    arguments = [os.fsdecode(word) for word in (command if isinstance(command, list | tuple) else [command])]
    words = {*arguments, *" ".join(arguments).translate(SHELL_SIGNS).split()} - {""}
    name = os.path.basename(os.fsdecode(program or "".join(arguments[:1]).partition(" ")[0]))
    try:
        start = os.path.normpath(absolute(folder or "."))
    except OSError:  # a test has removed the current folder
        return StartsProcess(name, None, set())
    return StartsProcess(name, start, {os.path.normpath(os.path.join(start, word)) for word in words})


_CLASSIFIERS: dict[str, Callable[..., Action | None]] = {
    "open": _opening,
    "sqlite3.connect": _opening_database,
    "os.listdir": _listing,
    "os.scandir": _listing,
    "os.mkdir": lambda path, mode, folder: _creating(path, folder),
    "os.symlink": lambda target, path, folder: _creating(path, folder),
    "os.rename": _moving,
    "os.link": _moving,
    "os.remove": _removing,
    "os.rmdir": _removing,
    "shutil.rmtree": _removing,
    "os.truncate": lambda path, length: _altering(path),
    "os.chmod": lambda path, mode, folder: _altering(path, folder),
    "os.chown": lambda path, user, group, folder: _altering(path, folder),
    "os.utime": lambda path, times, nanoseconds, folder: _altering(path, folder),
    "os.chflags": lambda path, flags: _altering(path),
    "os.setxattr": lambda path, *_: _altering(path),
    "os.removexattr": lambda path, name: _altering(path),
    "fcntl.flock": lambda descriptor, *_: LocksFile(absolute(descriptor)),
    "fcntl.lockf": lambda descriptor, *_: LocksFile(absolute(descriptor)),
    "subprocess.Popen": lambda program, command, folder, variables: _starting(program, command, folder),
    "os.system": lambda command: _starting(None, command),
    "os.posix_spawn": lambda program, command, variables: _starting(program, command),
    "os.spawn": lambda mode, program, command, variables: _starting(program, command),
    "os.fork": lambda: StartsProcess(None, None, set()),
    "os.forkpty": lambda: StartsProcess(None, None, set()),
    "socket.bind": lambda socket, address: UsesSocket(socket, address, binds=True),
    "socket.connect": lambda socket, address: UsesSocket(socket, address, binds=False),
    "ctypes.dlopen": lambda name: LoadsLibrary(str(name)),
}
CLASSIFIED_EVENTS = frozenset(_CLASSIFIERS)
