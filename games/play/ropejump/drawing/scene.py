"""The jumper, the turners and the ropes, all placed by the run that gives the verdicts."""

import math

from pygame import Vector3

from games.play.drawing.figure import HIP_HEIGHT, Outfit, Pose, figure
from games.play.drawing.pen import GOLD, RED, WHITE, Pen
from games.play.drawing.space import UP, Rod, circle, cord, floor_line, floor_patch, floor_ring, paint
from games.play.ropejump.captions import praise
from games.play.ropejump.drawing.playground import SHADOW, SPOT, lens_for, playground
from games.play.ropejump.game import Game
from games.ropejump import Run, crouch, feet_height, rope_phases

AXIS_HEIGHT = 1.05  # and so the rope's radius: it brushes the ground
HALF_SPAN = 1.6
ARM_SWING = 0.17
LINKS = 44
LIFT = 2.2  # a real hop is too low to read at this size; the ground is still the ground
ROPE_COLOURS = ((GOLD, GOLD, WHITE), ((92, 226, 232), (92, 226, 232), WHITE))

JUMPER = Outfit((244, 190, 150), (58, 34, 40), (255, 96, 96), (28, 40, 92))
TURNERS = {
    -1: Outfit((168, 112, 80), (32, 24, 34), (84, 190, 160), (30, 34, 66)),
    1: Outfit((236, 184, 152), (150, 78, 44), (128, 146, 244), (30, 34, 66)),
}


def draw_scene(pen: Pen, game: Game) -> None:
    surface, lens, run = pen.surface, lens_for(pen), game.run
    surface.blit(playground(surface.size))
    if run.over or praise(run):
        floor_ring(surface, lens, RED if run.over else GOLD, SPOT, 4 * pen.unit)
    ropes = [_rope(phase, direction) for phase, direction in zip(rope_phases(run), (1, -1), strict=False)]
    floor_patch(surface, lens, SHADOW, circle(0.27 - 0.4 * feet_height(run)))
    rods = _jumper(run, game.since_trip)
    for end, outfit in TURNERS.items():
        floor_patch(surface, lens, SHADOW, circle(0.28, x=end * (HALF_SPAN + 0.36)))
        rods += _turner(end, [rope[0 if end < 0 else -1] for rope in ropes], outfit)
    for rope, colours in zip(ropes, ROPE_COLOURS, strict=False):
        floor_line(surface, lens, SHADOW, rope[::2], 3 * pen.unit)
        rods += cord(colours, rope, 0.015)
    paint(surface, lens, rods)


def _rope(phase: float, direction: int) -> list[Vector3]:
    """The first rope comes down in front of the jumper. The second turns the other way."""
    outward = (-UP).rotate_x(360 * phase * direction)
    hands = Vector3(0, AXIS_HEIGHT, 0.1 * direction)
    points = []
    for link in range(LINKS + 1):
        along = 2 * link / LINKS - 1
        belly = 1 - abs(along) ** 2.4
        centre = Vector3(along * HALF_SPAN, hands.y, hands.z * (1 - belly))
        points.append(centre + outward * (ARM_SWING + (AXIS_HEIGHT - ARM_SWING) * belly))
    return points


def _jumper(run: Run, since_trip: float) -> list[Rod]:
    height, bend = LIFT * feet_height(run), crouch(run)
    stumble = math.sin(math.pi / 2 * min(1, since_trip / 0.25))
    hips = Vector3(0, HIP_HEIGHT + 0.62 * height - 0.13 * max(bend, stumble), -0.06 * bend)
    spread, raised = 0.25 + 0.4 * height + 0.2 * stumble, 0.02 + 0.8 * height + 0.25 * stumble
    left, right = (hips + Vector3(side * spread, raised, 0.1 + 0.25 * stumble) for side in (1, -1))
    soles = Vector3(0.09, height, 0), Vector3(-0.09, height, 0)
    return figure(Pose(hips, soles, (left, right), lean=12 * bend + 28 * stumble), JUMPER)


def _turner(end: int, rope_ends: list[Vector3], outfit: Outfit) -> list[Rod]:
    x = end * (HALF_SPAN + 0.36)
    front = rope_ends[0]
    back = rope_ends[1] if len(rope_ends) > 1 else Vector3(x, 0.8, -0.23)
    soles = Vector3(x, 0, 0.13 * end), Vector3(x, 0, -0.13 * end)
    hips = Vector3(x, HIP_HEIGHT - 0.015 + 0.08 * (front.y - AXIS_HEIGHT), 0)
    return figure(Pose(hips, soles, (front, back) if end > 0 else (back, front), -90 * end, lean=5), outfit)
