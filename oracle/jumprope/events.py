"""This module lists the four events."""

from typing import NamedTuple


class Event(NamedTuple):
    """An event asks for so many passes a jump, over so many seconds."""

    code: str
    name: str
    passes: int
    duration: int  # In Triple Unders, this is the time allowed for the first triple.
    is_timed: bool = True  # Whether the clock ends the heat, and not the end of one run.

    @property
    def is_speed(self) -> bool:
        """Say whether the feet must alternate."""
        return self.passes == 1


EVENTS = {
    "SRSS": Event("SRSS", "Speed Sprint", 1, 30),
    "SRSE": Event("SRSE", "Speed Endurance", 1, 180),
    "SRDR": Event("SRDR", "Double Unders", 2, 30),
    "SRTU": Event("SRTU", "Triple Unders", 3, 30, is_timed=False),
}
