"""This module models what the playable games share: the pause, the sound switch and the best scores.

>>> bar_cell(Tap(Fraction(1), Fraction(0))), bar_cell(Tap(Fraction(1), Fraction(9, 100)))
(4, None)
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

BAR_HEIGHT = Fraction(9, 100)
BAR_CELLS = 5
SOUND_CELL = 4
PAUSE_CARD = frozenset({"Paused", "P, Space or a tap to go on"})


@dataclass(frozen=True)
class Key:
    """The key with this lower-case name goes down."""

    name: str


@dataclass(frozen=True)
class Tap:
    """A finger or the left button goes down, at these shares of the window from its top left."""

    x: Fraction
    y: Fraction


@dataclass(frozen=True)
class Drag:
    """The pointer, with the left button held, has moved so many pixels and is now at x, y."""

    x: Fraction
    y: Fraction
    right: int
    down: int


@dataclass(frozen=True)
class Wheel:
    """The mouse wheel turns."""

    notches: int


@dataclass(frozen=True)
class Leave:
    """The window loses the focus."""


@dataclass(frozen=True)
class Other:
    """Something else happens, such as a release, another button, regaining the focus or a resize."""

    name: str


Action = Key | Tap | Drag | Wheel | Leave | Other

SPACE = Key("space")
MUTE_KEY = Key("m")
PAUSE_KEYS = (Key("p"), Key("escape"))


class Sound(NamedTuple):
    """A sound is one note, with its pitch in hertz and a square or a sine wave."""

    pitch: float
    seconds: float
    square: bool


def bar_cell(action: Action) -> int | None:
    """Return which of the top bar's cells the action taps, from 0 at the left, or None if it taps none."""
    if not isinstance(action, Tap) or action.y >= BAR_HEIGHT:
        return None
    return min(int(action.x * BAR_CELLS), BAR_CELLS - 1)


class Game(Protocol):
    """A game's frozen model gives the shell these."""

    @property
    def contest(self) -> str:
        """Return the name under which the chosen contest's best score is kept."""

    @property
    def final_score(self) -> int | None:
        """Return the score of the run or heat, or None until it is over."""

    def restarted_by(self, action: Action) -> Self | None:
        """Return the new run or heat if the action is one of the game's restart controls, or else None."""

    def after(self, action: Action) -> Self:
        """Return the game after any other action that the shell passes on."""

    def advance(self, seconds: Fraction) -> tuple[Self, tuple[Sound, ...]]:
        """Return the game one frame's time later, and the sounds that fell due."""


G = TypeVar("G", bound=Game)


@dataclass(frozen=True)
class Shell(Generic[G]):
    """A shell is one window with a game in it.

    `saved` is the table of best scores in the file, and `known` is the table that this window keeps.
    """

    game: G
    paused: bool
    muted: bool
    saved: Mapping[str, int]
    known: Mapping[str, int]

    @classmethod
    def open(cls, game: G, saved: Mapping[str, int]) -> Shell[G]:
        """Return the window as it opens: unpaused, with the sound on, and having read the file."""
        return cls(game, paused=False, muted=False, saved=dict(saved), known=dict(saved))

    @property
    def best(self) -> int:
        """Return the best score on screen, which is that of the chosen contest."""
        return self.known.get(self.game.contest, 0)

    @property
    def words(self) -> frozenset[str]:
        """Return the shell's own words on screen."""
        button = frozenset({"M  Sound off" if self.muted else "M  Sound on"})
        return button | PAUSE_CARD if self.paused else button

    def frame(self, actions: Sequence[Action], seconds: Fraction) -> tuple[Shell[G], tuple[Sound, ...]]:
        """Return the window after one frame's input and time, and the sounds that are heard."""
        shell = self
        for action in actions:
            shell = shell._after(action)
        shell, heard = shell._advance(seconds)
        return shell._offer_score(), heard

    def saved_elsewhere(self, contest: str, score: int) -> Shell[G]:
        """Return the window after another program sets one entry of the file, which it doesn't notice."""
        return replace(self, saved={**self.saved, contest: score})

    def _after(self, action: Action) -> Shell[G]:
        """Return the window after one action."""
        if action in PAUSE_KEYS:
            return replace(self, paused=not self.paused)
        if isinstance(action, Leave):
            return replace(self, paused=True)
        if action == MUTE_KEY or bar_cell(action) == SOUND_CELL:
            return replace(self, muted=not self.muted)
        restarted = self.game.restarted_by(action)
        if restarted is not None:
            return replace(self, game=restarted, paused=False)
        if not self.paused:
            return replace(self, game=self.game.after(action))
        if action == SPACE or isinstance(action, Tap):
            return replace(self, paused=False)
        return self

    def _advance(self, seconds: Fraction) -> tuple[Shell[G], tuple[Sound, ...]]:
        """Return the window after a frame's time, and the sounds that are heard."""
        if self.paused:
            return self, ()
        game, due = self.game.advance(seconds)
        heard = () if self.muted else due
        return replace(self, game=game), heard

    def _offer_score(self) -> Shell[G]:
        """Save a final score that beats the best on screen, and keep whatever is higher in the file."""
        score = self.game.final_score
        if score is None or score <= self.best:
            return self
        own = {**self.known, self.game.contest: score}
        merged = _higher_of(own, self.saved)
        return replace(self, saved=merged, known=dict(merged))


def _higher_of(one: Mapping[str, int], other: Mapping[str, int]) -> dict[str, int]:
    """Return the higher score in every contest that either table has."""
    return {contest: max(one.get(contest, 0), other.get(contest, 0)) for contest in {**one, **other}}
