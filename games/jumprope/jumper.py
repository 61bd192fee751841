"""The jumper: legs that hop to the cadence of the keys, and hands that turn the rope to suit."""

import math
from typing import NamedTuple

from games.jumprope import parameters
from games.jumprope.events import Foot
from games.jumprope.ties import at_least


class Hop(NamedTuple):
    foot: Foot  # to land on
    takeoff: float
    landing: float
    passes: int = 0

    def height(self, time: float) -> float:
        """Return the height of the soles, in free flight."""
        return parameters.GRAVITY / 2 * (time - self.takeoff) * (self.landing - time)


class Rhythm(NamedTuple):
    """The beat that the jumper keeps. Each key nudges it, so one stray key doesn't throw the rope."""

    beat: float  # when the latest hop was due
    pace: float  # the period of a single hop, and so the speed that the rope has been given
    passes: int = 1  # that the hands aim for in the latest hop

    @property
    def period(self) -> float:
        """Each extra pass adds half a single hop. The wrists make up the rest."""
        return self.pace * (1 + self.passes) / 2

    @property
    def next_beat(self) -> float:
        return self.beat + self.period

    @property
    def landing(self) -> float:
        """When this beat's hop comes down: on the next beat, unless that needs a silly height."""
        longest = parameters.MAX_FLIGHT_PER_PASS * self.passes
        return self.beat + min(self.period, longest)

    @property
    def overhead(self) -> float:
        """When the cord must be overhead for the passes to fall evenly about the top of the hop."""
        return (self.beat + self.landing - self.period) / 2

    @property
    def rate(self) -> float:
        return self.passes / self.period

    def reach(self, passes: int) -> "Rhythm":
        """The hop with `passes`, or as many as a rope at this pace makes within the longest jump."""
        jump = self._replace(passes=passes)
        fits = at_least(parameters.LONGEST_JUMP, jump.period)
        return jump if fits or passes == 1 else self.reach(passes - 1)

    def after_key(self, time: float) -> "Rhythm":
        """The single hop that a key at `time` asks for."""
        lateness = time - self.next_beat
        pace = self.pace * (1 + parameters.CADENCE_GAIN * lateness / self.period)
        return single_hop(self.next_beat + parameters.BEAT_GAIN * lateness, pace)

    def wanted_rate(self, time: float, angle: float) -> float:
        """The rhythm's rate, corrected to bring the cord back to the beat.

        `angle` is where the hands expect the cord's middle to be. Steering by where it really is
        would feed the cord's swing until it trips a slow jumper.
        """
        behind = math.remainder(self.rate * (time - self.overhead) - angle / math.tau, 1)
        if at_least(behind, 0.5):  # the same place as half a turn ahead
            behind -= 1
        return max(self.rate + parameters.STEERING * behind, parameters.MIN_RATE)


def single_hop(beat: float, pace: float) -> Rhythm:
    """At the nearest pace that the legs can keep."""
    return Rhythm(beat, _clamp(pace, parameters.MIN_PACE, parameters.MAX_PACE))


def follow(rate: float, wanted: float) -> float:
    """The turn rate one substep later. It lags, and never changes fast enough to stall the cord."""
    limit = parameters.MAX_SPIN_UP * rate**2
    return rate + parameters.SUBSTEP * _clamp((wanted - rate) / parameters.RATE_LAG, -limit, limit)


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
