"""This module joins a suite's survey to its mutants, to say which steps of the session bear on each."""

from dataclasses import dataclass

from doubleunder.engine.edits import Edits
from doubleunder.engine.plan.planner import Reach, StepSet, noticed_in
from doubleunder.engine.survey.baseline import Baseline
from doubleunder.engine.survey.coverage_map import CoverageMap
from doubleunder.model.mutant import Mutant
from doubleunder.project.config import Suite
from doubleunder_worker.protocol import STARTUP
from doubleunder_worker.source.places import Site


@dataclass(frozen=True, eq=False)
class SurveyedSuite:
    """This is a suite that has passed on the unmutated code, with what its steps reach."""

    baseline: Baseline
    mutants: tuple[Mutant, ...]  # those of its subject that compile
    edits: Edits

    @property
    def suite(self) -> Suite:
        return self.baseline.target.suite

    @property
    def map(self) -> CoverageMap:
        return self.baseline.coverage_map

    @property
    def is_independent(self) -> bool:
        """Tell whether the project has declared that none of these tests depends on another."""
        return self.baseline.target.independent

    def steps_reaching(self, mutant: Mutant) -> StepSet:
        """Return the steps that were seen to run the code that the mutant edits."""
        steps = StepSet()
        for footprint in self.edits.footprints[mutant.id]:
            steps |= self.map.hits.get(footprint.reach, StepSet())
        return steps

    def steps_noticing(self, mutant: Mutant) -> StepSet:
        """Return the steps in which the edit could start to make a difference. With none, it can't be caught."""
        return noticed_in(self.reaches(mutant))

    def names(self, steps: StepSet) -> list[str]:
        """Return the names of steps, in order and each once. Every step before the first test is STARTUP."""
        first_test = self.map.tests.first
        return list(dict.fromkeys(STARTUP if step < first_test else self.map.name(step) for step in steps))

    def reaches(self, mutant: Mutant) -> list[Reach]:
        """Return what the planner needs to know about each file that the mutant edits."""
        pairs = zip(mutant.sites, self.edits.footprints[mutant.id], strict=True)
        return [self.map.reach(footprint, is_covered=self._is_covered(site)) for site, footprint in pairs]

    def is_reached(self, mutant: Mutant) -> bool:
        """Tell whether the suite runs the edited code or reads its file. This separates missed from unreached."""
        if self.steps_reaching(mutant):
            return True
        return any(self._is_covered(site) or site.file in self.map.inspected for site in mutant.sites)

    def lines_seen_to_run(self) -> dict[str, set[int]]:
        """Return the lines that ran, by file. In each function that has mutants, some did if the suite called it.

        Coverage sees only pytest's own process. The traps see the other processes too.
        """
        lines = {file: set(own) for file, own in self.baseline.lines_run.items()}
        for mutant in self.mutants:
            for footprint in self.edits.footprints[mutant.id]:
                started = (line for line, trap in footprint.function_starts if self.map.hits.get(trap))
                lines[footprint.file].update(started)
        return lines

    def _is_covered(self, site: Site) -> bool:
        return not self.baseline.lines_run[site.file].isdisjoint(site.lines)
