"""Jump Rope through its keys. The gate runs this often, so each test simulates as little cord as it can."""

import pygame
import pytest
from pygame.event import Event
from pytest import approx

from games.jumprope.cues import Call
from games.jumprope.events import Foot
from games.jumprope.heat import Phase
from games.play.jumprope import app
from games.play.jumprope.game import new_game
from tests.play.driver import PAUSE, SPACE, Scores, click, drive, finger, key, launch, listen
from tests.play.driver import sdl as sdl

LEAD_IN = 5.5
F, J, RESET = key(pygame.K_f), key(pygame.K_j), key(pygame.K_r)


def ready(game=None, at=0, **judge):
    """Past the start sequence, `at` seconds into the heat, with the cord waiting overhead."""
    game = game or new_game()
    tick, heat = round(240 * at), game.heat
    heat = heat._replace(phase=Phase.READY, tick=tick, wait_until=tick + 240, script=())
    return game._replace(heat=heat._replace(judge=heat.judge._replace(**judge)))


def drag(right, down, to=(50, 100), buttons=(1, 0, 0)):
    return Event(pygame.MOUSEMOTION, pos=to, rel=(right, down), buttons=buttons)


def wheel(notches):
    return Event(pygame.MOUSEWHEEL, y=notches)


def test_the_first_key_is_not_a_false_start():
    heat = drive(new_game(), 0.2, F, J, 0.1, SPACE, 0.1).game.heat
    assert (heat.phase, heat.judge.false_start, heat.clock) == (Phase.LEAD_IN, False, approx(0.1 - LEAD_IN))


def test_a_key_before_the_tone_is_a_false_start():
    assert drive(new_game(), SPACE, 0.1, F).game.heat.judge.score == -10


def test_the_start_sequence_is_called_and_ends_in_the_rulebooks_tone(monkeypatch):
    seen = drive(new_game(), SPACE, LEAD_IN - 0.1)
    assert [call.text for call in seen.game.calls][1:] == ["Judges ready?", "Athletes ready?", "Set"]
    assert (seen.game.call_out, seen.notes) == ("Set", [])
    seen = drive(seen.game, 0.1)
    assert (seen.game.heat.clock, seen.game.call_out) == (0, "")
    [tone] = listen(monkeypatch, seen.notes)
    assert tone == (approx(578.3, abs=0.2), approx(0.35), True)


def test_a_call_out_is_shown_for_a_moment():
    assert new_game().call_out == ""
    shown = [ready(at=at)._replace(calls=(Call(10, "10"),)).call_out for at in (10, 11.2, 11.25)]
    assert shown == ["10", "10", ""]


def test_a_jumper_who_does_nothing_misses():
    judge = drive(ready(), 1.5).game.heat.judge
    assert (judge.misses, judge.score) == (1, 0)


def test_good_timing_scores_each_right_foot():
    judge = drive(ready(), F, 0.3, J, 0.3, F, 0.3, J, 0.3).game.heat.judge
    assert (judge.misses, judge.score) == (0, 2)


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
        assert [drive(ready(), event).game.heat.next_foot for event in events] == [foot] * len(events)


def test_numbers_and_tabs_choose_the_event():
    numbers = [key(code) for code in (pygame.K_1, pygame.K_2, pygame.K_3, pygame.K_4)]
    tabs = [click(24, 0), click(25, 17), click(74, 9), click(75, 9)]
    for events in (numbers, tabs):
        chosen = [drive(ready(), event).game for event in events]
        assert [game.contest for game in chosen] == ["SRSS", "SRSE", "SRDR", "SRTU"]
        assert {game.heat.phase for game in chosen} == {Phase.IDLE}
    assert drive(ready(), key(pygame.K_0), key(pygame.K_5), click(50, 18)).game.heat.phase == Phase.READY


def test_reset_keeps_the_event_and_the_view():
    before = drive(new_game(), key(pygame.K_3), wheel(1), SPACE, 0.1, F).game
    after = drive(before, RESET).game
    assert (after.contest, after.camera, after.call_out) == ("SRDR", before.camera, "")
    assert (after.heat.phase, after.heat.judge.score) == (Phase.IDLE, 0)


@pytest.mark.parametrize(
    ("number", "code", "square"), [(pygame.K_1, "SRSS", True), (pygame.K_4, "SRTU", False)]
)
def test_a_heat_ends_with_its_tone(number, code, square, monkeypatch):
    seen = drive(ready(drive(new_game(), key(number)).game, at=29.9), 0.3)
    assert (seen.game.contest, seen.game.final_score) == (code, 0)
    [tone] = listen(monkeypatch, seen.notes)
    assert tone == (approx(578.3, abs=0.2), approx(0.35), square)


def test_the_score_is_recorded_after_deductions_when_the_heat_ends():
    scores = Scores()
    game = drive(ready(at=29.8, clicks=14, false_start=True), 0.1, scores=scores).game
    assert scores == {}
    assert drive(game, 0.1, scores=scores).best == 4
    assert scores == {"SRSS": 4}


def test_a_drag_on_the_picture_turns_the_scene_with_the_pointer():
    assert new_game().camera == (35, 16, 1)
    assert drive(new_game(), drag(10, 0, to=(5, 18)), drag(0, 5, to=(5, 173))).game.camera == (31, 18, 1)
    elsewhere = drag(9, 9, buttons=(0, 1, 1)), drag(9, 9, to=(5, 17)), drag(9, 9, to=(5, 174))
    assert drive(new_game(), *elsewhere).game.camera == new_game().camera


def test_the_camera_stays_between_level_and_nearly_overhead():
    assert [drive(new_game(), drag(0, down)).game.camera.elevation for down in (-999, 999)] == [0, 80]


def test_the_wheel_zooms_a_tenth_a_notch_from_half_to_double():
    zooms = [drive(new_game(), wheel(1), wheel(notches)).game.camera.zoom for notches in (-99, -1, 2, 99)]
    assert zooms == approx([0.5, 1, 1.331, 2])


def test_the_command_opens_an_idle_speed_sprint(monkeypatch, tmp_path):
    shown = []
    monkeypatch.setattr(
        app, "draw", lambda _, game, *__: shown.append((pygame.display.get_caption()[0], game))
    )
    launch(app.main, monkeypatch, tmp_path, 0.1)
    [(title, game)] = shown
    assert (title, game.contest, game.heat.phase) == ("Jump Rope", "SRSS", Phase.IDLE)
