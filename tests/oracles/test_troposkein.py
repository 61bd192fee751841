import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from oracle.troposkein import troposkein


@pytest.mark.parametrize(
    ("ratio", "amplitude"),
    [(1.5, 0.5157047091), (2, 0.8114138298), (3, 1.3497732018), (4, 1.8679112643), (5, 2.3788879552)],
)
def test_amplitude_for_each_ratio_of_length_to_span(ratio, amplitude):
    assert troposkein(0.7 * ratio, 0.7).amplitude / 0.7 == pytest.approx(amplitude, abs=1e-10)


def test_a_nearly_taut_rope_is_a_sine():
    curve = troposkein(1 + 1e-6, 1)
    x, y = curve.along_x(9)
    assert y == pytest.approx(2e-3 / math.pi * np.sin(math.pi * x), abs=1e-8)


@pytest.mark.parametrize("length", [0.8, 2.0, 3.5])
def test_the_curve_solves_the_equation_of_a_turning_rope(length):
    curve = troposkein(length, 0.7)
    beta = 2 * curve.parameter / (1 - curve.parameter) / curve.amplitude**2

    def slopes(_, state):
        y, slope, _ = state
        return slope, -2 * beta * y * math.hypot(1, slope), math.hypot(1, slope)

    x, y = (values[10:] for values in curve.along_x(21))
    apex = [curve.amplitude, 0, length / 2]
    shot = solve_ivp(slopes, (x[0], x[-1]), apex, "DOP853", t_eval=x, rtol=1e-12, atol=1e-12).y
    assert y == pytest.approx(shot[0], abs=1e-9)
    assert curve.arclength(x) == pytest.approx(shot[2], abs=1e-9)
    assert (shot[0, -1], shot[2, -1]) == pytest.approx((0, length), abs=1e-9)


@pytest.mark.parametrize("length", [1.001, 3, 20])
def test_points_along_the_rope_are_evenly_spaced(length):
    curve = troposkein(length, 1)
    x, y = curve.along_arclength(20001)
    assert np.allclose(np.hypot(np.diff(x), np.diff(y)), length / 20000, rtol=1e-4, atol=0)
    assert x[::10000] == pytest.approx([0, 0.5, 1], abs=1e-12)
    assert y[::10000] == pytest.approx([0, curve.amplitude, 0], abs=1e-12)


@pytest.mark.parametrize(("length", "span"), [(1, 1), (1, 2), (1, 0), (math.inf, 1), (math.nan, 1)])
def test_an_impossible_rope_is_refused(length, span):
    with pytest.raises(ValueError, match="need 0 < span < length"):
        troposkein(length, span)


@pytest.mark.parametrize("s", [-0.1, 2.1, math.nan])
def test_a_point_off_the_rope_is_refused(s):
    with pytest.raises(ValueError, match="between 0 and 2"):
        troposkein(2, 1).at_arclength(s)
