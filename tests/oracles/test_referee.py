from itertools import pairwise

import numpy as np
from pytest import approx

from oracle.referee import touched, went_under


def film(rate, seconds, frames_a_second=240, x=0.0):
    """Pairs of frames of one point that starts overhead, turns about hands 1 m up, and skims the floor by 2 cm."""
    angle = 2 * np.pi * rate * np.arange(0, seconds, 1 / frames_a_second)
    frames = np.stack([x + 0 * angle, 1 + 0.98 * np.cos(angle), 0.98 * np.sin(angle)], axis=1)[:, None]
    return list(pairwise(frames))


def test_each_forward_turn_is_one_pass_and_a_backward_turn_is_none():
    assert sum(went_under(*pair, hands=1) for pair in film(4, 1.6)) == 6
    assert not any(went_under(*pair, hands=1) for pair in film(-4, 1.6))


def test_a_standing_jumper_trips_as_the_cord_reaches_the_toes():
    toes = 0.25 - np.arcsin(0.1 / 0.98) / (4 * np.pi)
    calls = [touched(*pair, soles=0, hands=1) for pair in film(2, 0.5)]
    assert calls.index(True) == int(toes * 240)
    assert sum(calls) / 240 == approx(2 * (0.25 - toes), abs=1 / 240)


def test_only_a_hop_lower_than_the_cord_trips():
    assert any(touched(*pair, soles=0.019, hands=1) for pair in film(2, 0.5))
    assert not any(touched(*pair, soles=0.03, hands=1) for pair in film(2, 0.5))


def test_a_cord_that_crosses_the_shoes_between_two_frames_trips_and_one_beside_them_does_not():
    assert any(touched(*pair, soles=0, hands=1) for pair in film(12, 0.07, 180))
    assert not any(touched(*pair, soles=0, hands=1) for pair in film(12, 0.07, 180, x=0.1))
