"""Both solvers on ropes with every parameter changed at once, since a fault may need two of them to show."""

import math
import random
from dataclasses import fields, replace

import numpy as np
import pytest
from pytest import approx

from games.jumprope.cord import cast, step
from games.jumprope.rope import Rope
from games.jumprope.shape import steady_shape
from oracle.chain import Chain
from tests.jumprope.support import refused

DT = 1 / 240

for_any_rope = pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 60))]
)


def any_rope(chance):
    return Rope(
        length=chance.uniform(1.6, 2.8),
        span=chance.uniform(0.6, 1.1),
        drive_radius=chance.uniform(0.16, 0.25),
        axis_height=chance.uniform(1.8, 2.5),
        diameter=chance.uniform(0.003, 0.007),
        mass_per_metre=chance.uniform(0.03, 0.05),
        drag_coefficient=chance.uniform(0.6, 1.3),
        air_density=chance.uniform(0.7, 1.4),
        gravity=chance.uniform(3, 15),
        weighting=chance.uniform(0.2, 0.7),
    )


def run(cord, rate, steps):
    for _ in range(steps):
        cord = step(cord, rate)
    return cord


def test_no_parameter_may_be_negative_or_infinite_or_not_a_number():
    for field in fields(Rope):
        for value in (-0.001, math.nan, math.inf):
            with refused(f"{field.name} must be finite and not negative, not {value}"):
                Rope(**{field.name: value})


@for_any_rope
def test_the_stepper_follows_newtons_laws(seed):
    chance = random.Random(seed)
    rope, links, rate = any_rope(chance), chance.choice((10, 12, 14)), chance.uniform(1.7, 2.3)
    cord = run(cast(steady_shape(rope, links), rate * chance.uniform(0.9, 1.1)), rate, chance.randint(10, 40))
    masses = 1 - rope.weighting * np.cos(math.tau * np.arange(1, links) / links)
    drag = rope.air_density * rope.drag_coefficient * rope.diameter / 2 / rope.mass_per_metre
    chain = Chain(masses, rope.gravity, drag, rope.axis_height, math.tau * rate)
    expected = chain.after(cord.nodes, cord.velocity, 30 * DT, steps=30)
    assert abs(run(cord, rate, 30).nodes - expected).max() < 0.004


@for_any_rope
def test_the_steady_shape_joins_the_handles_and_turns_unchanged_without_gravity(seed):
    chance = random.Random(seed)
    rope, links = any_rope(chance), chance.choice((40, 56))
    shape = steady_shape(rope, links)
    weightless = steady_shape(replace(rope, gravity=0), links)
    assert all(map(np.array_equal, shape[1:], weightless[1:]))
    first = cast(weightless, 4)
    x, y, z = (first.nodes - [0, rope.axis_height, 0]).T
    assert (x[0], x[-1], math.hypot(y[0], z[0])) == approx(
        (-rope.span / 2, rope.span / 2, rope.drive_radius), abs=1e-5
    )
    assert (y[links // 2], math.atan2(z[0], y[0])) == approx((shape.amplitude, shape.lag))
    assert shape.bow == approx(shape.amplitude * z[0] / rope.drive_radius, rel=1e-4)
    half_turned = run(first, 4, 30)
    opposite = np.column_stack([x, rope.axis_height - y, -z])
    assert abs(half_turned.nodes - opposite).max() < 0.015
    assert abs(half_turned.pull - first.pull).max() < 0.02 * first.pull.max()


@for_any_rope
def test_a_cord_that_hits_the_floor_at_a_changing_rate_keeps_its_length_and_its_past(seed):
    chance = random.Random(seed)
    rope, links = any_rope(chance), chance.choice((24, 36, 60))
    rope = replace(rope, axis_height=0.9 * steady_shape(rope, links).amplitude)
    cord, lowest = cast(steady_shape(rope, links), 3), math.inf
    for _ in range(50):
        before, past = cord, [np.copy(part) for part in cord[1:]]
        cord = step(before, before.rate + chance.uniform(-0.02, 0.02))
        assert all(map(np.array_equal, before[1:], past))
        assert cord.angle - before.angle == approx(math.tau * cord.rate * DT)
        assert np.array_equal(cord.last_nodes, before.nodes)
        assert abs(np.linalg.norm(np.diff(cord.nodes, axis=0), axis=1) * links / rope.length - 1).max() < 2e-4
        lowest = min(lowest, cord.nodes[:, 1].min())
    assert lowest == 0
