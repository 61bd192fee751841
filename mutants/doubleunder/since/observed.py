"""What a run of a suite without any mutant shows, and the comparison of the ref's run with today's. Pure."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from doubleunder_worker.protocol import function_of


@dataclass(frozen=True)
class Observed:
    """What one suite did in one version of the project. Mutants have the ids that they have now."""

    tests: Mapping[str, bool]  # in order, with whether each ran and wasn't skipped
    opened: frozenset[str] | None  # the project's files, or None if that isn't known
    looked_for: frozenset[str]  # the paths that it asked about, as with `exists()`
    noticed_by: Mapping[
        str, frozenset[str]
    ]  # by mutant, the test functions in which it could make a difference
    is_independent: bool  # the project has declared that no test depends on another

    def uses(self, file: str) -> bool:
        return self.opened is None or file in self.opened or file in self.looked_for

    @property
    def functions(self) -> frozenset[str]:
        """The names of its test functions. Those of their cases can differ from run to run."""
        return frozenset(map(function_of, self.tests))

    def noticed_in(self, functions: Collection[str]) -> set[str]:
        """Return the mutants that any of these test functions notices."""
        return {mutant for mutant, noticers in self.noticed_by.items() if not noticers.isdisjoint(functions)}

    def tests_after(self, functions: Collection[str]) -> tuple[str, ...]:
        """Return the tests that run after the last of these functions."""
        tests = tuple(self.tests)
        last = max(place for place, test in enumerate(tests) if function_of(test) in functions)
        return tests[last + 1 :]


def file_of(test: str) -> str:
    return test.partition("::")[0]


def stopped_running(then: Observed, now: Observed) -> set[str]:
    """Return the test functions that run fewer cases than they did, whatever the cause."""
    before, after = (
        Counter(function_of(test) for test, ran in run.tests.items() if ran) for run in (then, now)
    )
    return set(before - after)


def less_noticed(then: Observed, now: Observed) -> set[str]:
    """Return the mutants that some test used to notice and no longer does, whatever the cause.

    That shows up what no reading of the text can, such as a new test that leaves the code in another state.
    """
    return {
        mutant
        for mutant, noticers in then.noticed_by.items()
        if not noticers <= now.noticed_by.get(mutant, frozenset())
    }
