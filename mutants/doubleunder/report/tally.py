"""Counts, groups and orders mutants and problems, in the ways that several reports need."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import zip_longest
from typing import Literal, NamedTuple, TypeVar, get_args

from doubleunder.model.results import (
    Difference,
    How,
    MutantResult,
    Problem,
    Results,
    Rule,
    Skipped,
    SubjectResult,
    SuiteResult,
    Verdict,
)

COUNTED: tuple[Verdict, ...] = ("caught", "timeout", "equivalent", "survived", "error")
# A mutant's label is its verdict, except that only a new survivor is labelled "survived".
SURVIVOR_LABELS = ("survived", "known", "inherited")
LABELS = ("caught", "timeout", "equivalent", *SURVIVOR_LABELS, "lapsed", "error")
T = TypeVar("T")
K = TypeVar("K")


class SuiteTally(NamedTuple):
    """Counts what one suite catches."""

    suite: SuiteResult
    catches: int  # timeouts included
    timeouts: int
    alone: int | None  # the catches that no other suite makes; unknown under --first-catch
    hows: Counter[How]  # the catches, by the way that the suite failed


class Hotspot(NamedTuple):
    """Counts the survivors in a file, or in a function of one."""

    file: str
    function: str | None  # None for a whole file, and for its code outside any function
    line: int  # of the first survivor
    survivors: int
    unreached: int  # those of them in code that no suite runs
    functions: tuple["Hotspot", ...] = ()  # of a file, worst first


class ReportedProblem(NamedTuple):
    """Pairs a problem with the mutant that it is about, if there is one."""

    problem: Problem
    mutant: MutantResult | None


def counted(mutants: Iterable[MutantResult]) -> list[MutantResult]:
    """Return the mutants that a suite ought to catch: all but the controls and the invalid edits."""
    return [mutant for mutant in mutants if not mutant.control and mutant.verdict != "invalid"]


def verdicts(mutants: Iterable[MutantResult]) -> Counter[Verdict]:
    """Count the mutants by verdict."""
    return Counter(mutant.verdict for mutant in counted(mutants))


def labels(mutants: Iterable[MutantResult]) -> Counter[str]:
    """Count by label the mutants that a suite ought to catch."""
    return Counter(map(label, counted(mutants)))


def label(mutant: MutantResult) -> str:
    """Return the word that says what became of a mutant."""
    if mutant.control:
        return "control"
    if mutant.verdict == "survived" and mutant.exemption and not mutant.inherited:
        return "lapsed"
    return excuse(mutant) or mutant.verdict


def labelled(mutants: Iterable[MutantResult], wanted: str) -> list[MutantResult]:
    return [mutant for mutant in mutants if label(mutant) == wanted]


def has_old_survivors(mutants: Iterable[MutantResult]) -> bool:
    """Say whether any survivor is known or inherited. Only then does it mean something to call the others new."""
    return any(label(mutant) in ("known", "inherited") for mutant in mutants)


def caught_of(mutants: Iterable[MutantResult]) -> tuple[int, int]:
    """Return how many mutants are caught, and out of how many. Equivalents and errors count neither way."""
    found = labels(mutants)
    return found["caught"] + found["timeout"], found.total() - found["equivalent"] - found["error"]


def excuse(mutant: MutantResult) -> Literal["known", "inherited"] | None:
    """Return the reason why a survivor doesn't fail the gate, or None for any other mutant."""
    if mutant.verdict != "survived" or mutant.control:
        return None
    if mutant.known:
        return "known"
    return "inherited" if mutant.inherited else None


def unreached(mutant: MutantResult) -> bool:
    """Say whether no suite runs the edited code."""
    return all(cell.result == "unreached" for cell in mutant.suites.values())


def witness(mutant: MutantResult) -> Difference | None:
    return mutant.explanation.witness if mutant.explanation else None


def skipped_by_rule(skipped: Iterable[Skipped]) -> dict[Rule, int]:
    """Count the skipped mutants of each rule that has any, in the rules' own order."""
    counts = Counter(mutant.rule for mutant in skipped)
    return {rule: counts[rule] for rule in get_args(Rule) if counts[rule]}


def hotspots(survivors: Iterable[MutantResult]) -> list[Hotspot]:
    """Count survivors by file, and within each file by function. The worst come first."""
    files = []
    for in_file in grouped(survivors, lambda mutant: mutant.file).values():
        by_function = grouped(in_file, lambda mutant: mutant.function or None)
        functions = _worst_first(_hotspot(in_function, name) for name, in_function in by_function.items())
        files.append(_hotspot(in_file, None)._replace(functions=tuple(functions)))
    return _worst_first(files)


def suites(subject: SubjectResult, mutants: Iterable[MutantResult], first_catch: bool) -> list[SuiteTally]:
    """Count what each of a subject's suites catches of that subject's mutants."""
    mutants = counted(mutants)
    tallies = []
    for suite in subject.suites:
        caught = [mutant for mutant in mutants if _is_caught_by(mutant, suite.name)]
        cells = [mutant.suites[suite.name] for mutant in caught]
        timeouts = sum(cell.result == "timeout" for cell in cells)
        alone = sum(_is_missed_by_the_others(mutant, suite.name) for mutant in caught)
        hows = Counter(cell.how for cell in cells if cell.how)
        tallies.append(SuiteTally(suite, len(caught), timeouts, None if first_catch else alone, hows))
    return tallies


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Group items by a key, in the order in which the keys first appear."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def in_turns(items: Iterable[T], key: Callable[[T], object]) -> list[T]:
    """Return the first item of each group, then the second of each, and so on. The first few then differ the most."""
    rounds = zip_longest(*grouped(items, key).values())
    return [item for one_round in rounds for item in one_round if item is not None]


def by_subject(results: Results) -> list[tuple[SubjectResult, list[MutantResult]]]:
    """Pair each subject with its mutants."""
    groups = grouped(results.mutants, lambda mutant: mutant.subject)
    return [(subject, groups.get(subject.name, [])) for subject in results.subjects]


def by_folder(files: Iterable[str]) -> dict[str, list[str]]:
    """Return the files' names by their folders, each of which ends in a slash."""
    folders: dict[str, list[str]] = {}
    for folder, _, name in sorted(file.rpartition("/") for file in files):
        folders.setdefault(f"{folder or '.'}/", []).append(name)
    return folders


def problems(results: Results) -> list[ReportedProblem]:
    """Return a run's problems, each with its mutant."""
    return paired(results.problems, results.mutants)


def paired(found: Iterable[Problem], mutants: Iterable[MutantResult]) -> list[ReportedProblem]:
    """Pair each problem with its mutant. An entry that matches no mutant gets none, though it may have one's id."""
    by_id = {mutant.id: mutant for mutant in mutants}
    return [
        ReportedProblem(problem, None if problem.kind.endswith("-unmatched") else by_id.get(problem.id or ""))
        for problem in found
    ]


def _hotspot(survivors: list[MutantResult], function: str | None) -> Hotspot:
    first_line = min(survivor.line for survivor in survivors)
    return Hotspot(survivors[0].file, function, first_line, len(survivors), sum(map(unreached, survivors)))


def _worst_first(spots: Iterable[Hotspot]) -> list[Hotspot]:
    return sorted(spots, key=lambda spot: (-spot.survivors, spot.file, spot.line))


def _is_caught_by(mutant: MutantResult, suite: str) -> bool:
    return suite in mutant.suites and mutant.suites[suite].result in ("caught", "timeout")


def _is_missed_by_the_others(mutant: MutantResult, suite: str) -> bool:
    """Say whether every other suite is known to stay green. One with no result might have caught it too."""
    return all(
        cell.result in ("missed", "unreached") for name, cell in mutant.suites.items() if name != suite
    )
