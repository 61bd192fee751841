"""This module joins a heat, the controls and the screen into the playable game."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from oracle.jumprope import screen
from oracle.jumprope.controls import OPENING_CAMERA, Camera, camera_after, event_of, foot_of
from oracle.jumprope.cues import Tone
from oracle.jumprope.heat import Heat
from oracle.jumprope.rope import Cord
from oracle.jumprope.timing import under
from oracle.shell import Action, Sound

REST_SECONDS = 1.0


class JumpRope(NamedTuple):
    """The game shows one heat at a time, through a camera that outlasts it."""

    standard_cord: Cord
    heat: Heat
    camera: Camera
    rested: float = 0.0  # seconds since the heat's last frame ended

    @classmethod
    def open(cls, cord: Cord, heat: Heat | None = None) -> JumpRope:
        """Give the game as its window opens, on an idle Speed Sprint unless told."""
        return cls(cord, Heat.idle("SRSS", cord) if heat is None else heat, OPENING_CAMERA)

    @property
    def contest(self) -> str:
        """Give the name under which the best score is kept."""
        return self.heat.code

    @property
    def final_score(self) -> int | None:
        """Give the score after deductions, once the heat has finished."""
        return self.heat.tally.score if self.heat.phase == "finished" else None

    @property
    def can_go_again(self) -> bool:
        """Say whether Both would now begin a new heat after a finished one."""
        return self.heat.phase == "finished" and not under(self.rested, REST_SECONDS)

    @property
    def call_out(self) -> str:
        """Give the call on screen, or an empty string."""
        return screen.call_out(self.heat)

    @property
    def dots(self) -> float:
        """Give the share of the way that the beat's dots have gone between meetings."""
        return screen.dots(self.heat)

    @property
    def instruction(self) -> tuple[str, str] | None:
        """Give the instruction's headline and detail, if one shows."""
        return screen.instruction(self.heat)

    @property
    def explanation(self) -> tuple[str, str] | None:
        """Give the explanation's headline and detail, if one shows."""
        return screen.explanation(self.heat)

    def restarted_by(self, action: Action) -> JumpRope | None:
        """Give the game on a new idle heat, if the action is R, 1-4 or a tab."""
        code = event_of(action, self.heat.code)
        return None if code is None else self._on_idle_heat(code)

    def after(self, action: Action) -> JumpRope:
        """Give the game after an action that is not a restart."""
        foot = foot_of(action)
        if foot is None:
            return self._replace(camera=camera_after(action, self.camera))
        game = self._on_idle_heat(self.heat.code) if foot == "both" and self.can_go_again else self
        return game._replace(heat=game.heat.press(foot))

    def advance(self, seconds: Fraction) -> tuple[JumpRope, tuple[Sound, ...]]:
        """Give the game after one frame's time, and the sounds that fell due in it."""
        rested = self.rested + float(seconds) if self.heat.phase == "finished" else 0.0
        heat, cues = self.heat.advance(seconds)
        sounds = tuple(_sound(cue) for cue in cues if isinstance(cue, Tone)) if cues else ()
        return JumpRope(self.standard_cord, heat, self.camera, rested), sounds

    def _on_idle_heat(self, code: str) -> JumpRope:
        """Give the game on an idle heat of the standard length and rope."""
        return JumpRope(self.standard_cord, Heat.idle(code, self.standard_cord), self.camera)


def _sound(tone: Tone) -> Sound:
    """Give the sound that plays a tone."""
    return Sound(tone.pitch, tone.duration, tone.wave == "square")
