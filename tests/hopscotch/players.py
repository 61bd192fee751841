"""Ways to play a game of Hopscotch on to a given point."""

from games.hopscotch import hop, meter, tick, toss


def accepted(result):
    state, reason = result
    assert reason is None
    return state


def wait_for(state, square):
    """Tick until the meter reads `square`, which it must within a period."""
    for _ in range(state.period):
        if meter(state, state.tick) == square:
            return state
        state = tick(state)
    raise AssertionError(f"the meter never read {square}")


def toss_onto(state, square):
    return accepted(toss(wait_for(state, square)))


def miss(state):
    return toss_onto(state, 2 if state.needed == 1 else 1)


def play_round(state):
    stone = state.needed
    state = toss_onto(state, stone)
    for square in range(1, state.squares + 1):
        if square != stone:
            state = accepted(hop(state, square))
    return state


def win(state):
    for _ in range(state.squares - state.score):
        state = play_round(state)
    return state


def lose(state):
    for _ in range(state.turns):
        state = miss(state)
    return state


def hud(state):
    return state.phase, state.needed, state.turns, state.score
