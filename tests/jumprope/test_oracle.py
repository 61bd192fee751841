"""The game against the oracles: a judge of another shape, the closed form and the motion instrument."""

import itertools
import math
import random

import numpy as np
from pytest import approx

from games.jumprope.cord import cast, step
from games.jumprope.rope import Rope
from games.jumprope.shape import steady_shape
from oracle.judge import judge
from oracle.motion import measure
from oracle.troposkein import troposkein
from tests.jumprope.support import judged

TOKENS = {
    "SRSS": ["R", "L", "1", "X", "R*", "L*", "END"],
    "SRDR-leg": ["2", "1", "3", "2o", "X", "2*", "END"],
    "SRTU": ["3", "2", "3o", "X", "3*", "T30"],
}


def assert_judges_agree(code, tokens):
    # The oracle lets a second miss settle the skip owed for the first. To the game that miss is not
    # clicked, so it is written as one that was not.
    first = next((at for at, token in enumerate(tokens) if "*" in token), None)
    written = ["X" if "*" in token and at != first else token for at, token in enumerate(tokens)]
    ours = judged(code, " ".join(tokens)).start_early()
    assert (ours.counted, ours.score) == judge(code, written, false_start=True), tokens


def test_the_judges_agree_on_every_pair_of_jumps_and_on_long_heats():
    chance = random.Random(0)
    for code, tokens in TOKENS.items():
        for pair in itertools.product(tokens, repeat=2):
            assert_judges_agree(code, pair)
        for _ in range(20):
            assert_judges_agree(code, chance.choices(tokens, [6, 4, 1, 1, 2, 1, 0.2][: len(tokens)], k=12))


def test_the_instrument_reads_a_known_motion():
    """A rope 1 m deep that trails by 27° and breathes by 8 %, about an axis that it is not told of."""
    angle = np.linspace(0, math.tau, 40, endpoint=False)[:, None]
    depth = np.array([0, 0.7, 1, 0.7, 0])
    radius = 0.13 + 0.87 * depth + 0.04 * depth * np.cos(angle)
    across = radius * np.exp(1j * (angle - math.radians(27) * depth))
    x = np.broadcast_to(np.linspace(-0.35, 0.35, 5), across.shape)
    motion = measure(np.stack([x, 1.3 + across.real, across.imag - 0.2], axis=2))
    assert (motion.amplitude, motion.lag_deg, motion.breathing) == approx((1, 27, 0.08))


def test_without_drag_the_steady_shape_is_the_troposkein():
    shape = steady_shape(Rope(span=1, drive_radius=0, drag_coefficient=0))
    exact = troposkein(length=2, span=1)
    assert shape.amplitude == approx(exact.amplitude, rel=1e-8)
    assert np.allclose(shape.across, exact.radius(shape.x + 0.5), rtol=0, atol=1e-7)
    # A first-order step always travels its full length. The chords of a true curve fall short.
    assert -1e-4 < np.hypot(np.diff(shape.x), abs(np.diff(shape.across))).sum() / 2 - 1 < -1e-6


def test_the_instrument_finds_the_steady_shape_in_the_moving_cord():
    shape = steady_shape(Rope(), 48)
    cord, frames = cast(shape, 3), []
    for _ in range(5 * 80):
        cord = step(cord, 3)
        frames.append(cord.nodes)
        _, y, z = cord.nodes[24].tolist()
        assert abs(math.hypot(y - 1.02, z) / shape.amplitude - 1) < 0.02  # it only breathes
    motion = measure(frames[-2 * 80 :])
    assert motion.amplitude == approx(shape.amplitude, rel=0.0015)
    assert motion.lag_deg == approx(math.degrees(shape.lag), abs=0.6)
    assert abs(motion.profile - abs(shape.across)).max() < 0.0015
