"""Starts worker processes, and ends them with all that they have started."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

import psutil

from doubleunder.engine.execute.workspace import Workspace
from doubleunder.project.interpreter import WORKER_SCRIPT
from doubleunder_worker.protocol import Session
from doubleunder_worker.system.supervisor import adopt_orphans
from doubleunder_worker.wire import encode


class Worker:
    """This is a process that runs one session.

    It and all its descendants end on `close`, or when the controller does.
    """

    def __init__(
        self,
        workspace: Workspace,
        session: Session,
        output: IO[bytes],
        *,
        keeps_stdout: bool,
        extra_variables: Mapping[str, str] | None = None,
    ) -> None:
        variables = {**workspace.environment, **(extra_variables or {})}
        self._identity = contextlib.ExitStack()
        if session.isolated:
            variables |= self._identity.enter_context(workspace.identities.lowest_free())
        # The worker must import the module that defines the job before it can read the session.
        jobs_module = type(session.job or session).__module__.partition(".")[2]
        session_file = Path(session.places.log).with_name("session")
        session_file.write_bytes(encode(jobs_module) + encode(session))
        descriptors = [] if session.channel is None else [session.channel]
        self.process = subprocess.Popen(
            [
                workspace.config.python.path,
                str(WORKER_SCRIPT),
                "session",
                str(session_file),
                *map(str, descriptors),
            ],
            stdin=subprocess.PIPE,
            stdout=output if keeps_stdout else subprocess.DEVNULL,
            stderr=output,
            env=variables,
            pass_fds=descriptors,
            start_new_session=True,  # Ctrl-C must not look like a failing test
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        )
        self.waiter = threading.Thread(target=self.process.wait, daemon=True)  # a timed `wait` only polls
        self.waiter.start()

    def has_ended(self, seconds: float) -> bool:
        """Wait up to this long for the process to end, and say whether it has."""
        self.waiter.join(seconds)
        return self.process.returncode is not None

    def interrupt(self) -> None:
        """Ask the session to end as it does on Ctrl-C, with its teardown."""
        if hasattr(os, "fork"):
            self.process.send_signal(signal.SIGINT)
        else:  # there is no supervisor to pass the signal on
            self.close()

    def close(self) -> int:
        """End the worker, and return its exit status. Its supervisor does that when its input closes."""
        assert self.process.stdin
        self.process.stdin.close()
        if not hasattr(os, "fork") and not self.has_ended(0):  # without fork there is no supervisor
            end_descendants(self.process.pid)
            self.process.kill()
        with self._identity:
            return self.process.wait()


@contextlib.contextmanager
def no_strays() -> Iterator[None]:
    """End every process that the block has started and left, such as those whose supervisor was itself killed."""
    inherited = set(family(os.getpid()))  # such as a shell's `tee`, which is not ours to end
    adopt_orphans()
    try:
        yield
    finally:
        while strays := set(filter(_is_alive, psutil.Process().children())) - inherited:
            _kill(process for stray in strays for process in family(stray.pid, whole=True))


def family(pid: int, *, whole: bool = False) -> list[psutil.Process]:
    """Return a process's descendants, and if `whole`, the process itself."""
    try:
        process = psutil.Process(pid)
        descendants = process.children(recursive=True)
    except psutil.NoSuchProcess:
        return []
    return [process, *descendants] if whole else descendants


def end_descendants(pid: int) -> None:
    """Kill a process's descendants, and any that they start meanwhile."""
    while living := list(filter(_is_alive, family(pid))):
        _kill(living)


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
    time.sleep(0.001)  # give them time to die


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
