"""Tells from audit events what a process does to the world outside its copy, and guards that world from mutants.

The Pythons that tests start have this text as their `sitecustomize`, so it stands alone and imports next to nothing.
"""

import os
import sys
from os import access, getcwd  # bound now, as a test may replace them
from os.path import basename, dirname, isabs, isdir, join, lexists, normpath, realpath
from time import sleep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SPAWNS = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty"})
LISTINGS = frozenset({"os.listdir", "os.scandir"})
SOCKETS = frozenset({"socket.bind", "socket.connect"})
CREATE = ("open", "sqlite3.connect", "os.mkdir")
ALTER = ("shutil.rmtree", "os.rmdir", "os.remove", "os.truncate", "os.utime", "os.chmod")
# Which of each event's arguments are the paths that change.
CHANGES = {"os.rename": slice(2), "os.link": slice(1, 2), "os.symlink": slice(1, 2)}
CHANGES |= dict.fromkeys(CREATE + ALTER, slice(1))
SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/", "\\\\.\\")  # the last has Windows's devices
# They open their own sockets, which raises no audit event. Each is part of a library's or a module's name.
NATIVE_CLIENTS = (
    *("libpq", "psycopg", "libmysqlclient", "libmariadb", "_mysql", "odbc", "libclntsh", "libsybdb"),
    *("kafka", "zmq", "libcurl", "pycurl", "libmemcached", "cygrpc", "uvloop"),
)
PATIENCE_SECONDS = 30
SHELL_SIGNS = dict.fromkeys(map(ord, "\"'=;&|<>()"), " ")


def changed(event: str, arguments: "tuple[Any, ...]", scratch: str) -> list[str]:
    """The paths outside the scratch folder that an event in CHANGES is about to change."""
    if event == "open":
        is_idle = not arguments[2] & (os.O_WRONLY | os.O_RDWR)
    else:
        in_folder = event != "os.truncate" and isinstance(arguments[-1], int) and arguments[-1] >= 0
        is_idle = in_folder or (event == "os.mkdir" and isdir(arguments[0]))
    names = () if is_idle else filter(None, map(absolute, arguments[CHANGES[event]]))
    # A link may lead out of the copy. Only opening follows the last one.
    real = (
        realpath(each) if event == "open" else join(realpath(dirname(each)), basename(each)) for each in names
    )
    # Tests of errors write to places that don't exist, or that they may not write to.
    may_succeed = (
        name
        for name in real
        if event not in CREATE or access(name, os.W_OK) or access(dirname(name), os.W_OK)
    )
    return [name for name in may_succeed if is_outside(name, scratch)]


def named_by(event: str, arguments: "tuple[Any, ...]") -> tuple[str | None, set[str]]:
    """For an event in SPAWNS: the folder that the command starts in, and each path that it may name."""
    if event.startswith("os.fork"):
        return None, set()
    command = arguments[{"os.system": 0, "os.spawn": 2}.get(event, 1)]
    start = os.fsdecode((event == "subprocess.Popen" and arguments[2]) or ".")
    given = [*map(os.fsdecode, command if isinstance(command, list | tuple) else [command])]
    words = {*given, *" ".join(given).translate(SHELL_SIGNS).split()}
    return absolute(start), {path for word in words if word and (path := absolute(join(start, word)))}


def through_links(event: str, arguments: "tuple[Any, ...]", scratch: str, original: str) -> list[str]:
    """What a command names of the user's own repository, by way of a link in the copy."""
    start, paths = named_by(event, arguments)
    real = (
        realpath(path)
        for path in (start, *paths)
        if path and path.startswith(scratch + os.sep) and "\0" not in path
    )
    return sorted(path for path in real if path.startswith(original + os.sep) and is_outside(path, scratch))


def is_outside(name: str, scratch: str) -> bool:
    is_inside = name.startswith((scratch + os.sep, *SYSTEM_FOLDERS)) or "__pycache__" in name
    return not is_inside or (name.startswith("/dev/shm/") and not name.startswith(scratch + os.sep))


def absolute(path: object) -> str | None:
    try:
        name = os.fsdecode(path).removeprefix("file:")  # type: ignore[arg-type]
        return normpath(name if isabs(name) else join(getcwd(), name))
    except (OSError, TypeError):  # a descriptor, or a test has removed its folder
        return None


def note(log: str, *event: str, _open: "Any" = open) -> None:
    from json import dumps

    with _open(log, "a") as file:
        file.write(dumps(event) + "\n")


def report(log: str, scratch: str, original: str) -> None:
    """In a child of the map's run: notes that it has started, what it lists, and all that it may leave outside."""

    def hear(event: str, arguments: "tuple[Any, ...]") -> None:
        is_client = event == "import" and any(name in arguments[0] for name in NATIVE_CLIENTS)
        if is_client or event in SPAWNS or event in SOCKETS:
            note(log, "strayed")
        for path in changed(event, arguments, scratch) if event in CHANGES else ():
            note(log, "strayed", path)
        for path in through_links(event, arguments, scratch, original) if event in SPAWNS else ():
            note(log, "listed", path)
        is_listing = event in LISTINGS and "importlib" not in sys._getframe(1).f_code.co_filename
        if is_listing and (folder := absolute(arguments[0] or ".")):
            note(log, "listed", folder)

    with open(log, "a") as file:
        file.write('["started"]\n')
    sys.addaudithook(hear)


def guard(
    log: str, scratch: str, original: str, allowed: list[str], is_strict: bool, _open: "Any" = open
) -> None:
    """For paths that the unmutated suite leaves alone, where no control could show what a mutant has left.

    A trial may make new ones, which the controller then removes, and only one trial at a time may. If `is_strict`,
    it is stopped before it changes any other, as it always is in `original`, the user's own repository.
    """
    turn, home = join(scratch, "turn"), realpath(os.path.expanduser("~"))

    def refuse(reason: str) -> None:
        note(log, "refused", reason)
        os._exit(1)

    def take_turn() -> None:
        for _ in range(10 * PATIENCE_SECONDS):
            try:
                os.mkdir(turn)
                return note(log, "made", turn)
            except FileExistsError:
                sleep(0.1)
        return refuse("another mutant was at work outside its copy")

    def admit(path: str, is_users: bool) -> None:
        from json import loads

        with _open(log) as file:
            made = [loads(line)[1] + os.sep for line in file if line.startswith('["made"')]
        if not made:
            take_turn()
        if not lexists(path):
            note(log, "made", path)
        elif (is_strict or is_users) and not (path + os.sep).startswith(tuple(made)):
            refuse(f"it would change {path}, outside its copy")

    def hear(event: str, arguments: "tuple[Any, ...]") -> None:
        if event in CHANGES:
            for path in changed(event, arguments, scratch):
                is_users = path.startswith(original + os.sep)
                if path not in allowed and (is_users or not _is_set_aside(path, dirname(scratch), home)):
                    admit(path, is_users)
        # Nothing hears what a child does. All that the unmutated suite names in a command is copied, and no link.
        for path in through_links(event, arguments, scratch, original) if event in SPAWNS else ():
            refuse(f"it would hand {path}, outside its copy, to a command")

    sys.addaudithook(hear)


def _is_set_aside(path: str, temporary: str, home: str) -> bool:
    """No mutant comes upon someone's private temporary folder by accident: it was given that to write in."""
    folder = join(temporary, path.removeprefix(temporary + os.sep).partition(os.sep)[0])
    is_temporary = path.startswith(folder + os.sep) and not path.startswith(home + os.sep)
    return is_temporary and isdir(folder) and not os.stat(folder).st_mode & 0o077


def give_way(folder: str) -> None:
    """To the `sitecustomize` that this one hides, if there is any."""
    sys.path[:] = [path for path in sys.path if path != folder]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = ours
