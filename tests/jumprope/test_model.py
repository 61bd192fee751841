"""The whole game against its model, `oracle.jumprope`. The cord is a puppet; `test_full_length.py` uses the real one.

The shortest runs come first, since a mutant costs whatever the tests take to catch it.
"""

import itertools
import math
import random
from collections import Counter

import pygame
import pytest
from pytest import approx

from games.jumprope.cues import Tone, Wave, call_outs, start_sequence
from games.jumprope.events import EVENTS
from games.jumprope.faults import miss_fault
from games.jumprope.heat import advance, new_heat, press
from games.jumprope.jumper import Rhythm
from games.jumprope.rope import Rope
from games.play.jumprope import app, game
from games.play.jumprope.sound import note_for
from oracle import jumprope as oracle
from oracle.jumprope.cues import programme
from oracle.jumprope.events import EVENTS as MODEL_EVENTS
from tests.jumprope.athlete import CODES, Hall
from tests.jumprope.cords import Puppet, Strings, in_place_of_the_physics
from tests.jumprope.machine import Jumper
from tests.jumprope.observed import compare_games
from tests.jumprope.support import refused
from tests.machines import at_each_effort, explore
from tests.play.driver import launch, listen
from tests.play.driver import sdl as sdl


@pytest.fixture
def hall(monkeypatch):
    strings = Strings()
    for name, stand_in in in_place_of_the_physics(strings).items():
        monkeypatch.setattr(f"games.jumprope.heat.{name}", stand_in)
    game._idle_heat.cache_clear()
    yield Hall(strings, lambda rope: Puppet(strings, rope), [Rope(), Rope(length=2.4)])
    game._idle_heat.cache_clear()


@pytest.fixture
def jumper(hall, tmp_path):
    """A machine for a test to steer by itself."""
    jumper = Jumper(Counter(), tmp_path, hall)
    yield jumper
    jumper.teardown()


def test_bad_input_is_refused(hall):
    with refused("unknown event 'DDSS': choose from SRSS, SRSE, SRDR, SRTU"):
        new_heat("DDSS")
    idle = new_heat("SRSS")
    for heat in (idle, press(idle, "both")):
        for dt in (-0.01, math.nan, math.inf):
            with refused(f"dt must be finite and not negative, not {dt}"):
                advance(heat, dt)
        with refused("'elbow' is not a valid Foot"):
            press(heat, "elbow")


def test_the_programme_of_cues_is_the_models_for_any_length_of_heat():
    for event, duration in itertools.product(EVENTS, (1, 20, 21, 60, 61, 200)):
        ours = event._replace(duration=duration)
        theirs = MODEL_EVENTS[event.code]._replace(duration=duration)
        assert start_sequence(ours) + call_outs(ours) == programme(theirs)
        assert event.duration == MODEL_EVENTS[event.code].duration


def test_a_miss_has_the_models_fault_for_any_rhythm_that_a_caller_gives():
    for pace, passes, time in itertools.product(
        (0.2, 0.28, 0.29, 0.4, 0.79, 0.8), (1, 2, 3), (5, 5.4, 5.41, 7)
    ):
        assert miss_fault(Rhythm(5, pace, passes), time) == oracle.Rhythm(5, pace, passes).fault_of_miss(time)


def test_the_command_opens_the_game_in_a_window_with_its_name(hall, monkeypatch, tmp_path):
    shown = []
    monkeypatch.setattr(
        app, "draw", lambda _, game, *__: shown.append((pygame.display.get_caption()[0], game))
    )
    launch(app.main, monkeypatch, tmp_path, 0.1)
    [(title, opened)] = shown
    assert title == "Jump Rope"
    compare_games(opened, oracle.JumpRope.open(hall.cord_for(Rope())))


def test_one_speaker_gives_each_wave_its_own_tone(monkeypatch):
    notes = [note_for(Tone(0, wave)) for wave in (Wave.SQUARE, Wave.SINE, Wave.SQUARE)]
    assert listen(monkeypatch, notes) == [
        (approx(578.3, abs=0.2), approx(0.35), square) for square in (True, False, True)
    ]


@pytest.mark.parametrize("seed", range(12))
def test_each_rule_once(jumper, seed):
    """Most faults show at once, and cost far less to report without Hypothesis."""
    chance = random.Random(seed)
    jumper.open_heat(chance, CODES[-seed % 4])
    for rule in (
        *(jumper.use_any_controls, jumper.score_and_miss_and_go_on, jumper.jump, jumper.try_every_control),
        *(jumper.meet_the_next_moments, jumper.hammer_the_keys, jumper.take_the_pace_to_a_limit),
        *(jumper.land_about_the_stop_tone, jumper.spoil_a_good_run, jumper.ask_for_a_heat),
    ):
        rule(chance)
        jumper.the_board_shows_what_the_model_says()


@pytest.mark.parametrize(
    ("code", "duration"), [("SRTU", None), ("SRSS", None), ("SRDR", None), ("SRSE", None)]
)
def test_a_whole_heat(jumper, code, duration):
    jumper.jump_a_whole_heat(random.Random(0), code, duration)
    assert jumper.model.best > 10


@at_each_effort
def test_every_control_fault_and_tie_in_every_phase(hall, tmp_path, effort):
    explore(Jumper, tmp_path, hall, examples=40 * effort, steps=25, must_reach=Jumper.situations())
