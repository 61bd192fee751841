"""The two cords that the model can be given: a puppet that the test works, and the simulated one."""

import math
from typing import NamedTuple

import numpy as np

from games.jumprope import cord as stepper
from games.jumprope.shape import steady_shape
from oracle import referee

SUBSTEP = 1 / 240
LINKS = 48
NOWHERE = -math.inf  # the height of a cord that is not over the shoes


class Strings:
    """What works a puppet. The game's puppet and the model's share one, and so do the same in the same place."""

    def __init__(self):
        self.clearance = NOWHERE  # the cord's height as it goes under
        self.tricks = {}  # for a substep since the cast: whether the cord goes under, and its height


class Puppet(NamedTuple):
    """A rigid cord that goes under once a turn, and whenever a trick says so. It makes any tie easy to reach."""

    strings: Strings
    rope: object
    links: int = LINKS
    cast_at: float = 0  # a cord can't be spun up from rest, so the first rate matters
    rate: float = 0
    turns: float = 0
    substeps: int = 0
    went_under: bool = False
    height: float = NOWHERE

    BOTTOM = math.pi / 6  # of a turn: near a half, but where no round rate ends a substep

    @property
    def lag(self):
        return self.rope.length / 4

    @property
    def angle(self):
        return self.lag + math.tau * self.turns

    def cast(self, rate):
        return Puppet(self.strings, self.rope, self.links, rate, rate)

    def step(self, rate):
        strings, turns, substeps = self.strings, self.turns + rate * SUBSTEP, self.substeps + 1
        if substeps in strings.tricks:
            went_under, height = strings.tricks[substeps]
        else:
            went_under = (turns - self.BOTTOM) // 1 > (self.turns - self.BOTTOM) // 1
            height = strings.clearance if went_under else NOWHERE
        return Puppet(strings, self.rope, self.links, self.cast_at, rate, turns, substeps, went_under, height)

    def trips(self, soles):
        return self.height >= soles

    def turn(self, rate, soles):
        cord = self.step(rate)
        return cord, cord.went_under, cord.height >= soles

    def matches(self, other):
        same_cast = (self.rope, self.links, self.substeps) == (other.rope, other.links, other.substeps)
        return same_cast and abs(self.turns - other.turns) + abs(self.cast_at - other.cast_at) < 1e-7


def in_place_of_the_physics(strings):
    """Return the names by which a heat uses the physics, each with the puppet's version."""
    return {
        "steady_shape": lambda rope, segments: Puppet(strings, rope, segments),
        "cast": Puppet.cast,
        "step": Puppet.step,
        "trips": Puppet.trips,
        "passed_under": lambda cord: cord.went_under,
    }


class Refereed(NamedTuple):
    """A simulated cord of the model's own, turned by the model's hands and watched by the referee."""

    shape: object
    cord: object = None

    @classmethod
    def of(cls, rope):
        return cls(steady_shape(rope, LINKS))

    def cast(self, rate):
        return Refereed(self.shape, stepper.cast(self.shape, rate))

    def turn(self, rate, soles):
        cord, hands = stepper.step(self.cord, rate), self.shape.rope.axis_height
        film = self.cord.nodes, cord.nodes
        return (
            Refereed(self.shape, cord),
            referee.went_under(*film, hands),
            referee.touched(*film, soles, hands),
        )

    def matches(self, other):
        return np.allclose(self.cord.nodes, other.nodes, rtol=0, atol=1e-6)
