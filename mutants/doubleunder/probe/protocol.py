"""What the controller and the workers say to each other. Plain data only, as each side has its own copy of this."""

import json
import os
import pickle
import socket
from typing import Any, Literal, NamedTuple, TypedDict

LOG_FAILED = 86  # a worker's exit status when it can't record what happened
STARTUP = "(collection)"
SHUTDOWN = "(shutdown)"

# Where a lead waits: before pytest starts (None), before it first opens a source file, or before test number n.
Stop = str | int | None


class Spec(TypedDict):
    """One pytest session."""

    mode: Literal["plain", "baseline", "survey", "lead"]
    arguments: list[str]
    root: str  # the copy that it runs in
    pristine: str  # a copy that nothing edits
    original: str  # the user's project
    scratch: str  # holds all the copies
    tmp: str
    log: str
    import_roots: list[str]
    sources: list[str]
    forgiven: list[str]  # flaky tests
    functions: list[str]  # for a lead: the survey's tests, without their parameters
    patterns: list[tuple[str, int]]  # for a lead: regular expressions to compile first


class Swap(NamedTuple):
    file: str
    code: bytes  # marshalled pairs of old and new
    lines: range  # that the lead must not have run
    in_lambda: bool


class Trial(NamedTuple):
    """A fork of a waiting lead. The edit, if any, is already on disk. A set of tests is an integer's bits."""

    tests: tuple[int, ...] | None = None  # None runs everything that is left, to the end of the session
    glances: int = 0  # tests that pytest need only run if a direct call fails
    twice: int = 0  # in a control: tests that pytest runs after their glance, as it would if that failed
    sketched: frozenset[str] = frozenset()  # test functions to collect as sketches
    may_leave_state: int | None = None  # if any other test does, the trial can't decide
    forgiven: frozenset[str] = frozenset()
    swap: Swap | None = None
    survey: bool = False

    def flat(self) -> tuple[Any, ...]:
        return tuple(self._replace(swap=self.swap and tuple(self.swap)))  # type: ignore[arg-type]

    @classmethod
    def of(cls, flat: tuple[Any, ...]) -> "Trial":
        trial = cls(*flat)
        return trial._replace(swap=trial.swap and Swap(*trial.swap))


class Step(TypedDict):
    """What the survey saw of startup or of one test."""

    name: str
    seconds: float
    lines: dict[str, list[int]]
    entries: dict[str, list[int]]  # the lines where a function began
    opened: list[
        tuple[str, bool]
    ]  # source files opened for the first time, and whether a fork was safe just then
    inspected: list[str]  # source files read as text or bytecode
    forkable: bool  # a fork just before it is safe
    glanceable: bool
    sketchable: bool  # its function can be collected as a sketch
    opaque: bool  # it ran code where the tracer can't see
    elsewhere: dict[str, list[int]] | None  # all the lines that it may have run there, if that is known
    volatile: bool  # its outcome may depend on chance, the clock or the world outside
    loud: bool | None  # it left state behind; None if that is only known together with the next step


class Log:
    """Events, one JSON list a line. The controller takes outcomes from these, and never from a status alone."""

    def __init__(self, path: str) -> None:
        self.fd = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.owner = os.getpid()

    # Bound now, because a test may have replaced them by the time it fails.
    def emit(
        self, *event: object, _write: Any = os.write, _dumps: Any = json.dumps, _pid: Any = os.getpid
    ) -> None:
        if _pid() != self.owner:  # a test's own fork
            return
        line = (_dumps(event) + "\n").encode()
        try:
            whole = _write(self.fd, line) == len(line)
        except OSError:
            whole = False
        if not whole:
            os._exit(LOG_FAILED)


def send(channel: socket.socket, message: object) -> None:
    data = pickle.dumps(message)
    channel.sendall(len(data).to_bytes(4) + data)


def receive(channel: socket.socket) -> Any:
    """Raises EOFError when the other side has gone."""
    return pickle.loads(_exactly(channel, int.from_bytes(_exactly(channel, 4))))


def _exactly(channel: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        chunk = channel.recv(size - len(data))
        if not chunk:
            raise EOFError
        data += chunk
    return data
