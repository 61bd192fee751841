"""Which snapshots to stop at, and which independent tests to try first. A bad choice costs time, never a verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from doubleunder.engine.plan.planner import FRESH, StepSet
from doubleunder.engine.survey.coverage_map import NONE, CoverageMap
from doubleunder.model.mutant import Mutant
from doubleunder_worker.source.places import Footprint

MAX_HINTS = 3
NEIGHBOURS = 8
MAX_GUESSED_TESTS = 80
MAX_GUESSED_FILES = 2
SLOW_TEST_SECONDS = 0.01
QUICK_SECONDS = 0.6  # a session that is quicker costs less to run in order than to choose from
# The run that confirms a snapshot's catches takes this share of the session that is left, with so many mutants.
CONFIRMING_SHARE, CONFIRMING_MUTANTS = 0.3, 10


def spaced(steps: CoverageMap, starts: Iterable[int]) -> StepSet:
    """The snapshots, less those so soon after one of `starts` that sharing its unmutated run saves time."""
    snapshots, kept = steps.snapshots, FRESH
    for start, mutants in sorted(Counter(starts).items()):
        added = max(mutants, CONFIRMING_MUTANTS) * steps.seconds(kept, start - 1)
        rest = steps.seconds(start, len(steps.steps) - 1)
        if kept != FRESH and rest > QUICK_SECONDS and added < CONFIRMING_SHARE * rest:
            snapshots -= snapshots.up_to(start) - snapshots.up_to(kept)
        else:
            kept = start
    return snapshots


class Ordering:
    def __init__(
        self, steps: CoverageMap, mutants: Sequence[Mutant], footprints: Mapping[str, Sequence[Footprint]]
    ) -> None:
        self.map = steps
        self.catchers: dict[object, list[str]] = defaultdict(list)  # by place, the latest first
        self.reached: dict[str, dict[int, StepSet]] = defaultdict(dict)  # by file and line
        for mutant in mutants:
            footprint = footprints[mutant.id][0]
            if tests := steps.hits.get(footprint.reach, NONE) & steps.tests:
                self.reached[footprint.file][mutant.sites[0].first] = tests

    def remember_catch(self, mutant: Mutant, test: str) -> None:
        test = self.map.name(self.map.position(test))
        for place in _places(mutant):
            self.catchers[place] = list(dict.fromkeys([test, *self.catchers[place]]))[:MAX_HINTS]

    def likeliest_first(self, mutant: Mutant, tests: StepSet) -> list[str]:
        """Those that caught it or its neighbours, then the quick ones."""
        names = dict.fromkeys(map(self.map.name, sorted(tests, key=self._is_slow)))
        return list(dict.fromkeys([*filter(names.__contains__, self._hinted(mutant)), *names]))

    def guess(self, mutant: Mutant) -> list[str]:
        """For a static mutant, which any test may notice: a few that run the code nearby, from few files."""
        site = mutant.sites[0]
        reached = self.reached[site.file]
        # What a class or a module defines is mostly used below it.
        lines = sorted(reached, key=lambda line: max(line - site.first, 4 * (site.first - line)))
        nearby = sorted((reached[line] for line in lines[:NEIGHBOURS]), key=len)
        steps = [step for each in nearby for step in each]
        quick = [step for step in steps if not self._is_slow(step)] or steps
        names = dict.fromkeys([*self._hinted(mutant), *map(self.map.name, quick)])
        files = list(dict.fromkeys(name.partition("::")[0] for name in names))[:MAX_GUESSED_FILES]
        chosen = [name for name in names if name.partition("::")[0] in files][:MAX_GUESSED_TESTS]
        return sorted(chosen, key=self.map.position)  # or a failure would have to be tried again alone

    def _is_slow(self, step: int) -> bool:
        return self.map.steps[step]["seconds"] > SLOW_TEST_SECONDS

    def _hinted(self, mutant: Mutant) -> list[str]:
        return [test for place in _places(mutant) for test in self.catchers[place]]


def _places(mutant: Mutant) -> tuple[object, ...]:
    """Itself, its statement and its function."""
    site = mutant.sites[0]
    return mutant.id, (site.file, site.first), (site.file, mutant.claim and mutant.claim.fingerprint)
