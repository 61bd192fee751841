"""Rope Jump's rules beside their model, under a state machine that calls them with no window."""

from fractions import Fraction
from itertools import product

from hypothesis.stateful import initialize, rule

from games import ropejump
from oracle import ropejump as oracle
from tests.machines import CHANCE, Machine, at_each_effort, explore
from tests.ropejump.side_by_side import (
    EDGES,
    HAIR,
    LEADS,
    compare_passes,
    compare_runs,
    good_presses,
    head_start,
    next_pass,
    presses_at,
    some_of,
)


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


@at_each_effort
def test_a_caller_gets_what_the_model_says(effort):
    must_reach = [*product(EDGES, ["level"], (1, 2, 3)), *product(["exact tie"], LEADS)]
    explore(RopeJumpCaller, examples=60 * effort, steps=8, must_reach=must_reach)
