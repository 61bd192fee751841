"""Where the cord meets the jumper, who stands at the origin."""

import numpy as np

from games.jumprope.cord import Cord
from games.jumprope.parameters import FOOT_BOX_LENGTH, FOOT_BOX_WIDTH


def trips(cord: Cord, soles: float) -> bool:
    """Whether the cord, in its last substep, entered the space over the shoes between soles and hands.

    Each node's whole path is tested, since a fast cord crosses the shoes in less than a substep.
    """
    heel, toe = -FOOT_BOX_LENGTH / 2, FOOT_BOX_LENGTH / 2
    in_line = abs(cord.nodes[:, 0]) <= FOOT_BOX_WIDTH / 2
    for _, y0, z0, _, y1, z1 in np.hstack([cord.last_nodes, cord.nodes])[in_line].tolist():
        (back, back_height), (front, front_height) = sorted([(z0, y0), (z1, y1)])
        if back <= toe and front >= heel:
            heights = np.interp([heel, toe], [back, front], [back_height, front_height])
            if max(heights) >= soles and min(heights) <= cord.rope.axis_height:
                return True
    return False


def passed_under(cord: Cord) -> bool:
    """Whether the cord's middle went from front to back, below the hands, in its last substep."""
    middle = len(cord.nodes) // 2
    _, height, ahead = cord.nodes[middle].tolist()
    return bool(ahead <= 0 < cord.last_nodes[middle, 2] and height < cord.rope.axis_height)
