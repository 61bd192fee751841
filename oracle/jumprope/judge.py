"""This module notes a letter for each landing and miss, and reads the tally from the notes.

    L, R    a speed event's jump over the rope, on that foot alone
    =       such a jump on both feet
    -       a speed event's hop with no pass
    B       another event's jump on both feet, with the event's passes
    <, >    such a jump with fewer passes, or more
    1       another event's landing on one foot
    r, b    a miss in a jump that would have been R or B
    x       any other miss

A click for a missed jump is always taken back at the next countable landing. So the count is the countable
landings, and the clicks are one more for as long as the latest countable jump is a missed one.

>>> from oracle.jumprope.events import EVENTS
>>> Judge(EVENTS["SRSS"], notes="RLR-RLr").tally
Tally(clicks=3, misses=1, false_start=False, counted=2, score=2)
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from oracle.jumprope.events import Event
from oracle.jumprope.hop import Hop
from oracle.jumprope.timing import NEVER, SUBSTEPS_A_SECOND

FALSE_START_COST = 10
FEET = {"L": "left", "R": "right"}
MISSES = {"R": "r", "B": "b"}
FAULTS = {"=": "wrong foot", "<": "too few passes", ">": "too fast"}


class Tally(NamedTuple):
    """A tally is what the judge has seen, and the result if the heat ended now."""

    clicks: int
    misses: int
    false_start: bool
    counted: int
    score: int


class Judge(NamedTuple):
    """A judge watches one heat, and notes nothing from the substep at which it ends."""

    event: Event
    notes: str = ""
    last_noted_at: int = 0
    false_start: bool = False

    @property
    def tally(self) -> Tally:
        """Give the tally, with its deductions."""
        return _tally(self.notes, self.event.is_timed, self.false_start)

    @property
    def ends_at(self) -> int:
        """Give the substep at which the heat ends, as far as the notes show."""
        if not self._has_begun_a_run:
            return self.event.duration * SUBSTEPS_A_SECOND
        run_and_after = re.sub("^[^RB]*", "", self.notes)
        return NEVER if len(run_and_after) == self.tally.counted else self.last_noted_at

    @property
    def last_foot(self) -> str | None:
        """Give the foot that a speed event's next jump must not repeat, if there is one."""
        return FEET.get(_alternation(self.notes)[-1:])

    def fault_of_landing(self, hop: Hop) -> str | None:
        """Name the fault of a landing that the judge has yet to see, if it has one."""
        letter = self._letter(hop.foot, hop.passes)
        repeats_a_foot = letter in FEET and _alternation(self.notes).endswith(letter)
        spoils_a_run = letter == "1" and self._has_begun_a_run
        return "wrong foot" if repeats_a_foot or spoils_a_run else FAULTS.get(letter)

    def after_landing(self, substep: int, hop: Hop) -> Judge:
        """Give the judge after a hop lands."""
        return self._note(substep, self._letter(hop.foot, hop.passes))

    def after_miss(self, substep: int, hop: Hop | None) -> Judge:
        """Give the judge after the cord catches the feet, in a hop or on the ground."""
        attempt = "" if hop is None else self._letter(hop.foot, hop.passes + 1)
        return self._note(substep, MISSES.get(attempt, "x"))

    @property
    def _has_begun_a_run(self) -> bool:
        """Say whether a jump has counted in an untimed event."""
        return not self.event.is_timed and self.tally.counted > 0

    def _letter(self, foot: str, passes: int) -> str:
        """Give a landing's letter."""
        if self.event.is_speed:
            return {"left": "L", "both": "=", "right": "R"}[foot] if passes else "-"
        if foot != "both":
            return "1"
        if passes == self.event.passes:
            return "B"
        return "<" if passes < self.event.passes else ">"

    def _note(self, substep: int, letter: str) -> Judge:
        """Give the judge with one more letter, unless the heat has ended."""
        if substep >= self.ends_at:
            return self
        return self._replace(notes=self.notes + letter, last_noted_at=substep)


def _alternation(notes: str) -> str:
    """Leave out the landings that take no turn in a speed event's alternation."""
    return notes.replace("-", "").replace("=", "")


@lru_cache(maxsize=64)  # every frame asks, and few change the notes
def _tally(notes: str, is_timed: bool, false_start: bool) -> Tally:
    """Count a heat from its notes."""
    countable = "".join(re.findall("[Bb]|(?<!R)[Rr]", _alternation(notes)))
    counted = countable.count("R") + countable.count("B")
    skip_owed = is_timed and countable[-1:].islower()
    misses = len(re.findall("[rbx]", notes))
    return Tally(counted + skip_owed, misses, false_start, counted, counted - FALSE_START_COST * false_start)
