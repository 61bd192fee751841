"""What the controller and a worker say to each other. Plain data only, as each side has its own copy of this."""

import marshal
import os
import re
from json import dumps
from os import getpid, read, write  # bound now, as a test may replace them
from typing import Any, Literal, NamedTuple, TypedDict

from .wire import message

LOG_FAILED = 86  # a worker's exit status when it can't record what happened
STARTUP = "(collection)"
SHUTDOWN = "(shutdown)"
COLLECTING = "the collection of "  # and a file's name, for a step
BYTECODE = re.compile(r"__pycache__/([^./]+)\.[^/]*\bpyc\b[^/]*$")  # with the module's name

Mode = Literal["plain", "whole", "baseline", "map", "server"]  # "whole" is plain, but goes on after a failure
StepKind = Literal["startup", "test", "shutdown"]


@message
class Trap(NamedTuple):
    """A place in a source file that tells when it is reached. `node` numbers the nodes as `ast.walk` gives them.

    | kind       | fires when                                               | detail                      |
    | module     | the file begins to run                                   |                             |
    | statement  | the statement begins                                     |                             |
    | expression | it is about to be evaluated                              |                             |
    | infection  | the edited expression would give another value           | its new text, and its role  |
    | default    | the function is called with the default, or asked for it | the parameter               |
    """

    file: str
    kind: Literal["module", "statement", "expression", "infection", "default"]
    node: int = 0
    detail: tuple[str, ...] = ()


class Swap(TypedDict):
    """How to make an edit in a module that is already loaded."""

    file: str
    kind: Literal["code", "default"]
    old: str  # the function's text; for a default, the parameter
    new: str  # the edited text of the function or the default
    number: int  # compiler flags; for a default, the first line of its function


class Trial(TypedDict, total=False):
    """One run of the tests that are left. The edit, if any, is already on disk."""

    mutant: str  # its id
    edited: list[str]
    swaps: list[Swap]
    forgiven: list[str]  # tests whose failures don't count
    tests: list[str]  # run these in this order, then any that the map lacks; a function stands for its cases
    keeps_rest: bool  # collect every file all the same, and shut down as usual
    until: int  # end once this many of the suite's tests have run
    repeats: bool  # run a test that fails again, to see whether it fails alike
    shuffles_memory: bool
    replays: bool  # draw the numbers that the fork server would, and report the generators' states
    span: tuple[int, int]  # once the first number of tests have run, don't end before the second have
    guard: tuple[list[str], bool]  # what the suite changes outside the copy, and whether that is nothing
    guards_children: bool
    cleans_up: bool  # end the session in full, even after a failure


class Spec(TypedDict):
    """One pytest session."""

    mode: Mode
    arguments: list[str]
    only: list[str]  # if not empty, the tests to keep of the suite
    without: list[str]  # tests to leave out
    root: str  # the copy that it runs in
    top: str  # that, or the copy of the repository around it
    pristine: str  # a copy that nothing edits
    original: str  # the user's own folder, of which `top` is a copy
    scratch: str  # holds all the copies
    tmp: str
    log: str
    import_roots: list[str]
    packages: list[str]  # the sources' top-level names
    modules: list[str]  # the project's, by the names that they are imported under
    sources: list[str]
    variables: dict[str, str]  # to put back into the environment once Python has started
    independent: bool  # the project declares that no test depends on another
    trial: Trial  # for a plain run
    channel: int | None  # a server's socket, or the pipe by which the map's run lets the baseline take a step
    traps: list[Trap]  # for the map
    steps: list[tuple[str, tuple[int, ...]]]  # for a server: each step's name and `random_states` in the map


class Step(TypedDict):
    """What the map's run saw between one possible snapshot and the next."""

    name: str
    kind: StepKind
    definition: str  # of a test function, as `file:qualified name`
    seconds: float
    random_states: tuple[int, ...]  # at its start
    obstacle: str | None  # why a fork just before it would be no true copy
    running: list[str]  # source files with a frame on the stack at its start
    loaded: list[str]  # source files that began to run in this process
    fired: list[int]  # traps; reported apart, as a set of steps for each
    read: list[str]  # source files that something looked at, rather than ran with their traps
    effects: dict[str, str]  # by kind, an example of what it did beyond computing


def function_of(test: str) -> str:
    """A test's name without its parameters."""
    return test.partition("[")[0]


class Log:
    """Events, one JSON list a line. The controller takes outcomes from these, and never from a status alone."""

    def __init__(self, path: str) -> None:
        self.fd = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.owner = getpid()

    def emit(self, *event: object) -> None:
        if getpid() != self.owner:  # a test's own fork
            return
        line = (dumps(event) + "\n").encode()
        try:
            whole = write(self.fd, line) == len(line)
        except OSError:
            whole = False
        if not whole:
            os._exit(LOG_FAILED)


def send(fd: int, message: Any) -> None:
    data = marshal.dumps(message)
    data = len(data).to_bytes(4) + data
    while data:
        data = data[write(fd, data) :]


def receive(fd: int) -> Any:
    """Raises EOFError when the other side has gone."""
    return marshal.loads(_exactly(fd, int.from_bytes(_exactly(fd, 4))))


def _exactly(fd: int, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (chunk := read(fd, size - len(data))):
            raise EOFError
        data += chunk
    return data
