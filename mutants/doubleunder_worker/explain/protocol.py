"""What `explain` and its workers say to each other."""

import io
import pickle
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypedDict

ALIAS = "_doubleunder_explain"  # the name under which a worker imports the package above this one
SETTINGS = "DOUBLEUNDER_EXPLAIN"  # the variable that names the file of its `Settings`
HOLE = "\1"  # in source text, where another expression goes
# The roots of facts. Any other root is a parameter's name, and stands for its argument after the call.
RESULT, RAISED, WARNED, STDOUT, STDERR = "<result>", "<raised>", "<warned>", "<stdout>", "<stderr>"
RECEIVER = "<self>"
CALL = "builtins:function.__call__"  # the method by which any value is called
RAISED_TYPE = RAISED, f"type({HOLE})"
TOO_LONG = "it takes too long"
BAD_ARGUMENTS = "its arguments can't be built"

Form = Literal[
    "literal",  # `text` is its repr
    "misfit",  # a literal of the wrong type, on purpose
    "name",  # `text` is source with no parts, such as a constant's name or a lambda
    "definition",  # of a test's function or class, named `kind`; its parts are those that it needs
    "opaque",  # a value that can't be written as source
    "wanted",  # any value of this `kind`, yet to be chosen
    "list", "tuple", "set", "dict", "pair",
    "build",  # a value of the standard library, such as a date; `text` names its class
    "call",  # of the project's function or class `text`; its parts are arguments
    "method", "property", "setter",  # the same, but the first part is the object
    "positional", "keyword",  # an argument; `text` is the parameter's name
    "after",  # the first part, once the others have been done to it
    "self",  # that object, in those other parts
]  # fmt: skip


class Expr(NamedTuple):
    """A Python expression as a tree. Functions and kinds are named as `module:qualified.name`."""

    form: Form
    text: str = ""
    parts: tuple["Expr", ...] = ()
    kind: str = ""  # the class of its value, if that is known

    def walk(self) -> list["Expr"]:
        """Itself and all its parts, level by level."""
        found = [self]
        for node in found:
            found += node.parts
        return found


SELF = Expr("self")


class Parameter(NamedTuple):
    name: str  # with its stars, if it has any
    is_required: bool
    style: Literal["positional", "keyword"]
    options: tuple[Expr, ...]  # from its annotation, or else from its default
    default: Expr | None
    guesses: tuple[Expr, ...] = ()  # from what its function does with it


class Function(NamedTuple):
    """Something public that can be called."""

    key: str
    form: Form
    parameters: tuple[Parameter, ...]
    owners: tuple[str, ...]  # the kinds of object that have it, for a method or property
    builds: str  # the kind of object, for a constructor
    file: str


class Constant(NamedTuple):
    """A public variable of a module, or a member of an enum."""

    name: str
    reference: Expr
    value: Expr  # the same as `reference`, unless it is plain data
    is_exported: bool  # an `__all__` lists it


class Interface(NamedTuple):
    functions: tuple[Function, ...]
    constants: tuple[Constant, ...]
    bases: dict[str, tuple[str, ...]]  # for each of the project's classes
    import_lines: frozenset[int]
    unimportable: dict[str, str]  # source files, and why


@dataclass(frozen=True)
class Named:
    """A class, a function or an enum's member, as a value."""

    identity: str
    source: str = field(compare=False)


Key = tuple[str, str]  # a root, and source text that gets a value from it, with a hole for the root
Facts = dict[Key, Any]  # the values are `Named`, or of the standard library's plain types


class Check(NamedTuple):
    """A fact, as a test would assert it."""

    key: Key
    assertion: str  # with a hole for the root


class Script(NamedTuple):
    setup: str
    call: str
    variables: dict[str, str]  # by root
    checks: tuple[Check, ...] = ()


class Request(NamedTuple):
    scripts: list[Script]
    sees_state: bool = False  # rather than what is public
    is_traced: bool = False
    needs: frozenset[int] | None = None  # a traced call that runs none of these lines gets no facts
    first_seed: int | None = None  # for `random`, counting up; by default each script has the same
    chunk: int = 50  # how many outcomes to send at a time


class Outcome(NamedTuple):
    facts: Facts
    lines: frozenset[int] = frozenset()  # see `line_number`
    kind: str = ""  # of the result
    wrapper: str = HOLE  # what ran a generator or coroutine
    is_deliberate: bool = False  # the project meant to raise its exception
    stopped: str = ""  # why the call counts for nothing
    steps: int = 0  # how many lines it ran
    failed: tuple[tuple[Key, str], ...] = ()  # the checks that did, and what each found, as source


class Seen(NamedTuple):
    """A call that a test made, and the state that it left."""

    function: str
    call: Expr
    facts: Facts
    lines: frozenset[int]


class Recording(NamedTuple):
    tests: dict[str, list[Seen]]  # and test files, for the calls made while they are collected
    inner: list[Expr]  # public calls that the project made of itself
    changed: list[str]  # paths outside the copy
    shares: bool  # the suite deals with the world outside its copy
    is_partial: bool  # some calls may have gone unwatched: past the limit, in a thread or in a child


class Settings(TypedDict, total=False):
    root: str
    scratch: str
    modules: dict[str, str]  # the subject's source files, in order, and the names that they are imported by
    tests: list[str]  # the project's test files
    # For `watch`:
    stores: dict[tuple[str, str], set[str]]  # by a function's file and name, the globals that it changes
    output: str
    wanted: dict[str, set[int]] | None  # in a rerun: for each test, the calls whose facts are to be noted
    seconds: float  # after which no more tests are run
    # For `server`:
    channel: int
    is_elsewhere: bool


def line_number(file_index: int, line: int) -> int:
    """One number for a line of any source file."""
    return file_index << 20 | line


def mention(key: str) -> str:
    """Stands for an importable name in source text. No repr holds a raw NUL."""
    return f"\0{key}\0"


class _Unpickler(pickle.Unpickler):
    """Each side has this module under a name of its own."""

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(__name__ if module.endswith(".explain.protocol") else module, name)


def loads(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()
