"""Puts the shards of one run back together. Pure."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from doubleunder.errors import IncompleteError, InputError
from doubleunder.model import gate
from doubleunder.model.results import Results, SubjectResult


def merge(named: Sequence[tuple[str, Results]]) -> Results:
    """Takes each shard with where it came from, and gives what a whole run would have."""
    shards = _in_order(named)
    first = shards[0]
    scope = replace(first.scope, shard=None)
    mutants = tuple(each for row in zip_longest(*(shard.mutants for shard in shards)) for each in row if each)
    counted = {mutant.id for mutant in mutants if mutant.verdict != "invalid"}
    if len(counted) != first.in_scope:
        raise IncompleteError(f"The shards hold {len(counted)} mutants, but their run has {first.in_scope}.")
    subjects = tuple(_subject(views) for views in zip(*(shard.subjects for shard in shards), strict=True))
    sources = dict(sorted(item for shard in shards for item in shard.sources.items()))
    return gate.regated(replace(first, scope=scope, subjects=subjects, mutants=mutants, sources=sources))


def _in_order(named: Sequence[tuple[str, Results]]) -> list[Results]:
    seen: dict[int, tuple[str, Results]] = {}
    (first_name, first), count = named[0], 0
    for name, results in named:
        if results.scope.shard is None:
            raise InputError(f"{name} is not a shard: it was run without --shard.")
        if any(problem.kind == "withdrawn" for problem in results.problems):
            raise IncompleteError(f"{name} is withdrawn: a later run there ended without results.")
        if difference := _difference(first, results):
            raise InputError(f"{first_name} and {name} are not shards of one run: {difference}.")
        index, count = results.scope.shard.index, results.scope.shard.count
        if index in seen:
            raise InputError(f"Shard {index}/{count} is repeated: in {seen[index][0]} and in {name}.")
        seen[index] = name, results
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in seen]:
        raise IncompleteError(f"A shard is missing: {', '.join(missing[:20])}.")
    return [seen[index][1] for index in sorted(seen)]


def _difference(one: Results, other: Results) -> str | None:
    def outline(results: Results) -> dict[str, object]:
        declared = [subject.name for subject in results.subjects if subject.independent_tests]
        return {
            "they split it into different numbers": results.scope.shard and results.scope.shard.count,
            "only one has --independent-tests": results.scope.independent_tests,
            "their arguments differ": replace(results.scope, shard=None),
            "the project's files or doubleunder's version differ": results.digest,
            "their mutants differ": (results.in_scope, [subject.name for subject in results.subjects]),
            "their suites differ": [[suite.name for suite in subject.suites] for subject in results.subjects],
            "they declare independent-tests for different subjects": declared,
        }

    return next((words for words, value in outline(one).items() if outline(other)[words] != value), None)


def _subject(views: Sequence[SubjectResult]) -> SubjectResult:
    suites = tuple(
        replace(
            same[0],
            flaky=tuple(sorted({test for suite in same for test in suite.flaky})),
            fails_any_edit=tuple(sorted({test for suite in same for test in suite.fails_any_edit})),
        )
        for same in zip(*(view.suites for view in views), strict=True)
    )
    return replace(views[0], suites=suites)
