"""This is what the judge is told about one mutant: the trials that it has had so far."""

from dataclasses import dataclass
from typing import Literal

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.engine.plan.planner import Attempt, StepSet
from doubleunder_worker.protocol import MutantTrial, UnmutatedTrial

# This is the question that a trial of a mutant was run to answer.
Purpose = Literal[
    "first",  # What does the suite do with this mutant?
    "luck",  # It passed after using random numbers. Does it always pass?
    "alone",  # A test failed when we had rearranged the tests. Does it fail on its own?
    "apart",  # It failed after tests whose results may vary. Does the same test fail without them?
    "repeat",  # It failed. Does it fail in the same test again?
    "tiebreak",  # The repeat disagreed. Does the failure keep coming back?
]


@dataclass(frozen=True)
class Finding:
    """This is one trial of a mutant, and how it ended."""

    purpose: Purpose
    trial: MutantTrial
    outcome: Outcome
    steps: StepSet  # the steps of the session that it ran
    ended_in: int  # the number of the step that `outcome` names
    was_rearranged: bool  # its tests ran in another order than pytest's


@dataclass(frozen=True)
class Doubt:
    """This is a sign that something other than a mutant decides how a suite's runs end."""

    sign: Outcome  # the run that didn't pass
    # The unmutated trial that failed, or else one that covers the same tests, and where it starts.
    trial: UnmutatedTrial
    snapshot: int


@dataclass(frozen=True)
class Case:
    """This is all that has happened in one attempt to decide one mutant against one suite."""

    attempt: Attempt
    is_reached: bool  # the suite runs the code that the mutant edits
    strikes: int = 0  # how often its last resort, a whole session in a new process, has not decided it
    restarts: int = 0  # how often this attempt has started over, because its trials disagreed

    findings: tuple[Finding, ...] = ()  # since it last started over, in order
    is_spot_checked: bool = False  # there is time to repeat its failure, even if nothing casts doubt on that

    # What the unmutated runs have shown.
    steady_passes: int = 0  # how many passed, of those made because the trials disagreed
    # Whether the failing test passed alone and without the mutant, just after the trial. None until it is tried.
    passes_alone: bool | None = None
    is_confirmed: bool = False  # such a run passed after the mutant's last trial, from the same snapshot
    doubt: Doubt | None = None  # such a run didn't pass

    def made_for(self, purpose: Purpose) -> list[Finding]:
        """Return the findings of the trials that had this purpose, in order."""
        return [finding for finding in self.findings if finding.purpose == purpose]
