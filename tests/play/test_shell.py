"""What lies beyond the games' models: the real clock, the samples that are played, and any game's contests."""

import json
from fractions import Fraction
from itertools import cycle, product
from random import Random
from typing import NamedTuple

import pygame
import pytest
from pygame.event import Event

from games.play.shell import Shell, play
from games.play.sound import Note
from oracle import shell as oracle
from tests.play.driver import MUTE, PAUSE, SPACE, Scores, drive, errors, failing_with, key, launch, listen
from tests.play.driver import sdl as sdl
from tests.play.sitting import OTHER_NAMES, UNUSED_EVENTS, events_for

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


class Witness:
    """Stands in for a finished game and for all else that a shell calls, and logs the calls. One of them may fail."""

    contest, final_score = "tag", -3

    def __init__(self):
        self.log = []
        pygame.display.init()
        pygame.event.clear()

    def shell(self):
        return Shell(self, self.draw, self.sound, self)

    def restarted_by(self, _):
        return None

    def after(self, event):
        self.log.append(event.key)
        return self

    def advance(self, dt):
        self.log.append(dt)
        return self, [BEEP] * 20

    def sound(self, note):
        self.log.append(note)

    def record(self, *result):
        self.log.append(result)

    def best(self, _):
        return 0

    def draw(self, *_):
        self.log.append("drawn")


def test_a_frame_passes_on_every_event_second_and_note_in_order(monkeypatch):
    witness, keys = Witness(), [pygame.K_a, pygame.K_a, pygame.K_b] * 100
    monkeypatch.setattr(pygame.display, "flip", lambda: witness.log.append("shown"))
    shell = witness.shell()
    for dt in (0, 1e-9, 3600):
        for code in keys:
            pygame.event.post(key(code))
        assert shell.frame(dt) is True
        assert witness.log == [*keys, dt, *[BEEP] * 20, ("tag", -3), "drawn", "shown"]
        witness.log.clear()


class Listener(NamedTuple):
    """A game that keeps whatever it is given. A real game ignores most events, and so hides what the shell does."""

    final_score: int | None
    heard: tuple = ()
    contest: str = "listener"

    def restarted_by(self, _):
        return None

    def after(self, event):
        return self._replace(heard=(*self.heard, event))

    def advance(self, _):
        return self, ()


def test_every_kind_of_event_reaches_the_game_when_the_model_says_so_whatever_is_held_down():
    chance, size, middle = Random(0), (100, 200), Fraction(1, 2)
    pause, mute, tap = oracle.Key("p"), oracle.Key("m"), oracle.Tap(middle, middle)
    drag = oracle.Drag(middle, middle, 7, 3)
    holds = [], [tap, drag], [oracle.Key("f")]
    switches = [], [pause], [oracle.Leave()], [mute], [mute, pause], [pause, tap], [oracle.Leave(), pause]
    actions = [drag, oracle.Wheel(1), oracle.Key("f"), *map(oracle.Other, (*OTHER_NAMES, *UNUSED_EVENTS))]
    events = [event for action in actions for event in events_for(chance, action, size)]
    for (held, switched), final_score in zip(product(holds, switches), cycle((None, 3))):
        before = [event for action in held + switched for event in events_for(chance, action, size)]
        model, _ = oracle.Shell.open(Listener(final_score), {}).frame(held + switched, Fraction(0))
        later, _ = model.frame(actions, Fraction(0))
        passed_on = later.game.heard[len(model.game.heard) :]
        expected = [event for action, event in zip(actions, events, strict=True) if action in passed_on]
        earlier = drive(Listener(final_score), *before, size=size).game.heard
        seen = drive(Listener(final_score), *before, *[0] * chance.randrange(2), *events, size=size)
        assert seen.game.heard == (*earlier, *expected)
        assert seen.switches == (later.paused, later.muted)


def test_closing_the_window_ends_the_frame_there_whatever_came_before():
    for before, after in product(([], [PAUSE], [MUTE], [SPACE]), ([], [SPACE])):
        witness = Witness()
        for event in (*before, Event(pygame.QUIT), *after):
            pygame.event.post(event)
        assert witness.shell().frame(1) is False
        assert witness.log == [event.key for event in before]


def test_an_error_anywhere_in_a_frame_comes_out_as_itself(monkeypatch, tmp_path):
    monkeypatch.setattr(pygame.display, "flip", lambda: None)
    for name, error in product(
        ("restarted_by", "after", "advance", "sound", "record", "best", "draw"), errors()
    ):
        witness = Witness()
        setattr(witness, name, failing_with(error))
        pygame.event.post(SPACE)
        with pytest.raises(type(error)) as raised:
            witness.shell().frame(1)
        assert raised.value is error
    monkeypatch.setattr("games.play.shell.Speaker", lambda: type("Speaker", (), {"play": print}))
    monkeypatch.setattr(Shell, "frame", lambda *_: failing_with(error)())
    for error in errors():
        with pytest.raises(type(error)) as raised:
            launch(lambda: play("Tag", Tag(()), print), monkeypatch, tmp_path, 0.1)
        assert raised.value is error
        assert not pygame.display.get_init()
