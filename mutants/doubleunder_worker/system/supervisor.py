"""Sees to it that a worker leaves no process behind, however it or the controller ends."""

import contextlib
import ctypes
import sys
import threading
from typing import TYPE_CHECKING, NoReturn

from .log import Log
from .originals import os, signal, time

if TYPE_CHECKING:
    from .listener import Listener

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def supervise(log: Log, listener: "Listener | None", descriptors: list[int]) -> None:
    """Fork, and return in the child, which is the worker. The parent stays behind as its supervisor.

    `descriptors` are meant for the worker alone, so that the controller sees them close when it ends.
    """
    adopt_orphans()
    if worker := os.fork():
        for descriptor in descriptors:
            os.close(descriptor)
        _watch_over(worker, log, listener)
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    log.owner = os.getpid()
    os.setsid()  # so that a test that signals its process group spares the supervisor
    die_with_parent()
    null = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends."""
    if _prctl:
        _prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def adopt_orphans() -> None:
    """Have Linux make us the parent of any descendant whose own parent ends, so that no daemon gets away."""
    if _prctl:
        _prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_group(leader: int) -> None:
    """Kill whatever is left of a process group."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def reap() -> bool:
    """Collect the children that have ended, and say whether any are left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _watch_over(worker: int, log: Log, listener: "Listener | None") -> NoReturn:
    """Wait for the worker, end all that it started, and exit with its status.

    The controller holds our standard input open, so when that closes, the worker is no longer wanted. It may first
    send an interrupt, which is passed on so that the session's teardown runs.
    """

    def end_with_controller() -> None:
        os.read(0, 1)
        os.kill(worker, signal.SIGKILL)

    signal.signal(signal.SIGINT, lambda *_: os.kill(worker, signal.SIGINT))
    threading.Thread(target=end_with_controller, daemon=True).start()
    if listener:
        threading.Thread(target=listener.listen, daemon=True).start()
    pid, wait_status = os.wait()
    while pid != worker:
        pid, wait_status = os.wait()
    end_group(worker)
    while reap() and _kill_children():  # their children then become ours
        time.sleep(0.001)
    if listener and (heard := listener.heard()):
        log.emit(heard)
    status = os.waitstatus_to_exitcode(wait_status)
    os._exit(128 - status if status < 0 else status)


def _kill_children() -> bool:
    """Kill the orphans that Linux has given us, and say whether there was any that we may kill."""
    has_killed = False
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            parent = int(file.read().rpartition(b")")[2].split()[1])
            if parent == os.getpid():
                os.kill(int(name), signal.SIGKILL)
                has_killed = True
    return has_killed
