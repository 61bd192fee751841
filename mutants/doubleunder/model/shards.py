"""Puts the results of a run's shards back together."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from doubleunder.errors import IncompleteError, InputError
from doubleunder.model import gate
from doubleunder.model.results import Results, SubjectResult, SuiteResult

MAX_MISSING_SHOWN = 20


def merge(named: Sequence[tuple[str, Results]]) -> Results:
    """Return the results that one whole run would have given. Each shard comes with a name for error messages."""
    shards = _checked_and_sorted(named)
    first = shards[0]
    # The mutants were dealt out in turn, so taking one from each shard in turn restores their order.
    rounds = zip_longest(*(shard.mutants for shard in shards))
    mutants = tuple(mutant for dealt in rounds for mutant in dealt if mutant)
    counted = {mutant.id for mutant in mutants if mutant.verdict != "invalid"}
    if len(counted) != first.in_scope:
        raise IncompleteError(f"The shards hold {len(counted)} mutants, but their run has {first.in_scope}.")
    by_subject = zip(*(shard.subjects for shard in shards), strict=True)
    merged = replace(
        first,
        scope=replace(first.scope, shard=None),
        subjects=tuple(map(_merged_subject, by_subject)),
        mutants=mutants,
        sources=dict(sorted(item for shard in shards for item in shard.sources.items())),
    )
    return gate.regated(merged)


def _checked_and_sorted(named: Sequence[tuple[str, Results]]) -> list[Results]:
    """Return the shards in order, or raise an error unless they are exactly the shards of one run."""
    first_name, first = named[0]
    names: dict[int, str] = {}
    shards: dict[int, Results] = {}
    count = 0
    for name, results in named:
        if results.scope.shard is None:
            raise InputError(f"{name} is not a shard: it was run without --shard.")
        if any(problem.kind == "withdrawn" for problem in results.problems):
            raise IncompleteError(f"{name} is withdrawn: a later run there ended without results.")
        if difference := _difference(first, results):
            raise InputError(f"{first_name} and {name} are not shards of one run: {difference}.")
        index, count = results.scope.shard.index, results.scope.shard.count
        if index in shards:
            raise InputError(f"Shard {index}/{count} is repeated: in {names[index]} and in {name}.")
        names[index], shards[index] = name, results
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in shards]:
        raise IncompleteError(f"A shard is missing: {', '.join(missing[:MAX_MISSING_SHOWN])}.")
    return [shards[index] for index in sorted(shards)]


def _difference(one: Results, other: Results) -> str | None:
    """Return the first reason why two shards can't be of the same run, if there is any."""
    expected, found = _common_to_all_shards(one), _common_to_all_shards(other)
    return next((reason for reason in expected if expected[reason] != found[reason]), None)


def _common_to_all_shards(results: Results) -> dict[str, object]:
    """Return the values that every shard of a run has alike, each under the reason to give if it differs."""
    declared = [subject.name for subject in results.subjects if subject.independent_tests]
    return {
        "they split it into different numbers": results.scope.shard and results.scope.shard.count,
        "only one has --independent-tests": results.scope.independent_tests,
        "their arguments differ": replace(results.scope, shard=None),
        "the project's files or doubleunder's version differ": results.digest,
        "their mutants differ": (results.in_scope, [subject.name for subject in results.subjects]),
        "their suites differ": [[suite.name for suite in subject.suites] for subject in results.subjects],
        "they declare independent-tests for different subjects": declared,
        "they declare isolated-services for different subjects": [
            subject.name for subject in results.subjects if subject.isolated_services
        ],
    }


def _merged_subject(from_each_shard: Sequence[SubjectResult]) -> SubjectResult:
    by_suite = zip(*(subject.suites for subject in from_each_shard), strict=True)
    return replace(from_each_shard[0], suites=tuple(map(_merged_suite, by_suite)))


def _merged_suite(from_each_shard: Sequence[SuiteResult]) -> SuiteResult:
    """Gather the unreliable tests that any shard found."""
    return replace(
        from_each_shard[0],
        flaky=tuple(sorted({test for suite in from_each_shard for test in suite.flaky})),
        fails_any_edit=tuple(sorted({test for suite in from_each_shard for test in suite.fails_any_edit})),
    )
