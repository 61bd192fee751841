"""What the Jump Rope suites share."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from games.jumprope.events import Foot, find_event
from games.jumprope.judge import Judge


@contextmanager
def refused(message, error=ValueError):
    with pytest.raises(error) as raised:
        yield
    assert str(raised.value) == message


def vectors():
    return json.loads(Path(__file__).with_name("ijru-counts.json").read_text())["vectors"]


def judged(code, sequence):
    """The judge after a sequence in the notation of ijru-counts.json."""
    judge, time = Judge(find_event(code.removesuffix("-leg"))), 1
    for token in sequence.split():
        if token == "T30":
            time = 30.001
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
