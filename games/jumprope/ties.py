"""Comparing times and paces, so that rounding never decides a tie."""

import math


def at_least(value: float, bound: float) -> bool:
    """Say whether `value` has reached `bound`. Two that agree to one part in 10⁹ are equal.

    Keys come on substeps, so ties are common: a hop at a steady pace is due to land exactly on one.
    """
    return math.isclose(min(value, bound), bound)
