"""Moments, in seconds from the start of a run."""

import math

# Many passes fall exactly on a 60 Hz tick. Moments this close are one moment, so that the rules
# settle such a tie and rounding doesn't. It is not a grace window: it favours neither side.
INSTANT = 1e-9


def before(earlier: float, later: float) -> bool:
    return later - earlier > INSTANT


def tick_at_or_after(time: float, hz: float) -> float:
    """When a loop that runs at `hz` first sees something that happened at `time`."""
    wait = (INSTANT - time) % (1 / hz) - INSTANT
    return time + wait


def check_seconds(name: str, seconds: float) -> None:
    if not 0 <= seconds < math.inf:
        raise ValueError(f"{name} must be finite and not negative, got {seconds}")
