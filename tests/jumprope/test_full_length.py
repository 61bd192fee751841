"""Whole heats and long runs of the cord. They are too slow to run against every mutant."""

import math
import random

import numpy as np
import pytest
from pytest import approx

from games.jumprope.cord import cast, step
from games.jumprope.cues import Call, Tone, Wave
from games.jumprope.events import EVENTS, Foot
from games.jumprope.feet import passed_under
from games.jumprope.heat import Phase, new_heat, press
from games.jumprope.jumper import follow
from games.jumprope.rope import Rope
from games.jumprope.shape import steady_shape
from tests.jumprope.players import frames, play, steady_keys


def asked(code):
    return press(new_heat(code), Foot.BOTH)


def jumped(code, seconds, period, **style):
    """A heat from the key that asks for it to `seconds` after the tone."""
    heat = asked(code)
    return play(heat, seconds - heat.clock, steady_keys(heat.judge.event, period, start=0.25, **style))


@pytest.mark.parametrize(
    ("code", "period", "keys_a_point"), [("SRSS", 0.33, 2), ("SRSE", 0.4, 2), ("SRDR", 0.5, 1)]
)
def test_a_steady_jumper_scores_nearly_every_jump_of_a_whole_heat(code, period, keys_a_point):
    heat = jumped(code, 200, period)
    assert (heat.phase, heat.clock, heat.judge.misses) == (Phase.FINISHED, heat.judge.event.duration, 0)
    assert heat.judge.score == approx(heat.clock / period / keys_a_point - 1, abs=1.5)


def test_a_run_of_triples_goes_on_past_thirty_seconds_and_ends_when_the_keys_stop():
    heat = asked("SRTU")
    heat = play(heat, 60, [(0.25 + 0.6 * key, Foot.BOTH) for key in range(60)])
    assert (heat.phase, heat.judge.score, heat.judge.misses) == (Phase.FINISHED, 58, 1)


@pytest.mark.parametrize(
    ("code", "period"),
    [("SRSS", period) for period in (0.25, 0.3, 0.4, 0.5, 0.6, 0.8)]
    + [("SRDR", period) for period in (0.35, 0.6, 0.8)]
    + [("SRTU", period) for period in (0.45, 0.8)],
)
def test_every_documented_cadence_works_without_watching_the_rope(code, period):
    judge = jumped(code, 6, period).judge
    assert judge.misses == 0
    assert judge.score >= 3


@pytest.mark.parametrize(
    ("code", "period", "least"), [("SRSS", 0.33, 38), ("SRDR", 0.55, 45), ("SRTU", 0.65, 10)]
)
def test_a_human_wobble_of_five_percent_still_scores_well(code, period, least):
    assert jumped(code, 30, period, wobble=0.05, seed=1).judge.score >= least


@pytest.mark.parametrize("event", EVENTS, ids=lambda event: event.code)
def test_a_jumper_who_stands_still_misses_again_and_again(event):
    judge = play(asked(event.code), 35.5).judge
    assert judge.score == 0
    assert judge.misses >= 10


def test_a_whole_sprint_is_heard_in_order_and_on_time():
    heard = [(heat.clock, cue) for heat, cues in frames(asked("SRSS"), 40) for cue in cues]
    assert [cue for _, cue in heard[4:]] == [
        Tone(0, Wave.SQUARE),
        Call(10, "10"),
        Call(20, "20"),
        Tone(30, Wave.SQUARE),
    ]
    assert all(0 <= clock - cue.time < 0.017 for clock, cue in heard)


def test_the_frame_rate_does_not_change_the_heat():
    keys = [(0.2 + 0.4 * key, [Foot.LEFT, Foot.RIGHT][key % 2]) for key in range(8)]
    keys = [(time - 1e-6, foot) for time, foot in keys]  # each on a frame at every rate
    smooth, jerky = (play(asked("SRSS"), 8.5, keys, dt) for dt in (1 / 120, 0.1))
    assert smooth.judge == jerky.judge
    assert np.array_equal(smooth.cord.nodes, jerky.cord.nodes)


@pytest.mark.parametrize("event", EVENTS[1:], ids=lambda event: event.code)
def test_wild_keys_neither_stretch_the_cord_nor_sink_anything_through_the_floor(event):
    chance = random.Random(0)
    times = np.cumsum([chance.expovariate(4) for _ in range(200)])
    for heat, _ in frames(asked(event.code), 35, [(time, chance.choice(list(Foot))) for time in times]):
        assert heat.soles >= 0
        assert heat.cord.nodes[:, 1].min() >= 0
        assert np.linalg.norm(np.diff(heat.cord.nodes, axis=0), axis=1).max() < 1.0002 * 2 / 48


@pytest.mark.parametrize(("haste", "keeps_up"), [(1, True), (2, False)])
def test_the_cord_keeps_up_with_the_fastest_spin_up_allowed_but_not_with_twice_that(haste, keeps_up):
    cord, passes = cast(steady_shape(Rope(), 48), 1.2), 0
    for _ in range(5 * 240):
        cord = step(cord, cord.rate + haste * (follow(cord.rate, 12) - cord.rate))
        passes += passed_under(cord)
    assert (abs(passes - cord.angle / math.tau) < 1) == keeps_up


@pytest.mark.parametrize("span", [0.3, 0.7, 1.2, 1.9])
def test_the_steady_solver_never_returns_the_second_root(span):
    lags = [steady_shape(Rope(span=span, drive_radius=radius), 48).lag for radius in (0.3, 0.13, 0.08, 0.06)]
    assert 0 < lags[0] < lags[1] < lags[2] < lags[3] < math.pi / 2
