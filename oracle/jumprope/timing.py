"""This module counts time in whole substeps, and settles ties."""

from fractions import Fraction
from math import ceil, floor, isclose

SUBSTEPS_A_SECOND = 240
LONGEST_FRAME = 24  # substeps
NEVER = 10**9  # a substep that no heat reaches


def same(one: float, other: float) -> bool:
    """Say whether two values agree to one part in 10⁹."""
    return isclose(one, other, rel_tol=1e-9)


def under(one: float, other: float) -> bool:
    """Say whether the first value is less than the second, and doesn't tie with it."""
    return one < other and not same(one, other)


def nearest_whole(value: float) -> int:
    """Give the nearest whole number, a half going to the even one."""
    half = floor(value) + 0.5
    return round(half if same(value, half) else value)


def substep_of(time: float) -> int:
    """Give the first substep at which a time has come."""
    substep = ceil(time * SUBSTEPS_A_SECOND)
    return substep - 1 if same((substep - 1) / SUBSTEPS_A_SECOND, time) else substep


def split_frame(seconds: Fraction, left_over: float) -> tuple[int, float]:
    """Give the substeps that a frame takes, and the part of a substep that it leaves over."""
    numerator, denominator = seconds.as_integer_ratio()
    length = min(numerator * SUBSTEPS_A_SECOND / denominator, LONGEST_FRAME)
    total = length + left_over
    substeps = nearest_whole(total)
    return substeps, total - substeps
