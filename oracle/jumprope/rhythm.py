"""This module keeps the jumper's rhythm."""

from __future__ import annotations

from typing import NamedTuple

from oracle.jumprope.timing import same, under

QUICKEST_PACE = 0.15
HASTY_PACE = 0.28
ADVISED_PACE = 0.35
SLOWEST_PACE = 0.8
LONGEST_JUMP = 0.75
FLIGHT_A_PASS = 0.4


def playable(pace: float) -> float:
    """Bring a pace within its limits."""
    return min(max(pace, QUICKEST_PACE), SLOWEST_PACE)


def reach(pace: float, most: int) -> int:
    """Give the most passes, from 1 to `most`, that fit in one jump at a pace."""
    for passes in range(most, 1, -1):
        if not under(LONGEST_JUMP, pace * (1 + passes) / 2):
            return passes
    return 1


class Rhythm(NamedTuple):
    """A rhythm says when the latest hop was due, at what pace, and with how many passes."""

    beat: float
    pace: float
    passes: int

    @property
    def period(self) -> float:
        """Give the time from this beat to the next."""
        return self.pace * (1 + self.passes) / 2

    @property
    def next_beat(self) -> float:
        """Give the time at which the next key is due."""
        return self.beat + self.period

    @property
    def landing(self) -> float:
        """Give the time at which this beat's hop is due to land."""
        return self.beat + min(self.period, FLIGHT_A_PASS * self.passes)

    @property
    def overhead(self) -> float:
        """Give the time at which the hands want the cord overhead."""
        return (self.beat + self.landing - self.period) / 2

    def nudged(self, now: float, most_passes: int) -> Rhythm:
        """Give the rhythm after a key that asks for up to so many passes."""
        late = now - self.next_beat
        beat = self.next_beat + 0.5 * late
        pace = playable(self.pace * (1 + 0.15 * late / self.period))
        return Rhythm(beat, pace, reach(pace, most_passes))

    def fault_of_miss(self, now: float) -> str:
        """Name the fault behind a miss that interrupts this rhythm."""
        if under(self.pace, HASTY_PACE):
            return "too fast"
        if same(self.pace, SLOWEST_PACE) or under(self.next_beat, now):
            return "too slow"
        return "off the beat"


ADVISED = Rhythm(0.0, ADVISED_PACE, 1)
