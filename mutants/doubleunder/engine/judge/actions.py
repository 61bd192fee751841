"""These are the actions that the judge can ask for. `Settle`, `FallBack` and `Diagnose` end a case."""

from dataclasses import dataclass

from doubleunder.engine.judge.case import Doubt, Finding, Purpose
from doubleunder.model.results import Cell


@dataclass(frozen=True)
class TryMutant:
    """Run the attempt's first trial."""


@dataclass(frozen=True)
class Repeat:
    """Run the trial of an earlier finding again. With `only`, run just that test, or collect just that file."""

    purpose: Purpose
    finding: Finding
    only: str | None


@dataclass(frozen=True)
class ShowSteady:
    """Run a finding's tests without the mutant, to add to `Case.steady_passes`."""

    finding: Finding


@dataclass(frozen=True)
class TryUnmutatedAlone:
    """Run just this test without the mutant, at once, to set `Case.passes_alone`."""

    test: str


@dataclass(frozen=True)
class StartOver:
    """Forget the trials so far, as they disagree. A test that is named unsteady can no longer catch this mutant."""

    unsteady: str | None


@dataclass(frozen=True)
class Confirm:
    """Run a finding's tests without the mutant. If that can wait, other mutants' findings will share the run."""

    finding: Finding
    can_wait: bool


@dataclass(frozen=True)
class Settle:
    """Give the cell its result. Only an error has no finding to rest on."""

    cell: Cell
    finding: Finding | None


@dataclass(frozen=True)
class Setback:
    """This says why a mutant or a suite had to take a slower way."""

    culprit: str | None  # a test, another step or a file; None for the mutant's own file
    reason: str


@dataclass(frozen=True)
class FallBack:
    """Go on to the plan's next attempt, as this one can't decide. A guess that catches nothing is no setback."""

    setback: Setback | None


@dataclass(frozen=True)
class Diagnose:
    """Stop testing the suite, and find out what explains an unmutated failure, or a finding that won't repeat."""

    cause: Doubt | Finding


Action = (
    TryMutant | Repeat | ShowSteady | TryUnmutatedAlone | StartOver | Confirm | Settle | FallBack | Diagnose
)
