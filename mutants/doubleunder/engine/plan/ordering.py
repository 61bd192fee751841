"""This module chooses which snapshots to share, and which independent tests to try first.

These are heuristics. A bad choice costs time, but never changes a verdict.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from doubleunder.engine.plan.planner import FRESH, StepSet
from doubleunder.engine.survey.coverage_map import CoverageMap
from doubleunder.model.mutant import Mutant
from doubleunder_worker.source.places import Footprint

CATCHERS_REMEMBERED = 3  # for each place in the source
NEARBY_LINES = 8  # a guess takes its tests from this many mutated lines
MAX_GUESSED_TESTS = 80
MAX_GUESSED_FILES = 2
SLOW_TEST_SECONDS = 0.01
QUICK_SECONDS = 0.6  # a session that is quicker than this isn't worth any of these choices
CONFIRMING_SHARE = 0.3  # an unmutated run is taken to cost this share of the rest of the session
FEWEST_MUTANTS = 10  # moving a snapshot's mutants is costed as if it had at least this many


def spaced(coverage_map: CoverageMap, starts: Iterable[int]) -> StepSet:
    """Return the snapshots that are worth using, for mutants that would ideally start from `starts`.

    Each snapshot in use needs an unmutated run. So one is dropped if its mutants lose less time by starting from
    the snapshot before it.
    """
    snapshots, previous = coverage_map.snapshots, FRESH
    for start, mutants in sorted(Counter(starts).items()):
        seconds_lost = max(mutants, FEWEST_MUTANTS) * coverage_map.seconds(previous, start - 1)
        seconds_after = coverage_map.seconds(start, len(coverage_map.steps) - 1)
        saves_time = seconds_after > QUICK_SECONDS and seconds_lost < CONFIRMING_SHARE * seconds_after
        if saves_time and previous != FRESH:
            snapshots -= snapshots.up_to(start) - snapshots.up_to(previous)
        else:
            previous = start
    return snapshots


class Ordering:
    """This puts a suite's independent tests in the order most likely to catch a mutant soon."""

    def __init__(
        self,
        coverage_map: CoverageMap,
        mutants: Sequence[Mutant],
        footprints: Mapping[str, Sequence[Footprint]],
    ) -> None:
        self._map = coverage_map
        self._catchers: dict[object, list[str]] = defaultdict(list)  # by place, the latest first
        self._tests_reaching: dict[str, dict[int, StepSet]] = defaultdict(dict)  # by file, then by line
        for mutant in mutants:
            footprint = footprints[mutant.id][0]
            if tests := coverage_map.hits.get(footprint.reach, StepSet()) & coverage_map.tests:
                self._tests_reaching[footprint.file][mutant.sites[0].first] = tests

    def remember_catch(self, mutant: Mutant, test: str) -> None:
        """Note that a test has failed with a mutant, so that it is tried first on that one and those near it."""
        step = self._map.position(test)
        if self._map.steps[step].kind != "test":
            return
        name = self._map.name(step)
        for place in _places(mutant):
            others = [catcher for catcher in self._catchers[place] if catcher != name]
            self._catchers[place] = [name, *others][:CATCHERS_REMEMBERED]

    def likeliest_first(self, mutant: Mutant, tests: StepSet) -> list[str]:
        """Return the names of these tests: first those that caught a nearby mutant, and the slow ones last."""
        names = dict.fromkeys(map(self._map.name, sorted(tests, key=self._is_slow)))
        catchers = [name for name in self._catchers_near(mutant) if name in names]
        return list(dict.fromkeys([*catchers, *names]))

    def guess(self, mutant: Mutant) -> list[str]:
        """Return a few tests that run the code near a static mutant, which any test might notice.

        They come from few files, since each file has to be collected again. If a test has already failed with this
        very mutant, it is the only one.
        """
        if own_catchers := self._catchers[mutant.id]:
            return own_catchers[:1]
        site = mutant.sites[0]
        tests_by_line = self._tests_reaching[site.file]

        def distance(line: int) -> int:
            """Count lines above as further off, since what a module or a class defines is mostly used below."""
            return max(line - site.first, 4 * (site.first - line))

        lines = sorted(tests_by_line, key=distance)[:NEARBY_LINES]
        nearby = [test for tests in sorted(map(tests_by_line.__getitem__, lines), key=len) for test in tests]
        quick = [test for test in nearby if not self._is_slow(test)] or nearby
        names = dict.fromkeys([*self._catchers_near(mutant), *map(self._map.name, quick)])
        files = list(dict.fromkeys(map(_file_of, names)))[:MAX_GUESSED_FILES]
        chosen = [name for name in names if _file_of(name) in files][:MAX_GUESSED_TESTS]
        # They keep pytest's order, or a test that failed would have to be tried again alone.
        return sorted(chosen, key=self._map.position)

    def _is_slow(self, step: int) -> bool:
        return self._map.steps[step].seconds > SLOW_TEST_SECONDS

    def _catchers_near(self, mutant: Mutant) -> list[str]:
        return [test for place in _places(mutant) for test in self._catchers[place]]


def _places(mutant: Mutant) -> tuple[object, ...]:
    """Return a key for the mutant itself, one for its statement, and one for its function."""
    site = mutant.sites[0]
    return mutant.id, (site.file, site.first), (site.file, mutant.claim and mutant.claim.fingerprint)


def _file_of(test: str) -> str:
    return test.partition("::")[0]
