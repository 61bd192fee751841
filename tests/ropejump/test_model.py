"""Rope Jump beside its model: once as a player meets it, and once as a caller of the rules does."""

import math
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
from games.ropejump import schedule
from games.ropejump.jumper import Hop, Jumper
from oracle import ropejump as oracle
from oracle.ropejump_play import RopeJump
from tests.machines import CHANCE, Machine, assert_reached, at_each_effort, explore
from tests.play.driver import sdl as sdl
from tests.play.player import INTERRUPTIONS, Player, tap_cell
from tests.play.sitting import Notepad, write_scores
from tests.ropejump.players import recorded
from tests.ropejump.side_by_side import (
    AIR,
    DOUBLE_TAP,
    EDGES,
    HAIR,
    LEADS,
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


class RopeJumpCaller(Machine):
    """Takes steps of any length, which the window never does, and goes back to before a trip to try again."""

    @initialize(chance=CHANCE)
    def begin(self, chance):
        self.run, self.model = (
            head_start(chance) if chance.random() < 0.85 else (ropejump.start(), oracle.Run())
        )
        compare_runs(self.run, self.model)

    def advance_to(self, moment):
        seconds = max(moment - self.model.time, Fraction(0))
        self.run, self.model = ropejump.advance(self.run, float(seconds)), self.model.advance(seconds)
        compare_runs(self.run, self.model)

    def note_ties(self):
        hop, passes = self.model.latest_hop, self.model.passes
        for edge, lead in LEADS.items():
            if hop and passes and (passes[-1].time - hop.start, hop.high) == lead:
                self.reach("exact tie", edge)

    def attempt(self, chance, presses, until):
        run, model = self.run, self.model
        for moment in presses:
            if chance.random() < 0.5:
                self.advance_to(moment - some_of(chance, 0.1))
            self.advance_to(moment)
            self.run, self.model = ropejump.press(self.run), self.model.press()
            compare_runs(self.run, self.model)
        self.advance_to(until - some_of(chance, 0.1))
        self.advance_to(until)
        self.note_ties()
        compare_passes(self.run, self.model, since=max(0, model.cleared - 1))
        ending = ropejump.advance(self.run, 1000), self.model.advance(Fraction(1000))
        compare_runs(*ending)
        compare_passes(*ending, since=model.cleared)
        if self.model.over:
            self.run, self.model = run, model

    @rule(chance=CHANCE)
    def press_at_edges_of_the_rules(self, chance):
        """Try several edges from this state, at the next pass or the one after."""
        before = self.run, self.model
        for edge in chance.sample(EDGES, 4):
            self.run, self.model = before
            due = oracle.pass_time(self.model.cleared + chance.choice((1, 1, 2)))
            presses = presses_at(chance, edge, due, self.model)
            if presses[0] >= self.model.time:
                self.reach(edge, "level", self.model.stage[1])
            self.attempt(chance, presses, until=due + chance.choice((0, HAIR, HAIR)))

    @rule(chance=CHANCE)
    def press_at_random(self, chance):
        presses = sorted(self.model.time + some_of(chance, 0.9) for _ in range(chance.randint(1, 7)))
        self.attempt(chance, presses, until=presses[-1] + some_of(chance, 0.6))

    @rule(chance=CHANCE)
    def play_well(self, chance):
        self.attempt(
            chance,
            good_presses(self.model, Fraction(0), self.model.cleared >= 90),
            until=next_pass(self.model) + HAIR,
        )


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


@at_each_effort
def test_a_replay_ends_as_the_model_says(effort):
    """A good start of any length, then any presses, on or between the ticks and in any order."""
    chance = Random(0)
    for hz in (60, 1, 7.5, 10, 12.25, 30, 59.5, 61, 97, 600) * 6 * effort:
        aims = [due - AIR / 2 for due in oracle.pass_times(chance.choice((0, 3, 6, chance.randrange(130))))]
        times = [aim + some_of(chance, 0.04) for aim in aims]
        for _ in range(chance.randrange(12)):
            tick = int((max(aims, default=0) + some_of(chance, 2)) * Fraction(hz))
            times += [tick / Fraction(hz) + chance.choice((0, 0, HAIR))] * chance.choice((1, 1, 2))
        chance.shuffle(times)
        run = ropejump.replay(map(float, times), *([] if hz == 60 else [hz]))
        model = oracle.replay(times, Fraction(hz))
        compare_runs(run, model)
        compare_passes(run, model)


def test_a_replay_takes_any_kind_of_number_and_collection_at_any_rate_and_changes_none():
    times = [Fraction(3), Fraction(1), Fraction(0), Fraction(2), Fraction(1), Fraction(10**6)]
    for hz, number, collection in product((Fraction(1, 2), 1, 7, 10**6), (int, float), (list, tuple, iter)):
        given = [number(time) for time in times]
        presses = given if collection is list else collection(given)
        run, model = ropejump.replay(press_times=presses, hz=float(hz)), oracle.replay(times, Fraction(hz))
        compare_runs(run, model)
        assert given == times


def test_the_schedule_is_the_models_however_long_the_run():
    for cleared in (*range(150), 255, 256, 999, 1000, 10**6, 10**6 + 1):
        gap = oracle.pass_time(cleared + 1) - oracle.pass_time(cleared)
        assert schedule.gap_after(cleared) == pytest.approx(float(gap))
        assert schedule.next_rope(cleared) == (cleared > 42 and cleared % 2)
        for stage, count in (
            (schedule.announced(cleared), cleared),
            (schedule.in_force(cleared + 1), cleared),
        ):
            expected = [stage for stage in oracle.STAGES if stage.announced_at <= count][-1]
            assert stage[:2] == expected[:2]
            assert (stage.ropes, stage.paired) == {1: (1, False), 2: (2, False), 3: (2, True)}[expected.level]


def test_every_edge_of_the_rules_is_a_nanosecond_wide_early_and_late_in_a_run():
    """The model has no such width. So it gets the exact tie where the game is off by less than a nanosecond."""
    chance, nanosecond = Random(0), Fraction(1, 10**9)
    for first in ((ropejump.start(), oracle.Run()), *(head_start(chance) for _ in range(2))):
        due = oracle.pass_time(first[1].cleared + 1)
        for (lead, high), off in product(LEADS.values(), (-3, Fraction(-1, 2), Fraction(1, 2), 3)):
            run, model = first
            felt = off * nanosecond * (abs(off) > 1)
            taps = [(due - lead + off * nanosecond, due - lead + felt)] * (1 + high)
            if not high:  # a second tap at the edge of its own window
                taps.append((taps[0][0] + DOUBLE_TAP + off * nanosecond, taps[0][1] + DOUBLE_TAP + felt))
            for ours, theirs in taps:
                run = ropejump.press(ropejump.advance(run, max(0, float(ours) - run.time)))
                model = model.advance(max(Fraction(0), theirs - model.time)).press()
            run, model = ropejump.advance(run, 5), model.advance(Fraction(5))
            compare_runs(run, model)
            compare_passes(run, model, since=first[1].cleared)


def test_a_nanosecond_is_as_long_at_any_hour_and_a_hop_is_found_for_any_time():
    for start in (0, 1, 80, 10**4):
        jumper = Jumper(Hop(start), Hop(start - 1))
        for early, started in ((-9, True), (0, True), (0.9e-9, True), (1.1e-9, False), (0.5, False)):
            assert jumper.hop_at(start - early) is (jumper.latest if started else jumper.previous)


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


# The quick tests come first, because saving a score asks for the process id, and the gate takes no snapshot after that.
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
def test_whole_runs_in_one_sitting_are_as_the_model_says(effort, tmp_path, words):
    chance, player = Random(0), RopeJumpPlayer(Counter(), tmp_path, words)
    try:
        player.open(chance, new_game(), RopeJump())
        for _ in range(1 + effort):
            player.get_running(chance)
            while not player.run.over:
                player.clear_a_pass(chance, error=some_of(chance, 0.06), steady=True)
            assert player.run.cleared > 138
            player.trip_and_wait(chance)
    finally:
        player.teardown()


def test_nothing_else_that_sdl_sends_is_a_control(tmp_path, words):
    chance, player = Random(0), RopeJumpPlayer(Counter(), tmp_path, words)
    try:
        player.open(chance, new_game(), RopeJump())
        player.try_all_that_sdl_can_send(chance)
        player.get_running(chance)
        player.try_all_that_sdl_can_send(chance)
    finally:
        player.teardown()


def test_any_event_and_any_interrupted_gesture_in_every_phase(tmp_path, words):
    chance, player = Random(0), RopeJumpPlayer(Counter(), tmp_path, words)
    try:
        player.open(chance, new_game(), RopeJump())
        player.interrupt_a_gesture(chance)
        player.get_running(chance)
        player.interrupt_a_gesture(chance)
        player.wait_until(chance, 3)
        for seconds in (0, 1):
            player.frame(chance, [], seconds)
            player.interrupt_a_gesture(chance)
            player.try_all_that_sdl_can_send(chance)
    finally:
        player.teardown()
    assert_reached(player.reached, product(PHASES, ["a gesture"], INTERRUPTIONS))


@at_each_effort
def test_a_caller_gets_what_the_model_says(effort):
    must_reach = [*product(EDGES, ["level"], (1, 2, 3)), *product(["exact tie"], LEADS)]
    explore(RopeJumpCaller, examples=60 * effort, steps=8, must_reach=must_reach)
