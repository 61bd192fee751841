"""Tells when a trial can never go on, so that nobody need wait for its time limit.

It asks Linux what each thread is waiting for. Whatever it can't read or doesn't know counts as no deadlock.
"""

import platform
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

FUTEX_CALLS = {"x86_64": "202", "aarch64": "98"}  # the number of the system call in which a lock waits
# FUTEX_WAIT_PRIVATE and FUTEX_WAIT_BITSET_PRIVATE. Only a thread of the same process can end such a wait.
PRIVATE_WAITS = (128, 137)
FUTEX_CLOCK = 256  # says which clock a time limit goes by
# Python, faulthandler and readline handle these. A handler for any other, such as an alarm's, may end a wait.
USUAL_SIGNALS = ("SIGINT", "SIGILL", "SIGABRT", "SIGBUS", "SIGFPE", "SIGSEGV", "SIGWINCH")
C_LIBRARY_SIGNALS = (32, 33)  # its threads send these to each other


class _Thread(NamedTuple):
    """Holds what Linux says of a thread."""

    call: list[str]  # the number of the system call that it is blocked in, and then the arguments
    handled_signals: int  # a bit for each signal, from 1
    switches: tuple[str, str]  # how often it has left the processor, by choice and by force


def is_deadlocked(pids: Sequence[int]) -> bool:
    """Say whether every thread of these processes waits, with no time limit, for another thread of its process.

    The threads can only be read one by one. If a second reading shows that none has run, they all waited at once.
    """
    if sys.platform != "linux" or not pids:
        return False
    try:
        threads = _threads(pids)
        return all(map(_waits_for_ever, threads.values())) and threads == _threads(pids)
    except (OSError, KeyError):
        return False


def _threads(pids: Sequence[int]) -> dict[Path, _Thread]:
    return {task: _read(task) for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()}


def _read(task: Path) -> _Thread:
    lines = (task / "status").read_text("latin-1").splitlines()
    status = {name: value for name, _, value in (line.partition(":") for line in lines)}
    return _Thread(
        call=(task / "syscall").read_text("latin-1").split(),
        handled_signals=int(status["SigCgt"], 16),
        switches=(status["voluntary_ctxt_switches"], status["nonvoluntary_ctxt_switches"]),
    )


def _waits_for_ever(thread: _Thread) -> bool:
    if thread.call[:1] != [FUTEX_CALLS[platform.machine()]]:
        return False
    _, operation, _, time_limit = (int(argument, 16) for argument in thread.call[1:5])
    is_private_wait = (operation & ~FUTEX_CLOCK) in PRIVATE_WAITS
    usual = (*(signal.Signals[name] for name in USUAL_SIGNALS), *C_LIBRARY_SIGNALS)
    other_handlers = thread.handled_signals & ~sum(1 << number - 1 for number in usual)
    return is_private_wait and not time_limit and not other_handlers
