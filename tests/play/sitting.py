"""A game in the real shell, beside its model in the shell's model. Both get the same frames, and must agree."""

import json
import os
from contextlib import ExitStack, contextmanager
from copy import copy, deepcopy
from typing import NamedTuple
from unittest.mock import patch

import pygame
from pygame.event import Event

from games.play.drawing.pen import Pen
from games.play.scores import BestScores
from games.play.shell import Shell
from oracle import shell as oracle

KEY_CODES = {
    name.removeprefix("K_").lower(): code for name, code in vars(pygame).items() if name.startswith("K_")
}
CHORD = pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_GUI
MODIFIERS = (pygame.KMOD_NONE, CHORD, pygame.KMOD_LSHIFT, pygame.KMOD_CAPS, pygame.KMOD_NUM)
TOUCH_DEVICES = (0, 1, 7, -2, 2**40, -(2**40))  # SDL's ids are any 64-bit number, and -1 is the mouse's
OTHER_BUTTONS = (pygame.BUTTON_MIDDLE, pygame.BUTTON_RIGHT, pygame.BUTTON_WHEELUP, pygame.BUTTON_WHEELDOWN)
WINDOW_NEWS = (
    *(pygame.WINDOWENTER, pygame.WINDOWLEAVE, pygame.WINDOWMOVED, pygame.WINDOWEXPOSED),
    *(pygame.WINDOWRESTORED, pygame.WINDOWMAXIMIZED, pygame.WINDOWSHOWN, pygame.WINDOWSIZECHANGED),
)
OTHER_NAMES = ("focus", "window", "key up", "button up", "finger up", "other button", "hover", "other drag")
# Every other kind of event that SDL sends. Each is given all that a key, a click, a drag or the wheel would carry.
UNUSED_EVENTS = tuple(
    name
    for name in vars(pygame)
    if name.startswith(
        ("WINDOW", "APP_", "JOY", "CONTROLLER", "DROP", "TEXT", "VIDEO", "AUDIODEVICE", "RENDER_")
    )
    or name in ("ACTIVEEVENT", "MULTIGESTURE", "KEYMAPCHANGED", "CLIPBOARDUPDATE", "USEREVENT")
    if name not in ("WINDOWFOCUSLOST", "WINDOWPOS_CENTERED", "WINDOWPOS_UNDEFINED")
    and not name.startswith(("CONTROLLER_", "TEXTURE"))
)


class Picture(NamedTuple):
    """What a frame was asked to draw, in the order of a `draw` function's arguments."""

    surface: pygame.Surface
    game: object
    switches: object
    best: int


class Notepad(Pen):
    """A pen that puts its words in a set instead of painting them, which would take most of a test's time."""

    def __init__(self, surface, words):
        super().__init__(surface)
        self.words = words
        words.clear()

    def write(self, text, *_, **__):
        assert isinstance(text, str)
        self.words |= {text} - {""}

    def card(self, place, *lines, **_):
        for text, _, _ in lines:
            self.write(text)

    def bar_button(self, index, text, lit=False):
        self.write(text)


class Sitting:
    """One window, from its opening to `close`.

    After each frame it compares pause, mute, sounds and best scores, and calls `compare(picture, model)` for the rest.
    `model` is the `oracle.shell.Shell`. `path` is the best scores' file, which may exist already.
    """

    def __init__(self, game, model_game, compare, path, size):
        self.path, self._compare = path, compare
        self.model = oracle.Shell.open(model_game, self._saved())
        self._notes, self._drawn, self._shown = [], None, []
        self._patches = ExitStack()
        self._patches.enter_context(patch.object(pygame.display, "flip", self._flip))
        self._patches.enter_context(
            patch.object(os, "fsync", lambda _: None)
        )  # which only waits for the disk
        pygame.display.init()
        pygame.display.set_icon(pygame.Surface((1, 1)))  # or pygame reads its own from the disk, each time
        self.resize(size)
        self._scores = BestScores(path)
        self._shell = Shell(game, self._draw, self._notes.append, self._scores)

    def close(self):
        self._patches.close()

    @contextmanager
    def rewound(self):
        """Undo the frames played inside the block, so that one rare state can be tried in many ways."""
        model, shell, scores = self.model, copy(self._shell), deepcopy(vars(self._scores))
        yield
        if self.model.saved != model.saved:
            write_scores(self.path, model.saved)
        self.model, self._shell = model, shell
        vars(self._scores).update(scores)

    def resize(self, size):
        self.size = size
        pygame.display.set_mode(size)
        pygame.event.clear()

    def save_elsewhere(self, contest, score):
        """Change one entry of the file, as another window would."""
        self.model = self.model.saved_elsewhere(contest, score)
        write_scores(self.path, self.model.saved)

    def frame(self, chance, actions, seconds):
        """Play one frame in both, and compare them. `chance` picks among the ways that SDL reports an action."""
        for action in actions:
            for event in events_for(chance, action, self.size):
                pygame.event.post(event)
        self._notes.clear()
        self._shown.clear()
        assert self._shell.frame(float(seconds))
        saved_before = self.model.saved
        self.model, sounds = self.model.frame(actions, seconds)
        [picture] = self._shown
        assert picture.surface is pygame.display.get_surface()
        assert (*picture.switches, picture.best) == (self.model.paused, self.model.muted, self.model.best)
        assert tuple((note.pitch, note.duration, note.square) for note in self._notes) == sounds
        if self.model.saved != saved_before:
            self.compare_file()
        self._compare(picture, self.model)

    def compare_file(self):
        assert self._saved() == self.model.saved

    def _saved(self):
        return json.loads(self.path.read_bytes())["best"] if self.path.exists() else {}

    def _draw(self, *picture):
        self._drawn = Picture(*picture)

    def _flip(self):
        self._shown.append(self._drawn)
        self._drawn = None


def write_scores(path, best):
    path.write_text(json.dumps({"format": 1, "best": dict(best)}))


def events_for(chance, action, size):
    """Return the events by which SDL might report one of the model's actions, in a window of this size."""
    width, height = size
    match action:
        case oracle.Key(name):
            return [_key(pygame.KEYDOWN, name, chance)]
        case oracle.Tap(x, y):
            return _tap(chance, x, y, size)
        case oracle.Drag(x, y, right, down):
            buttons = (1, chance.randrange(2), chance.randrange(2))
            return [_motion((int(x * width), int(y * height)), (right, down), buttons, chance.random() < 0.5)]
        case oracle.Wheel(notches):
            across = chance.randint(-1, 1)
            details = {"flipped": across < 0, "touch": across > 0, "precise_y": notches + across / 4}
            return [Event(pygame.MOUSEWHEEL, details, x=across, y=notches)]
        case oracle.Leave():
            return [Event(pygame.WINDOWFOCUSLOST)]
    return [_other(chance, action.name, size)]


def _tap(chance, x, y, size):
    """SDL repeats a first finger as a click, and may repeat a click as a finger. A click is on a whole pixel."""
    across, down = x * size[0], y * size[1]
    pixel = int(across), int(down)
    if pixel == (across, down) and max(x, y) < 1 and chance.random() < 0.7:
        events = [_button(pygame.MOUSEBUTTONDOWN, pixel), _finger(pygame.FINGERDOWN, x, y, touch_id=-1)]
    else:
        finger = _finger(
            pygame.FINGERDOWN, x, y, touch_id=chance.choice(TOUCH_DEVICES), number=chance.randrange(3)
        )
        events = [finger, _button(pygame.MOUSEBUTTONDOWN, pixel, touch=True)]
    return chance.choice((events[:1], events, events[::-1]))


def _other(chance, name, size):
    pixel = chance.randrange(size[0]), chance.choice((0, chance.randrange(size[1])))
    moved = chance.randint(-9, 9), chance.randint(-9, 9)
    match name:
        case "focus":
            return Event(pygame.WINDOWFOCUSGAINED)
        case "window":
            return Event(chance.choice(WINDOW_NEWS), x=size[0], y=size[1])
        case "key up":
            return _key(pygame.KEYUP, chance.choice(("space", "escape", *"pmrfj1")), chance)
        case "button up":
            return _button(pygame.MOUSEBUTTONUP, pixel)
        case "finger up":
            kind = chance.choice((pygame.FINGERUP, pygame.FINGERMOTION))
            return _finger(kind, pixel[0] / size[0], pixel[1] / size[1], touch_id=1)
        case "other button":
            return _button(pygame.MOUSEBUTTONDOWN, pixel, chance.choice(OTHER_BUTTONS))
        case "hover":
            return _motion(pixel, moved, (0, 0, 0))
        case "other drag":
            return _motion(pixel, moved, chance.choice(((0, 1, 0), (0, 0, 1))))
    carried = {
        "key": pygame.K_SPACE,
        "text": " ",
        "button": 1,
        "buttons": (1, 0, 0),
        "touch": False,
        "gain": 0,
    }
    return Event(getattr(pygame, name), carried, pos=pixel, rel=moved, x=1, y=1)


def _key(kind, name, chance):
    letter = name if len(name) == 1 else ""
    modifier = chance.choice(MODIFIERS)
    if modifier in (pygame.KMOD_LSHIFT, pygame.KMOD_CAPS):
        letter = letter.upper()
    return Event(kind, key=KEY_CODES[name], mod=modifier, unicode=letter, scancode=0)


def _button(kind, pixel, button=pygame.BUTTON_LEFT, touch=False):
    return Event(kind, pos=pixel, button=button, touch=touch, clicks=1 + sum(pixel) % 3)


def _finger(kind, x, y, touch_id, number=0):
    return Event(
        kind, x=float(x), y=float(y), dx=0.0, dy=0.0, touch_id=touch_id, finger_id=number, pressure=number / 2
    )


def _motion(pixel, moved, buttons, touch=False):
    return Event(pygame.MOUSEMOTION, pos=pixel, rel=moved, buttons=buttons, touch=touch)
