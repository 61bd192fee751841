"""The shape of a rope turning with no gravity, drag or drive radius, in closed form.

With both ends on the axis, a span d apart, the curve is y = a·sn(2Kx/d | m). Here K and E are the complete
elliptic integrals of the parameter m = k², which the rope's length L fixes:

    L/d = 2E/((1 − m)K) − 1        a/d = √m/((1 − m)K)

x runs from one end (0) to the other (d), so the apex is at d/2. Arclength s runs from 0 to L likewise.

>>> round(troposkein(length=2.0, span=1.0).amplitude, 10)
0.8114138298
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ellipe, ellipeinc, ellipj, ellipk

Floats = NDArray[np.float64]

_MAX_STEPS = 60  # more halvings than a float has bits


class Troposkein(NamedTuple):
    """One solved curve, from `troposkein`. `parameter` is m, and the rest are in the caller's unit."""

    length: float
    span: float
    amplitude: float
    parameter: float

    def radius(self, x: ArrayLike) -> Floats:
        """The distance from the axis at each x."""
        sn, _, _, _ = self._jacobi(x)
        return self.amplitude * sn

    def arclength(self, x: ArrayLike) -> Floats:
        """The length of rope between the end at 0 and each x."""
        m = self.parameter
        _, _, _, angle = self._jacobi(x)
        # ds/dx = 2·dn²/(1 − m) − 1, and the integral of dn² is the incomplete E.
        return np.asarray(self.span * ellipeinc(angle, m) / ((1 - m) * ellipk(m)) - np.asarray(x), float)

    def along_x(self, points: int) -> tuple[Floats, Floats]:
        """(x, y) of `points` points from end to end, evenly spaced along the axis."""
        x = np.linspace(0, self.span, points)
        return x, self.radius(x)

    def along_arclength(self, points: int) -> tuple[Floats, Floats]:
        """(x, y) of `points` points from end to end, evenly spaced along the rope."""
        return self.at_arclength(np.linspace(0, self.length, points))

    def at_arclength(self, s: ArrayLike) -> tuple[Floats, Floats]:
        """(x, y) of the point that lies each length s along the rope."""
        wanted = np.asarray(s, float)
        if not np.all((wanted >= 0) & (wanted <= self.length)):
            raise ValueError(f"arclengths must lie between 0 and {self.length}")
        # s(x) is concave up to the apex, so on that half Newton's method climbs from 0 and cannot overshoot.
        from_end = np.minimum(wanted, self.length - wanted)
        x = np.zeros_like(from_end)
        for _ in range(_MAX_STEPS):
            _, _, dn, _ = self._jacobi(x)
            shortfall = from_end - self.arclength(x)
            x = x + shortfall / (2 * dn**2 / (1 - self.parameter) - 1)
            if np.all(np.abs(shortfall) < 1e-10 * self.length):
                return np.where(wanted > from_end, self.span - x, x), self.radius(x)
        raise ArithmeticError("the search along the rope did not converge")

    def _jacobi(self, x: ArrayLike) -> tuple[Floats, Floats, Floats, Floats]:
        m = self.parameter
        sn, cn, dn, angle = ellipj(2 * ellipk(m) * np.asarray(x, float) / self.span, m)
        return sn, cn, dn, angle


def troposkein(length: float, span: float) -> Troposkein:
    """The curve of a rope of this length whose ends are `span` apart."""
    if not 0 < span < length < math.inf:
        raise ValueError(f"need 0 < span < length, both finite, not span {span} and length {length}")
    # Plain bisection, because scipy.optimize is slow to import.
    low, high = 0.0, 1.0
    for _ in range(_MAX_STEPS):
        m = (low + high) / 2
        if 2 * ellipe(m) / ((1 - m) * ellipk(m)) - 1 < length / span:
            low = m
        else:
            high = m
    return Troposkein(length, span, float(span * math.sqrt(m) / ((1 - m) * ellipk(m))), m)
