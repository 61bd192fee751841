"""Jump Rope's controls, wired to a heat."""

from functools import cache
from typing import NamedTuple

import pygame
from pygame.event import Event

from games.jumprope import heat as rules
from games.jumprope.cues import Call, Tone
from games.jumprope.events import Foot
from games.jumprope.ties import at_least
from games.play.inputs import key
from games.play.jumprope.camera import Camera
from games.play.jumprope.controls import TABS, code_chosen, foot_pressed
from games.play.jumprope.sound import note_for
from games.play.sound import Note

CALL_SHOWN_FOR = 1.25  # seconds: from one call of the start sequence to the next
REST = 1  # seconds after a heat in which Both does nothing, so that a last key can't wipe the score

_idle_heat = cache(rules.new_heat)  # solving for the cord's shape takes most of a frame


class Game(NamedTuple):
    heat: rules.Heat
    camera: Camera
    calls: tuple[Call, ...] = ()  # heard so far
    rested: float = 0  # seconds since the heat finished

    @property
    def contest(self) -> str:
        return self.heat.judge.event.code

    @property
    def final_score(self) -> int | None:
        return self.heat.judge.score if self.heat.phase == rules.Phase.FINISHED else None

    @property
    def can_go_again(self) -> bool:
        return at_least(self.rested, REST)

    @property
    def call_out(self) -> str:
        """The words to show now, if any."""
        match self.calls:
            case (*_, last) if self.heat.clock < last.time + CALL_SHOWN_FOR:
                return last.text
        return ""

    def restarted_by(self, event: Event) -> "Game | None":
        code = self.contest if key(event) == pygame.K_r else code_chosen(event)
        return Game(_idle_heat(code), self.camera) if code else None

    def after(self, event: Event) -> "Game":
        foot = foot_pressed(event)
        if foot == Foot.BOTH and self.can_go_again:
            return Game(rules.press(_idle_heat(self.contest), foot), self.camera)
        if foot:
            return self._replace(heat=rules.press(self.heat, foot))
        return self._replace(camera=self.camera.after(event))

    def advance(self, dt: float) -> tuple["Game", list[Note]]:
        rested = self.rested + dt if self.heat.phase == rules.Phase.FINISHED else self.rested
        heat, cues = rules.advance(self.heat, dt)
        calls = self.calls + tuple(cue for cue in cues if isinstance(cue, Call))
        notes = [note_for(cue) for cue in cues if isinstance(cue, Tone)]
        return Game(heat, self.camera, calls, rested), notes


def new_game() -> Game:
    return Game(_idle_heat(TABS[0]), Camera())
