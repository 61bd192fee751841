"""The judge alone, against worked counts and against an oracle that counts a whole heat at once."""

import itertools
import random

from games.jumprope.events import Event, Foot
from games.jumprope.faults import landing_fault
from games.jumprope.judge import Judge
from games.jumprope.jumper import Hop
from oracle.jumprope import events
from oracle.jumprope import judge as model
from tests.jumprope.notation import TOKENS, assert_judges_agree, judged, vectors


def test_the_thirteen_worked_counts():
    assert len(vectors()) == 13
    for vector in vectors():
        judge = judged(vector["event"], vector["sequence"])
        if vector["false_start"]:
            judge = judge.start_early()
        assert (judge.counted, judge.score) == (vector["count"], vector["score"]), vector["id"]


def test_the_judges_agree_on_every_pair_of_jumps_and_on_long_heats():
    chance = random.Random(0)
    for code, tokens in TOKENS.items():
        for pair in itertools.product(tokens, repeat=2):
            assert_judges_agree(code, pair)
        for _ in range(10):
            assert_judges_agree(code, chance.choices(tokens, range(len(tokens), 0, -1), k=10))


def test_the_judge_keeps_the_models_tally_in_any_event_from_any_count_and_after_the_end():
    chance = random.Random(0)
    for passes, is_timed, clicks, _ in itertools.product((1, 2, 3, 4), (True, False), (0, 0, 998), range(4)):
        ours = Judge(Event("MINE", "", 2, passes, is_timed), clicks, misses=clicks)
        theirs = model.Judge(events.Event("MINE", "", passes, 2, is_timed), notes="x" * clicks + "B" * clicks)
        for substep in (*range(0, 480, 40), 479, 480, 481, 10**6):
            time, roll = substep / 240, chance.random()
            good = Hop(Foot.RIGHT if passes == 1 else Foot.BOTH, 0, time, passes)
            hop = chance.choice((good, Hop(chance.choice(list(Foot)), 0, time, chance.randrange(7))))
            assert landing_fault(ours, hop) == theirs.fault_of_landing(hop)
            if roll < 0.6:
                ours, theirs = ours.land(time, hop.foot, hop.passes), theirs.after_landing(substep, hop)
            elif roll < 0.85:
                ours = ours.miss(time, (hop.foot, hop.passes))
                theirs = theirs.after_miss(substep, hop._replace(passes=hop.passes - 1))
            elif roll < 0.95:
                ours, theirs = ours.miss(time), theirs.after_miss(substep, None)
            else:
                ours, theirs = ours.start_early(), theirs._replace(false_start=True)
            assert (ours.clicks, ours.misses, ours.false_start, ours.counted, ours.score) == theirs.tally
            assert ours.is_finished(time) == (substep >= theirs.ends_at)
