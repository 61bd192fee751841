"""What Hopscotch's model leaves out: a known digest, bad input, and what is promised of every seed."""

import math
from fractions import Fraction
from http import HTTPMethod, HTTPStatus
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.hopscotch import hop, meter, start, tick, toss


def test_a_seed_is_read_through_sha_256():
    # The standard's own example: SHA-256("abc") begins ba 78 16 bf 8f 01, or 186 120 22, then odd bytes.
    state = start("abc")
    assert state.court == ((1,), (2,), (3, 4), (5,), (6,), (7, 8), (9,))  # 8 + 186 % 5 squares
    assert (state.seed, state.turns, state.period) == ("abc", 3 + 120 % 3, 2 * 9 * (4 + 22 % 5))
    assert start(7)[1:] == start("7")[1:]


def test_a_state_is_frozen_all_the_way_down():
    state = toss(start(5))[0]
    with pytest.raises(AttributeError):
        state.turns = 99
    assert state in {state}  # a list anywhere inside would make it unhashable


def test_bad_input_is_refused():
    for seed in (None, 1.0, True, False, b"abc", (1,), [], Fraction(7), HTTPStatus.OK, HTTPMethod.GET):
        with pytest.raises(TypeError) as error:
            start(seed)
        assert str(error.value) == f"a seed must be an integer or a string, got {seed!r}"
    for seed in ("a\ud800", "\udcff", 10**5000):
        with pytest.raises(ValueError):
            start(seed)
    first = start(0)
    phases = first, toss(first)[0], first._replace(turns=0), first._replace(score=first.squares)
    for state, at in product(phases, (-1, -(10**6), 0.0, 0.5, 2.0, math.nan, Fraction(2), "3", "", None)):
        with pytest.raises(ValueError) as error:
            meter(state, at)
        assert str(error.value) == f"a tick must be a whole number, 0 or more, got {at!r}"


@given(st.integers() | st.text())
def test_every_seed_has_a_double_and_can_be_won_without_losing_a_turn(seed):
    state = first = start(seed)
    assert {len(row) for row in state.court} == {1, 2}
    assert 8 <= state.squares <= 12
    for stone in range(1, state.squares + 1):
        wait = next(ahead for ahead in range(state.period) if meter(state, state.tick + ahead) == stone)
        for _ in range(wait):
            state = tick(state)
        state, _ = toss(state)
        for square in state.route:
            state, _ = hop(state, square)
    assert (state.phase, state.score, state.turns) == ("won", first.squares, first.turns)
