"""Heats written in the notation of ijru-counts.json, as the game's judge and the oracle's count them."""

import json
from pathlib import Path

from games.jumprope.events import Foot, find_event
from games.jumprope.judge import Judge
from oracle.judge import judge as count

JUMPS = ["L", "R", "0", "1", "2", "3", "4", "0o", "1o", "2o", "3o"]
NOTATION = [*JUMPS, *(f"{jump}*" for jump in JUMPS), "X", "T30", "END"]

# For the longer sequences, the tokens that matter most in each event.
TOKENS = {
    "SRSS": ["R", "L", "R*", "X", "L*", "1", "END"],
    "SRDR-leg": ["2", "2*", "1", "X", "3", "2o", "1*", "END"],
    "SRTU": ["3", "2", "3o", "X", "3*", "T30"],
}


def vectors():
    return json.loads(Path(__file__).with_name("ijru-counts.json").read_text())["vectors"]


def judged(code, sequence):
    """The judge after a sequence in the notation of ijru-counts.json."""
    judge, time = Judge(find_event(code.removesuffix("-leg"))), 1
    for token in sequence.split():
        if token == "T30":
            time = max(time, 30.001)
        elif token == "END":
            time = judge.event.duration
        elif token == "X":
            judge = judge.miss(time)
        elif token.endswith("*"):
            judge = judge.miss(time, _jump(token[:-1]))
        else:
            judge = judge.land(time, *_jump(token))
    return judge


def _jump(token):
    if token in "LR":
        return Foot.LEFT if token == "L" else Foot.RIGHT, 1
    return Foot.RIGHT if token.endswith("o") else Foot.BOTH, int(token[0])


def assert_judges_agree(code, tokens):
    ours = judged(code, " ".join(tokens)).start_early()
    assert (ours.counted, ours.score) == count(code, tokens, false_start=True), tokens
