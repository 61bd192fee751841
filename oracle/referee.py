"""A video referee for Jump Rope, who sees two frames of the cord and knows nothing of keys or rhythm.

A pass comes from the angle that the cord's middle has wound through, and a trip from clipping every node's
path against the space over the shoes.

Positions are in metres: x to the jumper's left, y up from the floor and z forward.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_HALF_WIDTH, _HALF_LENGTH = 0.09, 0.10  # of a pair of shoes


def went_under(before: Floats, after: Floats, hands: float) -> bool:
    """Say whether the middle node turned forward through the bottom of its circle about the hands."""
    _, y, z = np.array([before[len(before) // 2], after[len(after) // 2]]).T
    first, last = np.unwrap(np.arctan2(z, y - hands))  # 0 is overhead
    return bool(first < np.pi <= last)


def touched(before: Floats, after: Floats, soles: float, hands: float) -> bool:
    """Say whether some node, on its way, was between all three pairs of the box's faces at once.

    Sideways, a node counts as being where it ends.
    """
    before = np.column_stack([after[:, 0], before[:, 1:]])
    low = np.array([-_HALF_WIDTH, soles, -_HALF_LENGTH])
    high = np.array([_HALF_WIDTH, hands, _HALF_LENGTH])
    travel = after - before
    still, inside = travel == 0, (low <= before) & (before <= high)
    crossings = np.stack([low - before, high - before]) / np.where(still, 1, travel)
    enters = np.where(still, np.where(inside, 0, np.inf), crossings.min(axis=0)).max(axis=1)
    leaves = np.where(still, 1, crossings.max(axis=0)).min(axis=1)
    return bool((np.maximum(enters, 0) <= np.minimum(leaves, 1)).any())
