"""Rope Jump's schedule and the width of its ties, however late in a run."""

from fractions import Fraction
from itertools import product
from random import Random

import pytest

from games import ropejump
from games.ropejump import schedule
from games.ropejump.jumper import Hop, Jumper
from oracle import ropejump as oracle
from tests.ropejump.side_by_side import (
    DOUBLE_TAP,
    LEADS,
    compare_passes,
    compare_runs,
    head_start,
)


def test_the_schedule_is_the_models_however_long_the_run():
    for cleared in (*range(150), 255, 256, 999, 1000, 10**6, 10**6 + 1):
        gap = oracle.pass_time(cleared + 1) - oracle.pass_time(cleared)
        assert schedule.gap_after(cleared) == pytest.approx(float(gap))
        assert schedule.next_rope(cleared) == (cleared > 42 and cleared % 2)
        for stage, count in (
            (schedule.announced(cleared), cleared),
            (schedule.in_force(cleared + 1), cleared),
        ):
            expected = [stage for stage in oracle.STAGES if stage.announced_at <= count][-1]
            assert stage[:2] == expected[:2]
            assert (stage.ropes, stage.paired) == {1: (1, False), 2: (2, False), 3: (2, True)}[expected.level]


def test_every_edge_of_the_rules_is_a_nanosecond_wide_early_and_late_in_a_run():
    """The model has no such width. So it gets the exact tie where the game is off by less than a nanosecond."""
    chance, nanosecond = Random(0), Fraction(1, 10**9)
    for first in ((ropejump.start(), oracle.Run()), *(head_start(chance) for _ in range(2))):
        due = oracle.pass_time(first[1].cleared + 1)
        for (lead, high), off in product(LEADS.values(), (-3, Fraction(-1, 2), Fraction(1, 2), 3)):
            run, model = first
            felt = off * nanosecond * (abs(off) > 1)
            taps = [(due - lead + off * nanosecond, due - lead + felt)] * (1 + high)
            if not high:  # a second tap at the edge of its own window
                taps.append((taps[0][0] + DOUBLE_TAP + off * nanosecond, taps[0][1] + DOUBLE_TAP + felt))
            for ours, theirs in taps:
                run = ropejump.press(ropejump.advance(run, max(0, float(ours) - run.time)))
                model = model.advance(max(Fraction(0), theirs - model.time)).press()
            run, model = ropejump.advance(run, 5), model.advance(Fraction(5))
            compare_runs(run, model)
            compare_passes(run, model, since=first[1].cleared)


def test_a_nanosecond_is_as_long_at_any_hour_and_a_hop_is_found_for_any_time():
    for start in (0, 1, 80, 10**4):
        jumper = Jumper(Hop(start), Hop(start - 1))
        for early, started in ((-9, True), (0, True), (0.9e-9, True), (1.1e-9, False), (0.5, False)):
            assert jumper.hop_at(start - early) is (jumper.latest if started else jumper.previous)
