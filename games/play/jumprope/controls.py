"""Jump Rope's keys and buttons. The events run along the top of the window, and the feet along the bottom."""

import pygame
from pygame.event import Event

from games.jumprope.events import EVENTS, Foot
from games.play.inputs import Point, key, tap

TABS = tuple(event.code for event in EVENTS)
BUTTONS = (Foot.LEFT, Foot.BOTH, Foot.RIGHT)
TABS_END = 0.09  # shares of the window's height
BUTTONS_START = 0.87

TAB_KEYS: dict[int | None, str] = dict(enumerate(TABS, pygame.K_1))
FOOT_KEYS: dict[int | None, Foot] = {
    pygame.K_f: Foot.LEFT,
    pygame.K_LEFT: Foot.LEFT,
    pygame.K_j: Foot.RIGHT,
    pygame.K_RIGHT: Foot.RIGHT,
    pygame.K_SPACE: Foot.BOTH,
}


def foot_pressed(event: Event) -> Foot | None:
    point = tap(event)
    if point and point.y >= BUTTONS_START:
        return BUTTONS[_column(point, len(BUTTONS))]
    return FOOT_KEYS.get(key(event))


def code_chosen(event: Event) -> str | None:
    point = tap(event)
    if point and point.y < TABS_END:
        return TABS[_column(point, len(TABS))]
    return TAB_KEYS.get(key(event))


def on_picture(point: Point) -> bool:
    return TABS_END <= point.y < BUTTONS_START


def _column(point: Point, columns: int) -> int:
    """A finger can be on the window's very edge."""
    return min(int(point.x * columns), columns - 1)
