"""The cord in motion: masses on inextensible links, under gravity and drag, stepped by BDF2.

x runs along the axis to the jumper's left, y up from the floor and z forward. Angles start overhead
and grow as the rope turns forward.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dptsv

from games.jumprope.parameters import MAX_STRETCH, SUBSTEP
from games.jumprope.rope import Rope, require_non_negative
from games.jumprope.shape import Array, Phasors, Shape

# BDF2 is a backward Euler step of this length, taken from a blend of the last two states.
H = 2 * SUBSTEP / 3


class Cord(NamedTuple):
    rope: Rope
    rate: float  # of the handles, in turns a second
    angle: float  # of the handles
    nodes: Array  # a row of x, y, z for each, from the right handle to the left
    velocity: Array
    last_nodes: Array  # one substep ago
    last_velocity: Array
    pull: Array  # each link's tension, as the share of the link by which it draws a mean node in a step
    mass: Array  # a column: that of each node between the handles, over the mean


def cast(shape: Shape, rate: float) -> Cord:
    """A cord in `shape`, apex overhead, that is already turning forward at `rate` turns a second."""
    require_non_negative("rate", rate)
    rope, spin = shape.rope, math.tau * rate

    def moving(across: Phasors) -> tuple[Array, Array]:
        flow = 1j * spin * across
        return (
            np.column_stack([shape.x, rope.axis_height + across.real, across.imag]),
            np.column_stack([np.zeros_like(flow.real), flow.real, flow.imag]),
        )

    tension = (shape.tension[:-1] + shape.tension[1:]) / 2
    link = rope.length / len(tension)
    pull = tension * (spin * H / link) ** 2
    from_middle = np.linspace(-rope.length / 2, rope.length / 2, len(tension) + 1)
    mass = np.array([[rope.relative_mass(along)] for along in from_middle[1:-1].tolist()])
    earlier = shape.across * cmath.exp(-1j * spin * SUBSTEP)
    return Cord(rope, rate, shape.lag, *moving(shape.across), *moving(earlier), pull, mass)


def step(cord: Cord, rate: float) -> Cord:
    """One substep later, with the handles turning at `rate` turns a second."""
    require_non_negative("rate", rate)
    rope = cord.rope
    angle = cord.angle + math.tau * rate * SUBSTEP
    start = (4 * cord.nodes - cord.last_nodes) / 3
    nodes = start + H / 3 * (4 * cord.velocity - cord.last_velocity)
    push = air_drag(cord.nodes, cord.velocity, rope.drag) / cord.mass
    push[:, 1] -= rope.gravity
    nodes[1:-1] += H**2 * push
    handle = cmath.rect(rope.drive_radius, angle)
    nodes[0, 1:] = nodes[-1, 1:] = rope.axis_height + handle.real, handle.imag
    pull = np.maximum(cord.pull, 0)  # a cord cannot push
    _apply_pull(nodes, pull, cord.mass)
    _restore_length(nodes, pull, cord.mass, rope.length / len(pull))
    return Cord(rope, rate, angle, nodes, (nodes - start) / H, cord.nodes, cord.velocity, pull, cord.mass)


def air_drag(nodes: Array, velocity: Array, drag: float) -> Array:
    """The force on each node between the handles, over the mean mass. Only the flow across the cord counts."""
    tangent, flow = nodes[2:] - nodes[:-2], velocity[1:-1]
    crossflow: Array = flow - tangent * (np.vecdot(flow, tangent) / np.vecdot(tangent, tangent))[:, None]
    speed: Array = np.sqrt(np.vecdot(crossflow, crossflow))
    return crossflow * (-drag * speed)[:, None]


def _apply_pull(nodes: Array, pull: Array, mass: Array) -> None:
    """Apply the last step's tension implicitly. The projection then has only the change in load to correct."""
    nodes[1:-1] *= mass
    nodes[1] += pull[0] * nodes[0]
    nodes[-2] += pull[-1] * nodes[-1]
    nodes[1:-1] = dptsv(mass.ravel() + pull[:-1] + pull[1:], -pull[1:-1], nodes[1:-1])[2]


def _restore_length(nodes: Array, pull: Array, mass: Array, link: float) -> None:
    """Move the nodes, above the floor, until each link has its length, and add what that took to `pull`."""
    give = np.zeros(len(nodes))  # the handles have none
    give[1:-1] = 1 / mass.ravel()
    # One or two attempts are usual. Where the floor undoes part of each, a long chain needs dozens.
    for attempt in range(len(pull) * len(nodes)):
        nodes[:, 1] = np.maximum(nodes[:, 1], 0)
        links = nodes[1:] - nodes[:-1]
        squares = np.vecdot(links, links)
        excess = (squares - link**2) / 2
        # Project at least once, so that `pull` follows the load.
        if attempt and math.isclose(abs(excess).max(), 0, abs_tol=MAX_STRETCH * link**2):
            return
        bends = np.vecdot(links[:-1], links[1:])
        extra = dptsv(squares * (give[:-1] + give[1:]), -bends * give[1:-1], excess)[2]
        tugs = links * extra[:, None]
        nodes[1:-1] += (tugs[1:] - tugs[:-1]) / mass
        pull += extra
    raise ArithmeticError("the cord could not be brought back to its length")
