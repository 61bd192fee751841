"""Chooses a sample of mutants, and says how far its result can be trusted."""

import math
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")
DEVIATIONS_FOR_95_PERCENT = 1.96


def spread_evenly(items: Sequence[T], size: int) -> list[T]:
    """Divide the items into `size` equal stretches, and return the middle item of each."""
    size = min(size, len(items))
    return [items[(2 * stretch + 1) * len(items) // (2 * size)] for stretch in range(size)]


def interval(caught: int, size: int) -> tuple[float, float]:
    """Return the 95 % interval for the share caught. It is Wilson's, which also holds for shares near 0 or 1."""
    z = DEVIATIONS_FOR_95_PERCENT
    middle = caught + z**2 / 2
    margin = z * math.sqrt(caught * (size - caught) / size + z**2 / 4)
    return (middle - margin) / (size + z**2), (middle + margin) / (size + z**2)
