"""The floor, the jumper and the simulated cord, node for node."""

import math
from functools import lru_cache

import numpy as np
import pygame
from pygame import Surface, Vector2, Vector3

from games.jumprope.events import Foot
from games.jumprope.heat import Heat
from games.play.drawing.figure import HIP_HEIGHT, Outfit, Pose, figure
from games.play.drawing.pen import GOLD, NIGHT, RED, WHITE, Pen, mix
from games.play.drawing.space import Lens, Rod, circle, cord, floor_line, floor_patch, paint
from games.play.jumprope.game import Game

HALF_FLOOR = 2.5
DISTANCE = 7  # fixed, with the zoom in the lens, so that no corner of the floor gets behind the camera
GLOW = (58, 74, 140)
FLOOR, LIT, SHADOW = (30, 92, 140), (52, 134, 182), (24, 78, 122)
FOOT_COLOURS = {Foot.LEFT: (110, 232, 190), Foot.BOTH: WHITE, Foot.RIGHT: (255, 158, 96)}
ATHLETE = Outfit(
    (206, 148, 108),
    (112, 60, 40),
    (244, 82, 104),
    (232, 234, 246),
    (FOOT_COLOURS[Foot.LEFT], FOOT_COLOURS[Foot.RIGHT]),
)


def draw_scene(pen: Pen, game: Game) -> None:
    surface, camera, heat = pen.surface, game.camera, game.heat
    scale = 150 * camera.zoom * pen.unit
    # Zooming in closes on the feet, which stay where they are in the picture.
    target = Vector3(0, 0.95 / max(1, camera.zoom), 0)
    lens = Lens(target, camera.bearing, camera.elevation, DISTANCE, Vector2(pen.at(0.5, 0.43)), scale)
    nodes = [Vector3(node) for node in heat.cord.nodes.tolist()]
    surface.blit(_hall(surface.size))
    _floor(pen, lens)
    floor_patch(surface, lens, SHADOW, circle(0.26 - 0.15 * heat.soles))
    floor_line(surface, lens, SHADOW, nodes[::2], 2 * pen.unit)
    colour = RED if heat.tripped else GOLD
    paint(surface, lens, _athlete(heat, left=nodes[-1], right=nodes[0]) + cord([colour], nodes, 0.011))


@lru_cache(maxsize=1)
def _hall(size: tuple[int, int]) -> Surface:
    """Dark, with a glow behind the jumper. It is worked out small, as it has no detail to lose."""
    x, y = np.ogrid[-1:1:96j, -1:1:60j]
    glow = np.exp(-2.2 * x**2 - 1.6 * (y + 0.1) ** 2)[..., None]
    pixels = (glow * GLOW + (1 - glow) * NIGHT).astype(np.uint8)
    return pygame.transform.smoothscale(pygame.surfarray.make_surface(pixels).convert(), size)


def _floor(pen: Pen, lens: Lens) -> None:
    """5 × 5 m inside the white tape, with a line every metre."""
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    floor_patch(pen.surface, lens, FLOOR, [(x * HALF_FLOOR, z * HALF_FLOOR) for x, z in corners])
    floor_patch(pen.surface, lens, LIT, circle(1.25, sides=64))
    line = mix(LIT, WHITE, 0.15)
    for at in (-1.5, -0.5, 0.5, 1.5):
        floor_line(pen.surface, lens, line, [Vector3(at, 0, -HALF_FLOOR), Vector3(at, 0, HALF_FLOOR)])
        floor_line(pen.surface, lens, line, [Vector3(-HALF_FLOOR, 0, at), Vector3(HALF_FLOOR, 0, at)])
    tape = [Vector3(x, 0, z) * HALF_FLOOR for x, z in (*corners, corners[0])]
    floor_line(pen.surface, lens, WHITE, tape, 3 * pen.unit)


def _athlete(heat: Heat, left: Vector3, right: Vector3) -> list[Rod]:
    """The lower shoe is at the height that the trip test uses, and the hands turn the cord's own ends."""
    height = heat.soles
    soles = _sole(heat, Foot.LEFT, 0.06), _sole(heat, Foot.RIGHT, -0.06)
    # The hands stay on the rope's axis, so a high hop is mostly a tuck.
    hips = Vector3(0, HIP_HEIGHT - 0.015 + 0.3 * math.tanh(height / 0.35), -0.03)
    axis = heat.cord.rope.axis_height
    hands = [Vector3(0.8 * end.x, axis + 0.3 * (end.y - axis), 0.04 + 0.3 * end.z) for end in (left, right)]
    handles = [Rod(WHITE, hand, end, 0.02, 0.013) for hand, end in zip(hands, (left, right), strict=True)]
    lean = 20 if heat.tripped else 6
    return figure(Pose(hips, soles, (hands[0], hands[1]), lean=lean), ATHLETE) + handles


def _sole(heat: Heat, foot: Foot, x: float) -> Vector3:
    """The foot that isn't going to land lifts its knee."""
    hop, lift = heat.hop, 0.0
    if hop and hop.foot not in (foot, Foot.BOTH) and hop.landing > hop.takeoff:
        lift = 0.2 * math.sin(math.pi * (heat.clock - hop.takeoff) / (hop.landing - hop.takeoff))
    return Vector3(x, heat.soles + lift, 0.3 * lift)
