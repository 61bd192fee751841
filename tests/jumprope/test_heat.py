"""The heat and its jumper. Tests start from a state built just before the moment that they are about."""

import itertools
import math

import pytest
from pytest import approx

from games.jumprope.cues import Call, Tone, Wave
from games.jumprope.events import Foot, find_event
from games.jumprope.heat import Phase, advance, new_heat, press
from games.jumprope.judge import Judge
from games.jumprope.jumper import Hop, Rhythm, first_rhythm, follow
from tests.jumprope.players import frames, play, steady_keys
from tests.jumprope.support import refused

DT = 1 / 240


@pytest.fixture(scope="module")
def idle():
    return new_heat("SRSS")


@pytest.fixture(scope="module")
def ready(idle):
    """Just after the start tone."""
    return substep(press(idle, Foot.BOTH)._replace(tick=-1, script=()))


def substep(heat):
    return advance(heat, DT)[0]


def in_event(heat, code):
    return heat._replace(judge=Judge(find_event(code)))


def cast_by(heat, foot, period):
    """The heat as the second of two keys, `period` apart, casts the cord."""
    return press(heat._replace(rhythm=Rhythm(heat.clock - period, 1, 1)), foot)


def test_a_hop_is_ballistic():
    hop = Hop(Foot.BOTH, takeoff=2, landing=2.4)
    assert [hop.height(time) for time in (2, 2.2, 2.4)] == approx([0, 9.81 * 0.4**2 / 8, 0])


def test_a_hop_fills_most_of_a_beat_but_no_more_than_its_passes_need():
    assert Rhythm(5, 0.3, 1).landing == approx(5 + 0.95 * 0.3)
    assert Rhythm(5, 0.7, 1).landing == approx(5.4)
    assert Rhythm(5, 0.7, 2).landing == approx(5 + 0.95 * 0.7)


def test_each_key_moves_the_cadence_three_tenths_of_the_way():
    assert Rhythm(5, 0.4, 2).after_key(5.5, 3) == approx((5.5, 0.43, 3))


def test_a_pause_or_a_stutter_counts_as_the_slowest_or_fastest_hop():
    assert Rhythm(5, 0.8, 1).after_key(60, 1).period == approx(0.8)
    assert first_rhythm(5, 0, 1) == (5, 0.15, 1)


def test_the_hands_keep_to_the_rates_that_the_cord_can_turn_at():
    assert Rhythm(0, 0.5, 2).rate == 4
    assert Rhythm(0, 0.15, 3).rate == 12
    assert Rhythm(0, 0.8, 1).wanted_rate(0.2, 0.7 * math.tau) == 1.2


def test_the_hands_steer_the_passes_to_the_top_of_the_hop():
    single, double = Rhythm(5, 0.5, 1), Rhythm(5, 0.4, 2)
    assert single.wanted_rate(5.2, math.pi) == approx(2)
    assert double.wanted_rate(5.19 - 0.1, 7 * math.pi) == approx(5)
    assert single.wanted_rate(5.2, 1.1 * math.tau) == approx(2 + 2 * 0.4)
    assert single.wanted_rate(5.2, 0.6 * math.tau) == approx(2 - 2 * 0.1)


def test_the_rate_lags_by_a_tenth_of_a_second_and_never_changes_fast_enough_to_stall():
    assert (follow(3, 3.1) - 3) / DT == approx(1)
    assert (follow(3, 12) - 3) / DT == approx(0.5 * 9)
    assert (follow(3, 1.2) - 3) / DT == approx(-0.5 * 9)


def test_a_heat_is_idle_until_both_feet_ask(idle):
    assert (idle.phase, idle.clock, idle.soles, idle.cord.rate) == (Phase.IDLE, -5.5, 0, 0)
    assert (idle.rhythm, idle.hop, idle.next_foot) == (None, None, None)
    assert idle.cord.nodes.shape == (49, 3)
    later, cues = advance(press(press(idle, Foot.LEFT), Foot.RIGHT), 0.1)
    assert (later.phase, later.clock, cues) == (Phase.IDLE, -5.5, [])


def test_the_key_that_starts_a_heat_is_no_false_start_but_the_next_is(idle):
    asked = press(idle, Foot.BOTH)
    assert (asked.phase, asked.judge.score) == (Phase.LEAD_IN, 0)
    early = press(press(asked, Foot.LEFT), Foot.BOTH)
    assert (early.phase, early.judge.score) == (Phase.LEAD_IN, -10)


def test_bad_input_is_refused(idle):
    for dt in (-0.01, math.nan, math.inf):
        with refused(f"dt must be finite and not negative, not {dt}"):
            advance(idle, dt)
    with refused("'elbow' is not a valid Foot"):
        press(idle, "elbow")


def test_a_frame_simulates_a_tenth_of_a_second_at_most(idle):
    assert advance(press(idle, Foot.BOTH), 60)[0].clock == approx(-5.4)


def test_frames_shorter_than_a_substep_add_up(idle):
    assert play(press(idle, Foot.BOTH), 0.05, dt=0.001).clock == approx(-5.45)


def test_the_lead_in_is_heard_on_time_and_the_tone_starts_the_heat(idle):
    asked = press(idle, Foot.BOTH)
    assert advance(asked, 0.1)[1] == [Call(-5.5, "Speed Sprint, 30 seconds")]
    before, cues = advance(asked._replace(tick=-2, script=asked.script[4:]), DT)
    assert (before.phase, cues) == (Phase.LEAD_IN, [])
    started, cues = advance(before, DT)
    assert (started.phase, started.clock, cues) == (Phase.READY, 0, [Tone(0, Wave.SQUARE)])
    assert started.script == (Call(10, "10"), Call(20, "20"))


def test_the_first_key_is_a_bounce_and_the_second_casts_the_cord_at_their_cadence(ready):
    bouncing = play(press(ready, Foot.LEFT), 0.05)
    assert (bouncing.phase, bouncing.cord.rate, bouncing.hop.foot) == (Phase.READY, 0, Foot.LEFT)
    assert 0.01 < bouncing.soles < 0.03
    turning = press(play(bouncing, 0.35), Foot.RIGHT)
    assert (turning.phase, turning.cord.rate) == (Phase.TURNING, approx(2.5))
    assert (turning.soles, turning.judge.score) == (0, 0)


def test_the_cord_waits_a_second_for_a_key_and_then_turns_slowly(ready):
    late_key = press(ready._replace(tick=200), Foot.LEFT)
    for heat, due in [(ready, 240), (late_key, 440)]:
        waiting = substep(heat._replace(tick=due - 2))
        assert waiting.phase == Phase.READY
        turning = substep(waiting)
        assert (turning.phase, turning.cord.rate) == (Phase.TURNING, 1.25)


def test_a_key_in_mid_air_waits_for_the_landing(ready):
    heat = cast_by(ready, Foot.RIGHT, 0.4)._replace(hop=Hop(Foot.RIGHT, -0.3, 2 / 240, 1), next_foot=None)
    heat = substep(press(heat, Foot.LEFT))
    assert (heat.hop.foot, heat.judge.clicks) == (Foot.RIGHT, 0)
    heat = substep(heat)
    assert (heat.hop, heat.judge.clicks) == (None, 1)
    heat = substep(heat)
    assert (heat.hop.foot, heat.hop.passes, heat.soles, heat.next_foot) == (Foot.LEFT, 0, 0, None)


def test_the_stop_tone_ends_the_heat_and_a_jump_still_in_the_air_is_lost(ready):
    heat = cast_by(ready._replace(tick=30 * 240 - 3), Foot.RIGHT, 0.4)
    over, cues = advance(heat._replace(hop=Hop(Foot.RIGHT, 29.7, 30.01, 1)), 0.1)
    assert (over.phase, over.clock, cues) == (Phase.FINISHED, 30, [Tone(30, Wave.SQUARE)])
    later, cues = advance(press(over, Foot.BOTH), 0.1)
    assert (later.phase, later.clock, later.soles, later.judge.score, cues) == (Phase.FINISHED, 30, 0, 0, [])


@pytest.fixture(scope="module")
def about_to_trip(ready):
    """A standing jumper, with the cord one substep from the feet."""
    heat = cast_by(ready, Foot.RIGHT, 0.25)._replace(next_foot=None)
    states = [heat, *(state for state, _ in frames(heat, 0.15, dt=DT))]
    return next(state for state, after in itertools.pairwise(states) if after.judge.misses)


def test_a_miss_comes_when_the_cord_reaches_the_feet(about_to_trip):
    assert about_to_trip.cord.nodes[24, 2] > 0.1
    stopped = substep(about_to_trip)
    assert stopped.cord.nodes[:, 2].min(initial=1, where=stopped.cord.nodes[:, 1] < 0.1) <= 0.1
    assert (stopped.phase, stopped.judge.misses, stopped.judge.clicks) == (Phase.STOPPED, 1, 0)


def test_a_miss_stops_play_for_1_2_seconds_and_then_the_cord_is_ready_again(about_to_trip):
    stopped = substep(about_to_trip)
    waiting = substep(press(stopped, Foot.LEFT)._replace(tick=stopped.tick + 286))
    assert (waiting.phase, waiting.hop, waiting.next_foot) == (Phase.STOPPED, None, None)
    resumed = substep(waiting)
    assert (resumed.phase, resumed.cord.rate) == (Phase.READY, 0)
    assert resumed.cord.nodes[24, 1] > 2
    assert press(resumed, Foot.LEFT).phase == Phase.READY


def test_a_jump_caught_on_its_last_pass_is_clicked_and_owed(about_to_trip):
    now = about_to_trip.clock
    for code, foot, passes in [("SRSS", Foot.RIGHT, 0), ("SRDR", Foot.BOTH, 1)]:
        low = Hop(foot, now, now + 0.05, passes)
        stopped = substep(in_event(about_to_trip, code)._replace(hop=low, next_foot=Foot.LEFT))
        assert (stopped.judge.clicks, stopped.judge.score) == (1, 0)
        assert (stopped.hop, stopped.next_foot) == (None, None)


def test_a_miss_ends_a_run_of_triples(about_to_trip):
    judge = Judge(find_event("SRTU"), clicks=4)
    over, cues = advance(about_to_trip._replace(judge=judge), 0.1)
    assert (over.phase, over.judge.score, cues) == (Phase.FINISHED, 4, [Tone(over.clock, Wave.SINE)])


def test_a_jumper_in_time_scores_a_double_under(ready):
    heat = play(cast_by(in_event(ready, "SRDR"), Foot.BOTH, 0.35), 0.35)
    assert (heat.judge.score, heat.judge.misses) == (1, 0)


def test_a_jumper_who_stands_still_misses(ready):
    assert play(ready._replace(tick=239), 0.45).judge.misses == 1


def test_a_jumper_in_time_scores_in_both_speed_events(ready):
    for code, period, seconds, score in [("SRSS", 0.25, 1, 2), ("SRSE", 0.25, 0.5, 1)]:
        heat = in_event(ready, code)
        heat = play(heat, seconds, steady_keys(heat.judge.event, period))
        assert (heat.judge.score, heat.judge.misses) == (score, 0)


def test_triples_need_the_speed_built_first(ready):
    heat = play(cast_by(in_event(ready, "SRTU"), Foot.BOTH, 0.45), 0.45)
    assert (heat.judge.score, heat.cord.rate) == (0, approx(2 / 0.45, rel=0.05))
    heat = play(press(heat, Foot.BOTH), 0.05)
    assert heat.cord.rate < 2.4 / 0.45
    heat = play(heat, 0.4)
    assert (heat.judge.score, heat.judge.misses) == (1, 0)
