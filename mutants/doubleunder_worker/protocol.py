"""Defines the messages that the controller and a worker exchange. `wire.py` has the format that they travel in."""

import re
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from .wire import message

LOG_FAILED = 86  # a worker's exit status when it can't record what happened
STARTUP = "(collection)"  # the name of any step before the first test
SHUTDOWN = "(shutdown)"
COLLECTING = "the collection of "  # with a file's name, this names a step
BYTECODE = re.compile(r"__pycache__/([^./]+)\.[^/]*\bpyc\b[^/]*$")  # its group is the module's name

StepKind = Literal["startup", "test", "shutdown"]
Failure = Literal["assertion", "exception", "import", "crash"]
RandomStates = tuple[int, ...]  # a digest of each global random generator
# What the supervisor hears of: only the calls that change files, or also those that open one for reading.
Listening = Literal["changes", "opens"]


def function_of(test: str) -> str:
    """Return a test's name without its parameters."""
    return test.partition("[")[0]


# Edits


@message
class Trap(NamedTuple):
    """Marks a place in a source file, to tell when it is reached.

    `node` is an index into `ast.walk`, whose order differs between Pythons, so the tests' Python chooses it.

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


@message
@dataclass(frozen=True)
class Swap:
    """Says how to make an edit in a module that is already loaded."""

    file: str
    kind: Literal["code", "default"]
    old: str  # the function's text; for a default, the parameter
    new: str  # the edited text of the function or the default
    number: int  # compiler flags; for a default, the first line of its function


# Trials


@message
@dataclass(frozen=True)
class RestOfSession:
    """Runs every test that is left, in order."""

    stop_after: int | None = None  # end once this many of the suite's tests have run
    # Two counts of tests. Once `span[0]` have run, go on until `span[1]` have, since a later test may clear up.
    span: tuple[int, int] = (0, 0)


@message
@dataclass(frozen=True)
class ChosenTests:
    """Runs these tests in this order, and then any that the map lacks. Other files are not collected.

    A test function's name stands for all its cases.
    """

    names: tuple[str, ...]


@message
@dataclass(frozen=True)
class ReorderedSession:
    """Collects every file and shuts down as usual, but runs the tests as `ChosenTests` does."""

    names: tuple[str, ...]


Tests = RestOfSession | ChosenTests | ReorderedSession


@message
@dataclass(frozen=True)
class MutantTrial:
    """Runs tests with a mutant, whose edit is already on disk."""

    mutant: str  # its id
    tests: Tests = RestOfSession()
    edited: tuple[str, ...] = ()
    swaps: tuple[Swap, ...] = ()  # for the edited files that are loaded already
    forgiven: tuple[str, ...] = ()  # tests whose failures don't count
    cleans_up: bool = False  # end the session in full, even after a failure
    repeats: bool = False  # run a test that fails again at once, to see whether it fails alike
    shuffles_memory: bool = False  # put new objects at other addresses, as another process might


@message
@dataclass(frozen=True)
class UnmutatedTrial:
    """Runs tests with no mutant, to show that they pass without it.

    A test may notice that any edit has been made. So the `edited` files get a comment, and the functions of the
    `swaps` get new code that does what the old did.
    """

    tests: Tests = RestOfSession()
    edited: tuple[str, ...] = ()
    swaps: tuple[Swap, ...] = ()
    forgiven: tuple[str, ...] = ()
    cleans_up: bool = False


Trial = MutantTrial | UnmutatedTrial


# Sessions


@dataclass(frozen=True)
class Job:
    """This is the base of the jobs that a session can do beyond running one trial, such as drawing the map.

    `PLUGIN` names a module of this package. Its `make_plugin(context)` gives the pytest plugin that does the job.
    """

    PLUGIN: ClassVar[str]


@message
@dataclass(frozen=True)
class MeasureBaseline(Job):
    """Measures the unmutated suite's coverage, pace and size."""

    PLUGIN = "survey.baseline"
    lent_coverage: str | None  # the folder that holds the controller's coverage.py
    is_narrow: bool  # only some files are measured, and speed matters more than branches do


@message
@dataclass(frozen=True)
class DrawMap(Job):
    """Notes which traps each step of the unmutated suite fires, and what else it does."""

    PLUGIN = "survey.tracer"
    traps: tuple[Trap, ...]


@message
@dataclass(frozen=True)
class ServeForks(Job):
    """Runs the unmutated suite as far as it is told to, and forks trials from there."""

    PLUGIN = "fork.server"
    # Each step's name in the map, and the state of the random generators at its start.
    steps: tuple[tuple[str, RandomStates], ...]
    lends_from: int  # from this step on, the server has set up a service, and its forks borrow that


@message
class Places(NamedTuple):
    """Says where a session's files are."""

    root: str  # the copy of the project that it runs in
    top: str  # the copy of the repository around the project, or else the same as `root`
    pristine: str  # a copy of the project that nothing edits
    original: str  # the user's own folder, of which `top` is a copy
    scratch: str  # the folder that holds every worker's copy
    tmp: str
    log: str
    private: tuple[str, ...]  # the folders that it may change at will: everything else is "outside"


@message
@dataclass(frozen=True)
class Session:
    """Describes one run of pytest in a new process."""

    places: Places
    arguments: tuple[str, ...]
    only: tuple[str, ...]  # if not empty, the tests to keep of the suite
    without: tuple[str, ...]  # tests to leave out
    sources: tuple[str, ...]  # the files that mutants edit
    modules: tuple[str, ...]  # the import names of all the project's modules
    packages: dict[str, str]  # the file of each outermost package or module of the source, by its name
    namesakes: frozenset[str]  # every name under which an import might find a file or folder of the project
    variables: dict[str, str]  # to put back into the environment once Python has started
    independent: bool  # the project declares that no test depends on another
    isolated: bool  # the project declares that each worker has services, such as a database, of its own
    trial: Trial = UnmutatedTrial()
    job: Job | None = None
    stops_at_failure: bool = True
    listening: Listening | None = None
    channel: int | None = None  # an open socket or pipe, for the job's own use


# What a fork server is told, and what it answers


@message
class Advance(NamedTuple):
    """Tells the server to run on, and wait before this step."""

    step: int


@message
class AtSnapshot(NamedTuple):
    """Says that the server is waiting. It can now be sent a trial, or told to advance."""

    pid: int
    obstacle: str | None  # why a fork would be no true copy


@message
class SwapRefused(NamedTuple):
    """Says that the trial's edit can't be made in this snapshot."""

    reason: str


@message
class Forked(NamedTuple):
    """Says that the trial has started, in this process."""

    pid: int


@message
class ForkEnded(NamedTuple):
    """Says that the trial's process has ended."""

    status: int
    seconds: float  # of processor time
    left_processes: bool


# What a session writes to its log. Outcomes come from these, and never from an exit status alone.


@message
@dataclass(frozen=True)
class Lookups:
    """Lists what a run asked the system for, whether or not it was there."""

    paths: frozenset[str] = frozenset()  # opened, or asked about
    listed: frozenset[str] = frozenset()  # folders
    variables: frozenset[str] = frozenset()
    lists_variables: bool = False  # it went through the whole environment


@message
class TrialBegan(NamedTuple):
    """Says that whatever happens from here on is the trial's doing."""

    pid: int


@message
class Collected(NamedTuple):
    """Says how many tests the baseline is about to run."""

    tests: int


@message
class StepBegan(NamedTuple):
    """Says that a test, or the shutdown, has begun."""

    step: str


@message
class StepFailed(NamedTuple):
    """Says that a step has failed."""

    step: str
    detail: str
    how: Failure
    collector: str  # the file that could not be collected, if that is the failure


@message
class StepSkipped(NamedTuple):
    """Says that a test was skipped."""

    step: str


@message
class FailureRepeated(NamedTuple):
    """Says that the failing test was run again at once."""

    failed_alike: bool


@message
class DiskFull(NamedTuple):
    """Says that a test found no room on the disk."""

    step: str


@message
class WorkerError(NamedTuple):
    """Reports an exception that came out of pytest or the worker, and not out of the project."""

    traceback: str


@message
class TrialEnded(NamedTuple):
    """Says that the trial came to an orderly end."""

    drew: bool  # it used a global random generator
    spawned: bool  # it ran a child process
    calls: frozenset[str] | None  # the project's functions that ran, as `file:name`; None if unknown
    lookups: Lookups


@message
class GuardRules(NamedTuple):
    """Says what a trial may change outside its copy. The controller puts it first in the trial's log."""

    allowed: frozenset[str] = frozenset()  # the paths that the unmutated suite changes
    folders: frozenset[str] = frozenset()  # where the trial may also make new files, which are then removed


@message
class Made(NamedTuple):
    """Says that the trial is about to make this path outside its copy."""

    path: str
    with_contents: bool  # it is moved or linked there, so all that it holds is the trial's too


@message
class Refused(NamedTuple):
    """Says that the guard has kept the trial from changing a path, so its outcome means nothing."""

    reason: str
    folder: str | None  # if it only wanted to make a new file, the folder that it would need


@message
class Heard(NamedTuple):
    """Reports what the supervisor's listener heard during a session that had no guard rules."""

    opened: frozenset[str] | None  # every path that any code opened; None if some were not heard
    changed: frozenset[str]  # outside the copy
    may_use_sockets: bool  # some code bound or connected a socket, or not every call was heard
    child_connected: bool  # a process that the session started connected to a server
    has_landlock: bool
    lost_privileges: bool  # it ran a program such as sudo, which can't do its work under the listener


# What the survey finds


@message
@dataclass
class Step:
    """Holds what was seen between one possible snapshot and the next."""

    name: str
    kind: StepKind
    random_states: RandomStates = ()  # at its start
    seconds: float = 0
    obstacle: str | None = None  # why a fork just before it would be no true copy
    is_passed_over: bool = False  # it gets no snapshot, because there was one a moment before
    definition: str = ""  # of a test function, as `file:qualified name`
    running: list[str] = field(default_factory=list)  # source files with a frame on the stack at its start
    loaded: list[str] = field(default_factory=list)  # source files that began to run in this process
    read: list[str] = field(default_factory=list)  # source files that were looked at, or run without traps
    # An example of each kind of side effect that it had. `survey/side_effects.py` lists the kinds.
    effects: dict[str, str] = field(default_factory=dict)


@message
@dataclass(frozen=True)
class BaselineFacts:
    """Holds the answer to `MeasureBaseline`."""

    steps: list[Step]
    arcs: dict[str, tuple[tuple[int, int], ...]]  # by source file, each move from a line to another
    has_branches: bool  # if not, each arc goes from a line that ran to the same line
    deselected: int
    deselectors: frozenset[str]  # the plugins that deselected them, other than pytest's own
    skipped_files: int
    failed: list[str]  # tests, as --deselect takes them
    uncollected: list[str]  # files, as --ignore takes them
    modules: dict[str, str]  # the file of each loaded module
    memory: int  # at its peak, in bytes
    written: int  # bytes


@message
@dataclass(frozen=True)
class MapFacts:
    """Holds the answer to `DrawMap`."""

    steps: list[Step]
    hits: list[str]  # for each trap, the steps that fired it, as bits in hexadecimal
    lookups: Lookups
    opened: frozenset[str]  # every file that Python opened for reading, for pytest too
    changed: frozenset[str]  # outside the copy
