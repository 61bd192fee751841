"""Scripted players and ways to drive a run. The figures are the rules' own, stated again on purpose."""

import json
import math
from pathlib import Path

from games.ropejump import Run, advance, press
from oracle.ropejump import pass_times

AIR, HIGH_AIR, REST, REST_HIGH = 0.28, 0.45, 0.08, 0.15
DOUBLE_TAP, PERFECT, PAIR = 0.155, 0.05, 0.30
HAIR = 1e-7

# The passes cleared when each stage takes over the ropes.
LEVEL_ONE, LEVEL_TWO, LEVEL_THREE = (1, 15, 29), (43, 59, 75), (91, 107, 123, 139)
EVERY_STAGE = LEVEL_ONE + LEVEL_TWO + LEVEL_THREE

BEATS = tuple(float(time) for time in pass_times(160))  # when passes 1 to 160 come, by the oracle


def recorded():
    """Return the reference scripts, whose presses are ticks at 60 Hz."""
    return json.loads(Path(__file__).with_name("scripts.json").read_text())


def standing(due, cleared=0):
    """A figure at rest at time 0, with the next rope `due` seconds away."""
    return Run(due=due, cleared=cleared)


def play(run, presses, until):
    """Press at exactly these times, with one long step between each and the next."""
    for time in presses:
        run = press(advance(run, max(0, time - run.time)))
    return advance(run, max(0, until - run.time))


def tick_through(run, ticks, count, hz):
    """Run `count` ticks one by one as a game loop would, pressing before those listed."""
    ticks = set(ticks)
    for tick in range(count):
        if tick in ticks:
            run = press(run)
        run = advance(run, 1 / hz)
        if run.over:
            break
    return run


def outcome(run):
    return run.cleared, run.perfect, run.over


def rhythm_player():
    """One press a pass, aimed to put the hop's peak on the rope."""
    return [beat - AIR / 2 for beat in BEATS]


def double_tap_player(hz=60):
    """The rhythm player through two levels; then a high hop a pair, from the middle of its window."""
    pairs = [beat - 0.075 + delay for beat in BEATS[90::2] for delay in (0, 1 / hz)]
    return rhythm_player()[:90] + pairs


def on_ticks(times, hz=60):
    """The first tick at or after each time."""
    return [math.ceil(time * hz - HAIR) for time in times]
