"""The steady solver, against the laws that any steady shape obeys."""

import dataclasses
import math

import numpy as np
import pytest
from pytest import approx

from games.jumprope.rope import Rope
from games.jumprope.shape import NoSteadyShape, first_guess, steady_shape
from oracle.troposkein import troposkein
from tests.jumprope.support import assert_typed, refused


@pytest.fixture(scope="module")
def shape():
    return steady_shape(Rope(), 48)


def test_a_rope_is_a_value():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rope().length = 3


def test_drag_decelerates_a_cord_as_the_air_that_it_sweeps_would():
    """A metre of cord at 1 m/s meets a force of ½·ρ·Cd·D."""
    rope = Rope(diameter=0.01, mass_per_metre=0.04, drag_coefficient=1.5, air_density=0.8)
    assert rope.drag * 0.04 == approx(0.5 * 0.8 * 1.5 * 0.01)


def test_an_impossible_rope_is_refused():
    for span in (0, 2, 3):
        with refused(f"span must lie between 0 and the rope's length, 2.0, not {span}"):
            Rope(span=span)
    with refused("mass_per_metre must not be 0"):
        Rope(mass_per_metre=0)
    with refused("weighting must be under 1: the ends would have no mass"):
        Rope(weighting=1)
    with refused("drive_radius must not exceed axis_height: the handles would hit the floor"):
        Rope(axis_height=0.12)
    assert Rope(axis_height=0.13, gravity=0).gravity == 0


def test_weighting_moves_mass_from_the_ends_to_the_middle_and_adds_none():
    rope = Rope(length=2.4, weighting=0.5)
    masses = [rope.relative_mass(along) for along in np.linspace(-1.2, 1.2, 7)]
    assert (masses[0], masses[3], np.mean(masses[1:])) == approx((0.5, 1.5, 1))
    assert Rope().relative_mass(0) == 1


def test_a_mesh_needs_a_middle_node_and_one_on_each_side():
    for segments in (-4, 0, 2, 3, 5, 49):
        with refused(f"segments must be even and at least 4, not {segments}"):
            steady_shape(Rope(), segments)
    assert len(steady_shape(Rope(span=1.5), 4).x) == 5


def test_the_first_guess_is_exact_in_its_limits():
    """A nearly taut rope is a sine wave, and one held at a single point hangs straight out."""
    taut = Rope(span=1.998, drive_radius=0, drag_coefficient=0)
    assert first_guess(taut)[1] == approx(steady_shape(taut, 8).tension.min(), rel=0.005)
    assert first_guess(Rope(span=1e-9))[0] == approx(0.13 + 1)
    assert first_guess(Rope(length=10, span=6, drive_radius=0))[0] == approx(4)


def test_the_standard_rope_has_the_shape_that_it_was_fitted_to_and_just_clears_the_floor(shape):
    assert 0 < shape.rope.axis_height - shape.amplitude < 0.02
    assert shape.amplitude == approx(1.004, abs=0.001)
    assert math.degrees(shape.lag) == approx(27.155, abs=0.05)
    assert shape.bow == approx(0.46, abs=0.005)


def test_the_rope_runs_from_handle_to_handle_in_mirror_image(shape):
    assert_typed(shape)
    assert shape.rope == Rope()
    assert shape.x[[0, 24, 48]] == approx([-0.35, 0, 0.35], abs=1e-6)
    assert abs(shape.across[0]) == approx(0.13, abs=1e-6)
    assert shape.across[24] == shape.amplitude
    assert np.array_equal(shape.x, -shape.x[::-1])
    assert np.array_equal(shape.across, shape.across[::-1])


def test_tension_plus_half_the_squared_radius_is_constant(shape):
    """Crossflow drag has no part along the cord, so it leaves this integral alone."""
    assert np.ptp(shape.tension + abs(shape.across) ** 2 / 2) < 1e-5


def test_the_handles_torque_balances_the_drags():
    """This thick rope winds round the axis, so that much of its motion is along itself."""
    shape = steady_shape(Rope(span=1.5, drive_radius=0.5, diameter=0.05), 48)
    ds, w = 2 / 48, shape.across
    tangent = np.gradient(w, ds, edge_order=2)
    handles = 2 * shape.tension[-1] * (tangent[-1] * w[-1].conjugate()).imag
    crossflow = np.sqrt(abs(w) ** 2 - (tangent * w.conjugate()).imag ** 2)
    assert handles == approx(shape.rope.drag * np.trapezoid(crossflow**3, dx=ds), rel=0.002)


def test_halving_the_step_cuts_the_error_at_least_tenfold_even_on_a_weighted_rope():
    rough, middling, fine = (steady_shape(Rope(span=1.5, weighting=0.8), n).amplitude for n in (12, 24, 48))
    assert math.log2((rough - middling) / (middling - fine)) > 3.3


def test_without_drag_the_steady_shape_is_the_troposkein():
    shape = steady_shape(Rope(span=1, drive_radius=0, drag_coefficient=0))
    exact = troposkein(length=2, span=1)
    assert shape.amplitude == approx(exact.amplitude, rel=1e-8)
    assert np.allclose(shape.across, exact.radius(shape.x + 0.5), rtol=0, atol=1e-7)
    # A first-order step always travels its full length. The chords of a true curve fall short.
    assert -1e-4 < np.hypot(np.diff(shape.x), abs(np.diff(shape.across))).sum() / 2 - 1 < -1e-6


def test_half_the_diameter_gives_about_half_the_bow(shape):
    assert steady_shape(Rope(diameter=0.0025), 16).bow / shape.bow == approx(0.52, abs=0.005)


def test_a_wrist_circle_of_five_centimetres_still_gives_the_first_root():
    assert 60 < math.degrees(steady_shape(Rope(drive_radius=0.0485), 16).lag) < 95


def test_hands_on_the_axis_cannot_turn_a_rope():
    rope = Rope(drive_radius=0)
    with refused(f"found no steady shape for {rope}", NoSteadyShape):
        steady_shape(rope, 8)
