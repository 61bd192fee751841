"""Keeps track of what can differ between two runs of the same code: random states, and addresses in memory."""

import sys
from collections.abc import Callable
from random import getstate, setstate  # bound now, as a test may replace them
from typing import Any

from ..protocol import RandomStates
from ..system.originals import os

UNUSED = 0  # the digest of a NumPy generator that isn't loaded, or that nobody has seeded or drawn on
# When NumPy seeds its generator by itself, it leaves this first word and this position. Any use changes one of them.
FIRST_WORD, FIRST_POSITION = 0x80000000, 623

_clutter: list[object] = []


def random_states() -> RandomStates:
    """Return a digest of the state of each global random generator: Python's, and NumPy's."""
    return hash(getstate()[1]), _numpy_state()


def keep_seeded_states(in_map: RandomStates) -> Callable[[], None]:
    """Return what a fork must call to have the random states that a fresh process would have here.

    If the map's run had the same state at this step, the generator was seeded, and the fork keeps that state.
    Otherwise the fork draws numbers of its own.
    """
    state = getstate()
    python_is_seeded, numpy_is_seeded = (
        ours == theirs != UNUSED for ours, theirs in zip(random_states(), in_map, strict=True)
    )

    def restore() -> None:
        if python_is_seeded:  # Python seeds it anew in every fork
            setstate(state)
        if not numpy_is_seeded and (generator := _numpy_generator()):
            generator.seed()

    return restore


def shuffle_memory() -> None:
    """Make some objects, so that later ones get other addresses and the next garbage collection comes sooner."""
    for size, count in zip(range(0, 256, 16), os.urandom(16), strict=True):
        _clutter.extend(bytes(size) for _ in range(count % 8))
    for kind, count in zip((object, list, dict), os.urandom(3), strict=True):
        _clutter.extend(kind() for _ in range(count))


def _numpy_state() -> int:
    """Return a digest of NumPy's generator. Merely importing it, as Hypothesis does, leaves the digest as it was."""
    generator = _numpy_generator()
    if generator is None:
        return UNUSED
    state = generator.get_state(legacy=False)["state"]  # numbers and arrays, which depend on its algorithm
    if state.get("pos") == FIRST_POSITION and state["key"][0] == FIRST_WORD:
        return UNUSED
    return hash(tuple(part if isinstance(part, int) else tuple(part[:4].tolist()) for part in state.values()))


def _numpy_generator() -> Any:
    return getattr(sys.modules.get("numpy.random.mtrand"), "_rand", None)
