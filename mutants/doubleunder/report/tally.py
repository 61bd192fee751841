"""The counts that the reports share."""

from collections import Counter, defaultdict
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
STANDINGS = ("caught", "timeout", "equivalent", "survived", "known", "inherited", "error")
T = TypeVar("T")
K = TypeVar("K")


class SuiteTally(NamedTuple):
    suite: SuiteResult
    catches: int  # timeouts included
    timeouts: int
    alone: int | None  # unknown under --first-catch
    hows: Counter[How]


class Hotspot(NamedTuple):
    """The open survivors of a file, or of a function in one."""

    file: str
    function: str | None  # None for a whole file, and for its code outside any function
    line: int  # of the first
    unchecked: int  # a suite runs the code
    unreached: int
    functions: tuple["Hotspot", ...] = ()  # of a file, worst first


class Finding(NamedTuple):
    """A problem, with the mutant that it is about."""

    problem: Problem
    mutant: MutantResult | None


def counted(mutants: Iterable[MutantResult]) -> list[MutantResult]:
    """The mutants that a suite ought to catch: neither controls nor invalid."""
    return [mutant for mutant in mutants if not mutant.control and mutant.verdict != "invalid"]


def verdicts(mutants: Iterable[MutantResult]) -> Counter[Verdict]:
    return Counter(mutant.verdict for mutant in counted(mutants))


def standings(mutants: Iterable[MutantResult]) -> Counter[str]:
    """The verdicts, with the survivors that fail no gate counted apart."""
    return Counter(excuse(mutant) or mutant.verdict for mutant in counted(mutants))


def excuse(mutant: MutantResult) -> Literal["known", "inherited"] | None:
    """Why a survivor doesn't fail the gate."""
    if mutant.verdict != "survived" or mutant.control:
        return None
    return "known" if mutant.known else "inherited" if mutant.inherited else None


def skipped_by_rule(skipped: Iterable[Skipped]) -> dict[Rule, int]:
    counts = Counter(each.rule for each in skipped)
    return {rule: counts[rule] for rule in get_args(Rule) if counts[rule]}


def hotspots(mutants: Iterable[MutantResult]) -> list[Hotspot]:
    """By file, worst first."""

    def spot(own: list[MutantResult], function: str | None) -> Hotspot:
        far = sum(map(unreached, own))
        return Hotspot(own[0].file, function, min(each.line for each in own), len(own) - far, far)

    def worst_first(spots: Iterable[Hotspot]) -> list[Hotspot]:
        return sorted(spots, key=lambda each: (-each.unchecked - each.unreached, each.file, each.line))

    def of_file(own: list[MutantResult]) -> Hotspot:
        functions = grouped(own, lambda mutant: mutant.function or "").items()
        inner = worst_first(spot(group, name or None) for name, group in functions)
        return spot(own, None)._replace(functions=tuple(inner))

    survivors = (each for each in counted(mutants) if each.verdict == "survived" and not excuse(each))
    return worst_first(map(of_file, grouped(survivors, lambda mutant: mutant.file).values()))


def catchers(mutant: MutantResult) -> list[str]:
    return [suite for suite, cell in mutant.suites.items() if cell.result in ("caught", "timeout")]


def unreached(mutant: MutantResult) -> bool:
    return all(cell.result == "unreached" for cell in mutant.suites.values())


def suites(subject: SubjectResult, mutants: Iterable[MutantResult], first_catch: bool) -> list[SuiteTally]:
    """What each of a subject's suites makes of that subject's mutants."""
    catches: Counter[str] = Counter()
    timeouts: Counter[str] = Counter()
    alone: Counter[str] = Counter()
    hows: dict[str, Counter[How]] = defaultdict(Counter)
    for mutant in counted(mutants):
        names = catchers(mutant)
        for name in names:
            catches[name] += 1
            timeouts[name] += mutant.suites[name].result == "timeout"
            if how := mutant.suites[name].how:
                hows[name][how] += 1
        # A suite with no result might have caught it too.
        if len(names) == 1 and all(
            cell.result not in ("error", "not-run") for cell in mutant.suites.values()
        ):
            alone[names[0]] += 1
    return [
        SuiteTally(suite, catches[name], timeouts[name], None if first_catch else alone[name], hows[name])
        for name, suite in {suite.name: suite for suite in subject.suites}.items()
    ]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def in_turns(items: Iterable[T], key: Callable[[T], object]) -> list[T]:
    """The first of each group, then the second of each, and so on, so that the first few differ the most."""
    return [item for row in zip_longest(*grouped(items, key).values()) for item in row if item is not None]


def by_line(survivors: Iterable[Finding]) -> list[list[Finding]]:
    """Where to start comes first: broken rules, then code that tests run, a line of each function in turn."""
    lines = grouped(survivors, lambda each: each.mutant and (each.mutant.file, each.mutant.line)).values()
    firsts = [(group[0].mutant, group) for group in lines if group[0].mutant]
    sizes = Counter((mutant.file, mutant.function) for mutant, group in firsts for _ in group)
    firsts.sort(key=lambda pair: -sizes[pair[0].file, pair[0].function])
    spread = in_turns(firsts, lambda pair: (pair[0].file, pair[0].function))
    spread.sort(key=lambda pair: (pair[0].origin != "catalog", unreached(pair[0])))
    return [group for _, group in spread]


def by_place(findings: Sequence[Finding]) -> tuple[list[list[Finding]], list[list[Finding]]]:
    """The other problems, each alone and a kind at a time in turn, and the survivors by line."""
    others = in_turns(
        (each for each in findings if each.problem.kind != "survivor"), lambda each: each.problem.kind
    )
    return [[each] for each in others], by_line(each for each in findings if each.problem.kind == "survivor")


def by_subject(results: Results) -> list[tuple[SubjectResult, list[MutantResult]]]:
    groups = grouped(results.mutants, lambda mutant: mutant.subject)
    return [(subject, groups.get(subject.name, [])) for subject in results.subjects]


def by_folder(files: Iterable[str]) -> dict[str, list[str]]:
    folders: dict[str, list[str]] = {}
    for folder, _, name in sorted(file.rpartition("/") for file in files):
        folders.setdefault(f"{folder or '.'}/", []).append(name)
    return folders


def findings(results: Results) -> list[Finding]:
    return paired(results.problems, results.mutants)


def paired(problems: Iterable[Problem], mutants: Iterable[MutantResult]) -> list[Finding]:
    """An entry that matches no mutant may still have the id of one."""
    by_id = {mutant.id: mutant for mutant in mutants}
    return [
        Finding(each, None if each.kind.endswith("-unmatched") else by_id.get(each.id or ""))
        for each in problems
    ]
