"""Sees to it that a worker leaves no process behind, however it or the controller ends."""

import contextlib
import ctypes
import os
import signal
import sys
import threading
from typing import TYPE_CHECKING

from ..protocol import Log

if TYPE_CHECKING:
    from .opens import Opens

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def supervise(log: Log, opens: "Opens | None") -> None:
    """Returns in a child. The parent stays to end it, and all that it started, once standard input closes."""
    adopt_orphans()
    if not (worker := os.fork()):
        log.owner = os.getpid()
        os.setsid()  # so that a test that signals its process group spares us
        die_with_parent()
        null = os.open(os.devnull, os.O_RDONLY)
        os.dup2(null, 0)
        os.close(null)
        if opens:
            opens.start()
        return
    for fd in sys.argv[2:]:  # it must close with the worker
        os.close(int(fd))

    def end_with_controller() -> None:
        os.read(0, 1)
        os.kill(worker, signal.SIGKILL)

    threading.Thread(target=end_with_controller, daemon=True).start()
    if opens:
        threading.Thread(target=opens.listen, daemon=True).start()
    while (ended := os.wait())[0] != worker:
        pass
    end_group(worker)
    if reap():
        _end_descendants()
    if opens and opens.paths is not None:
        log.emit("opened", list(opens.paths))
    status = os.waitstatus_to_exitcode(ended[1])
    os._exit(128 - status if status < 0 else status)


def die_with_parent() -> None:
    if _prctl:
        _prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def adopt_orphans() -> None:
    """So that daemons stay our descendants."""
    if _prctl:
        _prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def reap() -> bool:
    """Collects the children that have ended, and says whether any are left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _end_descendants() -> None:
    import psutil  # slow to import, and seldom needed

    while family := psutil.Process().children(recursive=True):
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(family, timeout=0.1)
