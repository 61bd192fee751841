"""This module has the hands turn the cord."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from oracle.jumprope.hop import GRAVITY, Hop
from oracle.jumprope.rhythm import Rhythm
from oracle.jumprope.timing import SUBSTEPS_A_SECOND, same

SLOWEST_RATE = 1.2  # turns a second
LAG = 0.1  # seconds


class Cord(Protocol):
    """A cord is a frozen value that moves as the handles tell it."""

    def cast(self, rate: float) -> Cord:
        """Give the cord overhead at a rate."""

    def turn(self, rate: float, soles: float) -> tuple[Cord, bool, bool]:
        """Give the cord a substep later, whether its middle went under, and whether it caught the feet."""


class Rope(NamedTuple):
    """A rope is a cord and its handles, which have made so many turns since the cast."""

    cord: Cord
    rate: float
    turns: float


def overhead(cord: Cord, rate: float) -> Rope:
    """Give a rope with the cord overhead at a rate."""
    return Rope(cord.cast(rate), rate, 0.0)


def turn(rope: Rope, rhythm: Rhythm, hop: Hop | None, first: int, last: int) -> tuple[Rope, int, int | None]:
    """Turn the rope from the first substep to the last, or until it catches the feet.

    Give the rope, its clean passes, and the substep of the catch if there was one.
    """
    cord, rate, turns = rope
    steady = rhythm.passes / rhythm.period
    due_overhead = rhythm.overhead
    takeoff, landing = (0.0, 0.0) if hop is None else (hop.takeoff, hop.landing)
    half_gravity = GRAVITY / 2
    soles = 0.0
    passes = 0
    now = (first - 1) / SUBSTEPS_A_SECOND
    for substep in range(first, last + 1):
        began = now
        now = substep / SUBSTEPS_A_SECOND

        arrears = steady * (began - due_overhead) - turns
        behind = (arrears + 0.5) % 1.0 - 0.5
        if behind > 0.499 and same(behind, 0.5):
            behind = -0.5
        wanted = steady + 2.0 * behind
        if wanted < SLOWEST_RATE:
            wanted = SLOWEST_RATE
        change = (wanted - rate) / LAG
        limit = 0.5 * rate * rate
        if change > limit:
            change = limit
        elif change < -limit:
            change = -limit
        rate += change / SUBSTEPS_A_SECOND
        turns += rate / SUBSTEPS_A_SECOND

        if hop is not None:
            soles = half_gravity * (now - takeoff) * (landing - now)
        cord, went_under, caught = cord.turn(rate, soles)
        if caught:
            return Rope(cord, rate, turns), passes, substep
        if went_under:
            passes += 1
    return Rope(cord, rate, turns), passes, None
