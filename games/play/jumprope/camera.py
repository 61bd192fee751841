"""Where the player is looking from: drag to orbit, and the wheel to zoom."""

from typing import NamedTuple

import pygame
from pygame.event import Event

from games.play.inputs import in_window
from games.play.jumprope.controls import on_picture
from games.play.window import SIZE

DEGREES_PER_PIXEL = 360 / SIZE[0]  # once round, across the opening window
LOWEST, HIGHEST = 0, 89  # level with the jumper, and nearly overhead
ZOOM_PER_NOTCH = 1.1
WIDEST, CLOSEST = 0.5, 1.6  # any closer, and the hands would leave the picture


class Camera(NamedTuple):
    bearing: float = 45  # degrees from the jumper's front towards their left
    elevation: float = 15
    zoom: float = 1

    def after(self, event: Event) -> "Camera":
        if event.type == pygame.MOUSEWHEEL:
            return self._replace(zoom=pygame.math.clamp(self.zoom * ZOOM_PER_NOTCH**event.y, WIDEST, CLOSEST))
        if event.type == pygame.MOUSEMOTION and event.buttons[0] and on_picture(in_window(event.pos)):
            right, down = event.rel
            return self._replace(
                bearing=self.bearing - right * DEGREES_PER_PIXEL,
                elevation=pygame.math.clamp(self.elevation + down * DEGREES_PER_PIXEL, LOWEST, HIGHEST),
            )
        return self
