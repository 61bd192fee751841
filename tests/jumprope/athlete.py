"""A player of Jump Rope and its model at once, and that player's moves. Times are substeps since the start tone."""

import random
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import ClassVar

from hypothesis.stateful import invariant

from games.jumprope.events import find_event
from games.jumprope.heat import idle_heat
from games.jumprope.rope import Rope
from games.play.jumprope.game import new_game
from oracle import jumprope as oracle
from oracle.shell import Drag, Key
from tests.jumprope.cords import NOWHERE, Puppet
from tests.jumprope.observed import (
    check_types,
    compare_board,
    compare_cues,
    compare_details,
    compare_games,
    compare_memories,
)
from tests.play.player import BAR, Player, key, share, tap, tap_cell
from tests.play.sitting import events_for

SECOND = 240
SUBSTEP = Fraction(1, SECOND)
LONGEST_FRAME = 24
STALLS = tuple(map(Fraction, ("0.1", "0.1", "0.101", "0.104", "3")))
SHORT_FRAMES = tuple(map(Fraction, ("0.001", "0.002", "0.003", "0.016", "0.017", "0.033", "0.099")))
BUTTONS = Fraction(87, 100)

CODES = ("SRSS", "SRSE", "SRDR", "SRTU")
PHASES = ("idle", "lead_in", "ready", "turning", "stopped", "finished")
FEET = ("left", "both", "right")
TRICKS = ("a pass", "a trip", "a pass and a trip")
# Pairs of these must all be seen together, and each in every phase that follows the tone.
FEATURES = (
    "false start",
    "clicks",
    "misses",
    "explanation",
    "paused",
    "muted",
    "camera moved",
    "a best score",
)


def foot_button(foot):
    cell = FEET.index(foot)
    return tap(Fraction(cell, 3), Fraction(cell + 1, 3), BUTTONS, 1)


def drag_by_the_buttons(chance, size):
    top, bottom = chance.choice(((BAR, BUTTONS), (BUTTONS, 1)))
    row = min(int(share(chance, top, bottom, size[1]) * size[1]), size[1] - 1)
    return Drag(Fraction(0), Fraction(row, size[1]), chance.randint(-999, 999), chance.randint(-99, 99))


class Hall:
    """What the examples of one test share: the puppet's strings, the model's kind of cord, and the ropes to try."""

    def __init__(self, strings, cord_for, ropes):
        self.strings, self.cord_for, self.ropes = strings, cache(cord_for), ropes
        self.idle, self.after_the_tone = cache(self._idle), cache(self._after_the_tone)
        standard = oracle.JumpRope.open(self.cord_for(Rope()))
        self.opening_camera, self.has_puppet = standard.camera, isinstance(standard.heat.cord, Puppet)

    def _idle(self, code, duration, rope):
        event = find_event(code)
        heat = idle_heat(event._replace(duration=duration or event.duration), rope)
        model_heat = oracle.Heat.idle(code, self.cord_for(rope), duration)
        return new_game()._replace(heat=heat), oracle.JumpRope.open(self.cord_for(Rope()), model_heat)

    def _after_the_tone(self, code, duration, rope, false_start):
        game, model = self.idle(code, duration, rope)
        for name in ("space", "f")[: 1 + false_start]:
            [event] = events_for(random.Random(0), Key(name), (1, 1))
            game, model = game.after(event), model.after(Key(name))
        while model.heat.phase == "lead_in":
            game, model = game.advance(0.1)[0], model.advance(STALLS[0])[0]
        return game, model


class Athlete(Player):
    """Compares the game with its model after every frame, and notes which features it has seen together."""

    CONTROLS: ClassVar = {
        **Player.CONTROLS,
        "left key": key("f", "left"),
        "both key": key("space"),
        "right key": key("j", "right"),
        **{f"{foot} button": foot_button(foot) for foot in FEET},
        "a number": key(*"1234"),
        "a tab": tap_cell(0, 3),
        "a tap on the picture": tap(0, 1, BAR, BUTTONS),
        "a drag by the buttons": drag_by_the_buttons,
    }
    CONTESTS = CODES

    def __init__(self, reached, folder, hall):
        super().__init__(reached, folder)
        self.hall, self.strings = hall, hall.strings
        self.strings.clearance = NOWHERE
        self.strings.tricks.clear()
        self.game = self.situation = None

    @property
    def heat(self):
        return self.model.game.heat

    @property
    def running(self):
        return self.heat.phase not in ("idle", "finished")

    def phase(self):
        return self.heat.phase

    def compare(self, picture, shell):
        self.game, model = picture.game, shell.game
        compare_games(self.game, model)
        heat, tally = model.heat, model.heat.tally
        holds = (
            *(tally.false_start, tally.clicks > 0, tally.misses > 0, bool(model.explanation)),
            *(shell.paused, shell.muted, model.camera != self.hall.opening_camera, shell.best > 0),
        )
        situation = heat.code, heat.phase, model.explanation, tally.clicks > tally.counted, holds
        if situation != self.situation:
            self.situation = situation
            self.note(*situation)

    def note(self, code, phase, explanation, owed, holds):
        features = [feature for feature, held in zip(FEATURES, holds, strict=True) if held]
        details = [*(explanation or ())[:1], *["a skip owed"] * owed]
        for pair in combinations([code, phase, *features, *details], 2):
            self.reach(*pair)

    @invariant()
    def the_board_shows_what_the_model_says(self):
        self.sitting.frame(None, [], Fraction(0))  # a rule may have rewound the game since it was last drawn
        check_types(self.game)
        compare_details(self.game.heat, self.heat)
        compare_memories(self.game, self.model.game)
        compare_board(self.game, self.model.game, self.model.best)

    @contextmanager
    def rewound(self):
        game = self.game
        with self.sitting.rewound():
            yield
        self.game = game

    def wait(self, chance, substeps):
        self.wait_until(chance, self.heat.substep + substeps)

    def wait_until(self, chance, substep):
        """Let time go by in frames of uneven length, unless the heat stands still first."""
        self.go_on(chance)
        while self.running and (left := substep - self.heat.substep) > 0:
            if left < LONGEST_FRAME:
                self.idle_frame(chance, left * SUBSTEP)
            else:
                self.idle_frame(chance, chance.choice(SHORT_FRAMES if chance.random() < 0.1 else STALLS))

    def idle_frame(self, chance, seconds):
        """Play a frame with no input. If a cue may have fallen due in it, play it again as a caller would."""
        game, model = self.game, self.model.game
        self.frame(chance, [], seconds)
        if (model.call_out, model.heat.phase) != (self.model.game.call_out, self.heat.phase):
            compare_cues(game.heat, model.heat, seconds)

    def press(self, chance, foot):
        self.frame(chance, [f"{foot} {chance.choice(('key', 'key', 'button'))}"], 0)

    def open_heat(self, chance, code=None, duration=None):
        """Open a window on a heat whose tone has just sounded."""
        code, duration = (
            code or chance.choice((*CODES, "SRDR", "SRTU")),
            duration or chance.choice((2, 4, 4, 12)),
        )
        rope, false_start = chance.choice(self.hall.ropes), chance.random() < 0.3
        self.open(chance, *self.hall.after_the_tone(code, duration, rope, false_start))
        self.frame(chance, [name for name in ("M", "a drag", "the wheel") if chance.random() < 0.3], 0)
        if chance.random() < 0.05:
            with self.rewound():
                self.try_every_control(chance)

    def get_going(self, chance):
        """Reach a phase in which a key is a hop."""
        self.go_on(chance)
        while self.heat.phase not in ("ready", "turning"):
            if self.heat.phase == "stopped" or (self.heat.phase == "lead_in" and self.heat.clock > -4):
                self.wait_until(chance, self.next_change())
            else:
                self.open_heat(chance)

    def cast(self, chance, pace, foot):
        """Bounce, and then cast the cord with `foot`."""
        self.press(chance, chance.choice(FEET))
        self.wait(chance, pace)
        self.press(chance, foot)

    def next_beat(self):
        return round(self.heat.rhythm.next_beat * SECOND)

    def next_change(self):
        """Look ahead in the model, for up to 3 s, to the substep in which a hop, a phase or a caption comes or goes."""

        def outline(model):
            return model.heat.phase, bool(model.heat.hop), model.call_out, model.explanation

        model, horizon = self.model.game, self.heat.substep + 3 * SECOND
        now = outline(model)
        for stride in (LONGEST_FRAME, 5, 1):
            while (
                model.heat.substep < horizon and outline(later := model.advance(stride * SUBSTEP)[0]) == now
            ):
                model = later
        return model.heat.substep + 1

    def trick(self, chance, kind=None):
        """Have the cord go under the jumper, catch the feet, or both, in the next substep. It may be a close thing."""
        self.go_on(chance)
        if self.heat.phase != "turning" or not self.hall.has_puppet:
            return
        kind = kind or chance.choice(TRICKS)
        before, tricks = self.heat, self.strings.tricks
        substep = before.cord.substeps + 1
        tricks[substep] = False, NOWHERE
        after = before.advance(SUBSTEP)[0]
        margin = -1e-6 if kind == "a pass" else chance.choice((1e-6, 1))
        tricks[substep] = kind != "a trip", after.soles + margin
        moments = {(False, True): "take-off", (True, True): "mid-air", (True, False): "landing"}
        moment = moments.get((bool(before.hop), bool(after.hop)), "ground")
        self.reach(kind, "end" if after.phase == "finished" else moment)
        self.idle_frame(chance, chance.choice((1, 1, 2, LONGEST_FRAME)) * SUBSTEP)
        tricks.clear()

    def try_every_trick(self, chance):
        for kind in TRICKS if self.heat.phase == "turning" else ():
            with self.rewound():
                self.trick(chance, kind)

    def proper_foot(self, chance):
        if self.heat.code in ("SRDR", "SRTU"):
            return "both"
        last = self.heat.waiting or (self.heat.hop and self.heat.hop.foot)
        return {"left": "right", "right": "left"}.get(last) or chance.choice(("left", "right"))

    def keep_the_beat(self, chance, keys, jitter=0, blunders=0):
        """Press a key on each beat, give or take `jitter`. That share of the keys, and of the hops, go wrong."""
        for _ in range(keys):
            foot = chance.choice(FEET) if chance.random() < blunders else self.proper_foot(chance)
            self.wait_until(chance, self.next_beat() + chance.randint(-jitter, jitter))
            if self.heat.phase != "turning":
                return
            self.press(chance, foot)
            if chance.random() < blunders:
                self.wait(chance, chance.choice((0, 1, chance.randrange(90), chance.randrange(90))))
                self.trick(chance)
            self.wait(chance, 2)

    def meet(self, chance, substep):
        """Stop just short of a moment, or on it, and do something there."""
        self.wait_until(chance, substep - chance.choice((2, 1, 1, 1, 0, 0)))
        self.try_every_trick(chance)
        for _ in range(3):
            roll = chance.random()
            if roll < 0.3:
                self.trick(chance)
            elif roll < 0.6:
                self.press(chance, chance.choice(FEET))
            self.idle_frame(chance, SUBSTEP)

    def rest(self, chance):
        """After a heat, press a key about when Both may start another."""
        for seconds in chance.choice((["0.999"], ["1"], ["0.1"] * 10, ["0.3", "0.6", "0.099"], ["0.5", "7"])):
            self.frame(chance, [], seconds)
        self.the_board_shows_what_the_model_says()
        if chance.random() < 0.2:
            self.try_every_control(chance)
        code, can_go_again = self.heat.code, self.model.game.can_go_again
        self.press(chance, chance.choice((*FEET, "both")))
        if can_go_again and self.running:
            self.reach(code, "another heat")
