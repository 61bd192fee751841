"""What Rope Jump's two state machines share: comparing a run with its model, and aiming presses by the model."""

from fractions import Fraction
from functools import cache
from math import inf, isclose

from games import ropejump
from oracle import ropejump as oracle

AIR, HIGH_AIR, DOUBLE_TAP, PERFECT = map(Fraction, ("0.28", "0.45", "0.155", "0.05"))
HAIR = Fraction(1, 10**7)
ANNOUNCEMENTS = (14, 28, 42, 58, 74, 90, 106, 122, 138)
LAST_HEAD_START = 142  # passes; a steady player trips soon after

# How long before a pass to take off so as to meet each of the rules' edges, and whether the hop is then made high.
LEADS = {
    "take-off": (0, False),
    "landing": (AIR, False),
    "high landing": (HIGH_AIR, True),
    "earliest perfect": (AIR / 2 + PERFECT, False),
    "latest perfect": (AIR / 2 - PERFECT, False),
    "earliest high perfect": (HIGH_AIR / 2 + PERFECT, True),
    "latest high perfect": (HIGH_AIR / 2 - PERFECT, True),
}
EDGES = (*LEADS, "double tap", "second tap at the pass", "waiting", "knees")

_agreed = {}  # the game's hops, each with the model's


def compare_runs(run, model):
    """Assert that everything a caller can read from the run is as the model says."""
    assert (run.cleared, run.perfect, run.score, run.over) == (
        model.cleared,
        model.perfect,
        model.score,
        model.over,
    )
    assert run.stage == (*model.stage[:2], float(model.stage[2]))
    assert abs(run.time - float(model.time)) < 1e-8
    assert abs(run.due - float(model.due)) < 1e-8
    assert len(run.passes) == len(model.passes)
    compare_hops(run.jumper.latest, model.latest_hop)
    compare_hops(run.jumper.previous, model.previous_hop)
    drawn = ropejump.feet_height(run), ropejump.crouch(run), *ropejump.rope_phases(run)
    expected = model.feet_height, model.crouch, *model.rope_phases
    for value, right in zip(drawn, expected, strict=True):
        assert abs(value - right) < 1e-6


def compare_hops(hop, model):
    """Most frames leave a hop as it was, so a pair that has just been found to agree is passed over."""
    if _agreed.get(hop, ()) is model:
        return
    if model is None:
        assert (hop.start, hop.ready, hop.high) == (-inf, -inf, False)
    else:
        assert hop.high is model.high
        times = hop.start, hop.doubled_at or 0, hop.peak, hop.landing, hop.ready
        expected = model.start, model.raised_at or 0, model.peak, model.landing, model.ready
        assert all(abs(time - float(right)) < 1e-8 for time, right in zip(times, expected, strict=True))
    if len(_agreed) > 8:
        _agreed.clear()
    _agreed[hop] = model


def compare_passes(run, model, since=0):
    for verdict, expected in zip(run.passes[since:], model.passes[since:], strict=True):
        assert [type(part) for part in verdict] == [float, int, bool, bool]
        assert verdict[1:] == expected[1:]
        assert isclose(verdict.time, expected.time, abs_tol=1e-8)


def next_pass(model):
    return oracle.pass_time(model.cleared + 1)


def nudge(chance):
    """Return nothing, for an exact tie, or a hair to either side of it."""
    return chance.choice((0, 0, HAIR, -HAIR))


def some_of(chance, seconds):
    """Return a whole number of milliseconds up to so many seconds."""
    return Fraction(chance.randint(0, int(1000 * seconds)), 1000)


def good_presses(model, error, in_pairs):
    """Return presses for the next pass, `error` late: a high hop for a pair, or else a hop that peaks on the rope."""
    due, hop = next_pass(model), model.latest_hop
    if hop and hop.start <= due < hop.landing:
        return []
    if in_pairs and model.cleared % 2 == 0:
        return [due - Fraction("0.075") + error / 2] * 2
    return [due - AIR / 2 + error]


def presses_at(chance, edge, due, model):
    """Return presses that meet one of the `EDGES` at the pass that is `due`, exactly or to within a hair."""
    hop = model.latest_hop
    if edge in LEADS:
        lead, high = LEADS[edge]
        start = due - lead + nudge(chance)
        return [start, *second_taps(chance, start)] if high else [start]
    if edge == "double tap":
        start = due - some_of(chance, HIGH_AIR)
        return [start, start + DOUBLE_TAP + nudge(chance)]
    if edge == "second tap at the pass":
        return [due - some_of(chance, DOUBLE_TAP), due + nudge(chance)]
    if not hop or hop.ready < model.time:  # so hop first, and be ready again around the pass
        first = due - chance.choice(
            (Fraction("0.36") + nudge(chance), Fraction("0.36") + some_of(chance, AIR))
        )
        presses, landing, ready = [first], first + AIR, first + Fraction("0.36")
    else:
        presses, landing, ready = [], hop.landing, hop.ready
    early = (
        ready - some_of(chance, 0.2) if edge == "waiting" else chance.choice((landing, ready)) + nudge(chance)
    )
    taps = chance.choice(([], [early], [early + some_of(chance, 0.1)], second_taps(chance, ready)))
    return sorted([*presses, early, *taps])


def second_taps(chance, start):
    """Return one to three more presses that make the hop at `start` high."""
    delays = [
        chance.choice((0, DOUBLE_TAP, some_of(chance, DOUBLE_TAP)))
        for _ in range(chance.choice((1, 1, 2, 3)))
    ]
    return [start + delay for delay in sorted(delays)]


def head_start(chance):
    """Return a run and its model some way in, often just before a stage is announced."""
    cleared = chance.choice(ANNOUNCEMENTS) + chance.choice((-2, -1, -1, 0, 1, 2, chance.randint(-13, 4)))
    presses, model = _steady_play()[cleared]
    run = ropejump.start()
    for time in presses:
        run = ropejump.press(ropejump.advance(run, max(0, time - run.time)))
    return ropejump.advance(run, float(model.time) - run.time), model


@cache
def _steady_play():
    """List a steady player's presses so far and the model's run, just after each pass."""
    presses, model = (), oracle.Run()
    story = [(presses, model)]
    for cleared in range(LAST_HEAD_START):
        for time in good_presses(model, Fraction(cleared % 3, 30), in_pairs=cleared >= 90):
            model = model.advance(time - model.time).press()
            presses += (float(time),)
        model = model.advance(next_pass(model) + Fraction(1, 1000) - model.time)
        story.append((presses, model))
    return story
