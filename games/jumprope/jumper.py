"""The jumper: legs that hop to the cadence of the keys, and hands that turn the rope to suit."""

import math
from typing import NamedTuple

from games.jumprope import parameters
from games.jumprope.events import Foot


class Hop(NamedTuple):
    foot: Foot  # to land on
    takeoff: float
    landing: float
    passes: int = 0

    def height(self, time: float) -> float:
        """Of the soles, in free flight."""
        return parameters.GRAVITY / 2 * (time - self.takeoff) * (self.landing - time)


class Rhythm(NamedTuple):
    beat: float  # the time of the last key
    period: float  # until the next is expected
    passes: int  # that the hands aim for in each hop

    def after_key(self, time: float, passes: int) -> "Rhythm":
        surprise = _hoppable(time - self.beat) - self.period
        return Rhythm(time, self.period + parameters.CADENCE_GAIN * surprise, passes)

    @property
    def landing(self) -> float:
        """When this beat's hop comes down: just before the next beat, unless that needs a silly height."""
        longest = parameters.MAX_FLIGHT_PER_PASS * self.passes
        return self.beat + min(parameters.FLIGHT_SHARE * self.period, longest)

    @property
    def rate(self) -> float:
        return _turnable(self.passes / self.period)

    def wanted_rate(self, time: float, angle: float) -> float:
        """The rhythm's rate, corrected so that the passes fall evenly about the top of the hop.

        `angle` is where the hands expect the cord's middle to be. Steering by where it really is
        would feed the cord's swing until it trips a slow jumper.
        """
        overhead = (self.beat + self.landing - self.period) / 2  # half a period before the top
        aim = self.passes * (time - overhead) / self.period
        return _turnable(self.rate + parameters.STEERING * math.remainder(aim - angle / math.tau, 1))


def first_rhythm(time: float, interval: float, passes: int) -> Rhythm:
    """The rhythm that the cord is cast at, from the interval between the first two keys."""
    return Rhythm(time, _hoppable(interval), min(passes, parameters.MAX_CAST_PASSES))


def follow(rate: float, wanted: float) -> float:
    """The turn rate one substep later. It lags, and never changes fast enough to stall the cord."""
    limit = parameters.MAX_SPIN_UP * rate**2
    return rate + parameters.SUBSTEP * _clamp((wanted - rate) / parameters.RATE_LAG, -limit, limit)


def _hoppable(period: float) -> float:
    return _clamp(period, parameters.MIN_PERIOD, parameters.MAX_PERIOD)


def _turnable(rate: float) -> float:
    return _clamp(rate, parameters.MIN_RATE, parameters.MAX_RATE)


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
