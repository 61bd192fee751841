"""A replay of any presses, at any rate, ends as the model's does."""

from fractions import Fraction
from itertools import product
from random import Random

from games import ropejump
from oracle import ropejump as oracle
from tests.machines import at_each_effort
from tests.ropejump.side_by_side import (
    AIR,
    HAIR,
    compare_passes,
    compare_runs,
    some_of,
)


@at_each_effort
def test_a_replay_ends_as_the_model_says(effort):
    """A good start of any length, then any presses, on or between the ticks and in any order."""
    chance = Random(0)
    for hz in (60, 1, 7.5, 10, 12.25, 30, 59.5, 61, 97, 600) * 6 * effort:
        aims = [due - AIR / 2 for due in oracle.pass_times(chance.choice((0, 3, 6, chance.randrange(130))))]
        times = [aim + some_of(chance, 0.04) for aim in aims]
        for _ in range(chance.randrange(12)):
            tick = int((max(aims, default=0) + some_of(chance, 2)) * Fraction(hz))
            times += [tick / Fraction(hz) + chance.choice((0, 0, HAIR))] * chance.choice((1, 1, 2))
        chance.shuffle(times)
        run = ropejump.replay(map(float, times), *([] if hz == 60 else [hz]))
        model = oracle.replay(times, Fraction(hz))
        compare_runs(run, model)
        compare_passes(run, model)


def test_a_replay_takes_any_kind_of_number_and_collection_at_any_rate_and_changes_none():
    times = [Fraction(3), Fraction(1), Fraction(0), Fraction(2), Fraction(1), Fraction(10**6)]
    for hz, number, collection in product((Fraction(1, 2), 1, 7, 10**6), (int, float), (list, tuple, iter)):
        given = [number(time) for time in times]
        presses = given if collection is list else collection(given)
        run, model = ropejump.replay(press_times=presses, hz=float(hz)), oracle.replay(times, Fraction(hz))
        compare_runs(run, model)
        assert given == times
