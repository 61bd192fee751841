"""Both solvers on ropes with every parameter changed at once, since a fault may need two of them to show."""

import math
import random
from dataclasses import fields, replace

import numpy as np
import pytest
from pytest import approx

from games.jumprope.cord import Cord, air_drag, cast, step
from games.jumprope.feet import passed_under, trips
from games.jumprope.rope import Rope
from games.jumprope.shape import NoSteadyShape, steady_shape
from oracle import referee
from oracle.chain import Chain
from tests.jumprope.support import assert_typed, refused
from tests.number_types import NEGATIVE_OR_NOT_FINITE, in_every_type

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
        for value in (-0.001, -1e-300, math.nan, math.inf, -math.inf):
            with refused(f"{field.name} must be finite and not negative, not {value}"):
                Rope(**{field.name: value})


def test_a_bad_number_of_any_type_is_refused_for_every_parameter():
    shape = steady_shape(Rope(), 8)
    cord = cast(shape, 2)
    for bad in NEGATIVE_OR_NOT_FINITE:
        for field in fields(Rope):
            with refused(f"{field.name} must be finite and not negative, not {bad}"):
                Rope(**{field.name: bad})
        for move, start in ((cast, shape), (step, cord)):
            with refused(f"rate must be finite and not negative, not {bad}"):
                move(start, bad)
    for name, limit in (
        ("span", 0),
        ("span", 2),
        ("mass_per_metre", 0),
        ("weighting", 1),
        ("drive_radius", 2),
    ):
        for bad in in_every_type(limit):
            with pytest.raises(ValueError, match=f"^{name} must"):
                Rope(**{name: bad})
    for bad in (*in_every_type(-4), *in_every_type(2), *in_every_type(5), *in_every_type(4.5)):
        with refused(f"segments must be even and at least 4, not {bad}"):
            steady_shape(Rope(), bad)


def test_a_good_number_of_any_type_is_taken_at_its_value():
    shape = steady_shape(Rope(), 8)
    for field in fields(Rope):
        number = {"weighting": 0}.get(field.name, 1)
        plain = Rope(**{field.name: float(number)})
        for given in in_every_type(number):
            rope = Rope(**{field.name: given})
            assert rope == plain
            assert (rope.drag, rope.relative_mass(0.3)) == approx((plain.drag, plain.relative_mass(0.3)))
    for rate in (1, 2.5):
        plain = step(cast(shape, float(rate)), float(rate))
        for given in in_every_type(rate):
            assert abs(step(cast(shape, given), given).nodes - plain.nodes).max() < 1e-6


def test_a_rope_is_kept_as_given_unless_it_breaks_a_rule():
    chance = random.Random(0)
    for _ in range(200):
        given = {field.name: chance.choice((0, 1e-12, 0.5, 0.999999, 1, 1.5, 1e6)) for field in fields(Rope)}
        faults = {
            "span": given["span"] == 0 or given["span"] >= given["length"],
            "mass_per_metre": given["mass_per_metre"] == 0,
            "weighting": given["weighting"] >= 1,
            "drive_radius": given["axis_height"] < given["drive_radius"],
        }
        try:
            rope = Rope(**given)
        except ValueError as error:
            assert faults[str(error).split()[0]]
            continue
        assert (any(faults.values()), vars(rope)) == (False, given)
        swept = math.prod(given[name] for name in ("air_density", "drag_coefficient", "diameter"))
        assert rope.drag * rope.mass_per_metre == approx(swept / 2, rel=1e-9, abs=0)
    assert all(replace(Rope(), **{name: value + 0.01}) != Rope() for name, value in vars(Rope()).items())


# Each takes a parameter or two as far as the steady solver can follow.
EXTREMES = (
    {"mass_per_metre": 0.0095},  # trails by over a quarter of a turn
    {"mass_per_metre": 5, "gravity": 60},
    {"diameter": 0, "gravity": 0},
    {"air_density": 0, "weighting": 0.99},
    {"span": 1.95, "drag_coefficient": 0},
    {"span": 0.3},
    {"drive_radius": 1.02},
    {"length": 8, "span": 4, "drive_radius": 1, "axis_height": 5},
    {"length": 0.2, "span": 0.07, "drive_radius": 0.013},
    {"span": 1.5, "drive_radius": 0.5, "diameter": 0.2},  # winds round the axis
)


def test_an_extreme_rope_is_cast_as_a_rigid_body_in_the_shape_that_its_figures_describe():
    for changes, links, rate in zip(EXTREMES, (16, 18) * 5, (3, 0, 0.01, 12, 1) * 2, strict=True):
        rope = Rope(**changes)
        shape = steady_shape(rope, links)
        kept = [np.copy(part) for part in shape[1:]]
        cord = cast(shape, rate)
        assert_typed(cord)
        assert (cord.rope, cord.rate, cord.angle, len(cord.nodes)) == (rope, rate, shape.lag, links + 1)
        axis, spin = np.array([0, rope.axis_height, 0]), np.array([math.tau * rate, 0, 0])
        handle, apex = cord.nodes[[-1, links // 2]] - axis
        circle = rope.drive_radius * np.array([math.cos(shape.lag), math.sin(shape.lag)])
        assert (*handle, *apex) == approx((rope.span / 2, *circle, 0, shape.amplitude, 0), abs=2e-6)
        assert shape.bow == approx(np.cross(apex, handle * [0, 1, 1])[0] / rope.drive_radius, abs=1e-4)
        assert 0 <= shape.lag < math.pi
        for nodes, velocity in ((cord.nodes, cord.velocity), (cord.last_nodes, cord.last_velocity)):
            assert abs(velocity - np.cross(spin, nodes - axis)).max() < 1e-9
        assert (
            abs(cord.mass.ravel() - 1 + rope.weighting * np.cos(math.tau * np.arange(1, links) / links)).max()
            < 1e-9
        )
        assert np.allclose(cord.pull, cast(shape, 1).pull[::-1] * rate**2, atol=0)
        assert all(map(np.array_equal, shape[1:], kept))


def test_lag_and_bow_hold_all_the_way_round():
    shape = steady_shape(Rope(), 8)
    for angle in np.linspace(-3.1, 3.1, 9):
        across = shape.across.copy()
        across[[0, -1]] = complex(math.cos(angle), math.sin(angle)) / 8
        twisted = shape._replace(across=across)
        assert (twisted.lag, twisted.bow) == approx((angle, shape.amplitude * 8 * across[0].imag))


def test_a_shape_belongs_to_its_caller_and_none_is_made_up():
    first = steady_shape(Rope(), 8)
    assert not any(map(np.shares_memory, first[1:], steady_shape(Rope(), 8)[1:]))
    for changes in ({"mass_per_metre": 0.009}, {"drive_radius": 0.047}):
        with pytest.raises(ArithmeticError) as raised:
            steady_shape(Rope(**changes), 12)
        assert raised.type is NoSteadyShape


def test_an_extreme_cord_follows_newtons_laws_and_keeps_its_past():
    for changes in EXTREMES[:4]:
        rope = Rope(**changes, axis_height=3)
        cord = run(cast(steady_shape(rope, 10), 2), 2, 10)
        chain = Chain(cord.mass.ravel(), rope.gravity, rope.drag, rope.axis_height, math.tau * 2)
        assert (
            abs(run(cord, 2, 8).nodes - chain.after(cord.nodes, cord.velocity, 8 * DT, steps=8)).max() < 0.002
        )
        late = cord._replace(angle=cord.angle + 1000 * math.tau)
        for rate in (0, 0.5, 2, 9):
            after = step(late, rate)
            assert (after.rope, after.rate) == (rope, rate)
            assert after.angle - late.angle == approx(math.tau * rate * DT)
            assert abs(after.nodes - step(cord, rate).nodes).max() < 1e-9
            remembered = after.last_nodes, after.last_velocity, after.mass
            assert all(map(np.array_equal, remembered, (cord.nodes, cord.velocity, cord.mass)))
            # BDF2's own definition of a velocity, which holds at the handles too.
            assert (
                abs(2 * DT * after.velocity - (3 * after.nodes - 4 * cord.nodes + cord.last_nodes)).max()
                < 1e-9
            )


def test_drag_opposes_the_crossflow_at_any_size_speed_and_direction():
    chance = np.random.default_rng(0)
    for size, speed, drag in ((1e-4, 1e3, 0.1), (1, 1e-5, 50), (1e3, 1, 1e-6), (1, 0, 1), (1, 1, 0)):
        nodes, velocity = size * chance.normal(size=(9, 3)), speed * chance.normal(size=(9, 3))
        along = nodes[2:] - nodes[:-2]
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        turned = np.cross(along, velocity[1:-1])
        expected = drag * np.linalg.norm(turned, axis=1, keepdims=True) * np.cross(along, turned)
        assert np.allclose(air_drag(nodes, velocity, drag), expected, atol=0)


def test_the_referee_makes_the_same_calls_for_any_rope_mesh_and_turn():
    """The nodes are scattered about the axis, and turn either way by up to a sixth of a turn."""
    chance, calls = np.random.default_rng(0), set()
    ropes = [any_rope(random.Random(seed)) for seed in range(3)] + [Rope(axis_height=0.13, gravity=0)]
    for index in range(120):
        rope, count = ropes[index % 4], (3, 5, 49, 97, 6)[index % 5]
        hands, soles = rope.axis_height, rope.axis_height * chance.choice((0, chance.random()))
        x, radius = chance.uniform(-0.04, 0.04, count) * count, hands * chance.random(count)
        angle = chance.choice((0, math.pi, math.pi)) + chance.uniform(-0.6, 0.6, count)
        turn = chance.choice((-1, 0, 0.05, 1, 1))
        before, after = (
            np.column_stack([x, hands + radius * np.cos(at), radius * np.sin(at)])
            for at in (angle, angle + turn)
        )
        cord = Cord(rope, chance.choice((0, 3, 12)), 0, after, None, before, None, None, None)
        call = trips(cord, soles), passed_under(cord)
        assert call == (
            referee.touched(before, after, soles, hands),
            referee.went_under(before, after, hands),
        )
        assert {type(answer) for answer in call} == {bool}
        calls.add(call)
    assert len(calls) == 4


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
