import pytest

from oracle.hopscotch import Game, View, winning_moves

# With a dwell of one tick, the meter reads square n at tick n - 1.
COURT = Game(squares=3, turns=2, period=6)


def after(*moves):
    game = COURT
    for kind, square in moves:
        game, reason = game.toss(square - 1) if kind == "toss" else game.hop(square)
        assert reason is None
    return game


def test_the_meter_sweeps_up_and_down():
    game = Game(squares=3, turns=1, period=12)
    assert [game.meter(tick) for tick in range(15)] == [1, 1, 2, 2, 3, 3, 3, 3, 2, 2, 1, 1, 1, 1, 2]


def test_a_whole_game_move_by_move():
    story = [
        (("toss", 1), View("hopping", 1, 2, 0, 1, 2)),
        (("hop", 2), View("hopping", 1, 2, 0, 1, 3)),
        (("hop", 3), View("tossing", 2, 2, 1, None, None)),
        (("toss", 3), View("tossing", 2, 1, 1, None, None)),
        (("toss", 2), View("hopping", 2, 1, 1, 2, 1)),
        (("hop", 1), View("hopping", 2, 1, 1, 2, 3)),
        (("hop", 3), View("tossing", 3, 1, 2, None, None)),
        (("toss", 3), View("hopping", 3, 1, 2, 3, 1)),
        (("hop", 1), View("hopping", 3, 1, 2, 3, 2)),
        (("hop", 2), View("won", None, 1, 3, None, None)),
    ]
    moves, views = zip(*story, strict=True)
    assert tuple(after(*moves[: count + 1]).view() for count in range(len(moves))) == views
    assert after(*moves).restart() == COURT


def test_missing_every_turn_loses():
    assert after(("toss", 2), ("toss", 3)).view() == View("lost", 1, 0, 0, None, None)


def test_each_refusal_returns_the_same_game():
    hopping, lost, won = after(("toss", 1)), after(("toss", 2), ("toss", 2)), after(*winning_moves(3))
    for game, move, argument, expected in [
        (lost, Game.toss, 0, "game over"),
        (lost, Game.hop, 2, "game over"),
        (won, Game.toss, 0, "game over"),
        (won, Game.hop, 3, "game over"),
        (hopping, Game.toss, 0, "toss while hopping"),
        (COURT, Game.hop, 1, "hop before toss"),
        (hopping, Game.hop, 1, "hop onto stone"),
        (hopping, Game.hop, 3, "hop out of order"),
        (hopping, Game.hop, 99, "hop out of order"),
    ]:
        same, reason = move(game, argument)
        assert same is game
        assert reason == expected


@pytest.mark.parametrize(
    ("court", "message"),
    [((0, 1, 6), "at least 1"), ((3, 0, 6), "at least 1"), ((3, 1, 0), "at least 1"), ((3, 1, 9), "sweep")],
)
def test_an_impossible_court_is_refused(court, message):
    with pytest.raises(ValueError, match=message):
        Game(*court)
