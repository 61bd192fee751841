"""Why a jump was missed or didn't count, as a coach would put it."""

from enum import StrEnum
from typing import NamedTuple

from games.jumprope.events import Foot
from games.jumprope.judge import Judge
from games.jumprope.jumper import Hop, Rhythm
from games.jumprope.parameters import HURRIED_PACE, MAX_PACE
from games.jumprope.ties import at_least


class Fault(StrEnum):
    TOO_FAST = "too fast"
    TOO_SLOW = "too slow"
    OFF_THE_BEAT = "off the beat"
    WRONG_FOOT = "wrong foot"
    TOO_FEW_PASSES = "too few passes"


class Slip(NamedTuple):
    time: float
    fault: Fault


def miss_fault(rhythm: Rhythm, time: float) -> Fault:
    """Why the cord caught a jumper who was keeping `rhythm`."""
    if not at_least(rhythm.pace, HURRIED_PACE):
        return Fault.TOO_FAST
    overdue = not at_least(rhythm.next_beat, time)
    return Fault.TOO_SLOW if overdue or at_least(rhythm.pace, MAX_PACE) else Fault.OFF_THE_BEAT


def landing_fault(judge: Judge, hop: Hop) -> Fault | None:
    """What `judge`, who hasn't yet seen `hop` land, will find wrong with it. A run-up is no fault."""
    event = judge.event
    if event.is_speed:
        return Fault.WRONG_FOOT if hop.passes and hop.foot in (Foot.BOTH, judge.last_foot) else None
    if hop.foot != Foot.BOTH:
        return Fault.WRONG_FOOT if judge.clicks and not event.is_timed else None
    if hop.passes < event.passes:
        return Fault.TOO_FEW_PASSES
    return None if hop.passes == event.passes else Fault.TOO_FAST  # keys in mid-air drew the hop out
