"""This module models Rope Jump's rules in exact arithmetic.

The passes follow a fixed timetable, and a hop is an interval of time. A pass is cleared if a hop holds it.

>>> run = Run().advance(Fraction("0.97")).press().advance(Fraction("0.5"))
>>> run.cleared, run.perfect, run.score, run.over
(1, 1, 2, False)
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

AIR = Fraction("0.28")
REST = Fraction("0.08")
HIGH_AIR = Fraction("0.45")
REST_HIGH = Fraction("0.15")
DOUBLE_TAP = Fraction("0.155")
PERFECT = Fraction("0.05")
PAIR = Fraction("0.30")
GRAVITY = 9.81


class Stage(NamedTuple):
    """A stage is announced at so many passes cleared, and has a speed in turns a second."""

    announced_at: int
    level: int
    speed: Fraction


STAGES = (
    Stage(0, 1, Fraction("0.9")),
    Stage(14, 1, Fraction("1.05")),
    Stage(28, 1, Fraction("1.2")),
    Stage(42, 2, Fraction("1.2")),
    Stage(58, 2, Fraction("1.3")),
    Stage(74, 2, Fraction("1.4")),
    Stage(90, 3, Fraction("1.0")),
    Stage(106, 3, Fraction("1.25")),
    Stage(122, 3, Fraction("1.5")),
    Stage(138, 3, Fraction("1.75")),
)
ANNOUNCEMENTS = tuple(stage.announced_at for stage in STAGES)
LAST_LONE_PASS = 43  # The second rope appears once this pass is cleared.
LAST_STAGE_PASS = STAGES[-1].announced_at + 1  # The last stage takes over at this pass.


def _stage_for(cleared: int) -> Stage:
    """Return the stage last announced when so many passes are cleared."""
    return STAGES[bisect_right(ANNOUNCEMENTS, cleared) - 1]


def _rope_of(number: int) -> int:
    """Return which rope makes this pass: 0 for the first, or 1 for the second."""
    return 0 if number <= LAST_LONE_PASS or number % 2 == 1 else 1


def _gap_after(number: int) -> Fraction:
    """Return the time from this pass to the next, where pass 0 is the start of the run."""
    stage = _stage_for(max(number - 1, 0))
    turn = 1 / stage.speed
    if stage.level == 1:
        return turn
    if stage.level == 2:
        return turn / 2
    return PAIR if _rope_of(number) == 0 else turn - PAIR


# These are the times of passes 0 to LAST_STAGE_PASS + 1. The last two then repeat every turn.
TIMETABLE = tuple(accumulate(map(_gap_after, range(LAST_STAGE_PASS + 1)), initial=Fraction(0)))


@lru_cache(maxsize=4096)
def pass_time(number: int) -> Fraction:
    """Return the time of a pass, counted from 1. The first rope counts as making pass 0 at time 0."""
    if number < len(TIMETABLE):
        return TIMETABLE[number]
    turns, place_in_pair = divmod(number - LAST_STAGE_PASS, 2)
    return TIMETABLE[LAST_STAGE_PASS + place_in_pair] + turns / STAGES[-1].speed


def pass_times(count: int) -> list[Fraction]:
    """Return the times of passes 1 to `count`."""
    return [pass_time(number) for number in range(1, count + 1)]


@lru_cache(maxsize=4096)
def _turns_under_way(cleared: int) -> tuple[tuple[float, float], ...]:
    """Return the times of each rope's last and next pass when so many are cleared, first rope first."""
    if cleared < LAST_LONE_PASS:
        return ((float(pass_time(cleared)), float(pass_time(cleared + 1))),)
    turns = {}
    for coming in (cleared + 1, cleared + 2):
        last = pass_time(coming - 2)
        if coming == LAST_LONE_PASS + 1:
            last = (pass_time(LAST_LONE_PASS - 1) + pass_time(LAST_LONE_PASS)) / 2
        turns[_rope_of(coming)] = (float(last), float(pass_time(coming)))
    return turns[0], turns[1]


class Pass(NamedTuple):
    """A pass is a rope reaching the feet, with the verdict on it."""

    time: Fraction
    rope: int
    cleared: bool
    perfect: bool


@dataclass(frozen=True)
class Hop:
    """A hop leaves the ground at `start`, and is high if a second press came, at `raised_at`."""

    start: Fraction
    raised_at: Fraction | None = None

    @property
    def high(self) -> bool:
        """Return whether a second press has made the hop high."""
        return self.raised_at is not None

    @cached_property
    def landing(self) -> Fraction:
        """Return when the feet are back on the ground."""
        return self.start + (HIGH_AIR if self.high else AIR)

    @cached_property
    def peak(self) -> Fraction:
        """Return when the hop is at its highest."""
        return (self.start + self.landing) / 2

    @cached_property
    def ready(self) -> Fraction:
        """Return when the crouch ends and another hop can start."""
        return self.landing + (REST_HIGH if self.high else REST)

    def feet_height(self, time: float) -> float:
        """Return how many metres up the feet are at a time from the hop's start on."""
        flown = time - float(self.start)
        return max(0.0, GRAVITY / 2 * flown * (self._drawn_airtime(time) - flown))

    def crouch(self, time: float) -> float:
        """Return how deep the crouch is at this time, from 0 to 1."""
        recovered = _progress(time, self.landing, self.ready)
        return 4 * recovered * (1 - recovered)

    def _drawn_airtime(self, time: float) -> float:
        """Return the airtime of the arc that the feet are on at this time."""
        if self.raised_at is None:
            return float(AIR)
        grown = _progress(time, self.raised_at, self.peak)
        return (1 - grown) * float(AIR) + grown * float(HIGH_AIR)


def _progress(time: float, begin: Fraction, end: Fraction) -> float:
    """Return the share of an interval that has gone by: 0 before it, and 1 after it."""
    origin = float(begin)
    share = (time - origin) / (float(end) - origin)
    return min(max(share, 0.0), 1.0)


@dataclass(frozen=True)
class Run:
    """A run is the clock, the verdicts so far and the last two hops. Only the latest can be waiting."""

    time: Fraction = Fraction(0)
    passes: tuple[Pass, ...] = ()
    perfect: int = 0
    latest_hop: Hop | None = None
    previous_hop: Hop | None = None

    @property
    def over(self) -> bool:
        """Return whether the figure has tripped."""
        return bool(self.passes) and not self.passes[-1].cleared

    @property
    def cleared(self) -> int:
        """Return how many passes are cleared, which is all of them but a trip."""
        return len(self.passes) - 1 if self.over else len(self.passes)

    @property
    def score(self) -> int:
        """Return the passes cleared plus the perfects."""
        return self.cleared + self.perfect

    @property
    def stage(self) -> Stage:
        """Return the stage last announced."""
        return _stage_for(self.cleared)

    @property
    def feet_height(self) -> float:
        """Return how many metres up the feet are."""
        hop = self._last_hop_started_by(self.time)
        return 0.0 if hop is None else hop.feet_height(float(self.time))

    @property
    def crouch(self) -> float:
        """Return how deep the crouch is, from 0 to 1."""
        hop = self._last_hop_started_by(self.time)
        return 0.0 if hop is None else hop.crouch(float(self.time))

    @property
    def rope_phases(self) -> tuple[float, ...]:
        """Return how far each rope is from its last pass to its next, first rope first."""
        now = float(self.time)
        return tuple((now - last) / (coming - last) for last, coming in _turns_under_way(self.cleared))

    def press(self) -> Run:
        """Return the run after a press at its present time."""
        if self.over:
            return self
        hop = self.latest_hop
        if hop is None:
            return replace(self, latest_hop=Hop(self.time))
        if self.time > hop.start + DOUBLE_TAP:
            return replace(self, latest_hop=Hop(max(self.time, hop.ready)), previous_hop=hop)
        if hop.high:
            return self
        return replace(self, latest_hop=Hop(hop.start, raised_at=self.time))

    def advance(self, seconds: Fraction) -> Run:
        """Return the run so much later, or at its trip. A pass at the very end is not yet judged."""
        end = self.time + seconds
        run = self
        while not run.over and run._next_pass_time < end:
            run = run._through_next_pass()
        return run if run.over else replace(run, time=end)

    @property
    def due(self) -> Fraction:
        """Return when the next rope arrives, or when the one that tripped the figure did."""
        return pass_time(self.cleared + 1)

    @property
    def _next_pass_time(self) -> Fraction:
        """Return the time of the first pass that has no verdict."""
        return pass_time(len(self.passes) + 1)

    def _through_next_pass(self) -> Run:
        """Return the run at the time of its next pass, with the verdict given."""
        time = self._next_pass_time
        hop = self._last_hop_started_by(time)
        cleared = hop is not None and time < hop.landing
        perfect = hop is not None and cleared and abs(time - hop.peak) <= PERFECT
        verdict = Pass(time, _rope_of(len(self.passes) + 1), cleared, perfect)
        return replace(self, time=time, passes=(*self.passes, verdict), perfect=self.perfect + perfect)

    def _last_hop_started_by(self, time: Fraction) -> Hop | None:
        """Return the hop that the figure follows at a time from the present on, if there is one."""
        if self.latest_hop is not None and self.latest_hop.start <= time:
            return self.latest_hop
        return self.previous_hop


def replay(press_times: Iterable[Fraction], hz: Fraction) -> Run:
    """Return the run at its trip, when each press is seen at the first tick at or after it."""
    run = Run()
    for time in sorted(press_times):
        seen_at = Fraction(math.ceil(time * hz)) / hz
        run = run.advance(seen_at - run.time).press()
    while not run.over:
        run = run.advance(Fraction(1))
    return run
