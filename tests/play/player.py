"""The part of a playable game's state machine that both games share: a player who uses every control."""

from fractions import Fraction
from itertools import product
from typing import ClassVar

from hypothesis.stateful import invariant, rule

from oracle.shell import Drag, Key, Leave, Other, Tap, Wheel
from tests.machines import CHANCE, Machine
from tests.play.sitting import KEY_CODES, OTHER_NAMES, UNUSED_EVENTS, Sitting

SIZES = ((960, 600), (100, 200), (320, 100), (333, 77), (1200, 100))
FRAMES = tuple(
    map(Fraction, ("0", "1e-6", "1/240", "1/60", "1/60", "1/30", "0.1", "0.125", "0.126", "0.4", "5"))
)
BAR = Fraction(9, 100)
HAIR = Fraction(1, 10**7)
INTERRUPTIONS = ("P", "leaving", "M", "R")
OTHER_KEYS = (
    "return",
    "tab",
    "up",
    "down",
    "left",
    "right",
    "backspace",
    "lshift",
    "pause",
    *"0123459afjnoqsw",
)


def key(*names):
    """Return a control that presses one of these keys."""
    return lambda chance, size: Key(chance.choice(names))


def tap(left, right, top, bottom):
    """Return a control that taps inside these shares of the window."""
    return lambda chance, size: Tap(share(chance, left, right, size[0]), share(chance, top, bottom, size[1]))


def tap_cell(first, last=None):
    """Return a control that taps one of these cells of the top bar."""

    def control(chance, size):
        cell = chance.randint(first, first if last is None else last)
        return tap(Fraction(cell, 5), Fraction(cell + 1, 5), 0, BAR)(chance, size)

    return control


def share(chance, start, end, pixels):
    """Pick a share of the window from `start` up to `end`, often at one of them. `end` is left out unless it is 1."""
    first, last = -(-start * pixels // 1), -(-end * pixels // 1) - 1
    pixel = chance.choice((first, last, chance.randint(first, last)))
    if chance.random() < 0.7:
        return Fraction(pixel, pixels)
    return Fraction(chance.choice((start, end if end == 1 else end - HAIR)))


def drag(chance, size):
    """Drag to any pixel, often beside the top bar's edge."""
    top, bottom = chance.choice(((0, BAR), (BAR, 1), (BAR, 1), (BAR, 1)))
    row = min(int(share(chance, top, bottom, size[1]) * size[1]), size[1] - 1)
    right, down = (chance.choice((0, 1, -1, chance.randint(-400, 400))) for _ in range(2))
    return Drag(Fraction(chance.randrange(size[0]), size[0]), Fraction(row, size[1]), right, down)


class Player(Machine):
    """A subclass adds its game's `CONTROLS`, `phase`, `compare` and rules, and calls `open` when it is initialised."""

    # Each control is a function from a generator and the window's size to one of the model's actions.
    CONTROLS: ClassVar = {
        "P": key("p"),
        "Escape": key("escape"),
        "M": key("m"),
        "R": key("r"),
        "Space": key("space"),
        "another key": key(*OTHER_KEYS),
        "the Sound button": tap_cell(4),
        "a tap below the bar": tap(0, 1, BAR, 1),
        "a drag": drag,
        "the wheel": lambda chance, size: Wheel(chance.choice((-9, -2, -1, 0, 1, 2, 9))),
        "leaving": lambda chance, size: Leave(),
        "coming back": lambda chance, size: Other("focus"),
        "an idle event": lambda chance, size: Other(chance.choice(OTHER_NAMES)),
    }
    CONTESTS = ("ropejump", "SRSS", "SRTU")  # that another window may save

    def __init__(self, reached, folder):
        super().__init__(reached)
        self.path = folder / "best-scores.json"
        self.path.unlink(missing_ok=True)
        self.sitting = None

    def phase(self):
        """Name the phase that the game's model is in."""
        raise NotImplementedError

    def compare(self, picture, model):
        """Assert that the picture's game is as `model.game` says."""
        raise NotImplementedError

    @classmethod
    def pairs(cls, phases):
        """List the situations to reach: every control in every phase, paused or not, and muted or not."""
        return [
            *product(phases, cls.CONTROLS, ("paused", "playing")),
            *product(phases, cls.CONTROLS, ("muted", "heard")),
        ]

    @property
    def model(self):
        return self.sitting.model

    def open(self, chance, game, model_game):
        """Open a window on a game and its model, in place of any earlier one. The best scores' file stays."""
        self.teardown()
        self.sitting = Sitting(game, model_game, self.compare, self.path, chance.choice(SIZES))
        self.frame(chance, [], 0)

    def teardown(self):
        if self.sitting:
            self.sitting.close()

    def frame(self, chance, controls, seconds):
        """Play one frame, in which the player uses these controls."""
        if controls:
            self.reach(self.phase(), controls[0], "paused" if self.model.paused else "playing")
            self.reach(self.phase(), controls[0], "muted" if self.model.muted else "heard")
        actions = [self.CONTROLS[name](chance, self.sitting.size) for name in controls]
        self.sitting.frame(chance, actions, Fraction(seconds))

    def go_on(self, chance):
        """End the pause, if there is one, without letting any time go by."""
        if self.model.paused:
            self.frame(chance, [chance.choice(("P", "Escape", "Space", "a tap below the bar"))], 0)

    def fiddle(self, chance, seconds=None):
        """Play a frame with up to three controls of any kind. It has any length, unless one is given."""
        controls = chance.choices(list(self.CONTROLS), k=chance.choice((0, 1, 1, 1, 1, 2, 2, 3)))
        self.frame(chance, controls, chance.choice(FRAMES) if seconds is None else seconds)

    @rule(chance=CHANCE)
    def use_any_controls(self, chance):
        for _ in range(chance.randint(1, 8)):
            self.fiddle(chance)

    @rule(chance=CHANCE)
    def try_every_control(self, chance):
        """Try each control in turn from this very state, as it is or with the pause or the sound switched."""
        with self.sitting.rewound():
            self.frame(chance, chance.choice(([], ["P"], ["M"], ["M", "leaving"])), 0)
            for control in self.CONTROLS:
                with self.sitting.rewound():
                    self.frame(chance, [control], chance.choice(FRAMES))
                    if chance.random() < 0.3:
                        self.fiddle(chance)

    def try_all_that_sdl_can_send(self, chance):
        """Try every key, every kind of event, and drags that leave the window, both in play and in a pause.

        Most do nothing, so they share frames. The switches and restarts are left out, as they would hide the others.
        """
        places = (Fraction(-1, 2), Fraction(1, 2), Fraction(1), Fraction(3, 2))
        actions = [
            *(Key(name) for name in KEY_CODES if name not in ("space", "escape", *"pmr1234")),
            *map(Other, UNUSED_EVENTS),
            *(Drag(x, y, 5000, 7) for x, y in product(places, repeat=2)),
            *map(Wheel, (100, -1, -100, 1)),
        ]
        for switch in ([], ["P"]):
            with self.sitting.rewound():
                self.frame(chance, switch, 0)
                chance.shuffle(actions)
                for first in range(0, len(actions), 8):
                    with self.sitting.rewound():
                        self.sitting.frame(chance, actions[first : first + 8], Fraction(0))

    def interrupt_a_gesture(self, chance):
        """Hold the pointer down, and go on dragging it and turning the wheel through each interruption and after."""
        middle = Fraction(1, 2)
        moves = [Drag(middle, middle, 7, 3), Wheel(1)]
        releases = [Other(name) for name in ("button up", "finger up", "key up", "hover")]
        phase = self.phase()
        for interruption in INTERRUPTIONS:
            with self.sitting.rewound():
                self.sitting.frame(chance, [Tap(middle, middle), *moves], Fraction(0))
                self.frame(chance, [interruption], 0)
                self.sitting.frame(chance, moves, Fraction(1, 60))
                self.reach(phase, "a gesture", interruption)
                if chance.random() < 0.5:
                    self.sitting.frame(chance, releases, Fraction(0))
                self.go_on(chance)
                self.sitting.frame(chance, [*moves, *releases], Fraction(1, 60))

    @rule(chance=CHANCE)
    def pause_and_use_any_controls(self, chance):
        for _ in range(chance.randint(1, 6)):
            if not self.model.paused:
                self.frame(chance, [chance.choice(("P", "Escape", "leaving"))], chance.choice(FRAMES))
            self.fiddle(chance)

    @rule(chance=CHANCE)
    def change_the_surroundings(self, chance):
        """Resize the window, switch the sound, or have another window save a score near this one's best."""
        if chance.random() < 0.5:
            self.sitting.resize(chance.choice(SIZES))
        if chance.random() < 0.5:
            score = max(0, self.model.best + chance.choice((-2, 0, 1, 3, 50)))
            self.sitting.save_elsewhere(chance.choice((self.model.game.contest, *self.CONTESTS)), score)
        self.frame(chance, chance.choice(([], ["M"], ["the Sound button"])), 0)

    @invariant()
    def the_file_has_the_best_scores(self):
        self.sitting.compare_file()
