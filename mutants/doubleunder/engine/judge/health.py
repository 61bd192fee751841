"""This is what the judge is told about a suite: what its survey found, and what its trials have shown since."""

from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from doubleunder.engine.judge.case import Finding
from doubleunder.engine.plan.planner import StepSet

MAX_SUSPECTS = 5


@dataclass(frozen=True)
class Traits:
    """These are the facts about a suite that don't change during a run."""

    tests: Container[str]  # the names of its tests
    external: StepSet  # the steps that deal with the world outside the copy
    unseen: StepSet  # the steps that leave part of their work to another process
    own_services: StepSet  # the steps that use a service, such as a database, which is the worker's own
    drawing: StepSet  # the steps that use a random generator which nobody has seeded
    random_states: Sequence[Hashable]  # the state of the global random generators at the start of each step
    needs_one_worker: bool  # it is known to use a fixed port, file or server
    is_parallel: bool  # the run has more than one worker


@dataclass(frozen=True)
class Health:
    """This says how far a suite's failures can be trusted."""

    traits: Traits
    flaky: frozenset[str] = frozenset()  # tests that have both passed and failed without a mutant
    unsteady: frozenset[str] = frozenset()  # tests that have both passed and failed with one mutant
    # Tests that fail without a mutant only in a fork, or only when other tests are left out. Each has its reason.
    misleading: Mapping[str, str] = field(default_factory=dict)
    # Tests that failed once without a mutant, and never when nothing else ran. They may have met another worker.
    clashing: frozenset[str] = frozenset()
    has_clashed: bool = False  # two of its runs seem to have met outside their copies
    suspects: tuple[str, ...] = ()  # the latest mutants that may have left something outside, oldest first

    @property
    def runs_alone(self) -> bool:
        """Tell whether the suite's runs must take turns."""
        return self.has_clashed or self.traits.needs_one_worker

    def after_trial(self, finding: Finding) -> "Health":
        """Add a trial's mutant to the suspects, in case the world outside turns out to be spoilt.

        If the suite isn't known to use that world at all, then any trial may have done so unseen.
        """
        mutant, external = finding.trial.mutant, self.traits.external
        if external and not finding.steps & external:
            return self
        if external and finding.outcome.kind == "passed":  # so the earlier suspects left the world in order
            return replace(self, suspects=(mutant,))
        others = [suspect for suspect in self.suspects if suspect != mutant]
        return replace(self, suspects=(*others, mutant)[-MAX_SUSPECTS:])

    def after_confirmation(self, finding: Finding, earlier_suspects: Container[str]) -> "Health":
        """Clear the mutants that ran before a passing unmutated run, if that covered every external step."""
        if self.traits.external - finding.steps:
            return self
        return replace(
            self, suspects=tuple(mutant for mutant in self.suspects if mutant not in earlier_suspects)
        )
