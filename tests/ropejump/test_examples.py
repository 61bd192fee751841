"""What Rope Jump's model leaves out: known results, free fall and rounding."""

from pytest import approx

from games.ropejump import Pass, advance, crouch, feet_height, press, replay, start
from games.ropejump.jumper import Hop, Jumper
from games.ropejump.schedule import gap_after
from tests.ropejump.players import AIR, HIGH_AIR, outcome, play, recorded, standing

G = 9.81


def test_a_figure_that_stands_still_trips_on_the_first_pass():
    run = start()
    assert (run.time, run.cleared, run.perfect, run.score, run.passes) == (0, 0, 0, 0, ())
    assert run.over is False
    run = advance(run, 5)
    assert run.over is True
    assert (run.time, run.score) == (approx(1 / 0.9), 0)
    assert run.passes == (Pass(run.time, rope=0, cleared=False, perfect=False),)


def test_nothing_moves_after_the_trip():
    run = play(start(), [1.0], until=5)
    assert [verdict.cleared for verdict in run.passes] == [True, False]
    assert press(run) is run
    assert advance(run, 1) is run


def test_the_passes_come_at_the_stated_times():
    stated = {1: 1.1111, 15: 16.6667, 16: 17.6190, 43: 41.6667, 44: 42.0833}
    stated |= {91: 60.2015, 92: 60.5015, 139: 79.9348}
    gaps = [gap_after(cleared) for cleared in range(139)]
    assert {number: round(sum(gaps[:number]), 4) for number in stated} == stated


def test_moments_up_to_a_nanosecond_apart_are_one_moment():
    # A step that ends at the moment of a pass leaves it to the next step.
    assert not advance(standing(due=0), 1e-9).over
    assert advance(standing(due=0), 1.1e-9).over


def test_replay_sees_a_press_at_the_first_tick_at_or_after_it():
    for time, seen in ((0, 0), (0.5, 30), (0.501, 31), (0.516, 31), (31 / 60, 31), (0.5 + 1e-10, 30)):
        assert replay([time]).jumper.latest.start == approx(seen / 60, abs=1e-12)
    assert replay([0.81], hz=10).cleared == 1
    assert replay([0.1], hz=1).cleared == 1


def test_replay_takes_presses_in_any_order_and_ignores_those_after_the_trip():
    assert outcome(replay(iter([2.2, 1e308, 1.0]))) == (2, 1, True)


def test_a_figure_stands_on_the_ground_until_its_first_hop_starts():
    run = advance(start()._replace(jumper=Jumper(Hop(start=1.2))), 1)
    assert (feet_height(run), crouch(run)) == (0, 0)
    assert outcome(advance(run, 0.15)) == (0, 0, True)


def test_a_hop_is_free_flight():
    for flown in (0.05, AIR / 2, 0.27):
        run = play(standing(5), [1], until=1 + flown)
        assert feet_height(run) == approx(G * AIR / 2 * flown - G * flown**2 / 2)
        assert crouch(run) == 0


def test_a_second_press_lifts_the_feet_smoothly_onto_the_higher_arc():
    def height(presses, time):
        return feet_height(play(standing(5), presses, until=time))

    peak = 1 + HIGH_AIR / 2
    assert height([1, 1.1], 1.1) == approx(height([1], 1.1))
    assert height([1, 1.1], peak - 1e-8) == approx(G * HIGH_AIR**2 / 8)
    assert height([1, 1.1], peak + 0.2) == approx(G * HIGH_AIR**2 / 8 - G * 0.2**2 / 2)


def test_the_wall_can_be_beaten():
    # The last stage's short gap is under an ordinary hop's airtime, so there one press can hold two ropes.
    assert outcome(play(standing(0.5, cleared=139), [0.499], until=0.8))[::2] == (141, False)
    assert replay([tick / 60 for tick in recorded()["past_the_wall"]]).cleared == 1001


def test_the_reference_scripts_give_their_results():
    scripts = recorded()["scripts"]
    assert len(scripts) == 30
    for script in scripts:
        run = replay([tick / 60 for tick in script["ticks"]])
        expected = (script["cleared"], script["perfect"], approx(script["trip_time"], abs=1e-8))
        assert (run.cleared, run.perfect, run.time) == expected, script["name"]
