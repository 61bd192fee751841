"""Hopscotch as a reading of its log.

Nothing is stored but the court and the moves made so far. A won game is one fixed script (toss 1, hop the
rest, toss 2, hop the rest, ...), so where a game stands is just how much of that script its log holds.

>>> game = Game(squares=8, turns=3, period=32)
>>> game.view()
View(phase='tossing', needed=1, turns=3, score=0, stone=None, next_hop=None)
>>> game, reason = game.toss(tick=0)
>>> game.hop(1)[1]
'hop onto stone'
>>> game.view()
View(phase='hopping', needed=1, turns=3, score=0, stone=1, next_hop=2)
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

Move = tuple[str, int]
"""("toss", the square that the stone landed on) or ("hop", the square hopped onto)."""


class View(NamedTuple):
    """What a player sees. `needed` is None once the game is won; `stone` and `next_hop` unless hopping."""

    phase: str
    needed: int | None
    turns: int
    score: int
    stone: int | None
    next_hop: int | None


@dataclass(frozen=True)
class Game:
    """A court and the moves accepted on it. `turns` is the number at the start; `view` has those left.

    The model keeps no clock: tell `toss` the tick. A move returns the next game and None, or this very game
    and the reason for refusing.
    """

    squares: int
    turns: int
    period: int
    log: tuple[Move, ...] = ()

    def __post_init__(self) -> None:
        if min(self.squares, self.turns, self.period) < 1:
            raise ValueError("squares, turns and period must each be at least 1")
        if self.period % (2 * self.squares):
            raise ValueError(f"a period of {self.period} is no whole sweep of {self.squares} squares")

    def readings(self) -> list[int]:
        """What the meter reads at each tick of one period: 1 up to n, then n down to 1."""
        dwell = self.period // (2 * self.squares)
        rising = [square for square in range(1, self.squares + 1) for _ in range(dwell)]
        return rising + rising[::-1]

    def meter(self, tick: int) -> int:
        """What the meter reads at a tick."""
        return self.readings()[tick % self.period]

    def view(self) -> View:
        """Where the game stands."""
        script = winning_moves(self.squares)
        done = 0
        for move in self.log:
            done += move == script[done]
        # The only moves that are accepted and yet are off the script are missed tosses.
        turns = self.turns - (len(self.log) - done)
        score = done // self.squares
        if done == len(script):
            return View("won", None, turns, score, None, None)
        kind, square = script[done]
        if kind == "hop":
            return View("hopping", score + 1, turns, score, score + 1, square)
        return View("tossing" if turns else "lost", square, turns, score, None, None)

    def toss(self, tick: int) -> tuple["Game", str | None]:
        """Toss the stone onto the square that the meter reads at `tick`."""
        return self._attempt("toss", self.meter(tick))

    def hop(self, square: int) -> tuple["Game", str | None]:
        """Hop onto a square. One that is off the court is out of order like any other."""
        return self._attempt("hop", square)

    def restart(self) -> "Game":
        """The same court with an empty log."""
        return Game(self.squares, self.turns, self.period)

    def _attempt(self, kind: str, square: int) -> tuple["Game", str | None]:
        now = self.view()
        objections = (  # in order of precedence
            ("game over", now.phase in ("won", "lost")),
            ("toss while hopping", kind == "toss" and now.stone is not None),
            ("hop before toss", kind == "hop" and now.stone is None),
            ("hop onto stone", kind == "hop" and square == now.stone),
            ("hop out of order", kind == "hop" and square != now.next_hop),
        )
        for reason, applies in objections:
            if applies:
                return self, reason
        return Game(self.squares, self.turns, self.period, (*self.log, (kind, square))), None


@cache
def winning_moves(squares: int) -> tuple[Move, ...]:
    """Every move of a game with no missed toss, in order."""
    court = range(1, squares + 1)
    moves: list[Move] = []
    for stone in court:
        moves += [("toss", stone), *(("hop", square) for square in court if square != stone)]
    return tuple(moves)
