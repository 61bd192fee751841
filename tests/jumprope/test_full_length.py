"""Whole heats and long runs of the cord. They are too slow to run against every mutant."""

import itertools
import math
import random
from statistics import median

import numpy as np
import pytest
from pytest import approx

from games.jumprope.cord import cast, step
from games.jumprope.events import EVENTS, Foot
from games.jumprope.faults import Fault
from games.jumprope.feet import passed_under
from games.jumprope.heat import Phase, new_heat, press
from games.jumprope.jumper import Rhythm, follow
from games.jumprope.parameters import ADVISED_PACE
from games.jumprope.rope import Rope
from games.jumprope.shape import steady_shape
from tests.jumprope.athlete import Hall
from tests.jumprope.cords import Refereed, Strings
from tests.jumprope.machine import Jumper
from tests.jumprope.notation import NOTATION, TOKENS, assert_judges_agree
from tests.jumprope.players import frames, person, play, steady_keys
from tests.machines import at_each_effort, explore
from tests.play.driver import sdl as sdl


def asked(code):
    return press(new_heat(code), Foot.BOTH)


def jumped(code, seconds, pace):
    """A heat from the key that asks for it to `seconds` after the tone."""
    heat = asked(code)
    return play(heat, seconds - heat.clock, steady_keys(heat.judge.event, pace, start=0.25))


@pytest.mark.long
@pytest.mark.parametrize("code", TOKENS)
def test_the_judges_agree_on_every_sequence_of_up_to_five_tokens(code):
    for length in range(6):
        for tokens in itertools.product(TOKENS[code], repeat=length):
            assert_judges_agree(code, tokens)


@pytest.mark.long
@pytest.mark.parametrize("code", [*TOKENS, "SRSE"])
def test_the_judges_agree_on_any_three_tokens_however_foreign_to_the_event(code):
    for length in range(4):
        for tokens in itertools.product(NOTATION, repeat=length):
            assert_judges_agree(code, tokens)


@at_each_effort
def test_the_model_agrees_over_the_simulated_cord_as_the_referee_sees_it(sdl, tmp_path, effort):
    hall = Hall(Strings(), Refereed.of, [Rope(), Rope(length=2.2, axis_height=1.1, weighting=0.4)])
    seen = [("turning", "clicks"), ("turning", "misses"), ("finished", "clicks")]
    explore(Jumper, tmp_path, hall, examples=6 * effort, steps=12, must_reach=seen)


@pytest.mark.long
@pytest.mark.parametrize(
    ("code", "pace", "seconds_a_point", "run_up"),
    [("SRSS", 0.33, 0.66, 0.5), ("SRSE", 0.4, 0.8, 0.5), ("SRDR", 0.35, 0.525, 2.5)],
)
def test_a_steady_jumper_scores_nearly_every_jump_of_a_whole_heat(code, pace, seconds_a_point, run_up):
    heat = jumped(code, 200, pace)
    assert (heat.phase, heat.clock, heat.judge.misses) == (Phase.FINISHED, heat.judge.event.duration, 0)
    assert heat.judge.score == approx((heat.clock - run_up) / seconds_a_point, abs=1)


def test_a_run_of_triples_goes_on_past_thirty_seconds_and_ends_when_the_keys_stop():
    heat = asked("SRTU")
    heat = play(heat, 60, itertools.islice(steady_keys(heat.judge.event, 0.35, 0.25, run_up=4), 4 + 50))
    assert (heat.phase, heat.judge.score, heat.slip.fault) == (Phase.FINISHED, 50, Fault.TOO_SLOW)


@pytest.mark.parametrize(
    ("code", "pace"),
    [("SRSS", pace) for pace in (0.25, 0.3, 0.4, 0.5, 0.6, 0.8)]
    + [("SRDR", pace) for pace in (0.25, 0.35, 0.49)]
    + [("SRTU", pace) for pace in (0.25, 0.37)],
)
def test_every_documented_pace_works_without_watching_the_rope(code, pace):
    heat = jumped(code, 6, pace)
    assert heat.slip is None
    assert heat.judge.score >= 3


@pytest.mark.parametrize(
    ("code", "pace", "fault"),
    [
        ("SRSS", 0.2, Fault.TOO_FAST),
        ("SRSS", 1, Fault.TOO_SLOW),
        ("SRDR", 0.55, Fault.TOO_FEW_PASSES),
        ("SRTU", 0.4, Fault.TOO_FEW_PASSES),
    ],
)
def test_flawless_keys_at_another_pace_are_told_why_they_fail(code, pace, fault):
    heat = asked(code)
    heats = [state for state, _ in frames(heat, 11.5, steady_keys(heat.judge.event, pace, start=0.25))]
    assert heats[-1].judge.score <= 1
    assert next(state.slip for state in heats if state.slip).fault == fault


def test_slow_keys_on_both_feet_never_build_the_speed_for_a_triple():
    heat = play(asked("SRTU"), 12, [(0.25 + 0.7 * key, Foot.BOTH) for key in range(10)])
    assert (heat.judge.score, heat.judge.misses, heat.slip.fault) == (0, 0, Fault.TOO_FEW_PASSES)


@pytest.mark.long
@pytest.mark.parametrize("code", ["SRSS", "SRDR", "SRTU"])
def test_the_advised_pace_forgives_30_ms_of_jitter(code):
    ready = play(asked(code), 5.5)
    judges = [person(ready, ADVISED_PACE, 0.03, seed).judge for seed in range(20)]
    assert median(judge.misses for judge in judges) <= 2
    assert median(judge.score for judge in judges) >= 15


@pytest.mark.parametrize("event", EVENTS, ids=lambda event: event.code)
def test_a_jumper_who_stands_still_misses_again_and_again(event):
    judge = play(asked(event.code), 35.5).judge
    assert judge.score == 0
    assert judge.misses >= 10


def test_a_new_tempo_is_taken_up_within_ten_keys_but_not_within_three():
    rhythm, errors = Rhythm(0, 0.4), []
    for key in range(1, 20):
        rhythm = rhythm.after_key(0.33 * key)
        errors.append(abs(rhythm.pace / 0.33 - 1))
    assert errors[2] > 0.05 and max(errors[9:]) < 0.02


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
