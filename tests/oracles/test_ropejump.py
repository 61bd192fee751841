import json
from fractions import Fraction
from itertools import pairwise
from math import ceil
from pathlib import Path

import pytest

from oracle.ropejump import pass_times, play

# At this rate the first pass, at 10/9 s, and every millisecond fall on ticks.
HZ, MS, FIRST_PASS = 9000, 9, 10000


def before_first_pass(*leads_ms):
    return [FIRST_PASS - lead * MS for lead in leads_ms]


def test_every_script_gives_its_result_with_no_tie():
    data = json.loads((Path(__file__).parents[1] / "ropejump" / "scripts.json").read_text())
    assert len(data["scripts"]) == 30
    for script in data["scripts"]:
        cleared, perfect = script["cleared"], script["perfect"]
        expected = (cleared, perfect, cleared + perfect, pytest.approx(script["trip_time"], abs=1e-9), ())
        assert play(script["ticks"], data["hz"]) == expected, script["name"]
        assert play([2 * tick for tick in reversed(script["ticks"])], 2 * data["hz"]) == expected


def test_pass_times():
    times = pass_times(200)
    known = {1: 1.1111, 15: 16.6667, 16: 17.619, 43: 41.6667, 44: 42.0833, 91: 60.2015, 139: 79.9348}
    assert {n: round(float(times[n - 1]), 4) for n in known} == known
    assert times[91] - times[90] == Fraction(3, 10)
    assert min(b - a for a, b in pairwise(times)) == Fraction(4, 7) - Fraction(3, 10)


def test_the_ideal_players():
    times = pass_times(160)
    rhythm = [ceil((time - Fraction("0.14")) * 60) for time in times]
    doubles = [ceil((time - Fraction("0.075")) * 60) + lag for time in times[90::2] for lag in (0, 1)]
    assert play(rhythm)[:2] == (127, 105)
    assert play(rhythm[:90] + doubles)[:2] == (144, 89)


@pytest.mark.parametrize(
    ("leads_ms", "cleared", "perfect", "tie"),
    [
        ([0], 1, 0, "pass 1 meets a take-off"),
        ([360, 100], 1, 0, "pass 1 meets a take-off"),
        ([280], 0, 0, "pass 1 meets a landing"),
        ([450, 440], 0, 0, "pass 1 meets a landing"),
        ([90], 1, 1, "pass 1 meets the edge of the perfect band"),
        ([190], 1, 1, "pass 1 meets the edge of the perfect band"),
        ([275, 270], 1, 1, "pass 1 meets the edge of the perfect band"),
        ([140, 0], 1, 0, "pass 1 meets a second tap"),
        ([300, 145], 1, 0, "tick 8695 meets the end of a double-tap window"),
    ],
)
def test_a_tie_is_judged_exactly_and_reported(leads_ms, cleared, perfect, tie):
    ticks = before_first_pass(*leads_ms)
    result = play(ticks, HZ)
    assert (result.cleared, result.perfect, result.ties) == (cleared, perfect, (tie,))

    either_side = [play([ticks[0] + nudge, *ticks[1:]], HZ) for nudge in (-1, 1)]
    if "second tap" in tie:
        either_side = [play([ticks[0], ticks[1] + nudge], HZ) for nudge in (-1, 1)]
    assert [side.ties for side in either_side] == [(), ()]
    assert either_side[0].score != either_side[1].score


@pytest.mark.parametrize(
    "leads_ms",
    [
        pytest.param([500, 140], id="a press just as the knees are ready"),
        pytest.param([20, 0], id="a second tap at a pass that is perfect neither way"),
        pytest.param([-100, -255], id="an edge after the trip"),
    ],
)
def test_a_coincidence_that_decides_nothing_is_no_tie(leads_ms):
    assert play(before_first_pass(*leads_ms), HZ).ties == ()


def test_a_press_under_a_nanosecond_late_is_a_tie():
    result = play([10**10 + 1], 9 * 10**9)
    assert (result.cleared, result.ties) == (0, ("pass 1 meets a take-off",))


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="before tick 0"):
        play([5, -1])
    with pytest.raises(ValueError, match="hz must be at least 1"):
        play([], hz=0)
    with pytest.raises(TypeError):
        play([0.5])
