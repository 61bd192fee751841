"""This module models Hopscotch as a log of the accepted moves, from which all progress is read.

On a court of n squares, clearing one takes exactly n moves: a good toss and n - 1 hops. So the moves
that weren't misses, divided by n, give the score, and the remainder says how far the round has gone.

>>> game, reason = Game.start("abc").toss()
>>> game.hop(1)[1]
'hop onto stone'
>>> game.hop(2)[0].view().route
(3, 4, 5, 6, 7, 8, 9)
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

Court = tuple[tuple[int, ...], ...]
Phase = Literal["tossing", "hopping", "won", "lost"]

# The log has one letter for each accepted move.
GOOD_TOSS = "T"
MISSED_TOSS = "x"
HOP = "h"

# How each phase answers a toss, and a hop onto the stone, onto the square that is due, or elsewhere. None accepts it.
MOVES = ("toss", "stone", "due", "elsewhere")
ANSWERS: dict[Phase, tuple[str | None, ...]] = {
    "tossing": (None, "hop before toss", "hop before toss", "hop before toss"),
    "hopping": ("toss while hopping", "hop onto stone", None, "hop out of order"),
    "won": ("game over",) * len(MOVES),
    "lost": ("game over",) * len(MOVES),
}


class View(NamedTuple):
    """A view holds everything that can be seen of a game at one moment."""

    seed: int | str
    court: Court
    squares: int
    period: int
    tick: int
    phase: Phase
    needed: int | None
    turns: int
    score: int
    route: tuple[int, ...]
    over: bool
    end_line: str | None


@dataclass(frozen=True)
class Game:
    """A game is its layout, its clock and the log of its accepted moves."""

    seed: int | str
    court: Court
    starting_turns: int
    period: int
    clock: int = 0
    log: str = ""

    @classmethod
    def start(cls, seed: int | str) -> Game:
        """Begin a game on the layout that the seed gives."""
        digest = _digest(seed)
        squares = 8 + digest[0] % 5
        turns = 3 + digest[1] % 3
        dwell = 4 + digest[2] % 5
        court = _draw_court(squares, digest[3:])
        return cls.on_court(seed, court, turns, 2 * squares * dwell)

    @classmethod
    def on_court(cls, seed: int | str, court: Court, turns: int, period: int) -> Game:
        """Begin a game on the given court, whose squares are numbered from 1 without gaps."""
        return cls(seed, court, turns, period)

    @property
    def squares(self) -> int:
        """Count the court's squares."""
        return sum(map(len, self.court))

    def view(self) -> View:
        """Read the present state from the log."""
        squares = self.squares
        misses = self.log.count(MISSED_TOSS)
        turns = self.starting_turns - misses
        score, moves_this_round = divmod(len(self.log) - misses, squares)
        phase = _phase(squares - score, turns, moves_this_round)
        stone = score + 1
        hops_made = moves_this_round - 1
        over = phase in ("won", "lost")
        return View(
            seed=self.seed,
            court=self.court,
            squares=squares,
            period=self.period,
            tick=self.clock,
            phase=phase,
            needed=None if phase == "won" else stone,
            turns=turns,
            score=score,
            route=_whole_route(squares, stone)[hops_made:] if phase == "hopping" else (),
            over=over,
            end_line=_end_line(phase, score, squares, turns) if over else None,
        )

    def meter(self, tick: int) -> int:
        """Read the meter at the given tick."""
        rising = range(1, self.squares + 1)
        sweep = (*rising, *reversed(rising))
        dwell = self.period // len(sweep)
        return sweep[tick % self.period // dwell]

    def wait(self, ticks: int) -> Game:
        """Let that many ticks go by, in any phase."""
        return replace(self, clock=self.clock + ticks)

    def toss(self) -> tuple[Game, str | None]:
        """Toss the stone, and give the new game and None, or this game and the reason for refusing."""
        now = self.view()
        letter = GOOD_TOSS if self.meter(self.clock) == now.needed else MISSED_TOSS
        return self._answer(now.phase, "toss", letter)

    def hop(self, square: object) -> tuple[Game, str | None]:
        """Hop onto a square, and give the new game and None, or this game and the reason for refusing."""
        now = self.view()
        marked = zip(("stone", "due"), (now.needed, *now.route), strict=False)
        move = next((mark for mark, number in marked if number == square), "elsewhere")
        return self._answer(now.phase, move, HOP)

    def restart(self) -> Game:
        """Begin again on the seed's own layout, even if this game is on another court."""
        return self.start(self.seed)

    def _answer(self, phase: Phase, move: str, letter: str) -> tuple[Game, str | None]:
        """Look a move up in the table, and add its letter to the log unless it is refused."""
        refusal = ANSWERS[phase][MOVES.index(move)]
        return (self if refusal else replace(self, log=self.log + letter)), refusal


def _digest(seed: int | str) -> bytes:
    """Hash the seed's text."""
    return sha256(f"{seed}".encode()).digest()


def _draw_court(squares: int, pattern: bytes) -> Court:
    """Group the squares into rows.

    A byte stands for three squares if it is even and four if it is odd, and the last of them shares the row before.
    """
    second_halves = set(accumulate(3 + byte % 2 for byte in pattern))
    rows = groupby(range(1, squares + 1), key=lambda square: square - (square in second_halves))
    return tuple(tuple(row) for _, row in rows)


def _phase(uncleared: int, turns: int, moves_this_round: int) -> Phase:
    """Name the phase, given the squares and turns left and the round's moves other than misses."""
    if uncleared == 0:
        return "won"
    if turns <= 0:
        return "lost"
    return "hopping" if moves_this_round else "tossing"


def _whole_route(squares: int, stone: int) -> tuple[int, ...]:
    """List every square but the stone's, in rising order."""
    return (*range(1, stone), *range(stone + 1, squares + 1))


def _end_line(phase: Phase, score: int, squares: int, turns: int) -> str:
    """Sum up a finished game in one line."""
    noun = "turn" if turns == 1 else "turns"
    return f"You {phase}: {score} of {squares} squares cleared, {turns} {noun} left."
