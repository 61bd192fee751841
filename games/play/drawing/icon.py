"""The window's icon: a rope between two handles."""

import math

import pygame


def icon() -> pygame.Surface:
    surface = pygame.Surface((32, 32))
    surface.fill((86, 58, 126))
    pygame.draw.arc(surface, (255, 208, 92), (6, -6, 20, 34), math.pi, 0, 3)
    for left in (5, 22):
        surface.fill("white", (left, 4, 5, 9))
    return surface
