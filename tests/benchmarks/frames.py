"""What a frame of each game costs, from its events to the flip: `python -m tests.benchmarks.frames`.

It runs on SDL's dummy drivers unless SDL_VIDEODRIVER or SDL_AUDIODRIVER names another.
"""

import itertools
import os
import sys
import time

import numpy as np
import pygame
from pygame.event import Event
from tabulate import tabulate

from games.play.jumprope import drawing as jumprope_drawing
from games.play.jumprope import game as jumprope
from games.play.ropejump import drawing as ropejump_drawing
from games.play.ropejump import game as ropejump
from games.play.shell import FRAME_RATE, Shell
from games.play.sound import Speaker
from games.play.window import SIZE, window
from tests.play.driver import SPACE, Scores, key
from tests.ropejump.players import double_tap_player, on_ticks

BUDGET = 1000 / FRAME_RATE / 2  # ms
FULL_HD = (1920, 1080)


def ropejump_run():
    """Each frame's events: the double-tap player, through all three levels."""
    presses = {0, *on_ticks(double_tap_player())}
    return [[SPACE] * (frame in presses) for frame in range(82 * FRAME_RATE)]


def sprint():
    """A Speed Sprint at three keys a second, with the camera orbiting throughout."""
    script = [[SPACE]] + [[] for _ in range(36 * FRAME_RATE)]
    feet = itertools.cycle([key(pygame.K_f), key(pygame.K_j)])
    for events in script[340::20]:
        events.append(next(feet))
    drag = Event(pygame.MOUSEMOTION, pos=(300, 300), rel=(2, 0), buttons=(1, 0, 0))
    return [[*events, drag] for events in script]


def measure(game, draw, script, size):
    """The CPU milliseconds that each frame took, and the score."""
    took, scores = [], Scores()
    with window("Benchmark"):
        pygame.display.set_mode(size)
        pygame.event.clear()
        shell = Shell(game, draw, Speaker().play, scores)
        for events in script:
            for event in events:
                pygame.event.post(event)
            began = time.thread_time()
            shell.frame(1 / FRAME_RATE)
            took.append(1000 * (time.thread_time() - began))
    return took, scores.best(game.contest)


def main():
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    plays = {
        "Rope Jump": (ropejump.new_game(), ropejump_drawing.draw, ropejump_run()),
        "Jump Rope": (jumprope.new_game(), jumprope_drawing.draw, sprint()),
    }
    rows, missed = [], False
    for size, (name, play) in itertools.product([SIZE, FULL_HD], plays.items()):
        took, score = measure(*play, size)
        median, slow = np.percentile(took, [50, 99])
        rows.append((name, "{} × {}".format(*size), len(took), score, median, slow))
        missed |= not score or (slow if size == SIZE else median) >= BUDGET
    headers = ["Game", "Window", "Frames", "Score", "Median (ms)", "99th percentile (ms)"]
    print(tabulate(rows, headers, "github", ".1f"))
    if missed:
        sys.exit(f"The target of {BUDGET:.1f} ms was missed.")


if __name__ == "__main__":
    main()
