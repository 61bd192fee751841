"""This module describes a hop's flight."""

from typing import NamedTuple

GRAVITY = 9.81


class Hop(NamedTuple):
    """A hop is in the air between two times on the heat's clock."""

    foot: str
    takeoff: float
    landing: float
    passes: int

    def soles(self, now: float) -> float:
        """Give the height of the soles, in metres."""
        return GRAVITY / 2 * (now - self.takeoff) * (self.landing - now)
