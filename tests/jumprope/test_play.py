"""Jump Rope through its keys. The gate runs this often, so each test simulates as little cord as it can."""

import itertools
import math
from functools import cache

import pygame
import pytest
from pygame.event import Event
from pytest import approx

from games.jumprope.cues import Call
from games.jumprope.events import Foot
from games.jumprope.faults import Fault, Slip
from games.jumprope.heat import Phase
from games.jumprope.jumper import Rhythm
from games.jumprope.shape import steady_shape
from games.play.jumprope import app
from games.play.jumprope.captions import beat_phase, explanation, instruction
from games.play.jumprope.game import new_game
from tests.play.driver import PAUSE, SPACE, Scores, click, drive, finger, key, launch, listen
from tests.play.driver import sdl as sdl

LEAD_IN = 5.5
F, J, RESET = key(pygame.K_f), key(pygame.K_j), key(pygame.K_r)


@pytest.fixture(scope="module", autouse=True)
def one_solve_for_all_four_events():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("games.jumprope.heat.steady_shape", cache(steady_shape))
        yield


def ready(game=None, at=0, **judge):
    """Past the start sequence, `at` seconds into the heat, with the cord waiting overhead."""
    game = game or new_game()
    tick, heat = round(240 * at), game.heat
    heat = heat._replace(phase=Phase.READY, tick=tick, wait_until=tick + 240, script=())
    return game._replace(heat=heat._replace(judge=heat.judge._replace(**judge)))


def drag(right, down, to=(50, 100), buttons=(1, 0, 0)):
    return Event(pygame.MOUSEMOTION, pos=to, rel=(right, down), buttons=buttons)


def wheel(notches, sideways=0):
    return Event(pygame.MOUSEWHEEL, x=sideways, y=notches)


def test_neither_the_first_space_nor_a_second_is_a_false_start():
    heat = drive(new_game(), 0.2, F, J, 0.1, SPACE, 0.05, SPACE, 0.05).game.heat
    assert (heat.phase, heat.judge.false_start, heat.clock) == (Phase.LEAD_IN, False, approx(0.1 - LEAD_IN))


def test_a_key_before_the_tone_is_a_false_start():
    assert drive(new_game(), SPACE, 0.1, F).game.heat.judge.score == -10


def test_the_start_sequence_is_called_and_ends_in_a_tone():
    seen = drive(new_game(), SPACE, LEAD_IN - 0.1)
    assert [call.text for call in seen.game.calls][1:] == ["Judges ready?", "Athletes ready?", "Set"]
    assert (seen.game.call_out, seen.notes) == ("Set", [])
    seen = drive(seen.game, 0.1)
    assert (seen.game.heat.clock, seen.game.call_out, len(seen.notes)) == (0, "", 1)


def test_a_call_out_is_shown_for_a_moment():
    assert new_game().call_out == ""
    shown = [ready(at=at)._replace(calls=(Call(10, "10"),)).call_out for at in (10, 11.2, 11.25)]
    assert shown == ["10", "10", ""]


def in_event(number):
    return drive(new_game(), key(pygame.K_0 + number)).game


def test_the_player_is_told_what_to_do_until_the_rope_turns():
    for number, method in [
        (1, "Only the right foot counts"),
        (3, "That builds speed. Then jump high with Both"),
    ]:
        heat = in_event(number).heat._replace(rhythm=Rhythm(0, 0.3, 2))
        assert [instruction(heat._replace(phase=phase)) for phase in Phase] == [
            ("Press Space to start a heat", f"Left, Right, three keys a second. {method}"),
            ("Wait for the tone", "The dots meet on the beat"),
            ("Go! Left, Right, Left, Right", method),
            *[None] * 3,
        ]


def test_a_run_up_is_told_when_the_rope_is_fast_enough():
    heat = in_event(4).heat._replace(phase=Phase.TURNING)
    told = [instruction(heat._replace(rhythm=Rhythm(0, pace))) for pace in (0.35, 0.45)]
    assert told == [("Now jump high: Both", ""), ("Faster: Left, Right", "")]
    assert instruction(heat._replace(phase=Phase.FINISHED, rhythm=Rhythm(0, 0.35))) is None


def test_a_jumper_who_starts_again_after_a_miss_is_told_the_same_as_at_first():
    first = in_event(3).heat
    again = first._replace(
        judge=first.judge._replace(clicks=5, misses=1, false_start=True),
        tick=2400,
        slip=Slip(8, Fault.TOO_SLOW),
    )
    for phase, pace in itertools.product((Phase.READY, Phase.TURNING), (0.35, 0.6)):
        now = {"phase": phase, "rhythm": Rhythm(0, pace)}
        assert instruction(again._replace(**now)) == instruction(first._replace(**now)) is not None


def test_each_fault_is_named_with_its_remedy_for_long_enough_to_read():
    heat = ready(at=12.49).heat
    assert explanation(heat) is None
    assert [explanation(heat._replace(slip=Slip(10, fault))) for fault in Fault] == [
        ("Too fast", "Slow down to three keys a second"),
        ("Too slow", "The rope came before your key"),
        ("Off the beat", "Press as the two dots meet"),
        ("Wrong foot", "Left and Right in turn for speed, Both for a high jump"),
        ("Too few passes", "Build the rope's speed with Left, Right"),
    ]
    for fault in Fault:
        slipped = heat._replace(slip=Slip(10, fault))
        assert (
            explanation(slipped._replace(missed=True)).headline
            == f"Miss: {explanation(slipped).headline.lower()}"
        )
    assert explanation(ready(at=12.5).heat._replace(slip=Slip(10, Fault.TOO_FAST))) is None


def test_triples_that_never_began_say_so():
    triples = in_event(4)
    assert explanation(ready(triples).heat) is None
    said = [
        explanation(game.heat._replace(phase=Phase.FINISHED))
        for game in (ready(triples, misses=1), ready(triples, clicks=1), ready(in_event(3)))
    ]
    assert said == [("No triple under in time", "Build the rope's speed with Left, Right"), None, None]


def test_the_beat_shown_is_the_advised_one_until_the_cord_turns_and_then_the_jumpers():
    heat = ready(at=1.225).heat  # three and a half beats, at a little under three a second
    assert beat_phase(heat) == approx(0.5)
    assert beat_phase(drive(ready(at=1), F, 0.175).game.heat) == approx(0.5)
    turning = heat._replace(phase=Phase.TURNING, rhythm=Rhythm(1.075, 0.3, 3))
    assert beat_phase(turning) == approx(0.25)


def test_pause_stops_the_clock_and_the_keys():
    heat = drive(ready(), 0.1, PAUSE, 0.2, F, PAUSE, 0.1).game.heat
    assert (heat.clock, heat.hop) == (0.2, None)


def test_each_key_and_button_is_its_foot():
    presses = {
        Foot.LEFT: [F, key(pygame.K_LEFT), click(0, 174), click(33, 199)],
        Foot.BOTH: [SPACE, click(34, 180), click(66, 180)],
        Foot.RIGHT: [J, key(pygame.K_RIGHT), click(67, 180), finger(1, 1)],
        None: [key(pygame.K_g), click(50, 173)],
    }
    for foot, events in presses.items():
        hops = [drive(ready(), event).game.heat.hop for event in events]
        assert [hop and hop.foot for hop in hops] == [foot] * len(events)


def test_numbers_and_tabs_choose_the_event():
    numbers = [key(code) for code in (pygame.K_1, pygame.K_2, pygame.K_3, pygame.K_4)]
    tabs = [click(19, 0), click(20, 17), click(59, 9), click(79, 9)]
    for events in (numbers, tabs):
        chosen = [drive(ready(), event).game for event in events]
        assert [game.contest for game in chosen] == ["SRSS", "SRSE", "SRDR", "SRTU"]
        assert {game.heat.phase for game in chosen} == {Phase.IDLE}
    seen = drive(ready(), key(pygame.K_0), key(pygame.K_5), click(50, 18), click(80, 9))
    assert (seen.game.heat.phase, seen.switches.muted) == (Phase.READY, True)


def test_reset_keeps_the_event_and_the_view():
    before = drive(new_game(), key(pygame.K_3), wheel(1), SPACE, 0.1, F).game
    after = drive(before, RESET).game
    assert (after.contest, after.camera, after.call_out) == ("SRDR", before.camera, "")
    assert (after.heat.phase, after.heat.judge.score) == (Phase.IDLE, 0)


def test_one_speaker_gives_each_start_and_each_end_its_own_tone(monkeypatch):
    asked = drive(new_game(), SPACE).game
    last_call = asked._replace(heat=asked.heat._replace(tick=-1, script=asked.heat.script[4:]))
    notes = drive(last_call, 0.1).notes
    for number, code in [(4, "SRTU"), (1, "SRSS")]:
        seen = drive(ready(in_event(number), at=29.9), 0.3)
        assert (seen.game.contest, seen.game.final_score) == (code, 0)
        notes += seen.notes
    assert listen(monkeypatch, notes) == [
        (approx(578.3, abs=0.2), approx(0.35), square) for square in (True, False, True)
    ]


def test_the_score_is_recorded_after_deductions_when_the_heat_ends():
    scores = Scores()
    game = drive(ready(at=29.8, clicks=14, false_start=True), 0.1, scores=scores).game
    assert scores == {}
    assert drive(game, 0.1, scores=scores).best == 4
    assert scores == {"SRSS": 4}


def view(*events):
    return drive(new_game(), *events).game.camera


def test_the_view_opens_half_way_round_to_the_side_and_a_little_above():
    """So that the cord's width and its swing are foreshortened alike, and the floor is a quarter as deep as wide."""
    bearing, elevation, zoom = view()
    assert math.cos(math.radians(bearing)) == approx(math.sin(math.radians(bearing)))
    assert (math.sin(math.radians(elevation)), zoom) == (approx(0.25, abs=0.01), 1)


def test_a_drag_across_the_opening_window_goes_once_round_and_the_scene_follows_the_pointer():
    start = view()
    assert view(drag(960, 0, to=(5, 18))) == approx(start._replace(bearing=start.bearing - 360))
    assert view(drag(0, 80, to=(5, 173))) == approx(start._replace(elevation=start.elevation + 30))
    assert view(drag(9, 9, buttons=(0, 1, 1)), drag(9, 9, to=(5, 17)), drag(9, 9, to=(5, 174))) == start


def test_the_camera_goes_from_level_to_just_short_of_overhead_where_it_would_lose_which_way_is_up():
    assert view(drag(0, -999)).elevation == 0
    assert 89 <= view(drag(0, 999)).elevation < 90


def test_the_wheel_zooms_smoothly_and_reversibly():
    assert 1.05 < view(wheel(1)).zoom < 1.2
    assert view(wheel(3), wheel(-1), wheel(-2)).zoom == approx(1)
    widest, closest = (view(wheel(notches)).zoom for notches in (-99, 99))
    assert widest < 0.7 and closest > 1.4


def test_only_the_wheels_vertical_notches_count():
    assert view(wheel(0, sideways=1), wheel(0, sideways=-3)) == view()
    assert view(wheel(1, sideways=2)) == view(wheel(1))


def test_the_command_opens_an_idle_speed_sprint(monkeypatch, tmp_path):
    shown = []
    monkeypatch.setattr(
        app, "draw", lambda _, game, *__: shown.append((pygame.display.get_caption()[0], game))
    )
    launch(app.main, monkeypatch, tmp_path, 0.1)
    [(title, game)] = shown
    assert (title, game.contest, game.heat.phase) == ("Jump Rope", "SRSS", Phase.IDLE)


def test_good_timing_scores_the_right_foot():
    judge = drive(ready(), F, 0.3, J, 0.32).game.heat.judge
    assert (judge.misses, judge.score) == (0, 1)


def test_a_missed_triple_ends_the_run_and_is_shown_as_a_miss():
    game = drive(ready(in_event(4), clicks=3), 1.45).game
    assert (game.final_score, explanation(game.heat).headline) == (3, "Miss: too slow")
