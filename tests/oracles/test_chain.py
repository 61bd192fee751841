import numpy as np
from pytest import approx

from oracle.chain import Chain


def test_a_bead_between_still_ends_swings_as_a_pendulum_whatever_its_mass():
    places = np.array([(-0.5, 2, 0), (0, 2 - np.cos(0.01), np.sin(0.01)), (0.5, 2, 0)])
    half_period = np.pi / np.sqrt(9.81)
    for mass in (0.5, 2):
        chain = Chain(np.array([mass]), gravity=9.81, drag=0, axis_height=2, spin=0)
        assert chain.after(places, 0 * places, half_period, 50) == approx(places * [1, 1, -1], abs=1e-6)


def test_air_slows_a_circling_bead_as_the_square_of_its_speed_over_its_mass():
    places, velocities = (
        np.array([(-0.5, 0, 0), (0, 1, 0), (0.5, 0, 0)]),
        np.array([(0, 0, 0), (0, 0, 3), (0, 0, 0)]),
    )
    _, (_, y, z), _ = Chain(np.array([2]), 0, drag=1, axis_height=0, spin=0).after(places, velocities, 1, 100)
    assert np.arctan2(z, y) == approx(2 * np.log(1 + 3 / 2), abs=1e-5)
