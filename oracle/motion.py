"""The motion instrument: a turning rope's amplitude, lag and breathing, from node positions alone.

It is told nothing about where the axis lies, how fast the rope turns or which way. The axis comes from the
handles, which move on true circles. The other nodes would bias it: one whose radius swings once a turn
traces a near-circle about a displaced centre, and measuring from there hides the swing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


class Axis(NamedTuple):
    """A line through `point` along the unit vector `direction`."""

    point: Floats
    direction: Floats


class Motion(NamedTuple):
    """What `measure` reads. The apex is the rope's middle node, or midway between the middle two.

    amplitude   the apex's mean distance from the axis
    lag_deg     the mean angle about the axis by which the apex trails the handles; negative if it leads
    breathing   the swing of the apex's distance, peak to peak, as a fraction of the amplitude
    turns       how many turns the frames cover, each frame counting for one interval
    profile     each node's mean distance from the axis
    axis        the axis measured from, directed so that the rope turns right-handed about it
    """

    amplitude: float
    lag_deg: float
    breathing: float
    turns: float
    profile: Floats
    axis: Axis


def measure(frames: ArrayLike, axis: Axis | None = None) -> Motion:
    """Measure frames × nodes × 3 positions, whose first and last nodes are the handles.

    Give frames evenly spaced in time, more than two a turn, over whole turns: the means are plain means, so
    a part turn weights them. The peaks are those of the frames, so n frames a turn can under-read the
    breathing by the factor cos(π/n). Less than a turn is a ValueError. `axis` replaces the fitted one.
    """
    nodes = _checked(frames)
    point, direction = fit_axis(nodes[:, [0, -1]]) if axis is None else axis
    around = _across(nodes - point, direction)

    handles = around[:, 0] + around[:, -1]
    step = float(np.angle(handles[1:] * handles[:-1].conj()).mean())
    turns = abs(step) * len(nodes) / (2 * np.pi)
    if abs(step) * (len(nodes) + 1) < 2 * np.pi:  # a turn is seldom a whole number of frames
        raise ValueError(f"need at least one whole turn, not {turns:.3f}")
    if step < 0:
        direction, around, handles = -direction, around.conj(), handles.conj()

    count = nodes.shape[1]
    apex = (around[:, (count - 1) // 2] + around[:, count // 2]) / 2
    radius = np.abs(apex)
    lags = np.unwrap(np.angle(handles * apex.conj()))
    return Motion(
        amplitude=float(radius.mean()),
        lag_deg=float((np.degrees(lags.mean()) + 180) % 360 - 180),
        breathing=float(np.ptp(radius) / radius.mean()),
        turns=turns,
        profile=np.abs(around).mean(axis=0),
        axis=Axis(point, direction),
    )


def fit_axis(tracks: Floats) -> Axis:
    """The axis that best explains frames × points × 3 as circles about it. It may point either way."""
    middles = tracks.mean(axis=0)
    offsets = tracks - middles
    flat = offsets.reshape(-1, 3)
    spreads, directions = np.linalg.eigh(flat.T @ flat)
    least_sweep = 1e-9 * np.abs(tracks).max()  # anything less is rounding
    if spreads[1] <= max(1e-9 * spreads[2], len(flat) * least_sweep**2):
        raise ValueError("the points do not move in circles, so they show no axis")
    direction, plane = directions[:, 0], directions[:, 1:]

    # About a track's middle, a circle with centre c obeys |p|² − mean|p|² = 2p·c, which is linear in c.
    centres = []
    for middle, track in zip(middles, offsets.swapaxes(0, 1) @ plane, strict=True):
        squares = (track**2).sum(axis=1)
        centres.append(middle + plane @ np.linalg.lstsq(2 * track, squares - squares.mean())[0])
    return Axis(np.mean(centres, axis=0), direction)


def _across(offsets: Floats, direction: Floats) -> NDArray[np.complex128]:
    """Positions seen along the axis, as complex numbers whose angle rises right-handed about it."""
    first = np.cross(direction, np.eye(3)[np.abs(direction).argmin()])
    first /= np.linalg.norm(first)
    return np.asarray(offsets @ first + 1j * (offsets @ np.cross(direction, first)), complex)


def _checked(frames: ArrayLike) -> Floats:
    nodes = np.asarray(frames, float)
    if nodes.ndim != 3 or nodes.shape[2] != 3 or min(nodes.shape) < 3:
        raise ValueError(f"need frames × nodes × 3, with at least 3 of each, not {nodes.shape}")
    if not np.isfinite(nodes).all():
        raise ValueError("every position must be finite")
    return nodes
