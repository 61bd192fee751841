"""The moves. Each takes a frozen state; a refused one gives that very state back, with the reason."""

from typing import Literal, NamedTuple

from .layout import lay_out


class State(NamedTuple):
    seed: int | str
    court: tuple[tuple[int, ...], ...]
    turns: int  # left
    period: int
    tick: int = 0
    score: int = 0  # squares cleared
    route: tuple[int, ...] = ()  # the squares still to hop in this round

    @property
    def squares(self) -> int:
        return self.court[-1][-1]

    @property
    def needed(self) -> int | None:
        """The square to toss onto, where the stone then lies. None once all are cleared."""
        return self.score + 1 if self.score < self.squares else None

    @property
    def phase(self) -> Literal["tossing", "hopping", "won", "lost"]:
        if self.needed is None:
            return "won"
        if self.turns == 0:
            return "lost"
        return "hopping" if self.route else "tossing"

    @property
    def over(self) -> bool:
        return self.phase in ("won", "lost")

    @property
    def end_line(self) -> str | None:
        if not self.over:
            return None
        turns = "turn" if self.turns == 1 else "turns"
        return f"You {self.phase}: {self.score} of {self.squares} squares cleared, {self.turns} {turns} left."


def start(seed: int | str) -> State:
    return State(seed, *lay_out(seed))


def restart(state: State) -> State:
    return start(state.seed)


def tick(state: State) -> State:
    return state._replace(tick=state.tick + 1)


def meter(state: State, tick: int) -> int:
    """The square read at `tick`: 1, 2, …, n, n, …, 2, 1, each for an equal share of the period."""
    if not isinstance(tick, int) or tick < 0:
        raise ValueError(f"a tick must be a whole number, 0 or more, got {tick!r}")
    readings = 2 * state.squares
    step = tick % state.period * readings // state.period
    return min(step + 1, readings - step)


def toss(state: State) -> tuple[State, str | None]:
    """Land the stone on the square that the meter reads now. A miss is a legal move that costs a turn."""
    if state.over:
        return state, "game over"
    if state.phase == "hopping":
        return state, "toss while hopping"
    stone = meter(state, state.tick)
    if stone != state.needed:
        return state._replace(turns=state.turns - 1), None
    route = tuple(square for row in state.court for square in row if square != stone)
    return state._replace(route=route), None


def hop(state: State, square: int) -> tuple[State, str | None]:
    """Hop onto `square`. The last hop of a round clears the stone's square."""
    if state.over:
        return state, "game over"
    if state.phase == "tossing":
        return state, "hop before toss"
    if square == state.needed:
        return state, "hop onto stone"
    if square != state.route[0]:
        return state, "hop out of order"
    route = state.route[1:]
    score = state.score if route else state.score + 1
    return state._replace(route=route, score=score), None
