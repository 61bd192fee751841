"""The judge alone, against worked counts and against an oracle that counts a whole heat at once."""

import itertools
import random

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
