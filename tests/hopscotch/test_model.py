"""Hopscotch beside its model, under every call in every phase."""

import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from games import hopscotch
from oracle.hopscotch import Game, View
from tests.machines import CHANCE, Machine, assert_reached, at_each_effort, explore

# Seeds that any tidying would change: trimming, folding case, reading as a number, normalising, cutting short.
UNTIDY_SEEDS = (
    0,
    -7,
    2**70,
    "",
    " abc",
    "abc\n",
    "a  b",
    "Abc",
    "007",
    "+7",
    "7.0",
    "é",
    "e\u0301",
    "ab" * 99,
)
NO_SQUARES = (0, -1, -2, 13, 99, 2.5, "2", None, (2,), [2])
PHASES = ("tossing", "hopping", "won", "lost")
REFUSALS = [
    *product(("won", "lost"), ("toss", "hop"), ["game over"]),
    ("hopping", "toss", "toss while hopping"),
    ("tossing", "hop", "hop before toss"),
    ("hopping", "hop", "hop onto stone"),
    ("hopping", "hop", "hop out of order"),
]
MUST_REACH = [
    *REFUSALS,
    *product(PHASES, ("tick", "restart"), ("the seed's court", "another court")),
    *product(("hopping", "won"), ("turns left",), (1, 2, 3)),
    *product(PHASES, ("score",), ("none", "some")),
    *product(("good toss", "miss"), ("rising", "falling"), ("first tick", "last tick")),
    *product(("won",), ("squares",), range(8, 13)),
]
MUST_REACH.remove(("won", "score", "none"))


class Hopscotch(Machine):
    @initialize(chance=CHANCE)
    def begin(self, chance):
        self.start(chance, chance.choice((chance.choice(UNTIDY_SEEDS), chance.randrange(-999, 999))))

    def start(self, chance, seed):
        if chance.random() < 0.7:
            self.court = "the seed's court"
            self.state, self.model = hopscotch.start(seed), Game.start(seed)
        else:
            self.court = "another court"
            court = any_court(chance)
            layout = (
                seed,
                court,
                chance.choice((1, 2, 3, 6, 11, 21)),
                2 * court[-1][-1] * chance.randint(1, 11),
            )
            self.state, self.model = hopscotch.State(*layout), Game.on_court(*layout)
        self.compare()

    def compare(self):
        state, view = self.state, self.model.view()
        # The reprs tell 1 from 1.0 and True, and 7 from "7".
        assert repr(View(*(getattr(state, name) for name in View._fields))) == repr(view)
        assert repr(hopscotch.meter(state, state.tick)) == repr(self.model.meter(view.tick))
        self.view = view
        self.reach(view.phase, "turns left", view.turns)
        self.reach(view.phase, "score", "some" if view.score else "none")
        self.reach(view.phase, "squares", view.squares)

    def move(self, name, *arguments):
        state, reason = getattr(hopscotch, name)(self.state, *arguments)
        self.model, expected = getattr(self.model, name)(*arguments)
        assert reason == expected
        assert (state is self.state) == (reason is not None)
        self.reach(self.view.phase, name, reason)
        self.state = state
        self.compare()

    def wait(self, ticks):
        self.reach(self.view.phase, "tick", self.court)
        for _ in range(ticks):
            self.state = hopscotch.tick(self.state)
        self.model = self.model.wait(ticks)
        self.compare()

    def toss_onto(self, chance, square):
        """Toss on the first or last tick that the meter reads `square`, on its way up or down."""
        view = self.view
        dwell = view.period // (2 * view.squares)
        way, reading = chance.choice((("rising", square - 1), ("falling", 2 * view.squares - square)))
        edge, offset = chance.choice((("first tick", 0), ("last tick", dwell - 1)))
        self.wait((reading * dwell + offset - view.tick) % view.period)
        if view.phase == "tossing":
            self.reach("good toss" if square == view.needed else "miss", way, edge)
        self.move("toss")

    @rule(chance=CHANCE, seed=st.one_of(st.integers(), st.text(), st.sampled_from(UNTIDY_SEEDS)))
    def play_to_the_end_and_begin_again(self, chance, seed):
        for _ in range(chance.randrange(self.view.turns + 1)):
            self.toss_onto(chance, self.view.score or 2)
        while not self.view.over:
            self.play_well(chance)
        self.try_anything(chance)
        if chance.random() < 0.5:
            self.restart()
        else:
            self.start(chance, seed)

    @rule(chance=CHANCE)
    def try_anything(self, chance):
        """Make any calls, without regard to the phase."""
        for _ in range(chance.randint(1, 4)):
            view = self.view
            match chance.choice(("tick", "toss", "hop", "hop", "meter", "restart")):
                case "tick":
                    self.wait(chance.choice((1, 1, chance.randrange(2 * view.period))))
                case "toss":
                    self.move("toss")
                case "hop":
                    near = view.needed, view.score, view.squares + 1, *view.route[:3], *view.route[-1:]
                    self.move("hop", chance.choice((*near, chance.randint(1, 12), chance.choice(NO_SQUARES))))
                case "restart":  # and carry on with the old state, which must be as good as ever
                    old = self.state, self.model, self.court
                    self.restart()
                    self.state, self.model, self.court = old
                    self.compare()
                case "meter":
                    tick = chance.randrange(chance.choice((1, view.period, 10**4, 10**20)))
                    assert hopscotch.meter(self.state, tick) == self.model.meter(tick)

    @rule(chance=CHANCE)
    def play_well(self, chance):
        """Make the right moves, for part of a round or to the end, with a refused one now and then."""
        for _ in range(chance.choice((1, self.view.squares, chance.randint(2, 40), self.view.squares**2))):
            if self.view.phase == "tossing":
                self.toss_onto(chance, self.view.needed)
            elif self.view.phase == "hopping":
                if chance.random() < 0.3:
                    self.move("hop", chance.randint(1, self.view.squares))
                else:
                    self.move("hop", self.view.route[0])
                if self.view.phase == "hopping" and chance.random() < 0.15:
                    self.try_anything(chance)

    @rule(chance=CHANCE)
    def miss(self, chance):
        """Toss onto other squares, often the needed one's neighbours: once, to the last turn, or to the end."""
        view = self.view
        wrong = [square for square in range(1, view.squares + 1) if square != view.needed]
        near = [square for square in wrong if abs(square - view.score - 1) == 1] or wrong
        for _ in range(chance.choice((1, 1, view.turns - 1, view.turns))):
            self.toss_onto(chance, chance.choice(chance.choice((near, wrong))))

    @rule()
    def restart(self):
        self.reach(self.view.phase, "restart", self.court)
        self.court = "the seed's court"
        self.state, self.model = hopscotch.restart(self.state), self.model.restart()
        self.compare()


def any_court(chance):
    """Return 2 to 9 rows, each a single or a double."""
    rows, first = [], 1
    for _ in range(chance.choice((2, 2, 3, chance.randint(2, 9)))):
        width = chance.randint(1, 2)
        rows.append(tuple(range(first, first + width)))
        first += width
    return tuple(rows)


@at_each_effort
def test_the_game_follows_its_model(effort):
    explore(Hopscotch, examples=80 * effort, steps=10, must_reach=MUST_REACH)


def test_so_it_does_on_the_smallest_and_largest_courts_and_for_any_kind_of_square():
    chance, machine = Random(0), Hopscotch(Counter())
    machine.court = "another court"
    doubles = tuple((square, square + 1) for square in range(1, 300, 2))
    for court, turns, dwell in (
        (((1, 2),), 1, 1),
        (((1,), (2,)), 101, 500),
        (((1, 2, 3), (4,)), 9, 3),
        (doubles, 2, 1),
    ):
        layout = "any", court, turns, 2 * court[-1][-1] * dwell
        machine.state, machine.model = hopscotch.State(*layout), Game.on_court(*layout)
        machine.compare()
        for _ in range(2):
            machine.toss_onto(chance, machine.view.needed)
            for square in (math.nan, False, True, 1.0, 2.0, Fraction(3), "4", 5 + 0j):
                machine.move("hop", square)
            for square in machine.view.route[:3]:
                machine.move("hop", float(square))
    # Past 256, equal integers are no longer one object.
    state = hopscotch.State("any", doubles, 1, 600, tick=279, score=279)
    state, _ = hopscotch.toss(state)
    assert hopscotch.hop(state, int("280")) == (state, "hop onto stone")
    for square in (*range(1, 280), *range(281, 301)):
        state, reason = hopscotch.hop(state, square)
        assert reason is None
    assert (state.score, state.turns) == (280, 1)


def test_a_game_ends_at_every_score_and_with_any_turns_left_and_numbers_of_any_type_are_told_apart():
    chance, machine = Random(0), Hopscotch(Counter())
    machine.court, layout = "another court", ("any", ((1,), (2, 3), (4,)), 3, 8)
    for score, misses in product(range(5), range(3)):
        machine.state, machine.model = hopscotch.State(*layout), Game.on_court(*layout)
        machine.compare()
        for _ in range(misses):
            machine.toss_onto(chance, 2)
        for kind in (float, Fraction, Decimal, complex)[:score]:
            machine.toss_onto(chance, machine.view.needed)
            for square in (machine.view.needed, -1, *machine.view.route):
                machine.move("hop", kind(square))
        while not machine.view.over:
            machine.toss_onto(chance, score or 2)
        machine.reach("ended on", machine.view.score, misses)
        machine.try_anything(chance)
    assert_reached(machine.reached, product(["ended on"], range(5), range(3)))
    for kind, number in product((float, Fraction, Decimal, complex), (-1, 0, 1)):
        with pytest.raises(ValueError, match="a tick must be"):
            hopscotch.meter(machine.state, kind(number))
        with pytest.raises(TypeError, match="a seed must be"):
            hopscotch.start(kind(number))


def test_the_clock_never_wraps_and_a_late_toss_is_read_as_an_early_one():
    first, model = hopscotch.start("abc"), Game.start("abc")
    for late in (2**16 - 1, 2**31 - 1, 2**53, 2**64 - 1, 10**30):
        state = hopscotch.tick(first._replace(tick=late))
        assert state == first._replace(tick=late + 1)
        assert (hopscotch.toss(state)[0].phase == "hopping") == (model.meter(late + 1) == 1)
        assert hopscotch.restart(state) == first


def test_many_seeds_have_the_models_layout():
    for seed in (*range(-20, 130), *UNTIDY_SEEDS, "\0", "\ufeff7", "٧", "🪢", "x" * 10**5, 10**4000):
        state, view = hopscotch.start(seed), Game.start(seed).view()
        assert state[:4] == (view.seed, view.court, view.turns, view.period)
