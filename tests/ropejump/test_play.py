"""Rope Jump through its keys, and the loop that both games share. The first rope arrives at 1/0.9 s."""

from itertools import product
from typing import NamedTuple

import pygame
import pytest
from pygame.event import Event
from pytest import approx

from games.play.ropejump import app
from games.play.ropejump.captions import announcement, hint, praise
from games.play.ropejump.game import Game, new_game
from games.play.ropejump.sound import notes_for
from games.ropejump import Pass, Run
from tests.play.driver import MUTE, PAUSE, SPACE, Scores, click, drive, finger, key, launch, listen
from tests.play.driver import sdl as sdl
from tests.ropejump.players import BEATS

TURN = 1 / 0.9
ON_THE_BEAT = TURN - 0.14  # puts the top of the hop on the rope
ESCAPE = key(pygame.K_ESCAPE)
LEAVE = Event(pygame.WINDOWFOCUSLOST)


def under_way(cleared=0, due=0.14):
    return Game(Run(due=due, cleared=cleared), started=True)


def test_the_rope_waits_for_the_first_key():
    game, switches, *_ = drive(new_game(), 2, frame=1)
    assert (game.started, switches) == (False, (False, False))
    assert (game.run.time, game.run.over) == (0, False)


def test_the_first_key_starts_the_rope_and_is_not_a_hop():
    run = drive(new_game(), SPACE, 0.1).game.run
    assert run.time == approx(0.1)
    assert run.jumper.latest.landing < 0


def test_a_jumper_who_does_nothing_trips_on_the_first_rope():
    run = drive(new_game(), SPACE, 1.2).game.run
    assert (run.over, run.score, run.time) == (True, 0, approx(TURN))


@pytest.mark.parametrize("hz", [10, 60])
def test_good_timing_scores_at_any_frame_rate(hz):
    run = drive(new_game(), SPACE, ON_THE_BEAT, SPACE, TURN, SPACE, 0.2, frame=1 / hz).game.run
    assert (run.cleared, run.perfect, run.over) == (2, 2, False)


def test_a_press_counts_at_the_frame_that_was_on_screen():
    assert drive(under_way(due=0.05), SPACE, 0.1).game.run.cleared == 1


def test_space_a_click_and_a_finger_each_hop_once():
    one_touch = finger(0.5, 0.5), click(50, 100, touch=True)
    one_click = click(0, 18), finger(0, 0.09, touch_id=-1)
    for events in [(SPACE,), one_touch, one_click, (click(20, 0),), (click(79, 0),)]:
        hop = drive(under_way(), *events).game.run.jumper.latest
        assert (hop.start, hop.high) == (0, False)


def idle_events():
    """Other keys and buttons, releases, and what a window manager sends."""
    yield from (key(pygame.K_a), Event(pygame.KEYUP, key=pygame.K_SPACE), click(5, 5, pygame.BUTTON_RIGHT))
    yield from map(Event, (pygame.MOUSEBUTTONUP, pygame.FINGERUP, pygame.MOUSEMOTION, pygame.MOUSEWHEEL))
    yield from map(Event, (pygame.WINDOWENTER, pygame.WINDOWLEAVE, pygame.WINDOWMOVED, pygame.WINDOWEXPOSED))
    yield from map(Event, (pygame.WINDOWRESTORED, pygame.WINDOWFOCUSGAINED))


def test_nothing_else_hops_pauses_or_mutes():
    assert drive(under_way(), *idle_events())[:2] == (under_way(), (False, False))


@pytest.mark.parametrize("between", [(), (0.1,)], ids=["in one frame", "a frame apart"])
def test_a_double_tap_holds_both_ropes_of_a_pair(between):
    run = drive(under_way(cleared=92, due=0.12), SPACE, *between, SPACE, 0.5).game.run
    assert (run.cleared, run.over) == (94, False)


def test_every_frame_is_put_on_the_screen(monkeypatch):
    flips = []
    monkeypatch.setattr(pygame.display, "flip", lambda: flips.append(None))
    drive(new_game(), 0.1, PAUSE, 0.1)
    assert len(flips) == 3  # with the driver's closing frame


def test_a_stalled_frame_slows_the_rope():
    assert drive(new_game(), SPACE, 5, frame=5).game.run.time == 0.125


def test_pause_stops_the_clock_whatever_else_befalls_the_window():
    for pause in (PAUSE, ESCAPE, LEAVE):
        seen = drive(under_way(), 0.1, pause, LEAVE, *idle_events(), 0.3)
        assert seen.switches == (True, False)
        assert seen.game.run.time == 0.1


def test_two_events_in_one_frame_do_what_they_do_in_two():
    for first, second in product((SPACE, PAUSE, MUTE, LEAVE), (SPACE, PAUSE)):
        assert drive(under_way(), first, second) == drive(under_way(), first, 0, second)


def test_the_press_that_ends_a_pause_is_not_a_hop():
    for resume in (PAUSE, ESCAPE, SPACE, click(5, 50)):
        seen = drive(under_way(), PAUSE, 0.1, resume, 0.1)
        assert seen.switches == (False, False)
        assert seen.game.run == under_way().run._replace(time=0.1)


def test_mute_silences_the_passes_until_it_is_pressed_again():
    muted = drive(under_way(), MUTE, SPACE, 0.2)
    assert (muted.switches, muted.notes, muted.game.run.cleared) == ((False, True), [], 1)
    assert drive(under_way(), MUTE, MUTE, SPACE, 0.2).notes


def test_the_sound_switch_mutes_and_neither_hops_nor_starts_a_run_nor_ends_a_pause():
    for game in (under_way(), new_game()):
        seen = drive(game, click(80, 17))
        assert (seen.switches, seen.game) == ((False, True), game)
    assert drive(under_way(), MUTE, PAUSE, finger(1, 0)).switches == (True, False)


def test_r_and_the_restart_button_start_a_new_run_at_any_time():
    fresh = drive(new_game(), SPACE).game
    for game in (under_way(cleared=5), drive(under_way(cleared=5), 0.2).game):
        for restart in (key(pygame.K_r), click(19, 17)):
            assert drive(game, restart).game == fresh
            assert drive(game, MUTE, PAUSE, restart)[:2] == (fresh, (False, True))


def test_a_press_restarts_half_a_second_after_the_trip_and_no_sooner():
    tripped = drive(under_way(cleared=5), 0.2).game
    waited = drive(tripped, 0.375, frame=0.125).game
    assert drive(tripped, *[SPACE, 0.125] * 3, click(50, 100), frame=0.125).game == waited
    assert waited.run == tripped.run
    again = drive(waited, 0.125, SPACE, 0.1, SPACE, frame=0.125).game.run
    assert (again.over, again.cleared, again.jumper.latest.start) == (False, 0, 0.1)


def test_the_score_is_recorded_at_the_trip():
    scores = Scores()
    seen = drive(under_way(), SPACE, 0.2, scores=scores)
    assert (seen.game.run.score, scores) == (2, {})
    assert drive(seen.game, 1.1, scores=scores).best == 2
    assert scores == {"ropejump": 2}


def test_the_loop_records_every_result_of_a_sitting_under_its_own_contest():
    class Sitting(NamedTuple):
        """A game that shows the next of its results each frame."""

        contest: str
        final_score: int | None
        to_come: tuple

        def restarted_by(self, _):
            return None

        def after(self, _):
            return self

        def advance(self, _):
            return Sitting(*self.to_come[0], self.to_come[1:]), []

    results = ("tag", 7), ("tag", None), ("catch", 7), ("skip", 3), ("tag", None), ("tag", 9)
    scores = Scores()
    drive(Sitting("tag", None, results), *[0.1] * 5, scores=scores)
    assert scores == {"tag": 9, "catch": 7, "skip": 3}


def test_each_rope_has_its_tick_and_a_perfect_rings(monkeypatch):
    # Level two: a perfect over the first rope, a late hop over the second, then a trip.
    notes = drive(under_way(cleared=44), SPACE, 0.53, SPACE, 0.6).notes
    first, ring, second, trip = listen(monkeypatch, notes)
    assert first[:2] == approx((660, 0.07), rel=0.01)
    assert second[:2] == approx((440, 0.07), rel=0.01)
    assert ring[:2] == approx((1320, 0.4), rel=0.01)
    assert trip[:2] == approx((110, 0.35), rel=0.01)


def test_a_perfect_adds_a_ring_to_the_tick_of_its_own_rope():
    plain, perfect = ([notes_for(Pass(1, rope, True, well)) for rope in (0, 1)] for well in (False, True))
    assert plain[0] != plain[1]
    assert perfect == [[*notes, perfect[0][-1]] for notes in plain]


def test_a_stage_is_announced_for_three_passes():
    expected = {0: "Level 1: one rope", 42: "Level 2: two ropes", 90: "Level 3: close together"}
    expected |= dict.fromkeys([14, 28, 58, 74, 106, 122, 138], "Faster")
    for cleared, words in expected.items():
        for perfect in (0, cleared):  # the bonus has no say
            said = [announcement(Run(1, cleared=cleared + n, perfect=perfect)) for n in range(4)]
            assert said == [words, words, words, ""]


def test_the_double_tap_is_explained_once_from_six_seconds_before_the_first_pair():
    hints = {n: words for n in range(160) if (words := hint(Run(1, cleared=n, perfect=n // 2)))}
    assert hints == dict.fromkeys(range(74, 106), "In level 3, tap twice to jump high")
    assert BEATS[91 - 1] - BEATS[min(hints) - 1] > 6


def test_the_latest_pass_is_praised_for_half_a_second_if_it_was_perfect():
    perfect, plain = Pass(1, 0, True, True), Pass(1, 0, True, False)
    assert praise(Run(2, time=1.49, passes=(plain, perfect))) == "Perfect!"
    assert praise(Run(2, time=1.5, passes=(plain, perfect))) == ""
    assert praise(Run(2, time=1, passes=(perfect, plain))) == ""
    assert praise(Run(2)) == ""


def test_the_command_plays_in_real_seconds_at_60_frames_a_second_until_closed(monkeypatch, tmp_path):
    shown, sounds = [], []
    monkeypatch.setattr(
        app, "draw", lambda _, game, *__: shown.append((pygame.display.get_caption()[0], game))
    )
    monkeypatch.setattr("games.play.shell.Speaker", lambda: type("Speaker", (), {"play": sounds.append}))
    rates = launch(app.main, monkeypatch, tmp_path, SPACE, *[0.1] * 10, SPACE, *[0.1] * 13)
    assert rates == {60}
    assert [title for title, _ in shown] == ["Rope Jump"] * 23
    assert shown[9][1].run.time == approx(1)
    assert len(sounds) == 3  # a tick, a ring and the trip
    assert '"ropejump": 2' in (tmp_path / "doubleunder" / "best-scores.json").read_text()
