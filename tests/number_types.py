"""One number in each type that a caller might hold it in."""

import math
from fractions import Fraction

import numpy as np

FLOATS = (float, np.float64, np.float32)
EXACT = (int, bool, np.int64, Fraction)


def in_every_type(number):
    """Return the number in each type that holds it exactly."""
    if not math.isfinite(number):
        return [kind(number) for kind in FLOATS]
    return [kind(number) for kind in (*FLOATS, *EXACT) if float(kind(number)) == number]


NEGATIVE_OR_NOT_FINITE = [
    value for number in (-1, -10, -0.5, math.nan, math.inf, -math.inf) for value in in_every_type(number)
]
