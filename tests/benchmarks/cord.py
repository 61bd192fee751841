"""The cord's speed and stretch, and a 180 s heat's speed and memory: `python -m tests.benchmarks.cord`."""

import gc
import sys
import time
import tracemalloc

import numpy as np
from tabulate import tabulate

from games.jumprope.cord import cast, step
from games.jumprope.events import Foot
from games.jumprope.heat import new_heat, press
from games.jumprope.parameters import CORD_SEGMENTS, SUBSTEPS_PER_SECOND
from games.jumprope.rope import Rope
from games.jumprope.shape import steady_shape
from tests.jumprope.players import frames, steady_keys

SECONDS = 10
LEAST_SPEED = 25
MOST_STRETCH = 0.001
MOST_GROWTH = 8 * 1024  # bytes: less than one for each frame of the heat


def turn(rate):
    """Times real time, by CPU time, and the worst stretch of any link at any substep."""
    rope = Rope()
    cord, nodes = cast(steady_shape(rope, CORD_SEGMENTS), rate), []
    began = time.process_time()
    for _ in range(SECONDS * SUBSTEPS_PER_SECOND):
        cord = step(cord, rate)
        nodes.append(cord.nodes)
    speed = SECONDS / (time.process_time() - began)
    links = np.linalg.norm(np.diff(nodes, axis=1), axis=2)
    return speed, abs(links * CORD_SEGMENTS / rope.length - 1).max()


def endurance():
    """Each frame of a Speed Endurance heat, at three keys a second."""
    heat = press(new_heat("SRSE"), Foot.BOTH)
    return (frame for frame, _ in frames(heat, 200, steady_keys(heat.judge.event, 1 / 3, start=0.2)))


def heat_speed():
    began = time.process_time()
    for heat in endurance():
        judge = heat.judge
    return judge.event.duration / (time.process_time() - began), judge


def heat_memory():
    """The bytes allocated at each half minute."""
    tracemalloc.start()
    held = []
    for heat in endurance():
        if heat.clock > 0 and heat.tick % (30 * SUBSTEPS_PER_SECOND) == 0:
            gc.collect()  # also empties Python's lists of spare tuples, which fill slowly
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    return held


def main():
    rows = [(rate, *turn(rate)) for rate in (1.2, 3, 7, 12)]
    shown = [(rate, speed, 100 * stretch) for rate, speed, stretch in rows]
    print(tabulate(shown, ["Turns/s", "× real time", "Worst stretch (%)"], "github", ("g", ".0f", ".4f")))
    speed, judge = heat_speed()
    print(f"\nA 180 s heat: {speed:.0f} × real time, score {judge.score}, {judge.misses} misses")
    held = heat_memory()
    print("KiB held at each half minute:", ", ".join(f"{size / 1024:.0f}" for size in held))
    fast_and_taut = all(speed >= LEAST_SPEED and stretch < MOST_STRETCH for _, speed, stretch in rows)
    if not fast_and_taut or max(held) - held[0] > MOST_GROWTH:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
