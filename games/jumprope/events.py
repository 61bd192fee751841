"""The four events, and the ways to land a jump."""

import math
from enum import StrEnum, auto
from typing import NamedTuple

from games.jumprope.parameters import DOUBLE_UNDER_TIME, ENDURANCE_TIME, SPRINT_TIME


class Foot(StrEnum):
    LEFT = auto()
    RIGHT = auto()
    BOTH = auto()


class Event(NamedTuple):
    code: str
    title: str
    duration: float
    passes: int  # of the rope, in a jump that counts

    @property
    def is_speed(self) -> bool:
        return self.passes == 1

    @property
    def is_timed(self) -> bool:
        """An untimed event is one unbroken run."""
        return self.duration < math.inf


EVENTS = (
    Event("SRSS", "Speed Sprint", SPRINT_TIME, 1),
    Event("SRSE", "Speed Endurance", ENDURANCE_TIME, 1),
    Event("SRDR", "Double Unders", DOUBLE_UNDER_TIME, 2),
    Event("SRTU", "Triple Unders", math.inf, 3),
)


def find_event(code: str) -> Event:
    for event in EVENTS:
        if event.code == code:
            return event
    raise ValueError(f"unknown event {code!r}: choose from {', '.join(event.code for event in EVENTS)}")
