"""This module judges landings and misses."""

from __future__ import annotations

from typing import NamedTuple

from oracle.jumprope.events import Event
from oracle.jumprope.hop import Hop
from oracle.jumprope.timing import NEVER

FALSE_START_COST = 10


class Tally(NamedTuple):
    """A tally is what the judge has seen, and the result if the heat ended now."""

    clicks: int
    misses: int
    false_start: bool
    counted: int
    score: int


class Judge(NamedTuple):
    """A judge watches one heat, and sees nothing from the substep at which it ends."""

    event: Event
    ends_at: int
    clicks: int = 0
    misses: int = 0
    false_start: bool = False
    last_foot: str | None = None
    skip_owed: bool = False

    @property
    def tally(self) -> Tally:
        """Give the tally, with its deductions."""
        counted = self.clicks - 1 if self.skip_owed else self.clicks
        score = counted - FALSE_START_COST if self.false_start else counted
        return Tally(self.clicks, self.misses, self.false_start, counted, score)

    @property
    def in_run(self) -> bool:
        """Say whether a triple has counted in Triple Unders."""
        return not self.event.is_timed and self.clicks > 0

    def is_countable(self, foot: str, passes: int) -> bool:
        """Say whether a jump is the skill that the event counts."""
        if self.event.is_speed:
            return passes > 0 and foot == "right" and self.last_foot != "right"
        return foot == "both" and passes == self.event.passes

    def fault_of_landing(self, hop: Hop) -> str | None:
        """Name the fault of a landing that the judge has yet to see, if it has one."""
        if self.event.is_speed:
            return "wrong foot" if hop.passes > 0 and hop.foot in ("both", self.last_foot) else None
        if hop.foot != "both":
            return "wrong foot" if self.in_run else None
        if hop.passes < self.event.passes:
            return "too few passes"
        if hop.passes > self.event.passes:
            return "too fast"
        return None

    def after_landing(self, substep: int, hop: Hop) -> Judge:
        """Give the judge after a hop lands."""
        if substep >= self.ends_at:
            return self
        countable = self.is_countable(hop.foot, hop.passes)
        alternates = self.event.is_speed and hop.passes > 0 and hop.foot != "both"
        judge = self._replace(last_foot=hop.foot) if alternates else self
        if not self.event.is_timed:
            if countable:
                return judge._replace(clicks=self.clicks + 1, ends_at=NEVER)
            return judge._replace(ends_at=substep) if self.in_run else judge
        if not countable:
            return judge
        if self.skip_owed:
            return judge._replace(skip_owed=False)
        return judge._replace(clicks=self.clicks + 1)

    def after_miss(self, substep: int, hop: Hop | None) -> Judge:
        """Give the judge after the cord catches the feet, in a hop or on the ground."""
        if substep >= self.ends_at:
            return self
        judge = self._replace(misses=self.misses + 1, last_foot=None)
        if not self.event.is_timed:
            return judge._replace(ends_at=substep) if self.in_run else judge
        would_count = hop is not None and self.is_countable(hop.foot, hop.passes + 1)
        if would_count and not self.skip_owed:
            return judge._replace(clicks=self.clicks + 1, skip_owed=True)
        return judge
