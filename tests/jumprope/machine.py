"""The rules of Jump Rope's state machine, each aimed at a kind of rare state. Times are in substeps."""

import math
from itertools import combinations, product

from hypothesis.stateful import initialize, rule

from games.jumprope.rope import Rope
from games.play.jumprope.game import new_game
from oracle import jumprope as oracle
from tests.jumprope.athlete import CODES, FEATURES, FEET, PHASES, SECOND, SHORT_FRAMES, TRICKS, Athlete
from tests.jumprope.cords import NOWHERE
from tests.machines import CHANCE
from tests.play.player import FRAMES

PACES = (20, 36, 50, 60, 67, 68, 72, 80, 84, 84, 90, 91, 96, 97, 110, 120, 121, 150, 192, 200)
# A pace, and a key's lateness that brings it to a limit in the rules, or just past.
NUDGES = (
    (66, 7),
    (66, 8),
    (66, 9),
    (93, -20),
    (87, 20),
    (123, -20),
    (189, 19),
    (189, 20),
    (192, -1),
    (39, -20),
)
# How long after a miss each thing that it sets off is over.
LIFETIMES = {"the miss": 0, "the stoppage": 288, "the wait": 528, "the explanation": 600}


class Jumper(Athlete):
    @classmethod
    def situations(cls):
        faults = ("too fast", "too slow", "off the beat")
        return [
            *cls.pairs(PHASES),
            *product(CODES, PHASES),
            *product(CODES, FEATURES),
            *product(PHASES[2:], FEATURES),
            *combinations(FEATURES, 2),
            *product(CODES, [f"Miss: {fault}" for fault in faults]),
            *product(("SRSS", "SRSE", "SRTU"), ["Wrong foot"]),
            *product(("SRDR", "SRTU"), ("Too fast", "Too few passes")),
            ("SRTU", "No triple under in time"),
            *product(CODES[:3], ["a skip owed"]),
            *product(PHASES[2:], ["a skip owed"]),
            *product(TRICKS, ("take-off", "mid-air", "landing", "ground", "end")),
            *product(CODES, ("landing on the tone", "another heat")),
        ]

    def jump_a_whole_heat(self, chance, code, duration):
        """Start early, and jump fairly well to the end. A run of triples is flawless until after its first 30 s."""
        self.open(chance, *self.hall.after_the_tone(code, duration, Rope(), True))
        while self.running:
            if self.heat.phase == "stopped":
                self.wait_until(chance, self.next_change())
                continue
            if self.heat.phase == "ready":
                self.cast(chance, chance.randint(70, 84), "left")
            flawless = code == "SRTU" and self.heat.clock < 32
            self.keep_the_beat(chance, 4, jitter=0 if flawless else 6, blunders=0 if flawless else 0.04)
        self.rest(chance)

    def end_a_heat_about(self, chance, thing, lag):
        """End a heat `lag` substeps after one of the `LIFETIMES` is over, and see what stays on the screen."""
        self.open(chance, *self.hall.after_the_tone(chance.choice(CODES[:3]), 3, Rope(), lag > 0))
        miss = 3 * SECOND - LIFETIMES[thing] - lag
        self.wait_until(chance, miss - 90)
        self.cast(chance, 84, "right")
        self.wait_until(chance, miss - 1)
        self.trick(chance, "a trip")
        self.wait_until(chance, self.heat.duration * SECOND)
        self.frame(chance, [], 5)
        self.the_board_shows_what_the_model_says()
        if self.heat.phase == "finished" and (self.heat.tally.misses or miss >= 3 * SECOND):
            self.reach("ended", thing, lag)

    def end_a_heat_after_a_call(self, chance, seconds):
        """End a heat so many seconds after its first call of the time, which may still be on the screen."""
        self.open(chance, *self.hall.after_the_tone("SRSS", 10 + seconds, Rope(), False))
        self.wait_until(chance, self.heat.duration * SECOND)
        self.frame(chance, [], 5)
        self.the_board_shows_what_the_model_says()
        self.reach(self.heat.phase, "a call-out", bool(self.model.game.call_out))

    @initialize(chance=CHANCE)
    def open_the_window(self, chance):
        if chance.random() < 0.2:
            self.open(chance, new_game(), oracle.JumpRope.open(self.hall.cord_for(Rope())))
        else:
            self.open_heat(chance)

    @rule(chance=CHANCE)
    def ask_for_a_heat(self, chance):
        """Play some of a lead-in, with a key or none about the time of a call."""
        if self.heat.phase not in ("idle", "lead_in"):
            duration, rope = chance.choice((None, 1, 2, 4)), chance.choice(self.hall.ropes)
            self.open(chance, *self.hall.idle(chance.choice(CODES), duration, rope))
        self.go_on(chance)
        self.frame(chance, [], chance.choice(FRAMES + SHORT_FRAMES))
        if self.heat.phase == "idle":
            self.press(chance, "both")
        self.meet(chance, chance.choice((-1318, -1020, -900, -900, -900, -600, 0, 0)))

    @rule(chance=CHANCE)
    def jump(self, chance):
        self.get_going(chance)
        self.strings.clearance = chance.choice((NOWHERE, NOWHERE, 0.02, 0.1))
        if self.heat.phase == "ready":
            self.cast(chance, chance.choice(PACES), chance.choice(FEET))
        jitter, blunders = chance.choice((0, 0, 3, 12, 40)), chance.choice((0, 0, 0.2, 0.5))
        self.keep_the_beat(chance, chance.randint(1, 8), jitter, blunders)
        if self.running:
            self.meet(chance, self.next_change())

    @rule(chance=CHANCE)
    def score_and_miss_and_go_on(self, chance):
        """Be caught in a good jump, more than once, since the judge and the captions remember a miss."""
        for _ in range(chance.randint(1, 3)):
            self.get_going(chance)
            if self.heat.phase == "ready":
                self.cast(chance, chance.randint(60, 90), chance.choice(FEET))
            self.keep_the_beat(chance, chance.randint(0, 3))
            self.wait(chance, chance.randint(0, round(self.heat.rhythm.period * SECOND)))
            self.trick(chance, chance.choice(("a trip", "a pass and a trip")))

    @rule(chance=CHANCE)
    def hammer_the_keys(self, chance):
        self.get_going(chance)
        if chance.random() < 0.5:
            self.open_heat(chance)
            self.wait(chance, chance.randrange(SECOND))
        gaps = chance.choice(((0,), (0, 1, 18), (0, 1, 10, 35, 36, 60, 250)))
        for _ in range(chance.randint(2, 8)):
            self.press(chance, chance.choice((*FEET, "both")))
            self.wait(chance, chance.choice(gaps))
            with self.rewound():
                self.wait(chance, 2)

    @rule(chance=CHANCE)
    def take_the_pace_to_a_limit(self, chance):
        self.open_heat(chance, duration=4)
        pace, late = chance.choice(NUDGES) if chance.random() < 0.6 else (chance.choice(PACES), 0)
        self.cast(chance, pace, chance.choice(FEET))
        self.try_every_trick(chance)
        self.wait_until(chance, self.next_beat() + late)
        for foot in FEET:
            with self.rewound():
                self.press(chance, foot)
        self.press(chance, chance.choice((*FEET, "both")))
        self.wait_until(chance, self.next_beat() + chance.choice((-20, -2, -1, 0)))
        self.trick(chance, "a trip")

    @rule(chance=CHANCE)
    def meet_the_next_moments(self, chance):
        if not self.running:
            self.open_heat(chance)
        for _ in range(chance.randint(1, 4)):
            if self.running:
                self.meet(chance, self.next_change())

    @rule(chance=CHANCE)
    def land_about_the_stop_tone(self, chance):
        """Time a short rally so that its last hop is due to land on the tone, or a substep to either side."""
        self.open_heat(chance, duration=2)
        self.strings.clearance = NOWHERE
        pace, early = chance.randrange(82, 92, 2), chance.choice((1, 0, 0, -1))
        last_hop = {"SRDR": 3 * pace // 2, "SRTU": 2 * pace}.get(self.heat.code, pace)
        self.wait_until(chance, 2 * SECOND - early - last_hop - 2 * pace)
        self.cast(chance, pace, chance.choice(("left", "left", "right")))
        self.keep_the_beat(chance, 1, blunders=0.1)
        self.wait_until(chance, 2 * SECOND - 1)
        if self.heat.hop and math.isclose(self.heat.hop.landing, 2):
            self.reach(self.heat.code, "landing on the tone")
        self.meet(chance, 2 * SECOND)
        self.finish(chance)

    @rule(chance=CHANCE)
    def finish(self, chance):
        self.go_on(chance)
        if self.running and self.heat.duration - self.heat.clock < 5:
            self.meet(chance, self.heat.duration * SECOND)
        if self.heat.phase == "finished":
            self.rest(chance)

    @rule(chance=CHANCE)
    def spoil_a_good_run(self, chance):
        """Score, and then land on any foot after a pass too many, or too few."""
        self.open_heat(chance, duration=chance.choice((2, 4)))
        self.strings.clearance = NOWHERE
        self.cast(chance, chance.randint(60, 90), "right")
        self.keep_the_beat(chance, chance.randint(1, 2))
        self.wait_until(chance, self.next_beat())
        for foot in FEET:
            with self.rewound():
                self.press(chance, foot)
                self.wait(chance, 3)
                if chance.random() < 0.6:
                    self.trick(chance, "a pass")
                else:
                    self.press(chance, chance.choice(FEET))
                self.wait_until(chance, self.next_beat() + 2)
                if self.heat.phase == "finished":
                    self.rest(chance)
