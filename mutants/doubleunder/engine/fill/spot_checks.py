"""This module chooses a few failures to repeat although nothing casts doubt on them.

A test can depend on something that the survey doesn't see. Repeating its first few catches tends to show that up.
"""

from collections import Counter

from doubleunder.engine.execute.outcome import Outcome
from doubleunder.project.config import Suite
from doubleunder_worker.protocol import function_of

STARTING_SECONDS = 1.0
SHARE_OF_TIME = 0.03  # of the time that the mutants' first trials take
CHECKS_PER_TEST = 3


class SpotChecks:
    """This is a run's budget for spot checks."""

    def __init__(self) -> None:
        self._seconds_left = STARTING_SECONDS
        self._checked = Counter[tuple[Suite, str]]()

    def select(self, suite: Suite, outcome: Outcome) -> bool:
        """Tell whether to repeat the first trial of a mutant, which ended like this. If so, pay for the repeat."""
        self._seconds_left += SHARE_OF_TIME * outcome.seconds
        if outcome.kind != "failed" or outcome.seconds > self._seconds_left:
            return False
        test = suite, function_of(outcome.step)
        if self._checked[test] == CHECKS_PER_TEST:
            return False
        self._checked[test] += 1
        self._seconds_left -= outcome.seconds
        return True
