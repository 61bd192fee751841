"""Defines what the controller and the workers of `explain` say to each other."""

from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple
from uuid import UUID

from ..protocol import Job
from ..wire import message
from .expressions import ArgumentForm, Expr, Form
from .introspect import CLOCK_FIELDS

# Facts: what can be seen of a call once it has ended.

HOLE = "\1"  # marks the place in a piece of source where another expression goes

# A root says which value a fact is about. Any other root is the name of a parameter, and stands for its argument.
RESULT = "<result>"
RAISED = "<raised>"
WARNED = "<warned>"
STDOUT = "<stdout>"
STDERR = "<stderr>"
RECEIVER = "<self>"
CALL_ROOTS = (RESULT, RAISED, WARNED, STDOUT, STDERR)  # those that any call may have

FactKey = tuple[str, str]  # a root, and a path: source that gets at a part of it, with a hole for the root
# Each value is a scalar, a NamedValue, a PackedValue, or a small container of these.
Facts = dict[FactKey, Any]

RESULT_VALUE: FactKey = RESULT, HOLE
RAISED_TYPE: FactKey = RAISED, f"type({HOLE})"  # only a call that raised has this fact
IS_COPIED = f"result is not {HOLE}"  # the path of a fact about an argument, of which the result is a copy
WARNING_COUNT: FactKey = WARNED, f"len({HOLE})"

_PACKED_CLASSES: dict[str, Any] = {cls.__name__: cls for cls in (Decimal, Fraction, UUID, *CLOCK_FIELDS)}


@message
@dataclass(frozen=True)
class NamedValue:
    """Stands for a class, a function or a member of an enum, which the controller can't import."""

    identity: str
    source: str = field(compare=False)  # how a test would refer to it


@message
@dataclass(frozen=True, eq=False)
class PackedValue:
    """Carries a decimal, a fraction, a UUID or a date over the wire, and compares just as that value does."""

    class_name: str
    arguments: tuple[int | str, ...]

    def unpack(self) -> object:
        return _PACKED_CLASSES[self.class_name](*self.arguments)

    def __eq__(self, other: object) -> bool:
        return self.unpack() == other

    def __hash__(self) -> int:
        return hash(self.unpack())


@message
class FactCheck(NamedTuple):
    """Holds a fact, written as a test would assert it."""

    key: FactKey
    assertion: str  # with a hole for the root


# The subject.


@message
class SubjectFiles(NamedTuple):
    # Each source file and the name that imports it, in the order that `line_id` numbers.
    modules: dict[str, str]
    tests: tuple[str, ...]


def line_id(file_number: int, line: int) -> int:
    """Return one number for a line of any of the subject's files, since sets of numbers are cheap to compare."""
    return file_number << 20 | line


@message
class PublicParameter(NamedTuple):
    name: str  # with its stars, if it has any
    is_required: bool
    form: ArgumentForm
    options: tuple[Expr, ...]  # the values that its annotation allows, or else values like its default
    default: Expr | None
    guesses: tuple[Expr, ...]  # values that suit what its function does with it


@message
class PublicFunction(NamedTuple):
    """Describes a function, class, method, property or setter that a test may call."""

    key: str
    form: Form
    parameters: tuple[PublicParameter, ...]
    receiver_types: tuple[str, ...]  # the classes that have it, if it needs a receiver
    constructs: str  # the name of the class, if it is a constructor
    file: str


@message
class PublicConstant(NamedTuple):
    """Describes a public variable of a module, or a member of an enum."""

    name: str
    reference: Expr
    value: Expr  # its contents if it is plain data, and otherwise the same as `reference`
    is_exported: bool  # whether an `__all__` lists it


@message
class PublicInterface(NamedTuple):
    functions: tuple[PublicFunction, ...]
    constants: tuple[PublicConstant, ...]
    bases: dict[str, tuple[str, ...]]  # for each of the subject's classes, the names of all its bases
    import_lines: frozenset[int]  # the lines that run while the subject is imported
    unimportable: dict[str, str]  # the source files that can't be imported, and why


# Recording a suite.


@message
@dataclass(frozen=True)
class RecordCalls(Job):
    """Runs the tests, and writes a RecordedStep for each to the file `output`."""

    PLUGIN = "explain.watch"
    subject: SubjectFiles
    # For a file and a function, the globals that the function sets.
    changed_globals: dict[tuple[str, str], tuple[str, ...]]
    output: str
    # In a rerun, only the facts of these calls are wanted. They are given for each test, by their numbers in it.
    wanted_calls: dict[str, set[int]] | None
    max_seconds: float  # of processor time; no test begins after that


@message
class RecordedCall(NamedTuple):
    """Records a call that a test made of the subject, and the state that it left."""

    function: str
    expr: Expr
    facts: Facts
    lines: frozenset[int]


@message
class RecordedStep(NamedTuple):
    """Records what was seen during one test, or while one test file was collected."""

    name: str
    calls: list[RecordedCall]
    inner_calls: list[Expr]  # a sample of the calls that the subject made of itself
    changed_paths: frozenset[str]  # the files outside the copy that the suite has changed so far
    uses_outside_world: bool  # whether the suite has used such files, a socket or a child process so far
    # Whether a call may have gone unwatched: past the limit, in a thread or in a child.
    has_missed_calls: bool


# Running made-up calls.


@message
@dataclass(frozen=True)
class ServeSandbox(Job):
    """Takes the requests below on the session's channel. The process, like each fork, first sends its own id."""

    PLUGIN = "explain.server"
    subject: SubjectFiles
    is_elsewhere: bool  # whether to pretend that it is another day and machine


TOO_LONG = "it takes too long"
LEAVES_A_THREAD = "it would leave a thread running"  # such a result is the last that its process sends
NOT_RUN = "it was not run, since calls before it had hung or crashed"
BAD_ARGUMENTS = "its arguments can't be built"


@message
class CallScript(NamedTuple):
    """Holds a call as source, with the names that it imports still marked as mentions."""

    setup: str  # statements
    call: str
    # For each root that is to be looked at after the call, the variable that holds it.
    variables: dict[str, str]
    # The source that runs a lazy result. With None, the sandbox chooses one that suits the result.
    driver: str | None = None
    checks: tuple[FactCheck, ...] = ()
    shows: tuple[FactKey, ...] = ()  # the paths whose values are to be put into words


@message
class ForkSandbox(NamedTuple):
    """Asks for a fork, which takes its requests on the socket that comes with this message."""


@message
class ImportVersion(NamedTuple):
    """Asks the process to import some files, and to use this text for the edited ones. There is no answer."""

    files: tuple[str, ...]
    edited: dict[str, bytes]


@message
class DescribeInterface(NamedTuple):
    """Asks the process to import the whole subject, and to answer with its PublicInterface."""


@message
class RunScripts(NamedTuple):
    """Asks for scripts to be run in order. The answer is one or more lists of ScriptResult."""

    scripts: list[CallScript]
    reads_private_state: bool = False  # as a recording does, and not only what a test may look at
    traces_lines: bool = False
    traces_reading: bool = False  # also the lines that reading the facts runs, such as a property's
    required_lines: frozenset[int] | None = None  # to save time, a call that runs none of these gets no facts
    first_seed: int | None = None  # gives each script the next seed for `random`; by default all get the same
    results_per_answer: int = 50


@message
class Leftover(NamedTuple):
    """Names a piece of global state that a call has changed."""

    variable: str
    # If the variable was blank and now holds an object, as one that is built on first use would: a digest of that.
    filled_with: str = ""


Steps = tuple[int | str, ...]  # the indexes and the attributes that lead from an object to another inside it


@message
class ScriptResult(NamedTuple):
    facts: Facts
    stopped: str = ""  # why the result must be ignored; empty if it can be used
    type_name: str = ""  # of what it returned
    driver: str = HOLE  # the source that ran a lazy result, such as `list(HOLE)` for a generator
    raised_on_purpose: bool = False  # the subject turned the input down, and didn't just trip over it
    lines: frozenset[int] = frozenset()
    line_count: int = 0  # how many lines it ran, with repeats
    leftovers: tuple[Leftover, ...] = ()
    inside: tuple[
        tuple[Steps, str], ...
    ] = ()  # some of the subject's objects in the result, with their classes
    failed_checks: tuple[FactKey, ...] = ()
    shown: tuple[tuple[FactKey, str], ...] = ()  # what each of the script's `shows` gives, in words

    @property
    def was_cut_short(self) -> bool:
        """Say whether the guard or a limit stopped the call. Failing to build its arguments doesn't count as that."""
        return self.stopped not in ("", BAD_ARGUMENTS)


@message
class SandboxFailed(NamedTuple):
    """Says why the process is about to end."""

    reason: str
