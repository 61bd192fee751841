"""Holds what an unmutated run of a suite shows, and compares the ref's run with today's."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from doubleunder_worker.protocol import function_of


@dataclass(frozen=True)
class Observed:
    """Records what one suite did in one version of the project. Mutants have the ids that they have now."""

    tests: Mapping[str, bool]  # in order, with whether each ran and wasn't skipped
    opened: frozenset[str] | None  # the project's files, or None if that isn't known
    looked_for: frozenset[str]  # the paths that it asked about, as with `exists()`
    listed: frozenset[str]  # the folders whose entries it saw
    reached_by: Mapping[str, frozenset[str]]  # by mutant, the test functions that ran or read its code
    noticed: frozenset[str]  # the mutants that could have made a difference. No other can be caught
    is_independent: bool  # the project has declared that no test depends on another

    def uses(self, file: str) -> bool:
        """Say whether the suite may have opened the file, or have noticed whether it is there."""
        if self.opened is None or file in self.opened or file in self.looked_for:
            return True
        return any(str(folder) in self.listed for folder in PurePosixPath(file).parents)

    @property
    def functions(self) -> frozenset[str]:
        """Return the names of the suite's test functions. The names of their cases can differ from run to run."""
        return frozenset(map(function_of, self.tests))

    def reached_in(self, functions: Collection[str]) -> set[str]:
        """Return the mutants that any of these test functions reaches."""
        return {mutant for mutant, tests in self.reached_by.items() if not tests.isdisjoint(functions)}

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


def less_reached(then: Observed, now: Observed) -> set[str]:
    """Return the mutants that some test no longer reaches, or that can no longer be caught, whatever the cause.

    That shows up what no reading of the text can, such as a new test that leaves the code in another state.
    """
    lost_a_test = {
        mutant
        for mutant, tests in then.reached_by.items()
        if not tests <= now.reached_by.get(mutant, frozenset())
    }
    return lost_a_test | (then.noticed - now.noticed)
