"""The steady shape of a rope that turns without gravity, by Runge–Kutta shooting in the turning frame.

The axis is x, and a point across it is the complex number w = y + iz, so that turning is multiplying by i.
With F the tension vector over μω², t its direction, vₙ the part of iw that is normal to t, and m the mass
per metre over its mean, μ:

    r′ = t        F′ = −mw + κ|vₙ|vₙ

The turn rate ω has cancelled, so one shape serves every speed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import root

from games.jumprope.parameters import SHOOTING_SEGMENTS, SHOOTING_TOLERANCE
from games.jumprope.rope import Rope

Array = NDArray[np.float64]
Phasors = NDArray[np.complex128]


class NoSteadyShape(ArithmeticError):
    """The shooting did not converge."""


class Shape(NamedTuple):
    """A rope from handle to handle at equal steps of length, with its apex on the y axis."""

    rope: Rope
    x: Array
    across: Phasors
    tension: Array  # |F|, in m²

    @property
    def amplitude(self) -> float:
        """The apex's distance from the axis."""
        return float(self.across.real.max())

    @property
    def lag(self) -> float:
        """The angle in radians by which the apex trails the handles, if they are off the axis."""
        return float(np.angle(self.across[0]))

    @property
    def bow(self) -> float:
        """The apex's distance from the plane of the handles and the axis."""
        return self.amplitude * math.sin(self.lag)


def steady_shape(rope: Rope, segments: int = SHOOTING_SEGMENTS) -> Shape:
    """Aim from the apex until the cord ends at a handle. The other half is its mirror image."""
    if segments < 4 or segments % 2:
        raise ValueError(f"segments must be even and at least 4, not {segments}")

    def aim_error(apex: Array) -> tuple[float, float]:
        x, w, _, pull = _shoot(rope, apex, segments)[-1]
        # A cord that has passed the axis, and now heads more away from it than round it, gets a negative
        # radius. That removes the equations' second root, which trails by nearly half a turn.
        heading = pull * w.conjugate()
        radius = math.copysign(abs(w), heading.imag - heading.real)
        return x.real - rope.span / 2, radius - rope.drive_radius

    aim = root(aim_error, first_guess(rope))  # Newton steps, damped by a trust region
    if not math.isclose(math.hypot(*aim.fun), 0, abs_tol=SHOOTING_TOLERANCE):
        raise NoSteadyShape(f"found no steady shape for {rope}")
    x, w, along, across = np.array(_shoot(rope, aim.x, segments)).T
    tension = np.hypot(along.real, abs(across))
    return Shape(rope, np.r_[-x[:0:-1], x].real, np.r_[w[:0:-1], w], np.r_[tension[:0:-1], tension])


def first_guess(rope: Rope) -> tuple[float, float]:
    """The amplitude and the apex's tension, roughly: those of a V and of a shallow sine wave."""
    depth = math.sqrt(rope.length**2 - rope.span**2) / 2
    return rope.drive_radius + depth, (rope.span / math.pi) ** 2


def _shoot(rope: Rope, apex: Array, segments: int) -> list[Phasors]:
    """The state at each step from the apex: x, w, and F along and across the axis."""
    amplitude, tension = apex
    ds, drag = rope.length / segments, rope.drag
    state = np.array([0, amplitude, tension, 0])
    path = [state]
    for index in range(segments // 2):
        near, midway, far = (rope.relative_mass((index + part) * ds) for part in (0, 0.5, 1))
        k1 = _slope(state, near, drag)
        k2 = _slope(state + ds / 2 * k1, midway, drag)
        k3 = _slope(state + ds / 2 * k2, midway, drag)
        k4 = _slope(state + ds * k3, far, drag)
        state = state + ds / 6 * (k1 + 2 * (k2 + k3) + k4)
        path.append(state)
    return path


def _slope(state: Phasors, mass: float, drag: float) -> Phasors:
    _, w, along, across = state.tolist()
    tension = math.hypot(along.real, abs(across))
    tx, tw = along / tension, across / tension
    velocity = 1j * w
    sliding = (velocity * tw.conjugate()).real
    flow_x, flow_w = -sliding * tx, velocity - sliding * tw
    resistance = drag * math.hypot(flow_x.real, abs(flow_w))
    return np.array([tx, tw, resistance * flow_x, resistance * flow_w - mass * w])
