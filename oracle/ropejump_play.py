"""This module models Rope Jump as it is played: its controls, its words and its sounds.

The game is in one of four named phases, and a table says what a press does in each.

>>> game = RopeJump().after(SPACE)
>>> game.phase, game.run.latest_hop, "Level 1: one rope" in game.words(best=0)
('running', None, True)
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from oracle.ropejump import Pass, Run
from oracle.shell import SOUND_CELL, SPACE, Action, Key, Sound, Tap, bar_cell

Phase = Literal["waiting", "running", "just tripped", "ready again"]

A_PRESS: dict[Phase, str] = {
    "waiting": "starts a run",
    "running": "hops",
    "just tripped": "does nothing",
    "ready again": "starts a run",
}
AFTER_A_TRIP = ("just tripped", "ready again")

NEW_RUN = Run()
RESTART_KEY = Key("r")
RESTART_CELL = 0

LONGEST_FRAME = Fraction(1, 8)
WAIT_AFTER_TRIP = Fraction(1, 2)
PERFECT_SHOWN_FOR = Fraction(1, 2)

BANNER_PASSES = 3
LEVEL_BANNERS = {0: "Level 1: one rope", 42: "Level 2: two ropes", 90: "Level 3: close together"}
HIGH_HOP_HINT_PASSES = range(74, 106)

ROPE_SOUNDS = (Sound(660.0, 0.07, square=False), Sound(440.0, 0.07, square=False))
PERFECT_SOUND = Sound(1320.0, 0.4, square=False)
TRIP_SOUND = Sound(110.0, 0.35, square=True)


@dataclass(frozen=True)
class RopeJump:
    """The game is a phase, a run, and the time since the frame of its trip."""

    phase: Phase = "waiting"
    run: Run = NEW_RUN
    since_trip: Fraction = Fraction(0)

    contest = "ropejump"  # the name under which the best score is kept

    @classmethod
    def playing(cls, run: Run) -> RopeJump:
        """Return the game at the end of the frame that has brought a run this far."""
        return cls("just tripped" if run.over else "running", run)

    @property
    def final_score(self) -> int | None:
        """Return the run's score, or None until it trips."""
        return self.run.score if self.phase in AFTER_A_TRIP else None

    @property
    def can_start(self) -> bool:
        """Return whether a press would start a new run."""
        return A_PRESS[self.phase] == "starts a run"

    def restarted_by(self, action: Action) -> RopeJump | None:
        """Return a new run with the rope turning if the action is R or the Restart button, or else None."""
        if action == RESTART_KEY or bar_cell(action) == RESTART_CELL:
            return RopeJump("running")
        return None

    def after(self, action: Action) -> RopeJump:
        """Return the game after an action that is not a restart. Only a press does anything."""
        match _is_press(action), A_PRESS[self.phase]:
            case True, "starts a run":
                return RopeJump("running")
            case True, "hops":
                return RopeJump("running", self.run.press())
        return self

    def advance(self, seconds: Fraction) -> tuple[RopeJump, tuple[Sound, ...]]:
        """Return the game one frame later, and the sounds of the passes whose times lie in that frame."""
        if self.phase == "running":
            run = self.run.advance(min(seconds, LONGEST_FRAME))
            return RopeJump.playing(run), _sounds_from(self.run.time, run)
        if self.phase in AFTER_A_TRIP:
            waited = self.since_trip + seconds
            return RopeJump(
                "just tripped" if waited < WAIT_AFTER_TRIP else "ready again", self.run, waited
            ), ()
        return self, ()

    @property
    def captions(self) -> frozenset[str]:
        """Return the words that come and go. After a trip they follow the same rules, but are not shown."""
        return frozenset(_words_during(self.run))

    def words(self, best: int) -> frozenset[str]:
        """Return each separate piece of text on screen, but for the shell's own."""
        run = self.run
        always = frozenset(
            {
                str(run.score),
                f"{run.cleared} cleared, {run.perfect} perfect",
                f"Level {run.stage.level}",
                f"Best {best}",
                "R  Restart",
                "Space, click or tap: jump      P: pause",
            }
        )
        if self.phase == "running":
            return always | self.captions
        if self.phase == "waiting":
            return always | {"Rope Jump", "Press Space or tap to start"}
        headline = "Your best!" if run.score > 0 and run.score == best else "Tripped"
        return always | {headline, "Press Space or tap to go again"}


def _is_press(action: Action) -> bool:
    """Return whether the action is Space, or a tap anywhere but on the two buttons."""
    if isinstance(action, Tap):
        return bar_cell(action) not in (RESTART_CELL, SOUND_CELL)
    return action == SPACE


def _sounds_from(time: Fraction, run: Run) -> tuple[Sound, ...]:
    """Return the sounds of the run's passes from this time on."""
    first = bisect_left(run.passes, time, key=lambda verdict: verdict.time)
    return tuple(sound for verdict in run.passes[first:] for sound in _sounds_of(verdict))


def _sounds_of(verdict: Pass) -> tuple[Sound, ...]:
    """Return the sounds that a pass makes, in order."""
    if not verdict.cleared:
        return (TRIP_SOUND,)
    if verdict.perfect:
        return ROPE_SOUNDS[verdict.rope], PERFECT_SOUND
    return (ROPE_SOUNDS[verdict.rope],)


def _words_during(run: Run) -> Iterator[str]:
    """Yield the words that come and go while the rope turns."""
    announced_at = run.stage.announced_at
    if run.cleared < announced_at + BANNER_PASSES:
        yield LEVEL_BANNERS.get(announced_at, "Faster")
    if run.cleared in HIGH_HOP_HINT_PASSES:
        yield "In level 3, tap twice to jump high"
    if run.passes and run.passes[-1].perfect and run.time - run.passes[-1].time < PERFECT_SHOWN_FOR:
        yield "Perfect!"
