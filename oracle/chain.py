"""Newton's laws for beads on rigid links, whose ends are swung round an axis, under gravity and crossflow drag.

The links' tensions are solved for at each instant, so that no link's length accelerates, and classical
Runge–Kutta does the rest. There is no floor, and a link may push. x is along the axis, y up and z forward.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Chain(NamedTuple):
    """A chain has `masses` between its two ends, each as a share of the mean."""

    masses: Floats
    gravity: float
    drag: float  # a mean bead's deceleration, over the square of its speed across the chain
    axis_height: float
    spin: float  # of the ends, in radians a second

    def after(self, places: Floats, velocities: Floats, seconds: float, steps: int) -> Floats:
        """Return where the beads and the ends are, so many seconds later."""
        state, dt = np.array([places, velocities]), seconds / steps
        _, y, z = (places[[0, -1]] - [0, self.axis_height, 0]).T
        state[1, [0, -1]] = self.spin * np.column_stack([0 * y, -z, y])
        for _ in range(steps):
            first = self._change(state)
            second = self._change(state + dt / 2 * first)
            third = self._change(state + dt / 2 * second)
            fourth = self._change(state + dt * third)
            state = state + dt / 6 * (first + 2 * second + 2 * third + fourth)
        return np.asarray(state[0])

    def _change(self, state: Floats) -> Floats:
        places, velocities = state
        free = self._without_tension(places, velocities)
        links, stretching = np.diff(places, axis=0), np.diff(velocities, axis=0)
        difference = np.diff(np.eye(len(places)), axis=0)
        response = difference.T * np.r_[0, 1 / self.masses, 0][:, None]
        coupling = (difference @ response) * (links @ links.T)
        demand = (stretching**2).sum(axis=1) + (links * np.diff(free, axis=0)).sum(axis=1)
        tensions = np.linalg.solve(coupling, demand)
        return np.array([velocities, free - response @ (tensions[:, None] * links)])

    def _without_tension(self, places: Floats, velocities: Floats) -> Floats:
        """Return each bead's acceleration if the links were cut. The ends stay on their circles."""
        along = places[2:] - places[:-2]
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        flow = velocities[1:-1]
        across = flow - along * (flow * along).sum(axis=1, keepdims=True)
        air = -self.drag * across * np.linalg.norm(across, axis=1, keepdims=True)
        accelerations: Floats = -(self.spin**2) * (places - [0, self.axis_height, 0]) * [0, 1, 1]
        accelerations[1:-1] = air / self.masses[:, None] - [0, self.gravity, 0]
        return accelerations
