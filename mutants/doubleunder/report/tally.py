"""The counts that the reports share."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..results import MutantResult, Problem, Results, SubjectResult, SuiteResult, Verdict

COUNTED: tuple[Verdict, ...] = ("caught", "timeout", "equivalent", "survived", "error")


class SuiteTally(NamedTuple):
    suite: SuiteResult
    catches: int  # timeouts included
    timeouts: int
    alone: int | None  # unknown under --first-catch


class Finding(NamedTuple):
    """A problem, with the mutant that it is about."""

    problem: Problem
    mutant: MutantResult | None


def counted(mutants: Iterable[MutantResult]) -> list[MutantResult]:
    """The mutants that a suite ought to catch: neither controls nor invalid."""
    return [mutant for mutant in mutants if not mutant.control and mutant.verdict != "invalid"]


def verdicts(mutants: Iterable[MutantResult]) -> Counter[Verdict]:
    return Counter(mutant.verdict for mutant in counted(mutants))


def catchers(mutant: MutantResult) -> list[str]:
    return [suite for suite, cell in mutant.suites.items() if cell.result in ("caught", "timeout")]


def unreached(mutant: MutantResult) -> bool:
    return all(cell.result == "unreached" for cell in mutant.suites.values())


def suites(subject: SubjectResult, mutants: Iterable[MutantResult], first_catch: bool) -> list[SuiteTally]:
    """What each of a subject's suites makes of that subject's mutants."""
    catches: Counter[str] = Counter()
    timeouts: Counter[str] = Counter()
    alone: Counter[str] = Counter()
    for mutant in counted(mutants):
        names = catchers(mutant)
        for name in names:
            catches[name] += 1
            timeouts[name] += mutant.suites[name].result == "timeout"
        # A suite with no result might have caught it too.
        if len(names) == 1 and all(
            cell.result not in ("error", "not-run") for cell in mutant.suites.values()
        ):
            alone[names[0]] += 1
    return [
        SuiteTally(
            suite, catches[suite.name], timeouts[suite.name], None if first_catch else alone[suite.name]
        )
        for suite in subject.suites
    ]


def grouped(
    mutants: Iterable[MutantResult], key: Callable[[MutantResult], str]
) -> dict[str, list[MutantResult]]:
    groups: dict[str, list[MutantResult]] = {}
    for mutant in mutants:
        groups.setdefault(key(mutant), []).append(mutant)
    return groups


def by_subject(results: Results) -> list[tuple[SubjectResult, list[MutantResult]]]:
    groups = grouped(results.mutants, lambda mutant: mutant.subject)
    return [(subject, groups.get(subject.name, [])) for subject in results.subjects]


def by_folder(files: Iterable[str]) -> dict[str, list[str]]:
    folders: dict[str, list[str]] = {}
    for folder, _, name in sorted(file.rpartition("/") for file in files):
        folders.setdefault(f"{folder or '.'}/", []).append(name)
    return folders


def findings(results: Results) -> list[Finding]:
    mutants = {mutant.id: mutant for mutant in results.mutants}
    return [Finding(problem, mutants.get(problem.id or "")) for problem in results.problems]
