"""The whole game against its model, `oracle.jumprope`. The cord is a puppet; `test_full_length.py` uses the real one.

The shortest runs come first, since a mutant costs whatever the tests take to catch it.
"""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import pygame
import pytest
from pytest import approx

from games.jumprope.cues import Tone, Wave, call_outs, start_sequence
from games.jumprope.events import EVENTS, Event, Foot
from games.jumprope.faults import miss_fault
from games.jumprope.heat import advance, idle_heat, new_heat, press
from games.jumprope.jumper import Hop, Rhythm, follow
from games.jumprope.rope import Rope
from games.jumprope.ties import at_least
from games.play.jumprope import app, game
from games.play.jumprope.captions import explanation, instruction
from games.play.jumprope.sound import note_for
from oracle import jumprope as oracle
from oracle.jumprope import rope as hands
from oracle.jumprope import screen
from oracle.jumprope.cues import programme
from oracle.jumprope.events import EVENTS as MODEL_EVENTS
from oracle.jumprope.events import Event as ModelEvent
from tests.jumprope.athlete import CODES, FEET, PHASES, SECOND, Hall
from tests.jumprope.cords import NOWHERE, Puppet, Strings, in_place_of_the_physics
from tests.jumprope.machine import LIFETIMES, Jumper
from tests.jumprope.observed import (
    as_the_game_keeps,
    assert_close,
    compare_cues,
    compare_games,
    compare_heats,
)
from tests.jumprope.support import assert_typed, refused
from tests.machines import assert_reached, at_each_effort, explore
from tests.number_types import NEGATIVE_OR_NOT_FINITE, in_every_type
from tests.play.driver import errors, failing_with, launch, listen
from tests.play.driver import sdl as sdl
from tests.play.player import INTERRUPTIONS

# A puppet ignores these, so whatever a heat reads from its rope shows as a disagreement.
OTHER_ROPE = Rope(2.4, 0.9, 0.2, 1.4, 0.008, 0.05, 1.4, 0.7, gravity=3.7, weighting=0.4)
EXTREME_ROPES = (
    Rope(0.4, 0.1, 0, 0, 0, 0.001, 0, 0, gravity=0),
    Rope(20, 19, 5, 5, 0.1, 9, 9, 1000, gravity=99, weighting=0.99),
)


@pytest.fixture
def hall(monkeypatch):
    strings = Strings()
    for name, stand_in in in_place_of_the_physics(strings).items():
        monkeypatch.setattr(f"games.jumprope.heat.{name}", stand_in)
    game._idle_heat.cache_clear()
    yield Hall(strings, lambda rope: Puppet(strings, rope), [Rope(), OTHER_ROPE])
    game._idle_heat.cache_clear()


@pytest.fixture
def jumper(hall, tmp_path):
    """A machine for a test to steer by itself."""
    jumper = Jumper(Counter(), tmp_path, hall)
    yield jumper
    jumper.teardown()


def test_only_an_events_exact_code_is_known(hall):
    for code in ("DDSS", "srss", " SRSS", "SRSS\n", "SR", "SRSSS", "", "Speed Sprint", None, 1):
        with refused(f"unknown event {code!r}: choose from SRSS, SRSE, SRDR, SRTU"):
            new_heat(code)


def test_an_error_in_the_physics_comes_out_as_itself(hall):
    def start_to_turn():
        playing = game.Game(press(new_heat("SRSS"), "both")._replace(tick=-1, script=()), None).advance(0.01)[
            0
        ]
        playing._replace(heat=press(press(playing.heat, "left"), "right")).advance(0.1)

    for name, error in itertools.product(in_place_of_the_physics(None), errors()[2:]):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(type(error)) as raised:
            patch.setattr(f"games.jumprope.heat.{name}", failing_with(error))
            start_to_turn()
        assert raised.value is error


def test_a_tie_is_one_part_in_a_billion_at_any_size_and_sign():
    for bound in (1e-12, 0.15, 1, 180, 1e9, -1e-12, -5.5):
        short = [at_least(bound - share * abs(bound), bound) for share in (-1, 0, 0.9e-9, 1.1e-9, 2)]
        assert short == [True, True, True, False, False]
    assert (at_least(0, 0), at_least(-1e-12, 0)) == (True, False)


def test_the_programme_of_cues_is_the_models_for_any_length_of_heat():
    for event, duration in itertools.product(
        EVENTS, (1, 10, 11, 20, 21, 59, 60, 61, 75, 76, 120, 121, 200, 3700)
    ):
        ours = event._replace(duration=duration)
        theirs = MODEL_EVENTS[event.code]._replace(duration=duration)
        assert start_sequence(ours) + call_outs(ours) == programme(theirs)
        assert event.duration == MODEL_EVENTS[event.code].duration


def test_a_miss_has_the_models_fault_for_any_rhythm_that_a_caller_gives():
    for pace, passes, time in itertools.product(
        (0.2, 0.28, 0.29, 0.4, 0.79, 0.8), (1, 2, 3), (5, 5.4, 5.41, 7)
    ):
        expected = oracle.Rhythm.at_pace(5, pace, passes).fault_of_miss(time)
        assert miss_fault(Rhythm(5, pace, passes), time) == expected


def test_the_legs_and_hands_are_the_models_for_any_rhythm_key_and_angle():
    chance, still = random.Random(0), Puppet(Strings(), Rope())
    for _ in range(300):
        substep = chance.choice((1, 240, 43_200, 10**6)) + chance.randrange(240)
        now = substep / 240
        pace = chance.choice((0.15, 0.25, 0.3, 0.375, 0.5, 0.8, chance.uniform(0.15, 0.8)))
        parts = now + chance.choice((0.1, 3)) * chance.uniform(-1, 1), pace, chance.randint(1, 5)
        ours, theirs, most = Rhythm(*parts), oracle.Rhythm.at_pace(*parts), chance.randint(1, 9)
        assert_close(ours.after_key(now).reach(most), as_the_game_keeps(theirs.nudged(now, most)))
        assert_close(
            (ours.next_beat, ours.landing, ours.overhead), (theirs.next_beat, theirs.landing, theirs.overhead)
        )
        flight = "both", ours.beat, ours.landing, most
        assert_close([Hop(*flight).height(now)], [oracle.Hop(*flight).soles(now)])
        turns = chance.uniform(-1, 1) * chance.choice((1, 1000))
        wanted = ours.wanted_rate(now, math.tau * turns)
        for rate in (0, wanted * 0.99, wanted * 1.01, chance.uniform(0, 15)):
            turned, _, _ = hands.turn(hands.Rope(still, rate, turns), theirs, None, substep + 1, substep + 1)
            assert_close([follow(rate, wanted)], [turned.rate])


def test_a_caller_gets_what_the_model_says_of_any_event_with_any_rope(hall):
    """Each event mixes what the standard four keep apart. Bad input is refused in every phase."""
    chance, reached = random.Random(0), set()
    ropes = itertools.cycle((*EXTREME_ROPES, OTHER_ROPE))
    for passes, is_timed in itertools.product((1, 2, 3, 4), (True, False)):
        code, duration, rope = chance.choice((*CODES, "MINE")), chance.choice((4, 5)), next(ropes)
        heat = idle_heat(Event(code, "My {event}", duration, passes, is_timed), rope)
        model = oracle.Heat.of(
            ModelEvent(code, "My {event}", passes, duration, is_timed), hall.cord_for(rope)
        )
        heat, model = press(heat, "left"), model.press("left")
        while True:
            assert (instruction(heat), explanation(heat)) == (
                screen.instruction(model),
                screen.explanation(model),
            )
            if model.phase not in reached:
                assert_bad_input_is_refused(heat)
            reached |= {model.phase, (passes, model.tally.clicks > 0)}
            if model.phase == "finished":
                break
            if foot := callers_key(chance, model):
                heat, model = press(heat, chance.choice((str, Foot))(foot)), model.press(foot)
                assert_typed(heat, but=("shape", "cord"))
            hall.strings.clearance = 9 if model.clock > chance.uniform(2.5, 9) else NOWHERE
            seconds = 10**9 if model.clock < 0 else chance.choice((0, Fraction(1, 30), Fraction("0.047")))
            heat, model = compare_cues(heat, model, Fraction(seconds))
    assert reached >= {*PHASES, *itertools.product((1, 2, 3, 4), [True])}


def callers_key(chance, model):
    """Keep a pace of about a quarter of a second, at which even four passes fit in a jump."""
    rhythm = model.rhythm
    if model.phase == "idle":
        return "both"
    if model.phase == "ready" and (model.bounced_at is None or model.clock > rhythm.beat + 0.22):
        return "left"
    if model.phase == "turning" and model.clock > rhythm.next_beat - 0.02:
        return chance.choice(FEET if model.event.is_speed or chance.random() < 0.2 else ["both"])
    return None


def assert_bad_input_is_refused(heat):
    for dt in (-0.01, -1e-12, math.nan, math.inf, -math.inf, *NEGATIVE_OR_NOT_FINITE):
        with refused(f"dt must be finite and not negative, not {dt}"):
            advance(heat, dt)
    for foot in ("elbow", "LEFT", "both ", "", None, 0):
        with refused(f"{foot!r} is not a valid Foot"):
            press(heat, foot)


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


def test_nothing_else_that_sdl_sends_is_a_control(jumper):
    chance = random.Random(0)
    jumper.open(chance, *jumper.hall.idle("SRDR", None, Rope()))
    jumper.try_all_that_sdl_can_send(chance)
    jumper.open_heat(chance)
    jumper.try_all_that_sdl_can_send(chance)


def test_any_event_any_interrupted_gesture_and_any_type_of_number_in_every_phase(jumper):
    chance = random.Random(0)

    def try_them():
        with jumper.rewound():
            jumper.interrupt_a_gesture(chance)
            if jumper.phase() not in ("idle", "ready"):  # which have a test of their own
                jumper.try_all_that_sdl_can_send(chance)
        for seconds in (0, 0.0625, 1):
            model, _ = jumper.heat.advance(Fraction(seconds))
            for given in in_every_type(seconds):
                compare_heats(advance(jumper.game.heat, given)[0], model)

    jumper.open(chance, *jumper.hall.idle("SRSS", 2, Rope()))
    try_them()
    jumper.press(chance, "both")
    try_them()
    jumper.open_heat(chance, "SRSS", 2)
    try_them()
    jumper.cast(chance, 84, "left")
    try_them()
    jumper.trick(chance, "a trip")
    try_them()
    jumper.wait_until(chance, 2 * SECOND)
    try_them()
    assert_reached(jumper.reached, itertools.product(PHASES, ["a gesture"], INTERRUPTIONS))


def test_a_heat_ends_just_before_on_and_after_the_end_of_each_timed_thing(jumper):
    chance, lags = random.Random(0), (-1, 0, 1)
    for thing, lag in itertools.product(LIFETIMES, lags):
        jumper.end_a_heat_about(chance, thing, lag)
    assert_reached(jumper.reached, itertools.product(["ended"], LIFETIMES, lags))
    for seconds in (1, 2):
        jumper.end_a_heat_after_a_call(chance, seconds)
    assert_reached(jumper.reached, itertools.product(["finished"], ["a call-out"], (True, False)))


@pytest.mark.parametrize(
    ("code", "duration"), [("SRTU", None), ("SRSS", None), ("SRDR", None), ("SRSE", None)]
)
def test_a_whole_heat(jumper, code, duration):
    jumper.jump_a_whole_heat(random.Random(0), code, duration)
    assert jumper.model.best > 10


@at_each_effort
def test_every_control_fault_and_tie_in_every_phase(hall, tmp_path, effort):
    explore(Jumper, tmp_path, hall, examples=40 * effort, steps=25, must_reach=Jumper.situations())
