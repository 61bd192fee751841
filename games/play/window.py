"""Opening the window, or saying that there is nowhere to open it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click
import pygame

from games.play.drawing.icon import icon

SIZE = (960, 600)
BLIND_DRIVERS = ("dummy", "offscreen")
STDERR = 2


class NoDisplay(click.ClickException):
    def __init__(self, title: str) -> None:
        super().__init__(f"{title} needs a display, and none could be opened.")


@contextmanager
def window(title: str) -> Iterator[None]:
    try:
        _open(title)
        yield
    finally:
        pygame.quit()


def _open(title: str) -> None:
    try:
        with hushed():
            pygame.display.init()
        # With no display, SDL quietly picks a driver that shows nothing, and the game would seem to hang.
        if pygame.display.get_driver() in BLIND_DRIVERS and not os.environ.get("SDL_VIDEODRIVER"):
            raise NoDisplay(title)
        pygame.display.set_icon(icon())
        pygame.display.set_mode(SIZE, pygame.RESIZABLE)
    except pygame.error as error:
        raise NoDisplay(title) from error
    pygame.display.set_caption(title)
    pygame.font.init()


@contextmanager
def hushed() -> Iterator[None]:
    """Drop what ALSA and Wayland write, from C, about each device that SDL tries and doesn't find."""
    sys.stderr.flush()
    original = os.dup(STDERR)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), STDERR)
        yield
    finally:
        os.dup2(original, STDERR)
        os.close(original)
