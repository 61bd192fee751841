"""Rope Jump beside its model, with a trip at every pass and with good and bad numbers of every type."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import pygame
import pytest

from games import ropejump
from games.play.ropejump.captions import announcement, hint, praise
from games.play.ropejump.drawing.words import draw_words
from games.play.ropejump.game import Game
from oracle import ropejump as oracle
from oracle.ropejump_play import RopeJump
from tests.machines import assert_reached
from tests.number_types import NEGATIVE_OR_NOT_FINITE, in_every_type
from tests.play.driver import sdl as sdl
from tests.play.sitting import Notepad
from tests.ropejump.side_by_side import (
    HAIR,
    LAST_HEAD_START,
    compare_runs,
    good_presses,
    next_pass,
)


def advance_to(run, model, moment):
    seconds = moment - model.time
    return ropejump.advance(run, float(seconds)), model.advance(seconds)


def clear_a_pass(run, model, error, in_pairs):
    due = next_pass(model)
    for moment in good_presses(model, error, in_pairs):
        run, model = advance_to(run, model, max(moment, model.time))
        run, model = ropejump.press(run), model.press()
    return advance_to(run, model, due + HAIR)


def test_a_trip_at_every_pass_leaves_the_words_and_captions_as_the_model_says():
    """Each trip follows a steady player's hop, or else a perfect low one, which in level three splits a pair."""
    pygame.font.init()
    surface, reached = pygame.Surface((48, 30)), Counter()
    steady = ropejump.start(), oracle.Run()
    for cleared in range(LAST_HEAD_START):
        for before in (steady, clear_a_pass(*steady, Fraction(0), in_pairs=False)):
            run, model = advance_to(*before, before[1].time + 5)
            compare_runs(run, model)
            game, pen = RopeJump.playing(model), Notepad(surface, set())
            best = model.score + cleared % 2
            draw_words(pen, Game(run, started=True), best)
            assert pen.words | {"R  Restart"} == game.words(best)
            assert {announcement(run), hint(run), praise(run)} - {""} == game.captions
            reached["trip after", model.cleared] += 1
            _, at_the_rope = advance_to(*before, model.time)
            reached.update(product(["trip during"], RopeJump.playing(at_the_rope).captions))
        steady = clear_a_pass(*steady, Fraction(cleared % 3, 30), in_pairs=cleared >= 90)
    captions = "Perfect!", "Faster", "Level 2: two ropes", "In level 3, tap twice to jump high"
    assert_reached(
        reached, [*product(["trip after"], range(LAST_HEAD_START)), *product(["trip during"], captions)]
    )


def test_a_number_of_any_type_is_taken_at_its_value():
    run, model = ropejump.press(ropejump.start()), oracle.Run().press()
    for seconds in (0, 0.25, 1, 2):
        for given in in_every_type(seconds):
            compare_runs(ropejump.advance(run, given), model.advance(Fraction(seconds)))
    for hz, time in product((1, 8, 60), (0, 0.875, 1)):
        model = oracle.replay([Fraction(time)], Fraction(hz))
        for given in (*product(in_every_type(time), [hz]), *product([time], in_every_type(hz))):
            run = ropejump.replay([given[0]], given[1])
            # A replay works in the precision that it is given, and single precision is too coarse for `compare_runs`.
            assert abs(run.jumper.latest.start - float(model.latest_hop.start)) < 1e-6
            assert (run.score, run.over) == (model.score, model.over)
            assert [verdict[1:] for verdict in run.passes] == [verdict[1:] for verdict in model.passes]


def test_bad_input_is_refused():
    def message(call, *arguments):
        with pytest.raises(ValueError) as error:
            call(*arguments)
        return str(error.value)

    at_rest = ropejump.start()
    in_the_air, tripped = ropejump.press(at_rest), ropejump.advance(at_rest, 5)
    for bad in (-0.001, -1e-12, -1, math.nan, math.inf, -math.inf):
        for run in (at_rest, in_the_air, tripped):
            assert message(ropejump.advance, run, bad) == f"dt must be finite and not negative, got {bad}"
        for presses in ([bad, 1, 9], [1, bad, 9], [1, 9, bad]):
            assert (
                message(ropejump.replay, presses)
                == f"a press time must be finite and not negative, got {bad}"
            )
    for bad in (0, -60, math.nan, math.inf):
        assert message(ropejump.replay, [], bad) == f"hz must be finite and positive, got {bad}"


def test_a_bad_number_of_any_type_is_refused():
    at_rest = ropejump.start()
    for bad in NEGATIVE_OR_NOT_FINITE:
        for run in (at_rest, ropejump.press(at_rest), ropejump.advance(at_rest, 5)):
            with pytest.raises(ValueError, match="dt must be"):
                ropejump.advance(run, bad)
        with pytest.raises(ValueError, match="a press time must be"):
            ropejump.replay([1, bad])
    for bad in (*NEGATIVE_OR_NOT_FINITE, *in_every_type(0)):
        with pytest.raises(ValueError, match="hz must be"):
            ropejump.replay([], bad)
