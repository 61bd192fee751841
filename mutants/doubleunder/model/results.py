"""Defines what a run found: the contents of results.json, from which every report is drawn.

Users keep these files, so a new field needs a default, and any other change needs a new format and a migration.
"""

from dataclasses import dataclass, field
from typing import Literal

Origin = Literal["catalog", "generated"]
OperatorSet = Literal["mutmut", "structure", "idioms", "siblings"]
Rule = Literal["typing", "metadata", "generated", "platform", "logging", "wording", "tables"]
How = Literal["assertion", "exception", "import", "crash"]
Cause = Literal["unreached", "no-difference", "unchecked"]
Result = Literal["caught", "timeout", "missed", "unreached", "not-run", "error"]
Verdict = Literal["caught", "timeout", "survived", "equivalent", "invalid", "error"]
ProblemKind = Literal[
    "survivor",
    "control-caught",
    "control-unreached",
    "equivalent-caught",
    "equivalent-lapsed",
    "equivalent-unmatched",
    "known-caught",
    "known-unmatched",
    "error",
    "no-mutants",
    "withdrawn",
]


@dataclass(frozen=True)
class Cell:
    """Holds the result of running one suite against one mutant."""

    result: Result
    test: str | None = None  # the test that failed or never ended, or the step (such as collection)
    detail: str | None = None  # how it failed, or why the harness could not decide
    how: How | None = None  # the kind of failure, for a catch


@dataclass(frozen=True)
class Exemption:
    """Says that the equivalents file has an entry for a mutant."""

    reason: str
    lapsed: bool  # the code has changed since the entry was written, so it no longer counts


@dataclass(frozen=True)
class Difference:
    """Holds a call, as Python source, and what the original code and the mutant each give for it."""

    call: str
    original: str
    mutant: str
    test: str | None = None  # the test that makes the call, if one does
    imports: tuple[str, ...] = ()  # the statements that the call and the two values need


@dataclass(frozen=True)
class Explanation:
    """Holds what `explain` found out about a survivor or an equivalent. No verdict depends on it."""

    cause: Cause | None  # None if it is unknown
    unchecked: Difference | None = None  # a changed result that a test received, and didn't look at
    witness: Difference | None = None  # a call that tells the mutant from the original
    inputs: int = 0  # how many inputs were tried in the search for a witness
    unexplored: str | None = None  # why no input could be tried
    varies: bool = False  # some part of the results varies from run to run, and was not compared
    why_unknown: str = ""  # why the cause could not be found


@dataclass(frozen=True)
class UnreachedFunction:
    """Names a function that no test runs."""

    name: str  # qualified
    line: int  # of its `def`


@dataclass(frozen=True)
class MutantResult:
    """Describes one mutant and its verdict."""

    id: str
    name: str  # from the catalogue, or a one-line "before → after"
    origin: Origin
    subject: str
    file: str
    line: int  # lines and columns count from 1, and the end column is exclusive
    column: int
    end_line: int
    end_column: int
    replacement: str  # what the first edit puts in that span
    control: bool  # it changes no behaviour, and must survive
    verdict: Verdict
    diff: str
    suites: dict[str, Cell]  # empty for an invalid mutant
    operator: str | None = None
    why: str | None = None  # the decision that a hand-written mutant undoes
    exemption: Exemption | None = None
    operator_set: OperatorSet | None = None
    function: str | None = None  # the qualified name of the function around the first edit
    known: bool = False  # the known survivors' file lists it
    inherited: bool = False  # under --since, it is outside the changed code, and survived at the ref too
    explanation: Explanation | None = None
    unreached_function: UnreachedFunction | None = None  # the outermost one around a survivor


@dataclass(frozen=True)
class Skipped:
    """Describes a generated mutant that a skip rule keeps from running."""

    id: str
    name: str
    subject: str
    file: str
    line: int
    rule: Rule
    function: str | None = None  # the qualified name of the function around it
    diff: str = ""


@dataclass(frozen=True)
class Coverage:
    """Counts the lines and branches of a subject's source, and those of them that a suite ran."""

    lines: int
    lines_run: int
    branches: int
    branches_run: int


@dataclass(frozen=True)
class SuiteResult:
    """Describes a suite's unmutated run, which passed. If one fails, there are no results at all."""

    name: str
    arguments: tuple[str, ...]
    passed: int
    skipped: int
    coverage: Coverage
    flaky: tuple[str, ...] = ()  # tests that both passed and failed on the same code
    fails_any_edit: tuple[str, ...] = ()  # tests that fail after an edit that changes nothing
    deselected: int = 0


@dataclass(frozen=True)
class SubjectResult:
    """Describes a subject: some source, and the suites that test it."""

    name: str
    suites: tuple[SuiteResult, ...]
    files: tuple[str, ...]  # the files that mutants are generated from
    excluded: tuple[str, ...]  # source files that `exclude` keeps from generation
    hidden_lines: dict[str, int]  # by file, the lines under a no-mutate pragma
    independent_tests: bool = False  # the project declared that none of its tests depends on another
    isolated_services: bool = False  # the project declared that each worker has a database of its own
    # In a narrow run, these are the only files that its suites' coverage counts.
    measured: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Shard:
    """Names one of the equal parts that `--shard` splits a run into."""

    index: int  # from 1
    count: int


@dataclass(frozen=True)
class Scope:
    """Says which part of the project was run. The defaults mean all of it."""

    targets: tuple[str, ...] = ()  # subjects, paths, lines, functions and ids
    only: Origin | None = None
    since: str | None = None
    shard: Shard | None = None
    first_catch: bool = False  # once a suite has caught a mutant, the later suites don't run it
    independent_tests: bool = False  # declared for every subject, on the command line
    survivors: bool = False  # only the mutants that failed the gate when they last ran
    pytest_arguments: tuple[str, ...] = ()  # added to the arguments of every suite
    isolated_services: bool = False  # declared for every subject, on the command line
    sample: int | None = None  # only this many mutants, spread evenly over the rest of the scope


@dataclass(frozen=True)
class Problem:
    """Gives one reason why the gate does not pass."""

    kind: ProblemKind
    id: str | None = None  # of the mutant, or of the entry that matches none
    file: str | None = None


@dataclass(frozen=True, kw_only=True)
class Results:
    """Holds the whole of results.json."""

    generator: Literal["doubleunder"] = "doubleunder"
    format: Literal[1] = 1
    passed: bool  # for the scope; never true for a shard alone, or for a sample
    problems: tuple[Problem, ...]
    scope: Scope
    digest: str  # of the project's files and the harness; shards of one run share it
    in_scope: int  # mutants in the scope, over all shards
    sampled_from: int = 0  # for a sample, the mutants that there would be without it
    subjects: tuple[SubjectResult, ...]
    outside: tuple[str, ...]  # Python files, other than tests, that belong to no subject
    equivalents_note: str | None = None  # from the equivalents file: how its reasons were arrived at
    project: str = ""  # the name of the project
    unmutated: dict[str, str] = field(default_factory=dict)  # other source that has no mutants, and why
    mutants: tuple[MutantResult, ...]
    skipped: tuple[Skipped, ...] = ()  # in the scope, over all shards
    sources: dict[str, str] = field(default_factory=dict)  # the text of each file that has mutants in scope
    files: dict[str, str] = field(default_factory=dict)  # a digest of each file that the run depends on
