"""The rulebook, sentence by sentence: events, counting and what the athlete hears."""

from games.jumprope.cues import Call, Cue, Tone, Wave, call_outs, start_sequence, stop_tone
from games.jumprope.events import EVENTS, Foot, find_event
from games.jumprope.judge import Judge
from tests.jumprope.support import judged, refused, vectors


def test_the_four_events():
    assert list(EVENTS) == [
        ("SRSS", "Speed Sprint", 30, 1, True),
        ("SRSE", "Speed Endurance", 180, 1, True),
        ("SRDR", "Double Unders", 30, 2, True),
        ("SRTU", "Triple Unders", 30, 3, False),
    ]
    assert find_event("SRDR").title == "Double Unders"


def test_an_unknown_event_is_refused():
    with refused("unknown event 'DDSS': choose from SRSS, SRSE, SRDR, SRTU"):
        find_event("DDSS")


def test_the_thirteen_worked_counts():
    assert len(vectors()) == 13
    for vector in vectors():
        judge = judged(vector["event"], vector["sequence"])
        if vector["false_start"]:
            judge = judge.start_early()
        assert (judge.counted, judge.score) == (vector["count"], vector["score"]), vector["id"]


def test_a_new_judge_has_seen_nothing():
    judge = judged("SRTU", "")
    assert (judge.clicks, judge.misses, judge.score) == (0, 0, 0)
    assert (judge.last_foot, judge.run_over) == (None, False)


def test_only_alternating_right_feet_count():
    assert judged("SRSS", "L L L").counted == 0
    assert judged("SRSS", "R R").counted == 1
    assert judged("SRSS", "R L R").counted == 2


def test_a_two_foot_landing_in_speed_neither_counts_nor_alternates():
    assert judged("SRSS", "R 1 R").counted == 1
    assert judged("SRSS", "R L 1 R").counted == 2


def test_a_hop_with_no_rope_under_it_is_no_jump():
    assert judged("SRSS", "").land(1, Foot.RIGHT, 0).counted == 0
    assert judged("SRSS", "R").land(1, Foot.LEFT, 0).land(1, Foot.RIGHT, 1).counted == 1


def test_a_miss_costs_nothing_and_clears_the_last_foot():
    judge = judged("SRSS", "R L R L R X X R")
    assert (judge.score, judge.misses) == (4, 2)


def test_a_clicked_miss_is_paid_for_by_passing_over_one_jump():
    heats = ["R*", "R* L", "R* R", "R* R L R"]
    assert [judged("SRSS", heat).clicks for heat in heats] == [1, 1, 1, 2]
    assert [judged("SRSS", heat).counted for heat in heats] == [0, 0, 1, 2]


def test_a_missed_jump_is_clicked_only_if_it_would_have_counted():
    assert judged("SRSS", "L*").clicks == 0
    assert judged("SRSS", "R R*").clicks == 1
    assert judged("SRDR", "1*").clicks == 0
    assert judged("SRDR", "2*").clicks == 1


def test_missing_the_jump_that_is_passed_over_earns_nothing():
    judge = judged("SRDR", "2* 2*")
    assert (judge.clicks, judge.counted) == (1, 0)


def test_one_false_start_at_most_counts():
    assert judged("SRSS", "").start_early().start_early().score == -10


def test_a_timed_event_ends_on_its_second():
    judge = judged("SRSE", "R X")
    assert not judge.is_finished(179.999)
    assert judge.is_finished(180)
    assert judge.land(180, Foot.RIGHT, 1) == judge.miss(180) == judge


def test_the_first_triple_must_land_within_thirty_seconds():
    judge = Judge(find_event("SRTU"))
    assert judge.land(29.999, Foot.BOTH, 3).counted == 1
    assert judge.land(30, Foot.BOTH, 3).counted == 0


def test_a_run_of_triples_ends_at_the_first_miss_or_other_skill():
    assert not judged("SRTU", "3").is_finished(1000)
    for breaker in ["X", "3*", "0", "2", "4", "3o"]:
        judge = judged("SRTU", f"3 {breaker} 3")
        assert (judge.clicks, judge.counted, judge.is_finished(1)) == (1, 1, True), breaker


def test_a_miss_before_the_first_triple_is_free():
    assert judged("SRTU", "3* X 3 3").counted == 2


def test_the_start_sequence_keeps_the_rulebooks_words_and_silences():
    *calls, tone = start_sequence(find_event("SRSS"))
    assert [call.text for call in calls] == [
        "Speed Sprint, 30 seconds",
        "Judges ready?",
        "Athletes ready?",
        "Set",
    ]
    spoken = 0.75
    silences = [
        after.time - call.time - spoken for call, after in zip(calls, [*calls[1:], tone], strict=True)
    ]
    assert silences == [1, 0.5, 0.5, 0.5]
    assert tone == Tone(0, Wave.SQUARE, 578.3, 0.35)
    assert all(isinstance(cue, Cue) for cue in [*calls, tone])
    assert start_sequence(find_event("SRDR"))[0].text == "Double Unders, 30 seconds"
    assert start_sequence(find_event("SRTU"))[0].text == "Triple Unders"


def test_call_outs_come_every_ten_seconds_in_events_up_to_a_minute():
    sprint = find_event("SRSS")
    assert call_outs(sprint) == call_outs(find_event("SRDR")) == (Call(10, "10"), Call(20, "20"))
    assert [call.time for call in call_outs(sprint._replace(duration=60))] == [10, 20, 30, 40, 50]
    assert call_outs(find_event("SRTU")) == ()


def test_call_outs_restart_each_minute_in_endurance():
    calls = call_outs(find_event("SRSE"))
    assert [call.time for call in calls] == list(range(15, 180, 15))
    assert ", ".join(call.text for call in calls) == "15, 30, 45, 1 minute, 15, 30, 45, 2 minutes, 15, 30, 45"


def test_the_start_tone_ends_a_timed_event_and_the_soft_one_a_run():
    assert stop_tone(find_event("SRDR"), 30) == Tone(30, Wave.SQUARE, 578.3, 0.35)
    assert stop_tone(find_event("SRTU"), 7) == Tone(7, Wave.SINE, 578.3, 0.35)
