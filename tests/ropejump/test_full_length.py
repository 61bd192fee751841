"""The long versions of checks that the gate runs in short. They are too slow to run against every mutant."""

from statistics import mean

from games.ropejump import start
from tests.ropejump.players import EVERY_STAGE, LEVEL_ONE, double_tap_player, on_ticks
from tests.ropejump.test_properties import (
    TELLING_PRESSES,
    assert_same_at_each_rate,
    assert_short_scripts_are_the_same_at_each_rate,
    masher,
)


def test_a_masher_lasts_two_passes_on_average():
    lasted = [masher(cleared, step / 200, TELLING_PRESSES) for cleared in LEVEL_ONE for step in range(200)]
    assert (round(mean(lasted), 1), max(lasted)) == (2.1, 6)


def test_a_whole_run_and_forty_short_ones_are_the_same_at_30_60_and_120_hz():
    assert assert_same_at_each_rate(start(), on_ticks(double_tap_player(30), 30), 3000).cleared > 138
    assert_short_scripts_are_the_same_at_each_rate(EVERY_STAGE * 4)
