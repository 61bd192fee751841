"""Plays a game through its real loop and SDL's real event queue, on a clock that the test drives."""

import math
from typing import NamedTuple

import numpy as np
import pygame
import pytest
from pygame.event import Event

from games.play.shell import Shell
from games.play.sound import Speaker

WIDTH, HEIGHT = 100, 200


@pytest.fixture(autouse=True)
def sdl(monkeypatch):
    """Dummy drivers, and no SDL thread or file left open afterwards."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setattr("games.play.sound.BUFFER", 64)  # closing the mixer waits for its buffers to drain
    yield
    pygame.quit()


def key(code):
    return Event(pygame.KEYDOWN, key=code)


def click(x, y, button=pygame.BUTTON_LEFT, touch=False):
    return Event(pygame.MOUSEBUTTONDOWN, pos=(x, y), button=button, touch=touch)


def finger(across, down, touch_id=1):
    return Event(pygame.FINGERDOWN, x=across, y=down, touch_id=touch_id)


SPACE, PAUSE, MUTE = key(pygame.K_SPACE), key(pygame.K_p), key(pygame.K_m)


def errors():
    """Return a new error of each kind that some handler in the shell might mistake for its own."""
    return (
        pygame.error("lost"),
        OSError("lost"),
        KeyboardInterrupt(),
        SystemExit(3),
        ValueError(),
        ArithmeticError(),
    )


def failing_with(error):
    def fail(*_, **__):
        raise error

    return fail


class Scores(dict):
    """Best scores that stay off the disk."""

    def best(self, contest):
        return self.get(contest, 0)

    def record(self, contest, score):
        self[contest] = max(score, self.best(contest))


class Seen(NamedTuple):
    """What the last frame was asked to draw, and every note so far."""

    game: object
    switches: object
    best: int
    notes: list


def drive(game, *script, frame=0.1, scores=None, size=(WIDTH, HEIGHT)):
    """Play a script of events to post and seconds to wait, in frames of at most `frame` seconds."""
    pygame.display.init()
    pygame.display.set_icon(pygame.Surface((1, 1)))  # or pygame reads its own from the disk, each time
    window = pygame.display.set_mode(size)
    pygame.event.clear()
    shown, notes = [], []

    def draw(surface, *picture):
        assert surface is window
        shown.append(picture)

    shell = Shell(game, draw, notes.append, Scores() if scores is None else scores)
    for dt in frames(script, frame):
        shell.frame(dt)
    return Seen(*shown[-1], notes)


def frames(script, longest):
    for step in script:
        if isinstance(step, Event):
            pygame.event.post(step)
        else:
            count = max(1, math.ceil(step / longest - 1e-9))
            yield from [step / count] * count
    yield 0


def launch(main, monkeypatch, folder, *script):
    """Run a game's own `main` on a scripted clock until the script's end closes the window.

    Each wait is one frame. Returns the frame rates that the clock was asked for.
    """
    steps, rates = frames((*script, Event(pygame.QUIT)), math.inf), set()

    class Clock:
        def tick(self, rate):
            rates.add(rate)
            return round(1000 * next(steps))

    monkeypatch.setattr(pygame.time, "Clock", Clock)
    monkeypatch.setattr("games.play.scores.user_data_path", lambda name: folder / name)
    main()
    return rates


class Heard(NamedTuple):
    pitch: float
    seconds: float
    square: bool


def listen(monkeypatch, notes):
    """Measure the samples that the mixer is given to play."""
    heard = []

    class Sound(pygame.mixer.Sound):
        def play(self):
            heard.append(_measure(pygame.sndarray.array(self).astype(float), pygame.mixer.get_init()[0]))

    monkeypatch.setattr(pygame.mixer, "Sound", Sound)
    speaker = Speaker()
    for note in notes:
        speaker.play(note)
    return heard


def _measure(samples, rate):
    rises = np.flatnonzero((samples[:-1] < 0) & (samples[1:] >= 0))
    pitch = rate * (len(rises) - 1) / (rises[-1] - rises[0])
    # A sine spends under a third of its time this near its peak.
    square = np.mean(abs(samples) > 0.9 * samples.max()) > 0.9
    return Heard(pitch, len(samples) / rate, square)
