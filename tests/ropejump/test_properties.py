"""What holds at every stage, every step size and every press time. The cheapest checks come first."""

import random
from itertools import accumulate, pairwise

from pytest import approx

from games.ropejump import advance, crouch, feet_height, jumper, press, rope_phases, schedule, start
from tests.ropejump.players import (
    AIR,
    BEATS,
    EVERY_STAGE,
    HAIR,
    HIGH_AIR,
    LEVEL_ONE,
    LEVEL_THREE,
    PAIR,
    PERFECT,
    REST,
    REST_HIGH,
    double_tap_player,
    on_ticks,
    outcome,
    play,
    rhythm_player,
    standing,
    tick_through,
)

RATES = (60, 61, 97)
TICK = 1 / 60


def test_only_a_press_near_the_hops_middle_is_perfect():
    misses = {0: 1, PERFECT - HAIR: 1, PERFECT + HAIR: 0}
    for cleared in EVERY_STAGE:
        for airtime, taps in ((AIR, [0.5]), (HIGH_AIR, [0.5, 0.51])):
            for miss, perfect in misses.items():
                for due in (0.5 + airtime / 2 - miss, 0.5 + airtime / 2 + miss):
                    run = play(standing(due, cleared), taps, until=due + 0.01)
                    assert outcome(run) == (cleared + 1, perfect, False)
                    assert run.score == cleared + 1 + perfect


def test_landing_on_the_rope_is_a_trip_and_never_perfect():
    for cleared in EVERY_STAGE:
        for due in (AIR, 0.5, 1.0):  # the first tie is exact to the last bit
            run = play(standing(due, cleared), [due - AIR], until=due + 0.01)
            assert outcome(run) == (cleared, 0, True)
            assert run.passes == ((due, cleared % 2 if cleared > 42 else 0, False, False),)


def test_the_constants_hang_together():
    shortest_gap = min(schedule.gap_after(cleared) for cleared in range(160))
    assert (
        jumper.AIR < schedule.PAIR < jumper.HIGH_AIR - 6 * TICK
    )  # only a high hop holds a pair, with time to aim
    assert (
        0 < jumper.DOUBLE_TAP < min(jumper.AIR, shortest_gap - 6 * TICK)
    )  # the next rope's press is no second tap
    assert 0.1 < jumper.DOUBLE_TAP / TICK % 1 < 0.9
    for air, rest in ((jumper.AIR, jumper.REST), (jumper.HIGH_AIR, jumper.REST_HIGH)):
        assert rest / (air + rest) > 1 / 5
    for cleared in (43, 75):  # level two leaves room to press after a perfect hop
        assert schedule.gap_after(cleared) - jumper.AIR / 2 - jumper.REST > 6 * TICK


def test_the_stages_hang_together():
    stages = schedule.STAGES
    assert all(12 <= new.announced_at - old.announced_at <= 16 for old, new in pairwise(stages))
    one, two, three = ([stage.speed for stage in stages if stage.level == level] for level in (1, 2, 3))
    assert len(one) - 1 in (2, 3)
    assert all(slow < fast for speeds in (one, two, three) for slow, fast in pairwise(speeds))
    assert [speed > two[-1] for speed in three] == [False, False, True, True]
    assert 1 / three[-1] < jumper.HIGH_AIR + jumper.REST_HIGH < 1 / three[-2]


def test_the_cadence_doubles_at_the_join_and_then_becomes_a_pair():
    passes = play(start(), double_tap_player(), until=100).passes
    gaps = [passes[0].time] + [late.time - early.time for early, late in pairwise(passes)]
    assert gaps == approx([schedule.gap_after(cleared) for cleared in range(len(gaps))])
    assert gaps[43:45] == approx([gaps[42] / 2] * 2)
    for cleared, speed in zip(LEVEL_THREE, (1, 1.25, 1.5, 1.75), strict=True):
        assert gaps[cleared : cleared + 2] == approx([PAIR, 1 / speed - PAIR])
    assert [verdict.rope for verdict in passes] == [0] * 42 + [0, 1] * 51 + [0]


def test_a_stage_lands_one_pass_after_it_is_announced_and_the_ideal_players_meet_the_wall():
    for presses, cleared, trip, stage in (
        (rhythm_player(), 127, 76.23, -2),
        (double_tap_player(), 144, 81.65, -1),
    ):
        run = play(start(), presses, until=100)
        assert (run.cleared, round(run.time, 2), run.stage) == (cleared, trip, schedule.STAGES[stage])
        assert [verdict.time for verdict in run.passes] == approx(BEATS[: cleared + 1])


def test_no_rope_jumps_and_each_is_at_the_feet_as_it_passes():
    for cleared in (cleared + offset for cleared in EVERY_STAGE for offset in (-1, 0, 1)):
        arriving = play(standing(1, cleared), [0.9], until=1)
        leaving = advance(arriving, HAIR)
        expected = list(rope_phases(arriving))
        expected[leaving.passes[-1].rope] -= 1
        assert expected[leaving.passes[-1].rope] == approx(0)
        assert list(rope_phases(leaving)) == approx(expected + [0.5] * (cleared == 42), abs=1e-6)


def test_a_waiting_press_fires_exactly_when_the_knees_are_ready():
    for hz in RATES:
        for first, ready in (([0], AIR + REST), ([0, 1], HIGH_AIR + REST_HIGH)):
            for early in (0.15, 0.06):  # in the air, and in the crouch
                tick = round((ready - early - 0.01) * hz)
                for waiting, airtime in (([tick], AIR), ([tick, tick + 1], HIGH_AIR)):
                    hop = tick_through(standing(5), first + waiting, tick + 2, hz).jumper.latest
                    assert (hop.start, hop.landing) == approx((ready, ready + airtime))


def test_a_high_hop_or_two_early_hops_hold_a_pair_and_one_hop_never_does():
    first = 0.407  # off every tick
    second = first + PAIR
    for cleared in (cleared + 1 for cleared in LEVEL_THREE):

        def holds(*presses, cleared=cleared):
            return play(standing(first, cleared), presses, until=second + 0.01).cleared == cleared + 2

        for hz in RATES:
            for time in (tick / hz for tick in range(round(0.1 * hz), round(0.45 * hz))):
                assert holds(time, time + 1 / hz) == (second - HIGH_AIR < time <= first)
                assert holds(time, time + 0.2) == (first - AIR < time <= second - AIR - REST)
                assert not holds(time)


def test_the_window_is_the_airtime_at_every_stage_and_step_size():
    due = 0.327  # off every tick
    for cleared in EVERY_STAGE:
        for hz in RATES:
            waiting, count = standing(due, cleared), round(0.36 * hz)
            for tick in range(count):
                run = tick_through(waiting, [0], count - tick, hz)
                assert run.over != (due - AIR < tick / hz <= due), (cleared, hz, tick)
                waiting = advance(waiting, 1 / hz)


def masher(cleared, phase, ticks):
    """Passes cleared by pressing on `ticks`, from the moment that a lone rope is at `phase`."""
    run = standing((1 - phase) * schedule.gap_after(cleared), cleared)
    for tick in ticks:
        run = press(advance(run, tick / 60 - run.time))
        if run.over:
            return run.cleared - cleared
    raise AssertionError("the masher outlasted its presses")


# Mashing makes a high hop every 36 ticks, and only two presses in each do anything.
TELLING_PRESSES = [0, 1] + [tick + tap for tick in range(10, 600, 36) for tap in (0, 1)]


def test_mashing_loses():
    every_tick = range(600)
    assert masher(0, 0, every_tick) == 0
    for cleared in LEVEL_ONE:
        for phase in (sixth / 6 for sixth in range(6)):
            assert masher(cleared, phase, every_tick) == masher(cleared, phase, TELLING_PRESSES) <= 6


def assert_same_at_each_rate(run, ticks, count):
    """`ticks` and `count` are at 30 Hz."""
    slow, *faster = (tick_through(run, [tick * n for tick in ticks], count * n, 30 * n) for n in (1, 2, 4))
    for other in faster:
        assert (other.passes, other.score) == (slow.passes, slow.score)
    return slow


def assert_short_scripts_are_the_same_at_each_rate(stages):
    chance = random.Random(30)
    for cleared in stages:
        dues = accumulate((schedule.gap_after(cleared + ahead) for ahead in range(3)), initial=0.3)
        aims = [tick - chance.randint(1, 7) for tick in on_ticks(dues, 30)]
        ticks = [*aims, chance.choice(aims) + chance.randint(1, 4)]
        assert_same_at_each_rate(standing(0.3, cleared), ticks, max(aims) + 10)


def test_the_same_presses_give_the_same_run_at_30_60_and_120_hz():
    assert_short_scripts_are_the_same_at_each_rate(EVERY_STAGE)


def test_the_ideal_players_tick_by_tick_at_60_hz():
    assert outcome(tick_through(start(), on_ticks(rhythm_player()), 6000, 60)) == (127, 105, True)
    assert outcome(tick_through(start(), on_ticks(double_tap_player()), 6000, 60)) == (144, 89, True)


def assert_cuts_change_nothing(cleared, due, presses, cuts):
    run = standing(due, cleared)
    whole = play(run, presses, until=1.5)
    for time, pressed in sorted([(time, True) for time in presses] + [(time, False) for time in cuts]):
        run = advance(run, max(0, time - run.time))
        run = press(run) if pressed else run
    assert advance(run, 1.5 - run.time).passes == whole.passes


def assert_picture_agrees(cleared, due, presses):
    due += 0.0005  # off every take-off and landing, where the height is 0 either way
    drawn = play(standing(due, cleared), [time for time in presses if time < due], until=due)
    (verdict,) = advance(drawn, HAIR).passes
    assert verdict.cleared == (feet_height(drawn) > 0)
    assert not (verdict.cleared and crouch(drawn))
    assert rope_phases(drawn)[verdict.rope] == approx(1)


def test_cutting_a_step_in_two_changes_nothing():
    assert_cuts_change_nothing(92, 0.5, [0.22], [0.5])
    assert_cuts_change_nothing(92, 0.5, [0.4, 0.41], [0.45, 0.5, 0.8])
    for cleared in EVERY_STAGE:
        assert_cuts_change_nothing(cleared, 0.3, [0.1, 0.35, 0.4], [0.2, 0.3, 0.46, 0.9])


def test_the_picture_never_disagrees_with_the_verdict():
    for cleared in EVERY_STAGE:
        for due, presses in [(0.279, [0]), (0.281, [0]), (0.3, [0, 0.2, 0.21]), (0.449, [0, 0.1])]:
            assert_picture_agrees(cleared, due, presses)
