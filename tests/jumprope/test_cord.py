"""The cord in motion, against mechanics, and the tests of where it meets the feet."""

import math
import random

import numpy as np
import pytest
from pytest import approx

from games.jumprope.cord import Cord, air_drag, cast, step
from games.jumprope.feet import passed_under, trips
from games.jumprope.rope import Rope
from games.jumprope.shape import steady_shape
from oracle import referee
from oracle.motion import measure
from tests.jumprope.support import refused

DT = 1 / 240


def moved(before, after):
    """A cord whose middle node alone is near the jumper, and went from one (x, y, z) to another."""
    last, nodes = (np.array([(-1, 1, 1), (-1, 1, 1), at, (1, 1, 1), (1, 1, 1)]) for at in (before, after))
    return Cord(Rope(), 0, 0, nodes, None, last, None, None, None)


def lying(x, y, z):
    return moved((x, y, z), (x, y, z))


def turned(points, angle, axis_height=1.02):
    """Points turned forward about the axis: what is overhead goes to the front."""
    cos, sin, axis = math.cos(angle), math.sin(angle), [0, axis_height, 0]
    return (points - axis) @ [[1, 0, 0], [0, cos, sin], [0, -sin, cos]] + axis


def points(chance, count, *ranges):
    return np.array([[chance.uniform(*limits) for limits in ranges] for _ in range(count)])


def run(cord, steps):
    cords = [cord]
    for _ in range(steps):
        cords.append(step(cords[-1], cord.rate))
    return cords


def stretch(cords):
    links = np.linalg.norm(np.diff([cord.nodes for cord in cords], axis=1), axis=2)
    return abs(links * links.shape[1] / cords[0].rope.length - 1).max()


def test_a_cord_at_or_above_the_soles_trips_and_one_below_them_does_not():
    assert trips(lying(0, 0.03, 0), soles=0)
    assert trips(lying(0, 0, 0), soles=0)
    assert not trips(lying(0, 0.03, 0), soles=0.031)


def test_a_cord_that_falls_from_above_the_hands_to_below_them_trips():
    assert trips(moved((0, 1.1, 0.05), (0, 1, -0.05)), soles=0)


def test_a_cord_above_the_hands_does_not_trip():
    assert trips(lying(0, 1.02, 0), soles=0)
    assert not trips(lying(0, 1.021, 0), soles=0)


def test_the_foot_box_is_18_by_20_centimetres():
    for side in (-1, 1):
        assert trips(lying(side * 0.09, 0.03, side * 0.1), soles=0)
        assert not trips(lying(side * 0.091, 0.03, 0), soles=0)
        assert not trips(lying(0, 0.03, side * 0.101), soles=0)


def test_a_cord_that_crosses_the_box_within_a_substep_trips():
    assert trips(moved((0, 0.03, 0.15), (0, 0.03, -0.15)), soles=0)


def test_only_the_part_of_a_path_that_is_over_the_shoes_counts():
    for before, after in [((0, 0.4, 0.2), (0, 0, -0.2)), ((0, 0, 0.2), (0, 0.4, -0.2))]:
        assert trips(moved(before, after), soles=0.299)
        assert not trips(moved(before, after), soles=0.301)
    assert not trips(moved((0, 0.1, 0.2), (0, 0.2, 0)), soles=0.201)


def test_a_pass_is_the_middle_going_backward_under_the_hands():
    assert passed_under(moved((0, 0.02, 0.01), (0, 0.02, -0.01)))
    assert passed_under(moved((0, 1.01, 0.01), (0, 1.01, -0.01)))
    assert not passed_under(moved((0, 0.02, -0.01), (0, 0.02, 0.01)))
    assert not passed_under(moved((0, 0.02, 0.02), (0, 0.02, 0.01)))
    assert not passed_under(moved((0, 1.02, 0.01), (0, 1.02, -0.01)))


def test_a_pass_that_pauses_exactly_under_the_feet_counts_once():
    assert passed_under(moved((0, 0.02, 0.01), (0, 0.02, 0)))
    assert not passed_under(moved((0, 0.02, 0), (0, 0.02, -0.01)))


def test_the_referee_makes_the_same_calls_on_any_cord_near_the_shoes():
    chance, calls = random.Random(0), set()
    for _ in range(200):
        rope = Rope(axis_height=chance.choice((0.3, 1.02)))
        soles = chance.choice((0, chance.uniform(0, 0.25)))
        count = chance.choice((3, 5, 7))
        before = points(chance, count, (-0.2, 0.2), (0, 0.4), (-0.3, 0.3))
        after = before + points(chance, count, (-0.05, 0.05), (0, 0.1), (-0.4, 0.2))
        cord = Cord(rope, 0, 0, after, None, before, None, None, None)
        call = referee.touched(before, after, soles, rope.axis_height)
        assert trips(cord, soles) == call
        if rope.axis_height > 1:
            assert passed_under(cord) == referee.went_under(before, after, rope.axis_height)
        calls.add((call, passed_under(cord)))
    assert len(calls) == 4


def test_drag_is_quadratic_in_the_flow_across_the_cord_and_blind_to_the_rest():
    nodes = np.outer(range(4), [0.5, 0, 0])
    velocity = np.array([(1, 1, 1), (7, 3, 4), (7, 0, 0), (1, 1, 1)])
    assert air_drag(nodes, velocity, 0.1) == approx(np.array([(0, -1.5, -2), (0, 0, 0)]))


@pytest.fixture(scope="module")
def weightless():
    return steady_shape(Rope(gravity=0), 48)


def test_a_cast_cord_is_overhead_and_turning_forward(weightless):
    cord = cast(weightless, 3)
    assert cord.nodes[24] == approx([0, 1.02 + 1.004, 0], abs=0.001)
    assert cord.velocity[24] == approx([0, 0, math.tau * 3 * 1.004], abs=0.01)
    assert np.allclose(turned(cord.last_nodes, math.tau * 3 * DT), cord.nodes)
    assert np.allclose(turned(cord.last_velocity, math.tau * 3 * DT, axis_height=0), cord.velocity)
    assert np.allclose(cord.pull, cord.pull[::-1])


def test_a_bad_turn_rate_is_refused(weightless):
    for rate in (-1, -1e-12, math.nan, math.inf):
        for call, first in ((cast, weightless), (step, cast(weightless, 0)), (step, cast(weightless, 3))):
            with refused(f"rate must be finite and not negative, not {rate}"):
                call(first, rate)


def test_the_handles_go_round_their_circles_at_the_rate_asked_for(weightless):
    cord = cast(weightless, 3)
    after = step(cord, 3.1)
    assert after.rate == 3.1
    assert np.allclose(after.nodes[[0, -1]], turned(cord.nodes[[0, -1]], math.tau * 3.1 * DT))


def test_a_step_leaves_the_old_cord_as_it_was(weightless):
    cord = cast(weightless, 3)
    step(cord, 3)
    assert all(map(np.array_equal, cord[1:], cast(weightless, 3)[1:]))


def test_without_gravity_a_cast_cord_keeps_its_shape_and_tension(weightless):
    first, *cords = run(cast(weightless, 3), 40)
    assert stretch(cords) < 2e-4
    assert stretch(cords[10:]) < 1e-7  # a steady load leaves the projection next to nothing to correct
    assert abs(cords[-1].nodes - turned(first.nodes, math.pi)).max() < 1.004 * math.radians(0.6)
    assert abs(cords[-1].pull - first.pull).max() < 0.01 * first.pull.max()


def test_so_does_a_weighted_cord():
    first, *cords = run(
        cast(steady_shape(Rope(gravity=0, length=2.2, axis_height=2, weighting=0.6), 48), 4), 30
    )
    assert stretch(cords[10:]) < 1e-7
    assert abs(cords[-1].nodes - turned(first.nodes, math.pi, 2)).max() < math.radians(0.6)
    assert abs(cords[-1].pull - first.pull).max() < 0.01 * first.pull.max()


def test_drag_is_that_on_the_cord_where_it_is_now(weightless):
    """The step before matters only through the place that BDF2 predicts, which these two share."""
    cord = cast(weightless, 12)
    shift = np.zeros_like(cord.nodes)
    shift[1:-1:3] = 0.02
    other = cord._replace(
        last_nodes=cord.last_nodes + shift, last_velocity=cord.last_velocity - 1.5 * shift / DT
    )
    assert np.allclose(step(other, 12).nodes, step(cord, 12).nodes, rtol=0, atol=1e-12)


def test_tension_grows_with_the_square_of_the_rate(weightless):
    slow, fast = (run(cast(weightless, rate), 20)[-1].pull.mean() for rate in (3, 7))
    assert fast / slow == approx(49 / 9, rel=0.03)


def test_a_cord_cast_without_tension_finds_what_its_load_needs(weightless):
    cord = cast(weightless, 3)
    found = run(cord._replace(pull=0 * cord.pull), 8)[-1].pull
    assert abs(found - cord.pull).max() < 0.01 * cord.pull.max()


def test_a_cord_moves_alike_at_every_scale(weightless):
    """Without gravity, only κ has a length in it. A jerk of the handles makes the projection work."""
    cord, scale = cast(weightless, 3), 1024
    rope = Rope(2 * scale, 0.7 * scale, 0.13 * scale, 1.02 * scale, air_density=1.2 / scale, gravity=0)
    giant = Cord(rope, cord.rate, cord.angle, *(scale * part for part in cord[3:-2]), cord.pull, cord.mass)
    assert np.allclose(step(giant, 9).nodes / scale, step(cord, 9).nodes, rtol=0, atol=1e-12)


def test_a_cord_cannot_push(weightless):
    cord = cast(weightless, 0)
    assert not cord.pull.any()
    assert np.array_equal(step(cord._replace(pull=cord.pull - 0.2), 0).nodes, step(cord, 0).nodes)


def test_a_cord_too_short_to_join_the_handles_says_so():
    with refused("the cord could not be brought back to its length", ArithmeticError):
        step(cast(steady_shape(Rope(), 12), 3)._replace(rope=Rope(length=0.6, span=0.5)), 3)


def test_with_still_hands_and_no_air_a_falling_cord_gains_the_energy_that_it_loses():
    rope = Rope(drive_radius=0, air_density=0)
    first, *_, last = run(cast(steady_shape(rope, 12), 1.5), 70)
    gained = ((last.velocity**2).sum() - (first.velocity**2).sum()) / 2
    assert gained == approx(9.81 * (first.nodes - last.nodes)[:, 1].sum(), rel=0.02)
    assert gained > 100


def test_a_low_cord_slides_over_the_floor_without_stretching():
    _, *cords = run(cast(steady_shape(Rope(axis_height=0.9), 24), 3), 55)
    assert min(cord.nodes[:, 1].min() for cord in cords) == 0
    assert stretch(cords) < 2e-4
    assert sum(map(passed_under, cords)) == 1
    assert cords[-1].nodes[12, 1] > 0.3


def test_the_instrument_reads_a_known_motion():
    """A rope 1 m deep that trails by 27° and breathes by 8 %, about an axis that it is not told of."""
    angle = np.linspace(0, math.tau, 40, endpoint=False)[:, None]
    depth = np.array([0, 0.7, 1, 0.7, 0])
    radius = 0.13 + 0.87 * depth + 0.04 * depth * np.cos(angle)
    across = radius * np.exp(1j * (angle - math.radians(27) * depth))
    x = np.broadcast_to(np.linspace(-0.35, 0.35, 5), across.shape)
    motion = measure(np.stack([x, 1.3 + across.real, across.imag - 0.2], axis=2))
    assert (motion.amplitude, motion.lag_deg, motion.breathing) == approx((1, 27, 0.08))


def measured(shape, rate, turns):
    """The motion over the last two of some turns."""
    cord, frames = cast(shape, rate), []
    for _ in range(turns * 240 // rate):
        cord = step(cord, rate)
        frames.append(cord.nodes)
        _, y, z = cord.nodes[24].tolist()
        assert abs(math.hypot(y - 1.02, z) / shape.amplitude - 1) < 0.03  # it only breathes
    return measure(frames[-2 * 240 // rate :])


def test_the_instrument_finds_the_steady_shape_in_the_moving_cord():
    """The stepper's errors are bounded from above only, so a better integrator passes."""
    shape = steady_shape(Rope(), 48)
    slow = measured(shape, 4, 5)
    assert slow.amplitude == approx(shape.amplitude, rel=0.0015)
    assert slow.lag_deg == approx(math.degrees(shape.lag), abs=0.6)
    assert abs(slow.profile - abs(shape.across)).max() < 0.0015
    assert measured(shape, 12, 8).lag_deg == approx(math.degrees(shape.lag), abs=3.8)
