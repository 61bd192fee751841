"""The four events, and the ways to land a jump."""

from enum import StrEnum, auto
from typing import NamedTuple

from games.jumprope.parameters import DOUBLE_UNDER_TIME, ENDURANCE_TIME, FIRST_TRIPLE_TIME, SPRINT_TIME


class Foot(StrEnum):
    LEFT = auto()
    RIGHT = auto()
    BOTH = auto()


class Event(NamedTuple):
    code: str
    title: str
    duration: int  # in seconds; an untimed event allows this long for its first jump that counts
    passes: int  # of the rope, in a jump that counts
    is_timed: bool = True  # or else it is one unbroken run

    @property
    def is_speed(self) -> bool:
        return self.passes == 1


EVENTS = (
    Event("SRSS", "Speed Sprint", SPRINT_TIME, 1),
    Event("SRSE", "Speed Endurance", ENDURANCE_TIME, 1),
    Event("SRDR", "Double Unders", DOUBLE_UNDER_TIME, 2),
    Event("SRTU", "Triple Unders", FIRST_TRIPLE_TIME, 3, is_timed=False),
)


def find_event(code: str) -> Event:
    for event in EVENTS:
        if event.code == code:
            return event
    raise ValueError(f"unknown event {code!r}: choose from {', '.join(event.code for event in EVENTS)}")
