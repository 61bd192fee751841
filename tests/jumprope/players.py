"""Scripted jumpers, who have only the keys. The benchmark uses them too."""

import itertools
import random

from games.jumprope.events import Foot
from games.jumprope.heat import Phase, advance, press

FRAME = 1 / 60


def steady_keys(event, period, start=0.0, wobble=0.0, seed=0):
    """(time, foot) for ever, blind to the rope. `wobble` is each interval's relative standard deviation."""
    chance, time = random.Random(seed), start
    for foot in itertools.cycle([Foot.LEFT, Foot.RIGHT] if event.is_speed else [Foot.BOTH]):
        yield time, foot
        time += period * chance.gauss(1, wobble)


def frames(heat, seconds, keys=(), dt=FRAME):
    """(heat, cues) after each frame, until the time is up or the heat is over."""
    keys = iter(keys)
    key = next(keys, None)
    for _ in range(round(seconds / dt)):
        if key and key[0] <= heat.clock:
            heat, key = press(heat, key[1]), next(keys, None)
        heat, cues = advance(heat, dt)
        yield heat, cues
        if heat.phase == Phase.FINISHED:
            return


def play(heat, seconds, keys=(), dt=FRAME):
    for frame, _ in frames(heat, seconds, keys, dt):
        heat = frame
    return heat
