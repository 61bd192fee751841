"""What lies beyond the games' models: the real clock, the samples that are played, and any game's contests."""

import json
from typing import NamedTuple

import pygame
import pytest

from games.play.shell import play
from games.play.sound import Note
from tests.play.driver import Scores, drive, launch, listen
from tests.play.driver import sdl as sdl

BEEP = Note(440, 0.1)


class Tag(NamedTuple):
    """A game that beeps each frame, and shows the next of its results."""

    to_come: tuple
    contest: str = "tag"
    final_score: int | None = None
    time: float = 0

    def restarted_by(self, _):
        return None

    def after(self, _):
        return self

    def advance(self, dt):
        return Tag(self.to_come[1:], *self.to_come[0], self.time + dt), [BEEP]


def test_the_speaker_plays_each_note_at_its_pitch_and_length_however_often(monkeypatch):
    notes = [Note(660, 0.07), Note(440, 0.07), Note(440, 0.4), Note(440, 0.4, square=True), Note(660, 0.07)]
    notes += [Note(1320, 0.4, fades=True), Note(110, 0.35, fades=True)]
    assert listen(monkeypatch, notes) == [pytest.approx(note[:3], rel=0.01) for note in notes]


def test_every_result_of_a_sitting_is_recorded_under_its_own_contest():
    results = ("tag", 7), ("tag", None), ("catch", 7), ("skip", 3), ("tag", None), ("tag", 9)
    scores = Scores()
    drive(Tag(results), *[0.1] * 5, scores=scores)
    assert scores == {"tag": 9, "catch": 7, "skip": 3}


def test_a_game_plays_in_real_seconds_at_60_frames_a_second_until_closed(monkeypatch, tmp_path):
    shown, sounds = [], []
    frames = 0.017, 0.001, 0, 2.5, 0.016

    def draw(surface, game, switches, best):
        shown.append((pygame.display.get_caption()[0], game.time, best))

    monkeypatch.setattr("games.play.shell.Speaker", lambda: type("Speaker", (), {"play": sounds.append}))
    game = Tag(tuple(("tag", score) for score in range(5)))
    assert launch(lambda: play("Tag", game, draw), monkeypatch, tmp_path, *frames) == {60}
    assert shown == [("Tag", pytest.approx(sum(frames[: count + 1])), count) for count in range(5)]
    assert sounds == [BEEP] * 5
    assert json.loads((tmp_path / "doubleunder" / "best-scores.json").read_text())["best"] == {"tag": 4}
    assert not pygame.display.get_init()
