"""Words, panels and washes of colour, laid out for the opening window and scaled to the present one."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pygame
from pygame import Rect, Surface

from games.play.inputs import Switches
from games.play.window import SIZE

Colour = tuple[int, int, int]

WHITE = (250, 248, 245)
GREY = (186, 192, 214)
GOLD = (255, 208, 92)
RED = (255, 112, 112)
NIGHT = (16, 18, 38)


class Pen:
    """Sizes are in units, which are pixels in the opening window. Places are in pixels."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self.width, self.height = surface.size
        self.unit = min(self.width / SIZE[0], self.height / SIZE[1])

    def at(self, across: float, down: float, right: float = 0, lower: float = 0) -> tuple[float, float]:
        """A place given as shares of the window, then moved by some units."""
        return across * self.width + right * self.unit, down * self.height + lower * self.unit

    def write(
        self,
        text: str,
        size: float,
        place: tuple[float, float],
        colour: Colour = WHITE,
        anchor: str = "center",
    ) -> None:
        if text:
            image = _lettering(text, max(4, round(size * self.unit)), colour)
            self.surface.blit(image, image.get_rect(**{anchor: place}))

    def panel(self, rect: Rect, colour: Colour = NIGHT, opacity: int = 205) -> None:
        self.surface.blit(_panel(rect.size, round(12 * self.unit), colour, opacity), rect)

    def card(self, place: tuple[float, float], *lines: tuple[str, float, Colour]) -> None:
        """Lines of (text, size, colour) on a panel centred at `place`. Empty lines are left out."""
        images = [
            _lettering(text, max(4, round(size * self.unit)), colour) for text, size, colour in lines if text
        ]
        if not images:
            return
        gap = round(7 * self.unit)
        rect = Rect(
            0, 0, max(image.width for image in images), sum(image.height + gap for image in images) - gap
        )
        rect.center = round(place[0]), round(place[1])
        self.panel(rect.inflate(6 * gap, 3.5 * gap))
        top = rect.top
        for image in images:
            top = (
                self.surface.blit(image, image.get_rect(midtop=(rect.centerx, top))).top + image.height + gap
            )

    def switches(self, switches: Switches, muted_at: tuple[float, float]) -> None:
        if switches.muted:
            self.write("Muted", 20, muted_at, GOLD, "topright")
        if switches.paused:
            self.card(self.at(0.5, 0.5), ("Paused", 56, WHITE), ("P, Space or a tap to go on", 24, GREY))


def mix(one: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(one, other, strict=True))
    return red, green, blue


def wash(size: tuple[int, int], stops: Sequence[tuple[float, Colour]]) -> Surface:
    """A vertical gradient through (share of the height, colour) stops."""
    heights = np.linspace(0, 1, size[1])
    places = [place for place, _ in stops]
    column = [np.interp(heights, places, [colour[channel] for _, colour in stops]) for channel in range(3)]
    strip = pygame.surfarray.make_surface(np.stack(column, axis=1).round().astype(np.uint8)[None])
    return pygame.transform.scale(strip, size).convert()


# Images are kept, and fonts aren't: a font dies with pygame.quit.
@lru_cache(maxsize=128)
def _lettering(text: str, size: int, colour: Colour) -> Surface:
    # Twice the size and shrunk, since small letters snap to pixels and come out unevenly spaced.
    return pygame.transform.smoothscale_by(pygame.font.Font(None, 2 * size).render(text, True, colour), 0.5)


@lru_cache(maxsize=32)
def _panel(size: tuple[int, int], radius: int, colour: Colour, opacity: int) -> Surface:
    # Drawn at twice the size and shrunk, to smooth the corners.
    large = Surface((2 * max(1, size[0]), 2 * max(1, size[1])), pygame.SRCALPHA)
    large.fill((*colour, 0))
    pygame.draw.rect(large, (*colour, opacity), large.get_rect(), border_radius=2 * radius)
    return pygame.transform.smoothscale_by(large, 0.5)
