"""A small 3-D renderer: a lens, and rounded rods painted from the back to the front.

Metres throughout: x to the jumper's left, y up and z forward.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pygame
from pygame import Surface, Vector2, Vector3

from games.play.drawing.pen import Colour

UP = Vector3(0, 1, 0)


class Lens:
    """Looks at `target`, which appears at `centre` with `scale` pixels to the metre."""

    def __init__(
        self,
        target: Vector3,
        bearing: float,
        elevation: float,
        distance: float,
        centre: Vector2,
        scale: float,
    ) -> None:
        back = Vector3(0, 0, 1).rotate_x(-elevation).rotate_y(bearing)
        self.eye = target + back * distance
        self._forward = -back
        self._right = UP.cross(back).normalize()
        self._down = self._right.cross(back)
        self._centre = centre
        self._focal = scale * distance

    def see(self, point: Vector3) -> tuple[Vector2, float]:
        """Where a point in front of the lens appears, and the pixels to a metre there."""
        ray = point - self.eye
        scale = self._focal / ray.dot(self._forward)
        return self._centre + Vector2(ray.dot(self._right), ray.dot(self._down)) * scale, scale


class Rod(NamedTuple):
    """A rounded, tapering stick. With both ends in one place it is a ball."""

    colour: Colour
    start: Vector3
    end: Vector3
    start_radius: float
    end_radius: float


def ball(colour: Colour, centre: Vector3, radius: float) -> Rod:
    return Rod(colour, centre, centre, radius, radius)


def cord(colours: Sequence[Colour], points: Iterable[Vector3], radius: float) -> list[Rod]:
    """Links through `points`, which take the colours in turn."""
    return [
        Rod(colours[index % len(colours)], start, end, radius, radius)
        for index, (start, end) in enumerate(pairwise(points))
    ]


def paint(surface: Surface, lens: Lens, rods: Iterable[Rod]) -> None:
    # Depth is measured along the floor, so that a tall body doesn't hide what passes in front of its feet.
    def nearness(rod: Rod) -> float:
        ray = (rod.start + rod.end) / 2 - lens.eye
        return -math.hypot(ray.x, ray.z) + 0.02 * ray.y

    for rod in sorted(rods, key=nearness):
        (start, near), (end, far) = lens.see(rod.start), lens.see(rod.end)
        _capsule(surface, rod.colour, start, end, rod.start_radius * near, rod.end_radius * far)


def floor_line(
    surface: Surface, lens: Lens, colour: Colour, points: Iterable[Vector3], width: float = 1
) -> None:
    """The shadow of a line through `points`, lit from straight above."""
    for start, end in pairwise(lens.see(Vector3(point.x, 0, point.z))[0] for point in points):
        pygame.draw.aaline(surface, colour, start, end, max(1, round(width)))


def floor_ring(surface: Surface, lens: Lens, colour: Colour, radius: float, width: float) -> None:
    corners = circle(radius, sides=64)
    floor_line(surface, lens, colour, (Vector3(x, 0, z) for x, z in (*corners, corners[0])), width)


def floor_patch(surface: Surface, lens: Lens, colour: Colour, corners: Iterable[tuple[float, float]]) -> None:
    outline = [lens.see(Vector3(x, 0, z))[0] for x, z in corners]
    pygame.draw.polygon(surface, colour, outline)
    pygame.draw.aalines(surface, colour, True, outline)


def circle(radius: float, x: float = 0, z: float = 0, sides: int = 20) -> list[tuple[float, float]]:
    angles = (math.tau * side / sides for side in range(sides))
    return [(x + radius * math.cos(angle), z + radius * math.sin(angle)) for angle in angles]


def _capsule(
    surface: Surface, colour: Colour, start: Vector2, end: Vector2, first: float, last: float
) -> None:
    along = end - start
    if along and first < 5:  # too thin for its ends to show
        reach = along.normalize() / 2  # half a pixel more hides the joints
        pygame.draw.aaline(surface, colour, start - reach, end + reach, max(1, round(2 * first)))
        return
    _stamp_disc(surface, colour, start, first)
    if along.length() > 0.5:
        across = along.normalize().rotate(90)
        near, far = across * (first - 0.7), across * (last - 0.7)  # smoothing widens the sides
        outline = [start + near, end + far, end - far, start - near]
        pygame.draw.aaline(surface, colour, outline[0], outline[1])
        pygame.draw.aaline(surface, colour, outline[2], outline[3])
        pygame.draw.polygon(surface, colour, outline)
        _stamp_disc(surface, colour, end, last)


def _stamp_disc(surface: Surface, colour: Colour, centre: Vector2, radius: float) -> None:
    disc = _disc(colour, max(1, round(2 * radius)))
    surface.blit(disc, (round(centre.x - disc.width / 2), round(centre.y - disc.width / 2)))


@lru_cache(maxsize=512)
def _disc(colour: Colour, diameter: int) -> Surface:
    """Copying a smooth disc is several times quicker than drawing one."""
    disc = Surface((diameter, diameter), pygame.SRCALPHA)
    disc.fill(colour)
    offsets = np.arange(diameter) - (diameter - 1) / 2
    inside = (diameter + 1) / 2 - np.hypot(offsets[:, None], offsets)
    pygame.surfarray.pixels_alpha(disc)[:] = 255 * inside.clip(0, 1)
    return disc
