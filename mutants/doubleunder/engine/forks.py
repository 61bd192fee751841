"""The controller's end of the fork server and its leads."""

import contextlib
import select
import socket
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import psutil

from doubleunder.engine import processes
from doubleunder.engine.outcome import Outcome, read_outcome
from doubleunder.engine.processes import Guarded, Limits, family, supervise
from doubleunder.engine.sandbox import Sandbox
from doubleunder.engine.workshop import Workshop
from doubleunder.probe.protocol import Spec, Stop, Trial, receive, send

LOST = (EOFError, ConnectionError)


class ForkServer:
    def __init__(self, workshop: Workshop, libraries: Sequence[str]) -> None:
        self.workshop = workshop
        self.libraries = libraries
        self.lock = threading.Lock()
        self.process: Guarded | None = None

    def connect(self) -> socket.socket:
        """A channel to a new lead. The server is started if it isn't running."""
        ours, theirs = socket.socketpair()
        with self.lock, theirs, contextlib.suppress(*LOST):  # then the lead's first answer never comes
            if self.process is None or self.process.has_ended(0):
                self._start()
            socket.send_fds(self.control, [b"."], [theirs.fileno()])
        return ours

    def _start(self) -> None:
        self.close()
        self.control, theirs = socket.socketpair()
        with theirs:
            arguments = ["serve", str(theirs.fileno()), *self.libraries]
            self.process = Guarded(arguments, self.workshop.environment(), fds=[theirs.fileno()])

    def close(self) -> None:
        if self.process:
            self.process.close()
            self.control.close()
            self.process = None


class Lead:
    """Waits at `stop`. Its methods raise one of LOST if it has died."""

    def __init__(self, server: ForkServer, sandbox: Sandbox, spec: Spec) -> None:
        self.sandbox = sandbox
        self.cancelled = server.workshop.cancelled
        self.stop: Stop = None
        self.can_fork = True
        self.channel = server.connect()
        try:
            self.process = psutil.Process(receive(self.channel))
            send(self.channel, spec)
        except (*LOST, psutil.NoSuchProcess) as error:
            self.channel.close()
            raise EOFError from error

    def advance(self, stop: Stop, limits: Limits) -> None:
        self.sandbox.log.write_bytes(b"")
        self.sandbox.watch.drain()
        send(self.channel, ("advance", stop))
        if supervise(self._has_answered, self._everyone, self.sandbox.log, limits, self.cancelled):
            raise EOFError
        self.stop, self.can_fork = stop, receive(self.channel)
        self.can_fork &= self.sandbox.mark()

    def fork(self, trial: Trial, files: Mapping[str, bytes], limits: Limits) -> Outcome:
        log, pid, began = self.sandbox.log, self.process.pid, time.monotonic()
        log.write_bytes(b"")
        with self.sandbox.edited(files):
            send(self.channel, ("fork", trial.flat()))
            child = receive(self.channel)
            try:
                overrun = supervise(self._has_answered, lambda: family(pid), log, limits, self.cancelled)
                if overrun:
                    processes.end_descendants(pid)
                status, left_processes = receive(self.channel)
            except LOST:
                processes.end_group(child)
                raise
            if left_processes:
                processes.end_descendants(pid)
            outcome = read_outcome(log, status, overrun)
        return replace(outcome, opened=self.sandbox.opened, seconds=time.monotonic() - began)

    def close(self) -> None:
        if self.process.is_running():
            processes.end_descendants(self.process.pid)
            processes.end_all([self.process])
        with contextlib.suppress(OSError):  # its end of the channel closes once it can write no more files
            while self.channel.recv(4096):
                pass
        self.channel.close()

    def _everyone(self) -> list[psutil.Process]:
        return [self.process, *family(self.process.pid)]

    def _has_answered(self, seconds: float) -> bool:
        poller = select.poll()
        poller.register(self.channel, select.POLLIN)
        return bool(poller.poll(seconds * 1000))
