"""What a seed fixes. It is read from SHA-256, which no Python version can change."""

from hashlib import sha256
from typing import NamedTuple


class Layout(NamedTuple):
    court: tuple[tuple[int, ...], ...]  # rows from the near end: one square, or two side by side
    turns: int
    period: int  # ticks for the meter to sweep up and back down


def lay_out(seed: int | str) -> Layout:
    if type(seed) not in (int, str):
        raise TypeError(f"a seed must be an integer or a string, got {seed!r}")
    size, allowance, pace, *spacing = sha256(str(seed).encode()).digest()
    squares = 8 + size % 5
    dwell = 4 + pace % 5
    return Layout(_chalk(squares, spacing), 3 + allowance % 3, 2 * squares * dwell)


def _chalk(squares: int, spacing: list[int]) -> tuple[tuple[int, ...], ...]:
    """One single for an even byte or two for an odd one, then a double, until the squares run out."""
    widths = [width for byte in spacing for width in ((1, 1, 2) if byte % 2 else (1, 2))]
    unplaced = tuple(range(1, squares + 1))
    rows = []
    for width in widths:
        row, unplaced = unplaced[:width], unplaced[width:]
        if row:
            rows.append(row)
    return tuple(rows)
