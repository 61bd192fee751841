"""Talks to the guarded processes that run made-up calls. `doubleunder_worker.explain.server` is the other end."""

import contextlib
import os
import signal
import socket
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from doubleunder.errors import IncompleteError
from doubleunder_worker.explain.protocol import (
    LEAVES_A_THREAD,
    NOT_RUN,
    TOO_LONG,
    DescribeInterface,
    ForkSandbox,
    ImportVersion,
    PublicInterface,
    RunScripts,
    SandboxFailed,
    ScriptResult,
)
from doubleunder_worker.wire import Channel

ANSWER_SECONDS = 15  # a process stops a slow call itself long before this, unless it is stuck in C code
IMPORT_SECONDS = 120
# After so many scripts have killed their process, the rest of their request is given up.
MAX_LOST_PROCESSES = 2


class SandboxLostError(IncompleteError):
    """Reports that a sandbox process has ended, or doesn't answer."""


class SandboxProcess:
    def __init__(self, channel: Channel, startup_seconds: float) -> None:
        """Take over the channel, and wait until the process at its other end is ready."""
        self._channel = channel
        self._pid: int | None = None
        try:
            self._pid = self.receive(startup_seconds)
        except BaseException:
            self.close()
            raise

    def fork(self) -> "SandboxProcess":
        our_end, forks_end = socket.socketpair()
        with forks_end:
            self.send(ForkSandbox(), forks_end.fileno())
        return SandboxProcess(Channel(our_end.detach()), IMPORT_SECONDS)

    def send(self, request: object, descriptor: int | None = None) -> None:
        with contextlib.suppress(OSError):  # if the process has gone, the next `receive` says so
            self._channel.send(request, descriptor)

    def receive(self, seconds: float) -> Any:
        """Return the next answer. A process that gives none in time is killed."""
        try:
            if not self._channel.has_message(seconds):
                if self._pid:
                    os.kill(self._pid, signal.SIGKILL)
                raise SandboxLostError(TOO_LONG)
            answer = self._channel.receive()
        except (EOFError, OSError, ValueError) as error:
            raise SandboxLostError("it ends the process") from error
        if isinstance(answer, SandboxFailed):
            raise SandboxLostError(answer.reason)
        return answer

    def close(self) -> None:
        """Close the channel, which ends the process."""
        self._channel.close()


class CodeVersion:
    """Runs calls on the original or on a mutant, which is imported in a process that runs no calls itself.

    Calls run in a fork of that process. To save time they share one, which tries to undo what each leaves.
    """

    def __init__(self, importer: SandboxProcess, edited: Mapping[str, bytes]) -> None:
        self.edited = edited  # the text of the files that differ from the original's
        self._importer = importer
        self._fork: SandboxProcess | None = None

    def describe_interface(self) -> PublicInterface:
        self._importer.send(DescribeInterface())
        interface: PublicInterface = self._importer.receive(IMPORT_SECONDS)
        return interface

    def run(self, request: RunScripts) -> list[ScriptResult]:
        """Return a result for each script. Raises SandboxLostError only if the import itself killed the process."""
        results: list[ScriptResult] = []
        lost_processes = 0
        while remaining := request.scripts[len(results) :]:
            self._fork = self._fork or self._importer.fork()
            self._fork.send(request._replace(scripts=remaining))
            try:
                while len(results) < len(request.scripts):
                    results += self._fork.receive(ANSWER_SECONDS)
                    if results[-1].stopped == LEAVES_A_THREAD:  # it would disturb the calls after it
                        self.discard_fork()
                        break
            except SandboxLostError as error:
                self.discard_fork()
                # The script to blame is known only if the results were coming one at a time.
                if request.results_per_answer == 1 or len(remaining) == 1:
                    lost_processes += 1
                    results.append(ScriptResult({}, stopped=str(error)))
                if lost_processes == MAX_LOST_PROCESSES:
                    results += [ScriptResult({}, stopped=NOT_RUN)] * (len(request.scripts) - len(results))
                request = request._replace(results_per_answer=1)
        return results

    def run_in_new_fork(self, request: RunScripts) -> list[ScriptResult]:
        self.discard_fork()
        return self.run(request)

    def discard_fork(self) -> None:
        """Have the next call start from the state just after the import."""
        if self._fork:
            self._fork.close()
        self._fork = None


@contextlib.contextmanager
def imported_version(
    sandbox: SandboxProcess, files: Sequence[str], edited: Mapping[str, bytes] | None = None
) -> Iterator[CodeVersion]:
    """Import these files in a fork of the sandbox. A call imports any others when it needs them."""
    with contextlib.closing(sandbox.fork()) as importer:
        importer.send(ImportVersion(tuple(files), dict(edited or {})))
        version = CodeVersion(importer, edited or {})
        try:
            yield version
        finally:
            version.discard_fork()
