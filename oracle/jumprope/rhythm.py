"""This module keeps the jumper's rhythm as two moments, the latest beat and the next, and reads the pace from them."""

from __future__ import annotations

from typing import NamedTuple

from oracle.jumprope.timing import same, under

QUICKEST_PACE = 0.15
HASTY_PACE = 0.28
ADVISED_PACE = 0.35
SLOWEST_PACE = 0.8
LONGEST_JUMP = 0.75
FLIGHT_A_PASS = 0.4
OLD_PACE_WEIGHT = 0.85


def playable(pace: float) -> float:
    """Bring a pace within its limits."""
    return min(max(pace, QUICKEST_PACE), SLOWEST_PACE)


def reach(pace: float, most: int) -> int:
    """Give the most passes, from 1 to `most`, that fit in one jump at a pace.

    A jump takes half a pace, and another half for each pass.
    """
    halves = LONGEST_JUMP / (pace / 2)
    whole_halves = round(halves) if same(halves, round(halves)) else int(halves)
    return max(1, min(whole_halves - 1, most))


class Rhythm(NamedTuple):
    """A rhythm says when the latest hop was due, when the next one is, and how many passes come between."""

    beat: float
    next_beat: float
    passes: int

    @classmethod
    def at_pace(cls, beat: float, pace: float, passes: int) -> Rhythm:
        """Give the rhythm whose single hops would be `pace` apart."""
        return cls(beat, beat + pace / 2 + passes * pace / 2, passes)

    @property
    def period(self) -> float:
        """Give the time between the two beats."""
        return self.next_beat - self.beat

    @property
    def pace(self) -> float:
        """Give the time that a single hop would take."""
        return self._pace_shown_by(self.next_beat)

    @property
    def landing(self) -> float:
        """Give the time at which this beat's hop is due to land."""
        return min(self.next_beat, self.beat + FLIGHT_A_PASS * self.passes)

    @property
    def overhead(self) -> float:
        """Give the time at which the hands want the cord overhead: midway through a rest that ended on the beat."""
        rest = self.next_beat - self.landing
        return self.beat - rest / 2

    def nudged(self, now: float, most_passes: int) -> Rhythm:
        """Give the rhythm after a key that asks for up to so many passes.

        Its beat and its pace are each a mean of what this rhythm says and what the key says.
        """
        beat = (self.next_beat + now) / 2
        pace = playable(OLD_PACE_WEIGHT * self.pace + (1 - OLD_PACE_WEIGHT) * self._pace_shown_by(now))
        return Rhythm.at_pace(beat, pace, reach(pace, most_passes))

    def fault_of_miss(self, now: float) -> str:
        """Name the fault behind a miss that interrupts this rhythm."""
        if under(self.pace, HASTY_PACE):
            return "too fast"
        if same(self.pace, SLOWEST_PACE) or under(self.next_beat, now):
            return "too slow"
        return "off the beat"

    def _pace_shown_by(self, key_time: float) -> float:
        """Give the pace at which a key at this time would be exactly on the next beat."""
        half_pace = (key_time - self.beat) / (self.passes + 1)
        return 2 * half_pace


ADVISED = Rhythm.at_pace(0.0, ADVISED_PACE, 1)
