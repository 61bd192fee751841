"""The loop that both games run in. It owns the clock, the speaker, the best scores, pause and mute."""

from collections.abc import Callable
from typing import Any, Protocol, Self

import pygame
from pygame.event import Event

from games.play.inputs import Switches
from games.play.scores import BestScores, default_path
from games.play.sound import Note, Speaker
from games.play.window import window

FRAME_RATE = 60


class Game(Protocol):
    """A frozen value, which events and time turn into the next one."""

    @property
    def contest(self) -> str:
        """The name that its best score is kept under."""

    @property
    def final_score(self) -> int | None:
        """The score to keep, or None until the game is over."""

    def restarted_by(self, event: Event) -> Self | None:
        """Return the new game that the event asks for, if any. Such an event is obeyed during a pause too."""

    def after(self, event: Event) -> Self:
        """Return the game after any other event."""

    def advance(self, dt: float) -> tuple[Self, list[Note]]: ...


class Draw(Protocol):
    def __call__(self, surface: pygame.Surface, game: Any, switches: Switches, best: int, /) -> None: ...


class Shell:
    """A game being played in the open window, a frame at a time."""

    def __init__(self, game: Game, draw: Draw, sound: Callable[[Note], None], scores: BestScores) -> None:
        self._game = game
        self._draw = draw
        self._sound = sound
        self._scores = scores
        self._switches = Switches()

    def frame(self, dt: float) -> bool:
        """Play one frame, `dt` seconds after the one before. Return whether the window is still open."""
        # Input comes before time, so that a press counts at the moment that the player was looking at.
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return False
            self._take(event)
        if not self._switches.paused:
            self._advance(dt)
        game = self._game
        if game.final_score is not None:
            self._scores.record(game.contest, game.final_score)
        surface = pygame.display.get_surface()  # a new one after a resize, and None only with no window
        self._draw(surface, game, self._switches, self._scores.best(game.contest))  # type: ignore[arg-type]
        pygame.display.flip()
        return True

    def _take(self, event: Event) -> None:
        if fresh := self._game.restarted_by(event):
            self._game = fresh
            self._switches = self._switches._replace(paused=False)
            return
        if not self._switches.paused:
            self._game = self._game.after(event)
        self._switches = self._switches.after(event)

    def _advance(self, dt: float) -> None:
        self._game, notes = self._game.advance(dt)
        if not self._switches.muted:
            for note in notes:
                self._sound(note)


def play(title: str, game: Game, draw: Draw) -> None:
    """Open a window and play in real time until it is closed."""
    with window(title):
        shell = Shell(game, draw, Speaker().play, BestScores(default_path()))
        clock = pygame.time.Clock()
        while shell.frame(clock.tick(FRAME_RATE) / 1000):
            pass
