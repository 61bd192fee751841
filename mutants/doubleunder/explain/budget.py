"""Decides how hard to look for each witness."""

from dataclasses import dataclass

DEFAULT_SECONDS = 5.0
# Each second of `--seconds` buys this many calls, shared equally among the survivors. One survivor's share is then kept
# between the next two figures.
CALLS_FOR_ALL_SURVIVORS = 24_000
FEWEST_CALLS_FOR_ONE = 80
MOST_CALLS_FOR_ONE = 400
LINES_PER_CALL = 1500  # on average; slower calls use up the budget sooner
CLOCK_ALLOWANCE = 4  # times `--seconds`, since other work shares the processor


@dataclass(frozen=True)
class SearchBudget:
    """Says how much the search may spend on one survivor.

    It is counted in calls and lines, so that every machine finds the same witnesses. The clock is only a backstop.
    """

    seconds: float
    survivors: int
    share: float = 1  # of the calls, for a further round of the search

    @property
    def calls(self) -> int:
        share = CALLS_FOR_ALL_SURVIVORS / self.survivors
        calls_per_second = min(max(share, FEWEST_CALLS_FOR_ONE), MOST_CALLS_FOR_ONE)
        return int(self.share * max(1, self.seconds * calls_per_second))

    @property
    def lines(self) -> int:
        return LINES_PER_CALL * self.calls

    @property
    def clock_seconds(self) -> float:
        return CLOCK_ALLOWANCE * max(self.seconds, DEFAULT_SECONDS)
