"""What lies beyond Rope Jump's model: the samples that are played, other contests, and the command's own loop."""

from typing import NamedTuple

import pygame
from pytest import approx

from games.play.ropejump import app
from games.play.ropejump.game import Game
from games.ropejump import Run
from tests.play.driver import SPACE, Scores, drive, launch, listen
from tests.play.driver import sdl as sdl


def under_way(cleared=0, due=0.14):
    return Game(Run(due=due, cleared=cleared), started=True)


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
