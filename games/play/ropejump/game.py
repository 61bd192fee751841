"""Rope Jump's one button, wired to the rules."""

from typing import NamedTuple

import pygame
from pygame.event import Event

from games import ropejump as rules
from games.play.inputs import SOUND_CELL, cell_tapped, key, tap
from games.play.ropejump.sound import notes_for
from games.play.sound import Note
from games.ropejump.clock import before

LONGEST_FRAME = 0.125  # a stalled machine slows the rope, where it would otherwise trip the player
RESTART_DELAY = 0.5  # so that a press meant for the rope that tripped doesn't wipe the result
RESTART_CELL = 0  # of the top bar


class Game(NamedTuple):
    run: rules.Run
    started: bool = False
    since_trip: float = 0

    @property
    def contest(self) -> str:
        return "ropejump"

    @property
    def final_score(self) -> int | None:
        return self.run.score if self.run.over else None

    @property
    def can_start(self) -> bool:
        return not self.started or not before(self.since_trip, RESTART_DELAY)

    def restarted_by(self, event: Event) -> "Game | None":
        asked = key(event) == pygame.K_r or cell_tapped(event) == RESTART_CELL
        return _new_run() if asked else None

    def after(self, event: Event) -> "Game":
        pressed = key(event) == pygame.K_SPACE or (tap(event) and cell_tapped(event) != SOUND_CELL)
        if pressed and self.can_start:
            return _new_run()
        return self._replace(run=rules.press(self.run)) if pressed else self

    def advance(self, dt: float) -> tuple["Game", list[Note]]:
        if not self.started:
            return self, []
        if self.run.over:
            return self._replace(since_trip=self.since_trip + dt), []
        run = rules.advance(self.run, min(dt, LONGEST_FRAME))
        new_passes = run.passes[len(self.run.passes) :]
        return self._replace(run=run), [note for verdict in new_passes for note in notes_for(verdict)]


def new_game() -> Game:
    """The rope waits at the feet for the first press."""
    return Game(rules.start())


def _new_run() -> Game:
    return Game(rules.start(), started=True)
