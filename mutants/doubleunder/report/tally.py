"""Counts, groups and orders mutants and problems, in the ways that several reports need."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple, TypeVar, get_args

from doubleunder.model.results import (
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
# A mutant's label is its verdict, except that a survivor which fails no gate is labelled by the reason.
LABELS = ("caught", "timeout", "equivalent", "survived", "known", "inherited", "error")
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
    """Counts the survivors that fail the gate in a file, or in a function of one."""

    file: str
    function: str | None  # None for a whole file, and for its code outside any function
    line: int  # of the first survivor
    reached: int  # those in code that a suite runs
    unreached: int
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
    """Count the mutants by verdict, but with the survivors that fail no gate apart from the others."""
    return Counter(excuse(mutant) or mutant.verdict for mutant in counted(mutants))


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


def skipped_by_rule(skipped: Iterable[Skipped]) -> dict[Rule, int]:
    """Count the skipped mutants of each rule that has any, in the rules' own order."""
    counts = Counter(mutant.rule for mutant in skipped)
    return {rule: counts[rule] for rule in get_args(Rule) if counts[rule]}


def hotspots(mutants: Iterable[MutantResult]) -> list[Hotspot]:
    """Count the survivors that fail the gate by file, and within each file by function. The worst come first."""
    survivors = [mutant for mutant in counted(mutants) if mutant.verdict == "survived" and not excuse(mutant)]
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


def by_place(
    reported: Sequence[ReportedProblem],
) -> tuple[list[list[ReportedProblem]], list[list[ReportedProblem]]]:
    """Group problems for showing, and return two lists of groups: those that aren't survivors, then survivors.

    Any other problem is a group of its own, and their kinds take turns. Survivors on one line share a group.
    """
    survivors = [item for item in reported if item.problem.kind == "survivor"]
    others = [item for item in reported if item.problem.kind != "survivor"]
    return [[item] for item in in_turns(others, lambda item: item.problem.kind)], _by_line(survivors)


class _SurvivorsOnLine(NamedTuple):
    first: MutantResult
    survivors: list[ReportedProblem]

    @property
    def function(self) -> tuple[str, str | None]:
        return self.first.file, self.first.function


def _by_line(survivors: Iterable[ReportedProblem]) -> list[list[ReportedProblem]]:
    """Group survivors by line, with the best lines to start on first.

    Hand-written mutants lead, and then code that a suite runs. Within those, functions take turns, the worst first.
    """
    lines: dict[tuple[str, int], _SurvivorsOnLine] = {}
    for survivor in survivors:
        if mutant := survivor.mutant:
            lines.setdefault((mutant.file, mutant.line), _SurvivorsOnLine(mutant, [])).survivors.append(
                survivor
            )
    in_function = Counter(line.function for line in lines.values() for _survivor in line.survivors)
    ordered = sorted(lines.values(), key=lambda line: -in_function[line.function])
    ordered = in_turns(ordered, lambda line: line.function)
    ordered.sort(key=lambda line: (line.first.origin != "catalog", unreached(line.first)))
    return [line.survivors for line in ordered]


def _hotspot(survivors: list[MutantResult], function: str | None) -> Hotspot:
    unreached_count = sum(map(unreached, survivors))
    first_line = min(survivor.line for survivor in survivors)
    return Hotspot(survivors[0].file, function, first_line, len(survivors) - unreached_count, unreached_count)


def _worst_first(spots: Iterable[Hotspot]) -> list[Hotspot]:
    return sorted(spots, key=lambda spot: (-(spot.reached + spot.unreached), spot.file, spot.line))


def _is_caught_by(mutant: MutantResult, suite: str) -> bool:
    return suite in mutant.suites and mutant.suites[suite].result in ("caught", "timeout")


def _is_missed_by_the_others(mutant: MutantResult, suite: str) -> bool:
    """Say whether every other suite is known to stay green. One with no result might have caught it too."""
    return all(
        cell.result in ("missed", "unreached") for name, cell in mutant.suites.items() if name != suite
    )
