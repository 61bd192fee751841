"""Rope Jump beside its model, as a player meets it in the window."""

from collections import Counter
from fractions import Fraction
from itertools import product
from random import Random
from typing import ClassVar

import pygame
import pytest
from hypothesis.stateful import initialize, rule

from games import ropejump
from games.play.inputs import Switches
from games.play.ropejump import app, drawing
from games.play.ropejump.game import Game, new_game
from oracle import ropejump as oracle
from oracle.ropejump_play import RopeJump
from tests.machines import CHANCE, assert_reached, at_each_effort, explore
from tests.play.driver import sdl as sdl
from tests.play.player import INTERRUPTIONS, Player, tap_cell
from tests.play.sitting import Notepad, write_scores
from tests.ropejump.players import recorded
from tests.ropejump.side_by_side import (
    EDGES,
    HAIR,
    compare_passes,
    compare_runs,
    good_presses,
    head_start,
    next_pass,
    nudge,
    presses_at,
    some_of,
)

LONGEST_FRAME, HALF_A_SECOND = Fraction(1, 8), Fraction(1, 2)
PRESSES = ("Space", "Space", "a tap below the bar", "a tap between the buttons")
PHASES = ("waiting", "running", "just tripped", "ready again")


@pytest.fixture
def words(monkeypatch):
    """Have `drawing.draw` paint nothing, and return the set that its latest words are kept in."""
    written = set()
    monkeypatch.setattr(drawing, "draw_scene", lambda pen, game: None)
    monkeypatch.setattr(drawing, "Pen", lambda surface: Notepad(surface, written))
    return written


class RopeJumpPlayer(Player):
    CONTROLS: ClassVar = {
        **Player.CONTROLS,
        "the Restart button": tap_cell(0),
        "a tap between the buttons": tap_cell(1, 3),
    }

    def __init__(self, reached, folder, words):
        super().__init__(reached, folder)
        self.words = words
        self.passes_compared = 0

    @property
    def run(self):
        return self.model.game.run

    def phase(self):
        return self.model.game.phase

    def compare(self, picture, model):
        game, run = picture.game, model.game.run
        compare_runs(game.run, run)
        if len(run.passes) != self.passes_compared:
            compare_passes(game.run, run, since=-2)
            self.passes_compared = len(run.passes)
            self.note_verdict(model)
        assert (game.started, game.can_start) == (model.game.phase != "waiting", model.game.can_start)
        assert (game.contest, game.final_score) == (model.game.contest, model.game.final_score)
        assert abs(game.since_trip - float(model.game.since_trip)) < 1e-8  # which the stumble is drawn by
        drawing.draw(*picture)
        assert self.words == model.words | model.game.words(model.best)

    def note_verdict(self, model):
        run = model.game.run
        if run.passes:
            _, rope, cleared, perfect = run.passes[-1]
            verdict = "perfect" if perfect else "cleared" if cleared else "trip"
            self.reach(verdict, "rope", rope, "muted" if model.muted else "heard")
            self.reach(verdict, "level", run.stage[1])
            if run.over:
                self.reach("trip", "the best" if 0 < run.score == model.best else "not the best")

    @initialize(chance=CHANCE)
    def open_the_first_window(self, chance):
        if chance.random() < 0.6:
            write_scores(self.path, {"SRSS": 40, "ropejump": chance.choice((0, 1, 2, 4, 80, 150, 999))})
        self.open_a_window(chance)

    @rule(chance=CHANCE)
    def open_a_window(self, chance):
        """Open on a new game, or on a run that is well under way: playing up to the last stages takes too long."""
        if chance.random() < 0.35:
            self.open(chance, new_game(), RopeJump())
            self.try_every_control(chance)
        else:
            run, model = head_start(chance)
            self.open(chance, Game(run, started=True), RopeJump.playing(model))
            self.play_well(chance)

    def wait_until(self, chance, moment):
        """Let the run's clock reach `moment` in frames of many lengths, unless the run trips first."""
        while (left := moment - self.run.time) > 0 and not self.run.over:
            if chance.random() < 0.04:
                self.interrupt(chance)
            if chance.random() < 0.15:
                self.frame(
                    chance, [], min(left, chance.choice((HAIR, Fraction(1, 60), some_of(chance, 0.125))))
                )
            elif left >= LONGEST_FRAME:
                self.frame(chance, [], chance.choice((LONGEST_FRAME, Fraction("0.126"), 1, 60)))
            else:
                self.frame(chance, [], left)

    def interrupt(self, chance):
        """Do something that must leave the run as it is."""
        idle = chance.choice(("M", "the Sound button", "another key", "a drag", "an idle event"))
        if chance.random() < 0.5:
            self.frame(chance, [chance.choice(("P", "Escape", "leaving"))], chance.choice((0, 1)))
            self.frame(chance, [idle], chance.choice((0, 1)))
            self.go_on(chance)
        else:
            self.frame(chance, [idle], 0)

    def press_at(self, chance, moments):
        """Press at each moment, or at once if it has gone by. Presses at one moment share a frame."""
        moments = [max(moment, self.run.time) for moment in moments]
        for moment in sorted(set(moments)):
            self.wait_until(chance, moment)
            self.frame(chance, chance.choices(PRESSES, k=moments.count(moment)), 0)

    def get_running(self, chance):
        self.go_on(chance)
        if self.phase() != "running":
            by_pressing = PRESSES if self.model.game.can_start else ()
            self.frame(chance, [chance.choice(("R", "the Restart button", *by_pressing))], 0)

    def clear_a_pass(self, chance, error, steady=False):
        due = next_pass(self.run)
        in_pairs = self.run.cleared >= 90 and (steady or chance.random() < 0.7)
        self.press_at(chance, good_presses(self.run, error, in_pairs))
        if chance.random() < 0.2:
            self.wait_until(chance, due)
        self.wait_until(chance, due + chance.choice((HAIR, Fraction(1, 60))))

    @rule(chance=CHANCE)
    def play_well(self, chance):
        self.get_running(chance)
        for _ in range(chance.randint(1, 4)):
            if not self.run.over:
                self.clear_a_pass(chance, error=some_of(chance, 0.16) - Fraction("0.08"))

    @rule(chance=CHANCE)
    def press_at_an_edge_of_the_rules(self, chance):
        self.get_running(chance)
        due = next_pass(self.run)
        self.press_at(chance, presses_at(chance, chance.choice(EDGES), due, self.run))
        self.wait_until(chance, due + HAIR)

    @rule(chance=CHANCE)
    def wait_for_the_praise_to_go(self, chance):
        self.get_running(chance)
        due = next_pass(self.run)
        self.clear_a_pass(chance, error=Fraction(0))
        self.wait_until(chance, due + HALF_A_SECOND - HAIR)
        self.wait_until(chance, due + HALF_A_SECOND)

    @rule(chance=CHANCE)
    def trip_and_wait(self, chance):
        """Stand still until the trip, perhaps with a rival's score just beside this one, and then be impatient."""
        self.get_running(chance)
        if chance.random() < 0.4:
            self.sitting.save_elsewhere("ropejump", max(0, self.run.score + chance.randint(-1, 1)))
        self.wait_until(chance, self.run.time + 3)
        if chance.random() < 0.3:
            self.try_every_control(chance)
        for _ in range(chance.randrange(3)):
            self.fiddle(chance, seconds=Fraction(1, 30))
        self.go_on(chance)
        if self.phase() == "just tripped":
            left = HALF_A_SECOND - self.model.game.since_trip + nudge(chance)
            frames = chance.choice((1, 3, 7))
            for _ in range(frames):
                self.frame(chance, [], left / frames)
            if chance.random() < 0.7:
                self.try_every_control(chance)


@pytest.fixture
def chance():
    return Random(0)


@pytest.fixture
def player(chance, tmp_path, words):
    """A machine for a test to steer by itself, with its window open on a new game."""
    player = RopeJumpPlayer(Counter(), tmp_path, words)
    player.open(chance, new_game(), RopeJump())
    yield player
    player.teardown()


def test_a_run_far_past_the_wall_is_as_the_model_says(words):
    run, model = ropejump.start(), oracle.Run()
    pygame.font.init()
    surface = pygame.Surface((48, 30))
    for count, tick in enumerate(recorded()["past_the_wall"][:330]):
        run = ropejump.press(ropejump.advance(run, tick / 60 - run.time))
        model = model.advance(Fraction(tick, 60) - model.time).press()
        if model.cleared > 138 and count % 3 == 0:
            compare_runs(run, model)
            drawing.draw(surface, Game(run, started=True), Switches(), 0)
            assert words >= RopeJump.playing(model).words(0)
    compare_passes(run, model)
    assert run.cleared > 256


def test_the_command_opens_a_new_game(monkeypatch):
    opened = []
    monkeypatch.setattr(app, "play", lambda *arguments: opened.append(arguments))
    app.main()
    assert opened == [("Rope Jump", new_game(), drawing.draw)]


@at_each_effort
def test_a_player_meets_what_the_model_says(effort, tmp_path, words):
    must_reach = [
        *RopeJumpPlayer.pairs(PHASES),
        *product(("perfect", "cleared", "trip"), ["rope"], (0, 1), ("muted", "heard")),
        *product(("perfect", "cleared", "trip"), ["level"], (1, 2, 3)),
        *product(["trip"], ("the best", "not the best")),
    ]
    explore(RopeJumpPlayer, tmp_path, words, examples=80 * effort, steps=12, must_reach=must_reach)


@at_each_effort
def test_whole_runs_in_one_sitting_are_as_the_model_says(effort, player, chance):
    for _ in range(1 + effort):
        player.get_running(chance)
        while not player.run.over:
            player.clear_a_pass(chance, error=some_of(chance, 0.06), steady=True)
        assert player.run.cleared > 138
        player.trip_and_wait(chance)


def test_any_event_and_any_interrupted_gesture_in_every_phase(player, chance):
    def try_them():
        player.interrupt_a_gesture(chance)
        player.try_all_that_sdl_can_send(chance)

    try_them()
    player.get_running(chance)
    try_them()
    player.wait_until(chance, 3)
    try_them()
    player.frame(chance, [], 1)
    try_them()
    assert_reached(player.reached, product(PHASES, ["a gesture"], INTERRUPTIONS))
