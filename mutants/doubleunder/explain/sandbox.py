"""The controller's handles on the guarded processes that run made-up calls."""

import contextlib
import os
import pickle
import signal
import socket
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import Any

from doubleunder.errors import IncompleteError
from doubleunder_worker.explain.protocol import TOO_LONG, Outcome, Request, loads

PATIENCE_SECONDS = 15  # for one answer. A process stops a call itself long before, unless it is stuck in C
IMPORT_PATIENCE_SECONDS = 120
MAX_LOSSES = 2  # in one request; the rest of it is passed over


class LostError(IncompleteError):
    """A process has died, or doesn't answer."""


class Process:
    def __init__(self, end: socket.socket, patience: float) -> None:
        self._connection = Connection(end.detach())
        self.pid: int | None = None
        self.pid = self.receive(patience)

    def fork(self) -> "Process":
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self.send("fork")
                with contextlib.suppress(OSError):  # the child's silence says so
                    send_handle(self._connection, theirs.fileno(), self.pid)
            return Process(ours, IMPORT_PATIENCE_SECONDS)

    def send(self, *request: object) -> None:
        with contextlib.suppress(OSError):  # as above
            self._connection.send_bytes(pickle.dumps(request))

    def receive(self, patience: float = PATIENCE_SECONDS) -> Any:
        try:
            if not self._connection.poll(patience):
                if self.pid:
                    os.kill(self.pid, signal.SIGKILL)
                raise LostError(TOO_LONG)
            answer = loads(self._connection.recv_bytes())
        except (EOFError, OSError) as error:
            raise LostError("it ends the process") from error
        if isinstance(answer, RuntimeError):
            raise LostError(str(answer))
        return answer

    def close(self) -> None:
        self._connection.close()


class Version:
    """One version of the code, imported. Most calls share a fork, and so whatever earlier ones left behind."""

    def __init__(self, loaded: Process) -> None:
        self.loaded = loaded
        self._worn: Process | None = None

    def run(self, request: Request) -> list[Outcome]:
        """Raises LostError only if the code can't even be imported."""
        outcomes: list[Outcome] = []
        losses = 0
        while left := request.scripts[len(outcomes) :]:
            self._worn = self._worn or self.loaded.fork()
            self._worn.send("run", request._replace(scripts=left))
            try:
                while len(outcomes) < len(request.scripts):
                    outcomes += self._worn.receive()
            except LostError as error:
                self.renew()
                if min(request.chunk, len(left)) == 1:
                    losses += 1
                    count = 1 if losses < MAX_LOSSES else len(request.scripts) - len(outcomes)
                    outcomes += [Outcome({}, stopped=str(error))] * count
                request = request._replace(chunk=1)  # to see which script it was
        return outcomes

    def run_afresh(self, request: Request) -> list[Outcome]:
        self.renew()
        return self.run(request)

    def renew(self) -> None:
        if self._worn:
            self._worn.close()
        self._worn = None


@contextlib.contextmanager
def version(sandbox: Process, edited: Mapping[str, bytes], files: Sequence[str]) -> Iterator[Version]:
    """With these files imported. A call imports any others that it needs."""
    with contextlib.closing(sandbox.fork()) as loaded:
        loaded.send("load", dict(edited), list(files))
        opened = Version(loaded)
        try:
            yield opened
        finally:
            opened.renew()
