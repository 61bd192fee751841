"""A person made of rods, 1.62 m tall, posed by where the hips, soles and hands are."""

import math
from typing import NamedTuple

from pygame import Vector3

from games.play.drawing.pen import Colour, mix
from games.play.drawing.space import UP, Rod, ball

HIP_HEIGHT = 0.83  # standing
ANKLE_HEIGHT = 0.07
LEG_BONE, ARM_BONE = 0.382, 0.25
INK = (30, 26, 46)


class Outfit(NamedTuple):
    skin: Colour
    hair: Colour
    shirt: Colour
    shorts: Colour
    shoes: tuple[Colour, Colour] = ((250, 250, 250), (250, 250, 250))


class Pose(NamedTuple):
    """Each pair is left, then right."""

    hips: Vector3
    soles: tuple[Vector3, Vector3]
    hands: tuple[Vector3, Vector3]
    facing: float = 0  # degrees from z towards x
    lean: float = 0  # degrees forward


def figure(pose: Pose, outfit: Outfit) -> list[Rod]:
    forward = Vector3(0, 0, 1).rotate_y(pose.facing)
    left = UP.cross(forward)
    spine = UP.rotate(pose.lean, left)
    chest = pose.hips + spine * 0.37
    rods = [
        Rod(outfit.shirt, pose.hips + spine * 0.11, chest, 0.125, 0.14),
        *_head(chest + spine * 0.28, spine, left, outfit),
    ]
    for side, sole, hand, shoe in zip((left, -left), pose.soles, pose.hands, outfit.shoes, strict=True):
        rods += _leg(pose.hips + side * 0.065, sole, forward, outfit, shoe)
        rods += _arm(chest + side * 0.145 + spine * 0.05, hand, side * 0.5 - forward - UP, outfit)
    return rods


def _head(centre: Vector3, up: Vector3, left: Vector3, outfit: Outfit) -> list[Rod]:
    forward = left.cross(up)
    hair = centre + up * 0.025 - forward * 0.03
    eyes = centre + forward * 0.105
    return [
        Rod(_shaded(outfit.skin), centre - up * 0.14, centre - up * 0.08, 0.04, 0.04),
        ball(outfit.skin, centre + forward * 0.012 - up * 0.005, 0.108),
        ball(outfit.hair, hair, 0.122),
        ball(outfit.hair, hair + up * 0.1 - forward * 0.085, 0.06),
        ball(INK, eyes + left * 0.04, 0.013),
        ball(INK, eyes - left * 0.04, 0.013),
    ]


def _leg(hip: Vector3, sole: Vector3, forward: Vector3, outfit: Outfit, shoe: Colour) -> list[Rod]:
    ankle = sole + UP * ANKLE_HEIGHT - forward * 0.04
    knee = _joint(hip, ankle, LEG_BONE, forward)
    return [
        Rod(outfit.shorts, hip, knee, 0.075, 0.055),
        Rod(outfit.shorts, knee, ankle + UP * 0.03, 0.055, 0.036),
        Rod(shoe, sole + UP * 0.046 - forward * 0.05, sole + UP * 0.036 + forward * 0.07, 0.046, 0.036),
    ]


def _arm(shoulder: Vector3, hand: Vector3, bend: Vector3, outfit: Outfit) -> list[Rod]:
    elbow = _joint(shoulder, hand, ARM_BONE, bend)
    return [
        Rod(_shaded(outfit.shirt), shoulder, elbow, 0.052, 0.04),
        Rod(outfit.skin, elbow, hand, 0.034, 0.028),
        ball(outfit.skin, hand, 0.04),
    ]


def _joint(root: Vector3, tip: Vector3, bone: float, bend: Vector3) -> Vector3:
    """The knee or elbow between two equal bones, pushed out towards `bend`."""
    limb = tip - root
    outward = bend - bend.project(limb) if limb else bend
    slack = math.sqrt(max(0, bone**2 - limb.length_squared() / 4))
    return root + limb / 2 + (outward.normalize() * slack if outward else outward)


def _shaded(colour: Colour) -> Colour:
    return mix(colour, INK, 0.16)
