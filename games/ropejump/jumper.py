"""The hop, the high hop and the knees. Every duration is in seconds."""

import math
from typing import NamedTuple

from .clock import before

AIR = 0.28  # an ordinary hop, and so the whole window for a press
HIGH_AIR = 0.45
REST = 0.08  # the crouch after a landing; without it, mashing would win
REST_HIGH = 0.15
DOUBLE_TAP = 0.155  # from the hop's start; between two ticks at 60 Hz
PERFECT = 0.05  # either side of the hop's peak


class Hop(NamedTuple):
    start: float
    doubled_at: float | None = None  # when a second press made it high

    @property
    def high(self) -> bool:
        return self.doubled_at is not None

    @property
    def airtime(self) -> float:
        return HIGH_AIR if self.high else AIR

    @property
    def rest(self) -> float:
        return REST_HIGH if self.high else REST

    @property
    def peak(self) -> float:
        return self.start + self.airtime / 2

    @property
    def landing(self) -> float:
        return self.start + self.airtime

    @property
    def ready(self) -> float:
        """When the knees can push off again."""
        return self.landing + self.rest


LONG_AGO = Hop(-math.inf)


class Jumper(NamedTuple):
    """The last two hops. `latest` starts in the future while it waits for the knees."""

    latest: Hop = LONG_AGO
    previous: Hop = LONG_AGO

    def hop_at(self, time: float) -> Hop:
        """The last hop to have started by `time`."""
        return self.previous if before(time, self.latest.start) else self.latest

    def press(self, time: float) -> "Jumper":
        hop = self.latest
        if before(hop.start + DOUBLE_TAP, time):
            # An early press waits. Dropping it would punish a player who is keeping time.
            return Jumper(Hop(max(time, hop.ready)), hop)
        if hop.high:
            return self
        return Jumper(Hop(hop.start, time), self.previous)
