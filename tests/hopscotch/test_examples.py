"""Each rule of Hopscotch, shown on one court."""

import pytest

from games.hopscotch import State, hop, meter, restart, start, tick, toss
from tests.hopscotch.players import accepted, hud, lose, miss, play_round, toss_onto, win


def fresh():
    """Eight squares and three turns, with a meter that stays two ticks on each square."""
    return State(seed=0, court=((1,), (2, 3), (4,), (5,), (6, 7), (8,)), turns=3, period=32)


def assert_refused(state, result, reason):
    assert result[0] is state
    assert result[1] == reason


def test_a_game_starts_ready_to_toss_for_square_one():
    assert hud(fresh()) == ("tossing", 1, 3, 0)
    assert (fresh().tick, fresh().squares, fresh().over, fresh().end_line) == (0, 8, False, None)


def test_a_seed_is_read_through_sha_256():
    # The standard's own example: SHA-256("abc") begins ba 78 16 bf 8f 01, or 186 120 22, then odd bytes.
    state = start("abc")
    assert state.court == ((1,), (2,), (3, 4), (5,), (6,), (7, 8), (9,))  # 8 + 186 % 5 squares
    assert (state.seed, state.turns, state.period) == ("abc", 3 + 120 % 3, 2 * 9 * (4 + 22 % 5))
    assert start(7)[1:] == start("7")[1:]


def test_the_meter_sweeps_up_and_down_and_repeats():
    sweep = [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8]
    readings = [meter(fresh(), at) for at in range(64)]
    assert readings == (sweep + sweep[::-1]) * 2
    assert {type(reading) for reading in readings} == {int}


def test_a_tick_moves_only_the_clock():
    assert tick(tick(fresh())) == fresh()._replace(tick=2)


def test_a_toss_onto_the_needed_square_starts_the_hopping_and_one_either_side_costs_a_turn():
    state = play_round(fresh())
    assert hud(toss_onto(state, 2)) == ("hopping", 2, 3, 1)
    assert hud(toss_onto(state, 1)) == ("tossing", 2, 2, 1)
    assert hud(toss_onto(state, 3)) == ("tossing", 2, 2, 1)


def test_a_toss_is_good_from_the_first_tick_of_its_reading_to_the_last():
    state = play_round(fresh())
    good = [at for at in range(32) if accepted(toss(state._replace(tick=at))).phase == "hopping"]
    assert good == [2, 3, 28, 29]


def test_the_meter_runs_on_through_tosses_and_hops():
    assert miss(fresh()).tick == 2
    assert play_round(play_round(fresh())).tick == 2


def test_a_round_hops_every_other_square_in_order_and_then_clears_the_stones():
    state = toss_onto(play_round(fresh()), 2)
    assert state.route == (1, 3, 4, 5, 6, 7, 8)
    for square in (1, 3, 4, 5, 6, 7):
        state = accepted(hop(state, square))
        assert hud(state) == ("hopping", 2, 3, 1)
    assert hud(accepted(hop(state, 8))) == ("tossing", 3, 3, 2)


def test_a_hop_before_the_toss_is_refused():
    state = fresh()
    for square in (1, 2):
        assert_refused(state, hop(state, square), "hop before toss")


def test_a_second_toss_is_refused():
    state = toss_onto(fresh(), 1)
    assert_refused(state, toss(state), "toss while hopping")


def test_a_hop_onto_the_stone_is_refused():
    state = toss_onto(fresh(), 1)
    assert_refused(state, hop(state, 1), "hop onto stone")


def test_a_hop_out_of_order_is_refused_even_within_a_double():
    state = toss_onto(fresh(), 1)
    for square in (3, 4, 0, 9, -1, 2.5, "2", None):
        assert_refused(state, hop(state, square), "hop out of order")
    state = accepted(hop(state, 2))
    assert_refused(state, hop(state, 2), "hop out of order")


def test_running_out_of_turns_loses():
    state = lose(play_round(fresh()))
    assert hud(state) == ("lost", 2, 0, 1)
    assert state.end_line == "You lost: 1 of 8 squares cleared, 0 turns left."


def test_clearing_every_square_wins_even_on_the_last_turn():
    state = win(miss(miss(fresh())))
    assert hud(state) == ("won", None, 1, 8)
    assert state.end_line == "You won: 8 of 8 squares cleared, 1 turn left."


def test_no_move_is_taken_after_the_end():
    for state in (lose(fresh()), win(fresh())):
        assert_refused(state, toss(state), "game over")
        assert_refused(state, hop(state, 1), "game over")


def test_restart_gives_the_same_seed_fresh():
    assert restart(toss_onto(miss(play_round(start(5))), 2)) == start(5)


def test_a_state_is_frozen_all_the_way_down():
    state = toss_onto(start(5), 1)
    with pytest.raises(AttributeError):
        state.turns = 99
    assert state in {state}  # a list anywhere inside would make it unhashable


def test_bad_input_is_refused():
    for seed in (None, 1.0, True):
        with pytest.raises(TypeError) as error:
            start(seed)
        assert str(error.value) == f"a seed must be an integer or a string, got {seed}"
    for at in (-1, 0.5):
        with pytest.raises(ValueError) as error:
            meter(fresh(), at)
        assert str(error.value) == f"a tick must be a whole number, 0 or more, got {at}"
